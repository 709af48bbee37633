"""Strategies, the search and its driver. Nothing here sees a row."""
