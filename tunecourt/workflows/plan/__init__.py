"""The chat that ends in a contract."""
