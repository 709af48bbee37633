"""Trials as a DataFrame."""

from collections.abc import Sequence

import pandas as pd

from tunecourt.core.trial import Trial


def trials_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """A row for each trial: its outcome, then a column for each parameter and measure."""
    outcomes = pd.DataFrame([trial.model_dump(exclude={"params", "steps"}) for trial in trials])
    details = pd.DataFrame([trial.measures for trial in trials])
    params = pd.DataFrame([trial.params for trial in trials])
    params = params.rename(columns={name: f"param_{name}" for name in (*outcomes, *details)})
    return pd.concat([outcomes, params, details], axis="columns")
