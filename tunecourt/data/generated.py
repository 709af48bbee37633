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


def orders(rows: int = 8000, seed: int = 1) -> tuple[pd.DataFrame, np.ndarray]:
    """Who orders again within 30 days and at what margin, and each row's true expected margin.

    `delivery_rating` and `order_margin` exist only after an order. The first is a leak for the checks to find.
    """
    rng = np.random.default_rng(seed)
    frame = _customers(rows, rng)
    frame["date"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 540, rows), unit="D")
    engaged = frame["emails_opened"].fillna(1) * np.where(frame["channel"] == "app", 0.45, 0.15)
    logit = 0.9 * np.log(frame["orders"]) - frame["days_since_order"] / 80 + engaged - (frame["basket"] > 90) - 2
    frame["ordered"] = _drawn(logit.to_numpy(), rng)
    frame["delivery_rating"] = np.where(frame["ordered"] * rng.random(rows) > 0.4, rng.integers(1, 6, rows), np.nan)
    usual = 0.4 * frame["basket"]
    frame["order_margin"] = (usual * rng.gamma(10, 0.1, rows)).round(2).where(frame["ordered"] == 1)
    return frame, (usual / (1 + np.exp(-logit))).to_numpy()


def ecommerce() -> Case:
    """Who is worth a catalogue that costs 4."""
    terms = {"target": "ordered", "time": "date", "horizon": "30d", "entity": "customer", "groups": ["channel"]}
    money = {"margin": "order_margin", "cost": 4, "metric": "profit@30%"}
    return orders()[0], terms | money | {"rule": ["days_since_order:low"]}


def household_truth(frame: pd.DataFrame) -> pd.DataFrame:
    """What each column takes from the log of a household's income per head. The sum is its true vulnerability."""
    return pd.DataFrame(
        {
            "members": 0.55 * np.log(frame["members"]),
            "rooms": -0.35 * np.log(frame["rooms"]),
            "schooling_years": -0.004 * frame["schooling_years"] ** 2,
            "head_age": -0.45 * (frame["head_age"] >= 65),  # a pension
            "floor": frame["floor"].map({"earth": 0.45, "cement": 0.15, "tile": 0.0}),
            "has_job": -0.4 * frame["has_job"],
            "region": frame["region"].map({"north": 0.2, "coast": 0.0, "plains": 0.05, "capital": -0.3}),
        }
    )


def households() -> Case:
    """Which households are poorest, from a weighted survey. Income and two more of its deciles are leaks to find."""
    rng, rows = np.random.default_rng(2), 6000
    members = rng.poisson(2.4, rows) + 1
    frame = pd.DataFrame(
        {
            "household": [f"H{number:05}" for number in range(rows)],
            "region": rng.choice(["north", "coast", "plains", "capital"], rows),
            "household_type": np.where(members == 1, "alone", rng.choice(["couple", "one parent", "extended"], rows)),
            "members": members,
            "rooms": rng.binomial(5, 0.45, rows) + 1,
            "schooling_years": rng.binomial(18, rng.beta(4, 3, rows)),
            "head_age": rng.integers(20, 86, rows),
            "floor": rng.choice(["earth", "cement", "tile"], rows, p=[0.15, 0.45, 0.4]),
            "has_job": rng.random(rows) < 0.7,
            "weight": rng.integers(50, 400, rows),
        }
    )
    income = np.exp(6 - household_truth(frame).sum(axis=1) + rng.normal(0, 0.45, rows)).round(2)
    frame["income_per_head"] = income
    frame["income_decile"] = np.ceil(10 * income.rank(pct=True)).astype(int)
    for column, within in (("decile_in_region", "region"), ("decile_in_type", "household_type")):
        frame[column] = np.ceil(10 * income.groupby(frame[within]).rank(pct=True)).astype(int)
    terms = {"target": "income_decile", "first": "low", "entity": "household", "weight": "weight", "engine": "ebm"}
    return frame, terms | {"groups": ["region", "household_type"], "rule": ["rooms:low", "members"]}


def coupons(rows: int = 20_000, seed: int = 3) -> tuple[pd.DataFrame, np.ndarray]:
    """A randomised test of a coupon, and its true effect on each row's chance of ordering.

    It wins back the lapsed, most of all on the web, and puts recent buyers off. The loyal order with it or without.
    """
    rng = np.random.default_rng(seed)
    frame = _customers(rows, rng)
    frame["coupon"] = rng.integers(0, 2, rows)
    alone = 0.75 - 0.65 * np.exp(-(frame["orders"] - 1) / 8)
    effect = 0.2 * (frame["days_since_order"] > 60) + 0.07 * (frame["channel"] == "web") - 0.06
    frame["ordered"] = (rng.random(rows) < alone + frame["coupon"] * effect).astype(int)
    return frame, effect.to_numpy()


def uplift() -> Case:
    """Whom a coupon moves, where an order earns 20 and the coupon costs 1.5."""
    terms = {"target": "ordered", "treatment": "coupon", "entity": "customer", "groups": ["channel"]}
    return coupons()[0], terms | {"margin": 20, "cost": 1.5}


CASES: dict[str, Callable[[], Case]] = {"ecommerce": ecommerce, "households": households, "uplift": uplift}
