"""Open rows for the judge, and count the look."""

import json
import platform
from collections.abc import Iterable
from importlib.metadata import version

import numpy as np

from tunecourt.audits.holdout import Rows, SealedHoldout
from tunecourt.audits.judge import Hearing
from tunecourt.core.contract import Contract
from tunecourt.core.text import digest
from tunecourt.data.fingerprint import row_keys
from tunecourt.models.engine import identity_of
from tunecourt.models.ranker import Ranker
from tunecourt.store.ledger import TIME, count_look
from tunecourt.workflows.experiment import Experiment

_TERMS_OF_A_LOOK = {"metric", "positive", "first", "weight", "margin", "cost", "groups"}
_TERMS_OF_A_LOOK |= {"min_gain", "min_score", "group_floor"}
_LIBRARIES = ("tunecourt", "xgboost", "optuna", "botorch", "numpy", "pandas")


def versions(*more: str) -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in (*_LIBRARIES, *more)}}


def look_at(sealed: SealedHoldout, contract: Contract, baseline: str, models: Iterable[bytes]) -> tuple[Rows, int]:
    terms = contract.model_dump(mode="json", include=_TERMS_OF_A_LOOK)
    subject = bytes.fromhex(digest(b"".join([json.dumps([terms, baseline], sort_keys=True).encode(), *models])))

    def count(marks: dict[str, np.ndarray], rows: Rows) -> int:
        time = rows.outcomes.time
        dated = {} if time is None else {TIME: row_keys(np.empty((len(time), 0)), time).astype(np.uint16)}
        return count_look(contract.target, subject, marks | dated, rows.digest())

    return sealed.open(count)


def open_holdout(experiment: Experiment, rankers: Iterable[Ranker], baseline: str) -> Hearing:
    models = (identity_of(model) for ranker in rankers for model in ranker.models)
    rows, look = look_at(experiment.holdout, experiment.contract, baseline, models)
    problem = experiment.problem
    return Hearing(problem.metric, problem.schema, rows, look, experiment.training, problem)
