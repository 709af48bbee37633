"""Columns that give the target away, found in the development rows before any budget is spent."""

from tunecourt.audits.leakage.copies import copies_of
from tunecourt.audits.leakage.restating import is_an_outcome
from tunecourt.audits.leakage.suspicions import weigh_suspicions

__all__ = ["copies_of", "is_an_outcome", "weigh_suspicions"]
