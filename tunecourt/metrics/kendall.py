"""Kendall's tau-b and its kin: one count of pairs over three denominators. A pair weighs its rows' weights' product."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tunecourt.core.outcomes import Outcomes
from tunecourt.metrics.concordance import Weighted, correlation, dense_ranks, ratio


@dataclass(frozen=True)
class Pairs:
    """The weight of the pairs of two rows: all of them, and those that the score, or the target, tells apart."""

    every: float
    in_score: float
    in_target: float
    net: float
    """Those in the right order, less those in the wrong one."""

    @property
    def tau_b(self) -> float:
        """Pairs that tie in the score leave the denominator, so a coarser score can earn more. A constant earns 0."""
        return correlation(self.net, self.in_score, self.in_target)

    @property
    def untied(self) -> float:
        """The mean tau-b over all ways to break the score's ties. It is tau-b itself where the score has none."""
        return correlation(self.net, self.every, self.in_target)

    @property
    def somers_d(self) -> float:
        """Of the pairs whose targets differ: 1 is perfect whatever ties the target has. For two values, 2 AUC - 1."""
        return correlation(self.net, self.in_target, self.in_target)

    @property
    def ceiling(self) -> float:
        """The tau-b of a perfect score with no ties: `untied` over `somers_d`."""
        return min(ratio(self.in_target, self.every), 1.0) ** 0.5 if self.in_target else float("nan")


def pairs(outcomes: Outcomes, score: np.ndarray) -> Callable[[np.ndarray], Pairs]:
    by_score, by_target = dense_ranks(score), dense_ranks(outcomes.target)
    # The count is symmetric, and takes a pass for each bit of the coarser of the two.
    coarse, fine = sorted((by_score, by_target), key=np.max)
    keys = fine * (coarse.max() + 1) + coarse
    order = np.argsort(keys)
    joint = np.cumsum(np.diff(keys[order], prepend=0) > 0)
    discordant = _inversions(coarse[order])

    def weighted(weights: np.ndarray) -> Pairs:
        ordered = weights[order]
        in_score, in_target = (_apart(np.bincount(ranks, weights)) for ranks in (by_score, by_target))
        in_both = in_score + in_target - _apart(np.bincount(joint, ordered))
        net = in_both - 2 * discordant(ordered) if in_score and in_target else 0.0
        return Pairs(_apart(weights), in_score, in_target, net)

    return weighted


def kendall(outcomes: Outcomes, score: np.ndarray) -> Weighted:
    counted = pairs(outcomes, score)
    return lambda weights: counted(weights).tau_b


def _apart(mass: np.ndarray) -> float:
    """The weight of the pairs from two different groups. A sum of products, so that one group gives exactly 0."""
    return _earlier(mass, mass)


def _earlier(firsts: np.ndarray, seconds: np.ndarray) -> float:
    """The sum of firsts[i] x seconds[j] over i < j."""
    return float((firsts[:-1].cumsum() * seconds[1:]).sum())


def _inversions(ranks: np.ndarray) -> Weighted:
    """The weight of the pairs whose ranks fall along the array, counted at the highest bit in which they differ.

    Each pass moves the rows whose bit is 0 ahead of the rest, stably, and adds the weight that each one overtook.
    """
    bits, keys = int(ranks.max()).bit_length(), ranks.astype(np.int32)
    places, passes = np.arange(len(ranks), dtype=np.int32), []
    for bit in reversed(range(bits)):
        high = (keys & (1 << bit)) > 0
        lows = (~high).nonzero()[0]
        moves = np.concatenate([lows, high.nonzero()[0]], dtype=np.int32)
        passes.append((moves, moves[: len(lows)] - places[: len(lows)]))
        keys = keys.take(moves)

    def weighted(weights: np.ndarray) -> float:
        total, moved, running = 0.0, weights, np.zeros(len(weights) + 1)
        for moves, overtaken in passes:
            moved, count = moved.take(moves), len(overtaken)
            moved[count:].cumsum(out=running[1 : len(moved) - count + 1])
            total += float((moved[:count] * running.take(overtaken)).sum())
        # Rows also overtook those whose higher bits differ. The passes leave the ranks in bit-reversed order.
        mass = np.bincount(ranks, weights, 1 << bits).reshape((2,) * bits).T.ravel()
        while half := len(mass) // 2:
            total -= _earlier(mass[half:], mass[:half])
            mass = mass[:half] + mass[half:]
        return total

    return weighted
