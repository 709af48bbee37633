"""Checks, the sealed holdout and the judge."""
