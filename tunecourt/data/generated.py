"""Generated tables for the demo, each with the terms of its contract. No row describes anyone."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

GENERATED = "tunecourt.generated"
"""A key of `DataFrame.attrs`, so that every account of a run on such a table says what it is."""

Case = tuple[pd.DataFrame, dict[str, Any]]


def _drawn(logit: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return (rng.logistic(size=len(logit)) < logit).astype(int)


def _customers(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "customer": [f"C{number:05}" for number in range(rows)],
            "channel": rng.choice(["web", "app", "store"], rows, p=[0.5, 0.3, 0.2]),
            "days_since_order": rng.exponential(70, rows).round(),
            "orders": rng.negative_binomial(2, 0.35, rows) + 1,
            "basket": rng.lognormal(3.8, 0.6, rows).round(2),
            "emails_opened": np.where(rng.random(rows) < 0.2, np.nan, rng.poisson(2.5, rows)),
        }
    )


def ecommerce() -> Case:
    """Who orders again within 30 days. `delivery_rating` exists only after an order: a leak for the checks to find."""
    rng = np.random.default_rng(1)
    frame = _customers(rows := 8000, rng)
    frame["date"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 540, rows), unit="D")
    engaged = frame["emails_opened"].fillna(1) * np.where(frame["channel"] == "app", 0.45, 0.15)
    logit = 0.9 * np.log(frame["orders"]) - frame["days_since_order"] / 80 + engaged - (frame["basket"] > 90) - 2
    frame["ordered"] = _drawn(logit.to_numpy(), rng)
    frame["delivery_rating"] = np.where(frame["ordered"] * rng.random(rows) > 0.4, rng.integers(1, 6, rows), np.nan)
    terms = {"target": "ordered", "time": "date", "horizon": "30d", "entity": "customer", "groups": ["channel"]}
    return frame, terms | {"rule": ["days_since_order:low"]}


def households() -> Case:
    """Which households are poorest, from a weighted survey."""
    rng, rows = np.random.default_rng(2), 6000
    frame = pd.DataFrame(
        {
            "region": rng.choice(["north", "coast", "plains", "capital"], rows),
            "members": rng.poisson(2.4, rows) + 1,
            "rooms": rng.binomial(5, 0.45, rows) + 1,
            "schooling_years": rng.binomial(18, 0.55, rows),
            "floor": rng.choice(["earth", "cement", "tile"], rows, p=[0.15, 0.45, 0.4]),
            "has_job": rng.random(rows) < 0.7,
            "weight": rng.integers(50, 400, rows),
        }
    )
    income = 0.12 * frame["schooling_years"] * frame["has_job"] + 0.5 * np.log(frame["rooms"] / frame["members"])
    income += 0.4 * (frame["region"] == "capital") - 0.5 * (frame["floor"] == "earth") + rng.normal(0, 0.5, rows)
    frame["income_decile"] = pd.qcut(income, 10, labels=False) + 1
    terms = {"target": "income_decile", "first": "low", "weight": "weight", "groups": ["region"]}
    return frame, terms | {"rule": ["rooms:low", "members"]}


def uplift() -> Case:
    """Whom a coupon moves, from a randomised test."""
    rng = np.random.default_rng(3)
    frame = _customers(rows := 20_000, rng)
    frame["coupon"] = rng.integers(0, 2, rows)
    effect = 0.9 * (frame["days_since_order"] > 60) + 0.4 * (frame["channel"] == "web") - 0.3
    frame["ordered"] = _drawn((0.6 * np.log(frame["orders"]) - 2 + frame["coupon"] * effect).to_numpy(), rng)
    return frame, {"target": "ordered", "treatment": "coupon", "entity": "customer", "groups": ["channel"]}


CASES: dict[str, Callable[[], Case]] = {"ecommerce": ecommerce, "households": households, "uplift": uplift}
