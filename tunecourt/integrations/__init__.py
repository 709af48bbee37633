"""Tunecourt inside other libraries' interfaces."""
