"""Reading, typing, splitting and profiling a table."""
