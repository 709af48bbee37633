"""The run folder and the holdout ledger."""
