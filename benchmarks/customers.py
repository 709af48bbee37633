"""A generated table of any size, with the kinds of column that real ones have."""

import numpy as np
import pandas as pd
from scipy.special import expit

ROLES = ["customer", "day", "weight", "arm", "score", "bought", "spend"]
"""Beside these it has `region`, of 20 levels, and the other features."""


def _labels(stem: str, codes: np.ndarray) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(codes, [f"{stem} {code}" for code in range(codes.max() + 1)]), dtype=str)


def _feature(index: int, trait: np.ndarray, rng: np.random.Generator) -> np.ndarray | pd.Series:
    rows, noisy = len(trait), 0.6 * trait + 0.8 * rng.standard_normal(len(trait))
    match index % 10:
        case 0 | 1:
            return noisy.round(3)
        case 2 | 3:
            return np.exp(3 + noisy).round(2)
        case 4:
            return rng.poisson(np.exp(0.5 + 0.5 * noisy))
        case 5:
            return np.where(rng.random(rows) < 0.3, np.nan, (50 + 10 * noisy).round(1))
        case 6:
            return (noisy > 0.5).astype(int)
        case 7:
            return _labels("plan", np.digitize(noisy, [-1, 0, 1]))
        case 8:
            return _labels("town", np.minimum(rng.zipf(1.3, rows), 1000 if index % 50 == 8 else 30) - 1)
        case _ if index % 50 == 9:
            return np.datetime64("2020-01-01") - rng.integers(3000, size=rows).astype("m8[D]")
        case _:
            return np.where(noisy > 1, rng.gamma(2, 40, rows).round(2), 0)


def customers(rows: int, columns: int) -> pd.DataFrame:
    """Customers recur over two years. `bought` and `spend` are outcomes, `arm` moves both, `score` predicts them."""
    rng = np.random.default_rng(0)
    customer, region, treated = rng.integers(rows // 4, size=rows), rng.integers(20, size=rows), rng.random(rows) < 0.5
    traits = 0.5 * rng.standard_normal((6, rows // 4))[:, customer] + 0.85 * rng.standard_normal((6, rows))
    features = {f"x{index}": _feature(index, traits[index % 6], rng) for index in range(columns - 1)}
    signal = 0.8 * traits[0] + 0.6 * np.tanh(traits[1] * traits[2]) + 0.4 * np.abs(traits[3]) + 0.03 * region - 2
    moved = signal + treated * 0.4 * (1 + traits[0])
    roles = {
        "customer": _labels("customer", customer),
        "day": np.datetime64("2023-01-01") + rng.integers(730, size=rows).astype("m8[D]"),
        "weight": rng.lognormal(0, 0.5, rows).round(2),
        "arm": np.where(treated, "offer", "none"),
        "score": expit(signal + 0.4 * rng.standard_normal(rows)),
        "bought": (rng.random(rows) < expit(moved)).astype(int),
        "spend": np.exp(5 + 0.6 * moved + 0.6 * rng.standard_normal(rows)).round(2),
    }
    return pd.DataFrame({**roles, "region": _labels("region", region), **features})
