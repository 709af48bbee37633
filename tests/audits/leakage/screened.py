"""A table's leakage findings, in the shape that the tests ask about."""

import numpy as np
import pandas as pd

from tests.tables import experiment


class Screened:
    def __init__(self, frame, **terms):
        self.prepared = experiment(frame, **terms)
        self.findings = self.prepared.findings
        self.raised = [each for each in self.findings if each.status in ("failed", "suspect")]
        self.left_out = {item.column for item in self.prepared.excluded if item.reason.endswith("leak")}
        self.blocks = any(each.blocks for each in self.findings)

    @property
    def accused(self):
        """By column, the code less its family and the status."""
        return {name: (each.code[5:], each.status) for each in self.raised for name in each.columns}

    def __getitem__(self, code):
        [found] = [each for each in self.findings if each.code == f"leak-{code}"]
        return found


def days(numbers):
    return pd.Timestamp("2022-01-01") + pd.to_timedelta(np.asarray(numbers), unit="D")


def noise(rng, rows=1500, columns=3):
    return pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
