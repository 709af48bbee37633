"""The wiring behind each command."""
