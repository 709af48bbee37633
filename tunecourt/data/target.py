"""The target column as a number that is higher for rows that should rank first."""

import numpy as np
import pandas as pd

from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError, suggest
from tunecourt.core.record import Target
from tunecourt.data.patterns import matches
from tunecourt.data.spellings import in_one_spelling, spelt_as, truth_of
from tunecourt.data.values import is_numeric, known_label, label_of, to_labels, to_numbers

_MOST_ORDINAL_LEVELS = 20


def infer_target(series: pd.Series, contract: Contract) -> Target:
    """From development rows, none of them missing."""
    name = contract.target
    numbers = to_numbers(series) if is_numeric(series) else None
    if numbers is not None and contract.positive is None and not contract.order:
        distinct = np.unique(numbers)
        if len(distinct) > 2:
            kind = "ordinal" if len(distinct) <= _MOST_ORDINAL_LEVELS and not (distinct % 1).any() else "continuous"
            top = float(distinct[-1]) if contract.first == "low" else None
            return Target(kind=kind, reflected_about=top)
    labels = in_one_spelling(to_labels(series))
    counts = labels.value_counts()
    classes = sorted(counts.index, key=lambda label: (-counts[label], label))
    if len(classes) < 2:
        raise InputError(
            f"The target {name!r} has the single value {classes[0]!r} in the development rows, so there is nothing to "
            "rank. Check --target and --missing, or give rows with both outcomes."
        )
    if contract.positive is not None:
        positive = known_label(contract.positive, classes)
        if positive not in classes:
            raise InputError(f"The target {name!r} never takes the value {positive!r}. {suggest(positive, classes)}")
        others = [label for label in classes if label != positive]
        return Target(kind="two-valued", positive=positive, levels=(others[0], positive) if len(others) == 1 else ())
    order = [label_of(level) for level in contract.order or _declared_order(series)]
    if len(set(order)) < len(order):
        raise InputError(f"--order names a level twice ({', '.join(order)}). Give each one once.")
    if len(classes) == 2 and not order:
        if numbers is not None:
            order = [labels.iloc[numbers.argmin()], labels.iloc[numbers.argmax()]]
        else:  # the word for yes, else the rarer class
            yes = dict(zip(classes, truth_of(pd.Series(classes)) == 1, strict=True))
            order = sorted(classes, key=lambda label: yes[label] or label.casefold() == "positive")
    if len(order) == 2:
        return Target(kind="two-valued", positive=order[1], levels=tuple(order))
    if order:
        top = len(order) - 1.0 if contract.first == "low" else None
        return Target(kind="ordinal", levels=tuple(order), reflected_about=top)
    if len(classes) > _MOST_ORDINAL_LEVELS and matches(labels, r"[-+\d.,]+").mean() > 0.5:
        to_numbers(series)  # raises, naming the text among the numbers, or the one with two readings
    raise InputError(
        f"The target {name!r} has {len(classes)} classes with no order ({', '.join(classes[:6])}"
        f"{', ...' if len(classes) > 6 else ''}). Name the class to rank first with --positive VALUE, "
        "or list the levels from lowest to highest with --order."
    )


def _declared_order(series: pd.Series) -> list[str]:
    return list(series.cat.categories) if isinstance(series.dtype, pd.CategoricalDtype) and series.cat.ordered else []


def target_values(series: pd.Series, target: Target, first: str) -> np.ndarray:
    if target.levels:
        labels = spelt_as(to_labels(series), target.levels)
        values = pd.Index(target.levels).get_indexer(labels).astype(float)
        if (unknown := values < 0).any():
            raise InputError(
                f"The target {series.name!r} has the value {labels[unknown].iloc[0]!r} besides "
                f"{', '.join(target.levels)}. Correct it, list it in --order, or drop its rows with --missing."
            )
    elif target.positive is not None:
        values = (spelt_as(to_labels(series), [target.positive]) == target.positive).to_numpy(dtype=float)
    else:
        values = to_numbers(series)
        if (huge := np.abs(values) > 1e18).any():
            raise InputError(
                f"The target {series.name!r} has the value {values[huge][0]:g}, which no model can fit. "
                "Correct it, or drop its rows with --missing."
            )
    if first == "high":
        return values
    return 1 - values if target.kind == "two-valued" else (target.reflected_about or 0) - values


def describe_target(target: Target, contract: Contract) -> str:
    if target.kind == "two-valued":
        which = "equal to" if contract.first == "high" else "other than"
        return f"{contract.target} is two-valued; rows {which} {target.positive!r} rank first."
    return f"{contract.target} is {target.kind}; {contract.first} values rank first."
