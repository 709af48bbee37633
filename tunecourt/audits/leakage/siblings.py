"""Rows of one entity, or near copies of one row, on both sides of a random split."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

import numpy as np

from tunecourt.audits.leakage import quick
from tunecourt.audits.leakage.dependence import attributes_of, correlation
from tunecourt.audits.leakage.duplicates import near_duplicates
from tunecourt.audits.leakage.sheet import LEAST_ROWS, Column, Leak, NotRun, Result, Sheet
from tunecourt.models.problem import Problem

_LEAST_ENTITIES, _LARGEST_SHARE, _MOST_TRIED = 30, 0.05, 2
_LEAST_LIKENESS, _OWN_TARGET, _FEW_ROWS = 0.1, 0.6, 20
_FOLDS, _DEPTH = 3, 6
_LEAST_GAIN, _STANDARD_ERRORS = 0.02, 3
"""The gain is a share of the label's variance: about 0.01 of AUC."""


@dataclass(frozen=True)
class _Keyed:
    """`families` groups every row by the key; `entity` is whether the key names individuals rather than kinds."""

    leak: Leak
    families: np.ndarray
    entity: bool
    named: bool
    """False for a measurement, which groups repeated rows only by accident."""


def check_siblings(
    sheet: Sheet, out: Collection[str], kept: Collection[str], labels: Callable[[str], np.ndarray]
) -> Iterator[Result]:
    """`labels` gives a column's codes for every row of the problem, negative where missing."""
    problem = sheet.problem
    if problem.outcomes.time is not None or not problem.folds or not problem.features_outside(out):
        yield from map(NotRun, ("leak-entity", "leak-duplicates"))  # over time, entities may recur
        return

    keyed = None if problem.outcomes.entity is not None else _by_key(sheet, out, kept, labels)
    twins = near_duplicates(sheet, out)
    # Twins that share an entity's key are that entity's rows.
    if keyed and keyed.entity and (not twins or (keyed.named and twins.lie_within(keyed.families))):
        yield keyed.leak
        yield NotRun("leak-duplicates", f"Rows with the same {keyed.leak.columns[0]} would pass for near-duplicates.")
    elif twins and (found := _flattery(problem, twins.rows, twins.families, out)):
        evidence = f"Near-duplicates ({twins.share:.0%} of the rows checked) fall on both sides of the split: {found}"
        remedy = "Drop the repeats, or add a column that names their source and give it as --entity."
        if keyed and twins.lie_within(keyed.families):
            remedy = f"Drop the repeats, or give --entity {keyed.leak.columns[0]}, a value that they share."
        yield Leak("leak-duplicates", (), False, evidence, remedy, blocks=problem.outcomes.entity is None)
        if keyed:
            yield NotRun("leak-entity", "The near-duplicates would pass for an entity's rows.")
    elif keyed:
        yield keyed.leak


def _by_key(
    sheet: Sheet, out: Collection[str], kept: Collection[str], labels: Callable[[str], np.ndarray]
) -> _Keyed | None:
    for column, likeness in _nominees(sheet)[:_MOST_TRIED]:
        name, codes = column.name, labels(column.name)
        families = np.where(codes < 0, codes.max() + 1 + np.arange(len(codes)), codes)
        if not (found := _flattery(sheet.problem, np.arange(len(codes)), families, out)):
            continue
        # A town or a product recurs in new rows too, and may fairly be learnt. An entity has few rows, or a target or
        # traits of its own.
        numbered = column.whole and np.ptp(column.values[column.present]) < 1.5 * column.distinct
        named = column.kind == "category" or column.role != "feature" or numbered or name in kept
        entity = (
            column.role != "feature"
            or likeness >= _OWN_TARGET
            or len(attributes_of(column, sheet.having("feature"))) > 1
            or ((named or column.whole) and np.bincount(families)[families].mean() <= _FEW_ROWS)
        )
        evidence = f"Rows with the same {name} fall on both sides of the random split: {found}"
        remedy = f"To judge on new ones, give --entity {name}. If the same ones will be ranked again, --keep {name}."
        if name in kept:
            remedy = "It is kept, as the contract asks, so the score holds for known ones only."
        leak = Leak("leak-entity", (name,), False, evidence, remedy, blocks=bool(entity) and name not in kept)
        return _Keyed(leak, families, bool(entity), bool(named))
    return None


def _nominees(sheet: Sheet) -> list[tuple[Column, float]]:
    """Columns whose equal values have targets more alike than neighbouring values do; the likeliest key first."""
    nominees, ranks = [], sheet.target.ranks
    for column in sheet.having("feature", "excluded", "identifier", "bystander"):
        small = column.counts <= _LARGEST_SHARE * len(ranks)
        if column.distinct < _LEAST_ENTITIES or column.counts[small].sum() < len(ranks) / 2:
            continue
        rows = column.order[small[column.codes[column.order]]]
        tied, first, second = np.diff(column.codes[rows]) == 0, ranks[rows[:-1]], ranks[rows[1:]]
        if (pairs := np.count_nonzero(tied)) < LEAST_ROWS:
            continue
        likeness = excess = correlation(first[tied], second[tied])
        measured = column.kind != "category" and column.role == "feature"
        if measured:  # a measurement's neighbours are as alike as its equals, and that is plain signal
            excess -= max(correlation(first[~tied], second[~tied]), 0)
        by_chance = max(4 / np.sqrt(pairs), 1.5 * measured / np.sqrt(column.distinct))
        if excess >= max(by_chance, np.clip(likeness * 2 / 3, _LEAST_LIKENESS, _OWN_TARGET / 2)):
            # Any fine attribute of an entity groups its rows nearly as well, so names and whole numbers go first.
            favour = 1.3 if not measured else 1.15 if column.whole else 1
            nominees.append((-excess * favour * np.sqrt(pairs), column, likeness))
    return [(column, likeness) for _, column, likeness in sorted(nominees, key=lambda each: each[0])]


def _flattery(problem: Problem, rows: np.ndarray, families: np.ndarray, out: Collection[str]) -> str | None:
    """Cross-validation on the same rows, dealt one by one and by family: the two scores, if the first is kinder."""
    rng = np.random.default_rng(0)
    families = np.unique(families, return_inverse=True)[1]
    families = rng.permutation(families.max() + 1)[families]
    taken = np.argsort(families, kind="stable")[: quick.affordable_rows(problem) * 3 // 4]
    rows, families = rows[taken], families[taken]
    examples = quick.examples_of(problem, rows, out)
    if families.max() < 2 * _FOLDS or not examples.label.std():
        return None
    mixed, apart = np.empty(len(rows)), np.empty(len(rows))
    for prediction, fold in ((mixed, rng.permutation(len(rows)) % _FOLDS), (apart, families % _FOLDS)):
        for index in range(_FOLDS):
            if not examples.label[fold != index].std():
                return None
            prediction[fold == index] = quick.predict(examples, problem.learner, fold != index, _DEPTH)
    gain = ((examples.label - apart) ** 2 - (examples.label - mixed) ** 2) / examples.label.var()
    error = np.sqrt((np.bincount(families, gain - gain.mean()) ** 2).sum()) / len(rows)
    if gain.mean() < max(_LEAST_GAIN, _STANDARD_ERRORS * error):
        return None
    kind, fair = problem.score(rows, mixed), problem.score(rows, apart)
    return f"a quick model's {problem.metric.name} is {kind:.3f} that way, and {fair:.3f} with them on one side"
