"""Pages and terminal text from a record. Nothing here computes a result."""
