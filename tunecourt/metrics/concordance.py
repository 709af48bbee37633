"""Metrics of the whole order. Each sorts once and returns a function of the row weights, which the bootstrap reuses."""

from collections.abc import Callable

import numpy as np

from tunecourt.core.outcomes import Outcomes

Weighted = Callable[[np.ndarray], float]


def dense_ranks(values: np.ndarray) -> np.ndarray:
    """0 for the lowest value, 1 for the next; ties share a rank."""
    return np.unique(values, return_inverse=True)[1]


def bands(values: np.ndarray, most: int) -> np.ndarray:
    """Ranks of at most `most` bands of about equal size, none of which splits a tie."""
    ranks = dense_ranks(values)
    if ranks.max() < most:
        return ranks
    counts = np.bincount(ranks)
    # By its middle, so that a value held by most rows cannot swallow the few beside it.
    return dense_ranks((2 * np.cumsum(counts) - counts) * most // (2 * len(values)))[ranks]


def percentiles(ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's weighted mid-rank, between 0 and 1."""
    mass = np.bincount(ranks, weights)
    return ((np.cumsum(mass) - mass / 2) / mass.sum())[ranks]


def ratio(above: float, below: float) -> float:
    return float(above / below) if below > 0 else float("nan")


def auc(outcomes: Outcomes, score: np.ndarray) -> Weighted:
    """The chance that a positive outranks a negative; a tie counts half. Undefined without both."""
    ranks, target = dense_ranks(score), outcomes.target

    def weighted(weights: np.ndarray) -> float:
        positive, negative = np.bincount(ranks, weights * target), np.bincount(ranks, weights * (1 - target))
        return ratio((positive * (np.cumsum(negative) - negative / 2)).sum(), positive.sum() * negative.sum())

    return weighted


def aucpr(outcomes: Outcomes, score: np.ndarray) -> Weighted:
    """Average precision, with tied rows entering together."""
    ranks = dense_ranks(-score)

    def weighted(weights: np.ndarray) -> float:
        hits = np.bincount(ranks, weights * outcomes.target)
        precision = np.cumsum(hits) / np.maximum(np.cumsum(np.bincount(ranks, weights)), 1e-300)
        return ratio((hits * precision).sum(), hits.sum())

    return weighted


def spearman(outcomes: Outcomes, score: np.ndarray) -> Weighted:
    """The correlation of mid-ranks. A constant score earns 0; a constant target is undefined."""
    by_score, by_target = dense_ranks(score), dense_ranks(outcomes.target)

    def weighted(weights: np.ndarray) -> float:
        if not by_target.any():
            return float("nan")
        if not by_score.any():
            return 0.0
        x, y = percentiles(by_score, weights) - 0.5, percentiles(by_target, weights) - 0.5
        return ratio((weights * x * y).sum(), np.sqrt((weights * x * x).sum() * (weights * y * y).sum()))

    return weighted


def kendall(outcomes: Outcomes, score: np.ndarray) -> Weighted:
    """Tau-b, a pair weighing the product of its rows' weights. A constant score earns 0."""
    by_score, by_target = dense_ranks(score), dense_ranks(outcomes.target)
    joint = dense_ranks(by_score * (by_target.max() + 1) + by_target)
    discordant = _inversions(np.argsort(joint, kind="stable"), by_target)

    def weighted(weights: np.ndarray) -> float:
        if not by_target.any():
            return float("nan")
        if not by_score.any():
            return 0.0
        in_score, in_target, in_either = (
            (weights.sum() ** 2 - (np.bincount(ranks, weights) ** 2).sum()) / 2
            for ranks in (by_score, by_target, joint)
        )
        in_both = in_score + in_target - in_either
        return ratio(in_both - 2 * discordant(weights), np.sqrt(max(in_score * in_target, 0)))

    return weighted


def _inversions(order: np.ndarray, ranks: np.ndarray) -> Weighted:
    """The weight of the pairs whose ranks fall along `order`, counted at the highest bit in which they differ."""
    passes = []
    for bit in reversed(range(int(ranks.max()).bit_length())):
        keys = ranks[order] >> bit
        starts = np.flatnonzero(np.diff(keys >> 1, prepend=-1))
        high = (keys & 1).astype(bool)
        passes.append((order, high, starts))
        order = np.concatenate([order[~high], order[high]])  # stable, so equal prefixes stay together and in order

    def weighted(weights: np.ndarray) -> float:
        total = 0.0
        for rows, high, starts in passes:
            ordered = weights[rows]
            upper = ordered * high
            lower, before = ordered - upper, np.cumsum(upper) - upper
            total += (lower * before).sum() - (np.add.reduceat(lower, starts) * before[starts]).sum()
        return total

    return weighted
