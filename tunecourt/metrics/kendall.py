"""Kendall's tau-b and its kin: one count of pairs over three denominators. A pair weighs its rows' weights' product."""

from dataclasses import dataclass

import numpy as np

from tunecourt.core.outcomes import Outcomes
from tunecourt.metrics.concordance import correlation, dense_ranks, ratio
from tunecourt.metrics.figure import Figure


@dataclass(frozen=True)
class Pairs:
    """The weight of the pairs of two rows: all of them, and those that the score, or the target, tells apart."""

    every: Figure
    in_score: Figure
    in_target: Figure
    net: Figure
    """Those in the right order, less those in the wrong one."""

    @property
    def tau_b(self) -> Figure:
        """Pairs that tie in the score leave the denominator, so a coarser score can earn more. A constant earns 0."""
        return correlation(self.net, self.in_score, self.in_target)

    @property
    def untied(self) -> Figure:
        """The mean tau-b over all ways to break the score's ties. It is tau-b itself where the score has none."""
        return correlation(self.net, self.every, self.in_target)

    @property
    def somers_d(self) -> float:
        """Of the pairs whose targets differ: 1 is perfect whatever ties the target has. For two values, 2 AUC - 1."""
        return correlation(self.net, self.in_target, self.in_target).value

    @property
    def ceiling(self) -> float:
        """The tau-b of a perfect score with no ties: `untied` over `somers_d`."""
        apart = self.in_target.value
        return min(ratio(apart, self.every.value), 1.0) ** 0.5 if apart else float("nan")


def pairs(outcomes: Outcomes, score: np.ndarray) -> Pairs:
    weights, by_score, by_target = outcomes.weights, dense_ranks(score), dense_ranks(outcomes.target)

    def counted(partners: np.ndarray) -> Figure:
        """From the weight that each row is paired with. Each pair is met from both of its ends."""
        influence = weights * partners
        return Figure(influence.sum() / 2, lambda: influence)

    in_score, in_target = (_outside(np.bincount(ranks, weights))[ranks] for ranks in (by_score, by_target))
    net = np.zeros(len(weights))
    if in_score.any() and in_target.any():
        # The count is symmetric, and takes a pass for each bit of the coarser of the two.
        coarse, fine = sorted((by_score, by_target), key=np.max)
        keys = fine * (coarse.max() + 1) + coarse
        order = np.argsort(keys)
        joint, ordered = np.cumsum(np.diff(keys[order], prepend=0) > 0), weights[order]
        net[order] -= _outside(np.bincount(joint, ordered))[joint] + 2 * _inverted(coarse[order], ordered)
        net += in_score + in_target
    return Pairs(counted(_outside(weights)), counted(in_score), counted(in_target), counted(net))


def kendall(outcomes: Outcomes, score: np.ndarray) -> Figure:
    return pairs(outcomes, score).tau_b


def _before(mass: np.ndarray) -> np.ndarray:
    sums = np.zeros(len(mass))
    mass[:-1].cumsum(out=sums[1:])
    return sums


def _outside(mass: np.ndarray) -> np.ndarray:
    """For each group, the mass of the others. Nothing is subtracted, so a lone group gets exactly 0."""
    return _before(mass) + _before(mass[::-1])[::-1]


def _inverted(ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each row, the weight of the earlier rows of a higher rank and of the later rows of a lower one.

    Each pass moves the rows whose bit is 0 ahead of the rest, stably, and credits each with the weight it overtook.
    """
    bits, places = int(ranks.max()).bit_length(), np.arange(len(ranks), dtype=np.int32)
    keys, rows, moved = ranks.astype(np.int32), places, weights
    higher, running = np.zeros(len(ranks)), np.zeros(len(ranks) + 1)
    for bit in reversed(range(bits)):
        high = (keys & (1 << bit)) > 0
        lows = (~high).nonzero()[0]
        moves, count = np.concatenate([lows, high.nonzero()[0]]), len(lows)
        keys, rows, moved, higher = keys.take(moves), rows.take(moves), moved.take(moves), higher.take(moves)
        moved[count:].cumsum(out=running[1 : len(ranks) - count + 1])
        higher[:count] += running.take(lows - places[:count])

    def bit_reversed(by_rank: np.ndarray) -> np.ndarray:
        return by_rank.reshape((2,) * bits).T.ravel()

    # The passes leave the ranks in bit-reversed order. On the way, rows also overtook those whose higher bits differ.
    mass = np.bincount(ranks, weights, 1 << bits)
    level, foreign = bit_reversed(mass), np.zeros(len(mass))
    while half := len(level) // 2:
        foreign.reshape(-1, 2, half)[:, 0] += _before(level[half:])
        level = level[:half] + level[half:]
    higher -= bit_reversed(foreign)[keys]
    equal = _before(moved) - bit_reversed(_before(bit_reversed(mass)))[keys]
    # Of all the lower ranks, those that are not among the earlier rows come later.
    lower = _before(mass)[keys] - (_before(weights)[rows] - higher - equal)
    inverted = np.empty(len(ranks))
    inverted[rows] = higher + lower
    return inverted
