"""Metrics over the named roles of an outcome."""
