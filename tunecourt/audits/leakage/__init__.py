"""Columns that give the target away, found in the development rows before any budget is spent."""
