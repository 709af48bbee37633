"""Forward selection of the few terms that give a number exactly, or that separate two classes."""

import math
from dataclasses import dataclass

import numpy as np

from tunecourt.audits.leakage.sheet import LEAST_ROWS

_NEWTON_STEPS, _RIDGE = 40, 1e-9


@dataclass(frozen=True)
class Fit:
    """`weights` are in the terms' own units. `fitted` is NaN in the rows that lack a term."""

    weights: np.ndarray
    fitted: np.ndarray


def standardised(terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Terms x rows with mean 0 and deviation 1, and 0 where missing; and each term's deviation."""
    present = ~np.isnan(terms)
    counts = np.maximum(present.sum(axis=1), 1)
    scaled = np.where(present, terms, 0)
    scaled -= (scaled.sum(axis=1) / counts)[:, None]
    scaled *= present
    scale = np.sqrt(np.einsum("ij,ij->i", scaled, scaled) / counts)
    scale[scale == 0] = 1
    scaled /= scale[:, None]
    return scaled, scale


def _probability(logit: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logit / 2)


def _solve(basis: np.ndarray, label: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Least squares; or for a boolean label, a logistic regression that goes on until the classes part."""
    if label.dtype != bool:
        return np.linalg.lstsq(basis.T, label, rcond=1e-9)[0]
    signed = basis * np.where(label, 1.0, -1.0)

    def loss(weights: np.ndarray) -> float:
        margin = weights @ signed
        return float((np.log1p(np.exp(-np.abs(margin))) - np.minimum(margin, 0)).sum())

    weights, lowest = min(((each, loss(each)) for each in (start, 0 * start)), key=lambda pair: pair[1])
    for _ in range(_NEWTON_STEPS):
        wrong = _probability(-(weights @ signed))
        curvature = (basis * (wrong * (1 - wrong))) @ basis.T + _RIDGE * np.eye(len(basis))
        step = np.linalg.lstsq(curvature, signed @ wrong, rcond=None)[0]
        for _ in range(20):
            if (reached := loss(weights + step)) <= lowest:
                break
            step /= 2
        else:
            break
        weights, gain, lowest = weights + step, lowest - reached, reached
        if lowest < 0.5 or gain < 1e-3 * lowest:
            break
    return weights


def fit(terms: np.ndarray, label: np.ndarray, rows: np.ndarray | None = None) -> Fit:
    """All these terms, fitted on the rows (of the mask `rows`) that have them all."""
    complete = ~np.isnan(terms).any(axis=0)
    used = complete if rows is None else complete & rows
    scaled, scale = standardised(terms)
    basis = np.vstack([np.ones(len(label)), scaled])
    weights = _solve(basis[:, used], label[used], np.zeros(len(basis)))
    return Fit(weights[1:] / scale, np.where(complete, weights @ basis, np.nan))


class Candidates:
    """Terms x rows, NaN where missing, ready to be selected from."""

    def __init__(self, terms: np.ndarray) -> None:
        self.present = ~np.isnan(terms)
        self.scaled = standardised(terms)[0]
        self._squares = self.scaled**2

    def select(self, label: np.ndarray, rows: np.ndarray, most: int) -> list[int]:
        """Terms in the order of their score tests, while those are significant.

        Each term narrows the rows to those that have it, since a formula may be another one where a part is missing.
        """
        chosen: list[int] = []
        weights, bar = np.zeros(1), 2 * math.log(len(self.scaled)) + 4
        available = np.count_nonzero(self.present & rows, axis=1)
        while len(chosen) < most:
            basis = np.vstack([np.ones(len(label)), self.scaled[chosen]])
            weights = _solve(basis[:, rows], label[rows], weights)
            if label.dtype == bool:
                mean = _probability(weights @ basis)
                residual, weight, variance = (label - mean) * rows, mean * (1 - mean) * rows, 1.0
            else:
                residual, weight = (label - weights @ basis) * rows, rows.astype(float)
                if (variance := residual @ residual / rows.sum()) <= 1e-13 * label[rows].var():
                    break
            weighted = basis * weight
            overlap, size = weighted @ self.scaled.T, self._squares @ weight
            novel = size - (overlap * (np.linalg.pinv(weighted @ basis.T, hermitian=True) @ overlap)).sum(axis=0)
            usable = (novel > 1e-11 * size + 1e-12) & (available >= LEAST_ROWS + 3 * len(chosen))
            usable[chosen] = False
            gain = np.where(usable, (self.scaled @ residual) ** 2 / np.maximum(novel, 1e-12), 0)
            if not gain[best := int(gain.argmax())] > bar * variance:
                break
            chosen.append(best)
            weights = np.append(weights, 0)
            if (rows & ~self.present[best]).any():
                rows = rows & self.present[best]
                available = np.count_nonzero(self.present & rows, axis=1)
        return chosen
