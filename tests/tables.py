"""Generated tables, and short ways to tune on them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tunecourt
from tunecourt.workflows.experiment import prepare
from tunecourt.workflows.request import read_request

ROOT = Path(__file__).parent.parent


def customers(rows=1500, seed=0):
    """`churn` needs several columns, so a model clearly beats any one of them."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": [f"C{number:05}" for number in range(rows)],
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(rng.integers(0, 300, rows)), unit="D"),
            "region": rng.choice(["north", "south", "east", "west"], rows),
            "tenure": rng.normal(size=rows).round(3),
            "spend": rng.normal(size=rows).round(3),
            "calls": np.where(rng.random(rows) < 0.1, np.nan, rng.poisson(2, rows)),
            "noise": rng.normal(size=rows).round(3),
        }
    )
    logit = 1.5 * frame["tenure"] - 1.5 * frame["spend"] + 1.2 * (frame["region"] == "north") - 1
    return frame.assign(churn=np.where(rng.logistic(size=rows) < logit, "yes", "no"))


def amounts(rows=1500, seed=0):
    frame = customers(rows, seed).drop(columns="churn")
    noise = np.random.default_rng(seed + 99).normal(0, 0.4, rows)
    return frame.assign(amount=np.exp(0.6 * frame["tenure"] - 0.6 * frame["spend"] + noise).round(3))


def tune(frame, **terms):
    return tunecourt.tune(frame, **{"target": "churn", "budget": 3, "quiet": True} | terms)


def advised(frame, llm, **terms):
    return tune(frame, llm="scripted", llm_url=llm.url, **terms)


def scored(rows=3000, seed=0):
    """`risk` is the true probability of churn."""
    frame = customers(rows, seed)
    logit = 1.5 * frame["tenure"] - 1.5 * frame["spend"] + 1.2 * (frame["region"] == "north") - 1
    return frame.assign(risk=1 / (1 + np.exp(-logit)))


def audit(frame, **terms):
    return tunecourt.audit(frame, **{"target": "churn", "score": "risk"} | terms)


def experiment(frame, **terms):
    return prepare(read_request(frame, {"target": "churn"} | terms))


def finding(findings, code):
    [found] = [each for each in findings if each.code == code]
    return found


def timeless(trials):
    return [trial.model_dump(exclude={"seconds", "suggestion_seconds"}) for trial in trials]


def public(name):
    if not (path := ROOT.parent / "shared" / "data" / name).exists():
        pytest.skip("the public tables are not beside the checkout")
    return path
