"""Open the holdout for frozen models, and count the look."""

import hashlib
import json
from collections.abc import Iterable
from functools import partial

from tunecourt.audits.baseline import Baseline
from tunecourt.audits.judge import Hearing
from tunecourt.models.ranker import Ranker
from tunecourt.store.ledger import count_look
from tunecourt.workflows.experiment import Experiment

_TERMS_OF_A_LOOK = {"metric", "positive", "first", "weight", "margin", "cost", "groups"}
_TERMS_OF_A_LOOK |= {"min_gain", "min_score", "group_floor"}


def open_holdout(experiment: Experiment, rankers: Iterable[Ranker], baseline: Baseline) -> Hearing:
    terms = experiment.contract.model_dump(mode="json", include=_TERMS_OF_A_LOOK)
    subject = hashlib.sha256(json.dumps([terms, baseline.name], sort_keys=True).encode())
    for ranker in rankers:
        for model in ranker.models:
            subject.update(model.to_bytes())
    rows, look = experiment.holdout.open(partial(count_look, experiment.contract.target, subject.digest()))
    return Hearing(experiment.problem, rows, look)
