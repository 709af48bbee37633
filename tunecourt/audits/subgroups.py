"""Findings on who, and when, the model serves badly."""

from collections.abc import Sequence
from operator import itemgetter

from tunecourt.core.finding import Finding
from tunecourt.core.text import some
from tunecourt.core.verdict import Slice

_MOST_NAMED = 8


def _named(slices: Sequence[Slice], status: str) -> str:
    return some([f"{item.column} {item.label}" for item in slices if item.status == status], _MOST_NAMED)


def weak_ones(slices: Sequence[Slice]) -> str:
    weak = sorted(
        ((item.concordance.value, item) for item in slices if item.weak and item.concordance), key=itemgetter(0)
    )
    return some(
        [
            f"{item.column} {item.label} ({item.rows:,} rows; concordance {value:.2f} against {item.elsewhere:.2f})"
            for value, item in weak
        ],
        _MOST_NAMED,
    )


def _tested(slices: Sequence[Slice]) -> int:
    return sum(item.status in ("ok", "below") for item in slices)


def check_groups(groups: Sequence[Slice], floor: float | None) -> list[Finding]:
    if not groups:
        return [Finding(code="subgroup-floor", status="not-run", message="No group was named with --group.")]
    bar = "the baseline" if floor is None else f"the floor of {floor:g}"
    columns = tuple(dict.fromkeys(group.column for group in groups))
    if below := _named(groups, "below"):
        status, message = "failed", f"The model is shown to be worse than {bar} in {below}."
    elif tested := _tested(groups):
        status, message = "passed", f"None of the {tested} groups tested is shown to be worse than {bar}."
    else:
        status, message = "not-run", "No group has enough judged rows to be tested."
    findings = [Finding(code="subgroup-floor", status=status, columns=columns, message=message, blocks=bool(below))]
    findings.append(_check_weak(groups))
    for kind, lead in (("small", "Too small to test"), ("absent", "Not among the judged rows, so not tested")):
        if names := _named(groups, kind):
            untested = tuple(dict.fromkeys(group.column for group in groups if group.status == kind))
            message = f"{lead}: {names}."
            findings.append(Finding(code=f"subgroup-{kind}", status="not-run", columns=untested, message=message))
    return findings


def _check_weak(groups: Sequence[Slice]) -> Finding:
    if weak := weak_ones(groups):
        columns = tuple(dict.fromkeys(group.column for group in groups if group.weak))
        message = f"Ranked clearly worse than the other groups: {weak}."
        return Finding(code="subgroup-weak", status="suspect", columns=columns, message=message)
    if compared := sum(group.elsewhere is not None for group in groups):
        message = f"None of the {compared} groups compared is ranked clearly worse than the others."
        return Finding(code="subgroup-weak", status="passed", message=message)
    message = "Groups were not compared with each other: that takes two large ones, and a ranking by outcome."
    return Finding(code="subgroup-weak", status="not-run", message=message)


def check_slices(code: str, noun: str, slices: Sequence[Slice]) -> list[Finding]:
    """For slices that are reported and block nothing."""
    if not slices:
        return []
    faults = []
    if below := _named(slices, "below"):
        faults.append(f"The model is shown to be worse than the baseline in {below}.")
    if weak := weak_ones(slices):
        faults.append(f"Ranked clearly worse than the other {noun}: {weak}.")
    if faults:
        return [Finding(code=code, status="suspect", message=" ".join(faults))]
    if (tested := _tested(slices)) < 2:
        return [Finding(code=code, status="not-run", message=f"Fewer than two {noun} are large enough to test.")]
    message = f"{tested} of {len(slices)} {noun} could be tested. None is shown to trail the baseline or the others."
    return [Finding(code=code, status="passed", message=message)]
