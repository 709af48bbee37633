"""Benchmarks, and the scripts that learn the shipped prior."""
