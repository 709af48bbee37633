"""Aggregates of the development rows, a feature at a time."""

from dataclasses import dataclass

import numpy as np

from tunecourt.core.advice import ColumnProfile
from tunecourt.core.schema import Schema

_SAMPLE_ROWS, _RARE_ROWS = 10_000, 300
_LEAST_PRESENT, _LEAST_MINORITY = 30, 5


@dataclass(frozen=True)
class FeatureProfile:
    missing_share: float
    distinct: int
    agreement: float
    """How well its order agrees with the label's where it is present, from -1 to 1. For two classes, 2 AUC - 1."""


def sample_rows(rows: np.ndarray, most: int = _SAMPLE_ROWS) -> np.ndarray:
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def telling_rows(rows: np.ndarray, target: np.ndarray) -> np.ndarray:
    """A sample, topped up with rows outside the commonest outcome where it would hold too few of them."""
    sample = sample_rows(rows)
    usual = np.median(target[sample])
    if np.count_nonzero(target[sample] != usual) >= _RARE_ROWS:
        return sample
    return np.union1d(sample, sample_rows(rows[target[rows] != usual], _RARE_ROWS))


def level_means(codes: np.ndarray, label: np.ndarray, levels: int, weight: np.ndarray | None = None) -> np.ndarray:
    """Each level's distance from the mean label, shrunk for rare levels. The last entry is for missing codes."""
    slots = np.nan_to_num(codes, nan=levels).astype(np.intp)
    weight = np.ones(len(label)) if weight is None else weight
    centred = weight * (label - (weight * label).sum() / max(weight.sum(), 1e-300))
    return np.bincount(slots, centred, levels + 1) / (np.bincount(slots, weight, levels + 1) + 10)


def look_up(means: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return means[np.nan_to_num(codes, nan=-1).astype(np.intp)]


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    _, ranks, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[ranks] - len(values) / 2


def profile_features(features: np.ndarray, levels: tuple[int, ...], label: np.ndarray) -> list[FeatureProfile]:
    rows = telling_rows(np.arange(len(label)), label)
    features, label = features[rows], label[rows]
    ranks, half = _centred_ranks(label), np.random.default_rng(0).random(len(rows)) < 0.5
    profiles = []
    for values, count in zip(features.T, levels, strict=True):
        present = ~np.isnan(values)
        distinct = len(np.unique(values[present]))
        if count:  # each half is ordered by the other's means, or many levels would fit any label
            means = [level_means(values[part], ranks[part], count) for part in (~half, half)]
            values = np.where(half, look_up(means[0], values), look_up(means[1], values))
        wanted = ranks if present.all() else _centred_ranks(label[present])
        agreement = 0.0
        if len(wanted) >= _LEAST_PRESENT and np.count_nonzero(wanted != np.median(wanted)) >= _LEAST_MINORITY:
            agreement = float((_centred_ranks(values[present]) * wanted).sum() / (wanted * wanted).sum())
        profiles.append(FeatureProfile(1 - float(present.mean()), distinct, agreement))
    return profiles


def profile_columns(schema: Schema, profiles: list[FeatureProfile]) -> list[ColumnProfile]:
    """For the briefing. A date is described by its most telling part."""
    by_column: dict[str, list[FeatureProfile]] = {}
    for feature, profile in zip(schema.features, profiles, strict=True):
        by_column.setdefault(feature.column, []).append(profile)
    return [
        ColumnProfile(
            name=column.name,
            kind=column.kind,
            missing_share=round(parts[0].missing_share, 3),
            distinct_values=max(part.distinct for part in parts),
            rank_correlation_with_target=round(max(parts, key=lambda part: abs(part.agreement)).agreement, 3),
        )
        for column, parts in zip(schema.columns, by_column.values(), strict=True)
    ]
