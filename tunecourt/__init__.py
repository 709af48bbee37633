"""Tunecourt."""
