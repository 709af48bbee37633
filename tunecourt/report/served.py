"""Who is served badly: groups, their pairs, discovered segments, periods and entities."""

from collections.abc import Callable, Sequence

from tunecourt.core.text import some
from tunecourt.core.verdict import Estimate, Slice, Verdict
from tunecourt.report import glossary, wording
from tunecourt.report.benefit import a_case
from tunecourt.report.document import Block, Cell, Gauge, Paragraph, Row, Section, Table, Tone
from tunecourt.report.subject import Subject

_MOST_SHOWN, _MOST_PAIRS_SHOWN, _MOST_NAMED, _MOST_UNTESTED_NAMED = 10, 5, 3, 30
_COIN_TOSS, _MOST_PLACES = 0.5, 3
_UNTESTED = {"small": "too few rows or cases", "absent": "absent"}


def _is_tested(item: Slice) -> bool:
    return item.status not in _UNTESTED


def _is_flagged(item: Slice) -> bool:
    return item.status == "below" or item.weak


def _worst_first(subject: Subject, slices: Sequence[Slice]) -> list[Slice]:
    def order(item: Slice) -> tuple[bool, bool, bool, float, int]:
        score = item.score.value * (1 if subject.maximize else -1) if item.score else 0.0
        merit = item.concordance.value if item.concordance else score
        return item.status != "below", not item.weak, not _is_tested(item), merit, -item.rows

    return sorted(slices, key=order)


def _name(item: Slice) -> str:
    """A pair's columns and labels are each joined by ` & `; a name that holds one itself is left as it is."""
    columns, labels = item.column.split(" & "), item.label.split(" & ")
    if len(columns) != len(labels):
        return f"{item.column} {item.label}"
    return " and ".join(f"{column} {label}" for column, label in zip(columns, labels, strict=True))


def _selection(groups: Sequence[Slice]) -> str:
    """Groups can be ranked equally well, and yet be selected at very different rates."""
    rates: dict[str, list[tuple[float, str]]] = {}
    for item in groups:
        if item.selection_rate is not None:
            rates.setdefault(item.column, []).append((item.selection_rate, item.label))
    ends = [(column, *min(each), *max(each)) for column, each in rates.items() if len(each) > 1]
    if not ends:
        return ""
    column, least, last, most, first = max(ends, key=lambda end: end[3] - end[1])
    return f"By {column}, the share selected runs from {least:.0%} ({last}) to {most:.0%} ({first})."


def served_answer(subject: Subject, verdict: Verdict) -> tuple[str, Tone]:
    kinds = (verdict.groups, verdict.pairs, verdict.segments, verdict.periods, verdict.entities)
    flagged = [item for slices in kinds for item in _worst_first(subject, slices) if _is_flagged(item)]
    flagged += [item for item in verdict.segments if not _is_flagged(item)]
    tested = sum(map(_is_tested, verdict.groups))
    sentences = []
    if flagged:
        names = [f"{_name(item)} ({wording.count(item.rows, 'row')})" for item in flagged]
        sentences.append(f"Served worst: {some(names, _MOST_NAMED, '; ')}.")
    elif tested:
        sentences.append(f"No group is shown to be ranked badly, of {tested:,} tested.")
    if not verdict.groups:
        sentences.append("No group was named with --group, so none was tested.")
    elif untested := len(verdict.groups) - tested:
        sentences.append(f"{untested:,} of {wording.count(len(verdict.groups), 'group')} could not be tested.")
    answer = " ".join([*sentences, _selection(verdict.groups)]).strip()
    if any(item.status == "below" for item in verdict.groups):
        return answer, "bad"
    return answer, "warn" if flagged else "good" if tested == len(verdict.groups) > 0 else ""


def served(subject: Subject) -> Section:
    title, verdict = "Who is served badly?", subject.verdict
    if not verdict:
        return Section(title, [], wording.SEALED)
    floor = subject.contract.group_floor
    worse = f"worse than {subject.baseline}"
    below = worse if floor is None else f"misses the floor of {floor:g}"
    parts = [*_by_column(subject, verdict.groups, below, _MOST_SHOWN)]
    parts += _by_column(subject, verdict.pairs, below, _MOST_PAIRS_SHOWN)
    if verdict.segments:
        text = "A search of the columns found these. They may overlap, and they do not decide the verdict."
        table = _table(subject, "Segment", verdict.segments, worse, _name)
        parts.append(Section("Weak segments that nobody named", [Paragraph(text), table]))
    for heading, name, slices in (
        ("By period", "Period", verdict.periods),
        ("Entities seen before, and new ones", "Entities", verdict.entities),
    ):
        if slices:
            parts.append(Section(heading, [_table(subject, name, slices, worse, rest=[_total(slices)])]))
    key = [Paragraph(_key(subject, verdict), tone="quiet")] if parts else []
    return Section(title, [*key, *parts], *served_answer(subject, verdict))


def _key(subject: Subject, verdict: Verdict) -> str:
    slices = (*verdict.groups, *verdict.pairs, *verdict.segments, *verdict.periods, *verdict.entities)
    top, lines = f"the top {wording.share(verdict.top_share)} of the whole ranking", []
    if any(item.concordance for item in slices):
        lines.append(glossary.CONCORDANCE)
    if any(item.selection_rate is not None for item in slices):
        lines.append(f"“Selected” is the share of a group in {top}.")
    if any(item.miss_rate is not None for item in slices):
        lines.append(f"“Missed” is the share of its cases outside that top. {a_case(subject, verdict)}")
    lines.append(f"The gain is in {subject.metric}, over {subject.baseline}.")
    if (floor := subject.contract.group_floor) is not None:
        lines.append(f"A named group fails if its {subject.metric} is shown to be worse than {floor:g}.")
    return " ".join([*lines, "Ranges are widened for the number of groups tested."])


def _by_column(subject: Subject, slices: Sequence[Slice], below: str, most: int) -> list[Block]:
    """A table for each column, so that its sizes add up. The column with the worst group comes first."""
    columns: dict[str, list[Slice]] = {}
    for item in _worst_first(subject, slices):
        columns.setdefault(item.column, []).append(item)
    return [Section(f"By {name}", _column(subject, each, below, most)) for name, each in columns.items()]


def _column(subject: Subject, slices: Sequence[Slice], below: str, most: int) -> list[Block]:
    """The worst groups, and a line for each kind of the others."""
    if len(slices) <= most + 2:
        return [_table(subject, "Group", slices, below, rest=[_total(slices)])]
    tested = [item for item in slices if _is_tested(item)]
    shown, others = tested[:most], tested[most:]
    untested = [item for item in slices if not _is_tested(item)]
    alike: dict[Cell, list[Slice]] = {}
    for item in (*others, *untested):
        finding = _finding(item, below)
        alike.setdefault(Cell(finding.text, finding.note * (not _is_tested(item)), finding.tone), []).append(item)
    rest = [
        (wording.count(len(each), "other group" if shown else "group"), sum(item.rows for item in each), finding)
        for finding, each in alike.items()
    ]
    blocks: list[Block] = [_table(subject, "Group", shown, below, rest=[*rest, _total(slices)])]
    if untested and " & " not in untested[0].column:  # the small cells of a pair come close to naming single rows
        names = some([f"{item.label} ({item.rows:,})" for item in untested], _MOST_UNTESTED_NAMED)
        more = " result.json lists them all." * (len(untested) > _MOST_UNTESTED_NAMED)
        blocks.append(Paragraph(f"{names}.{more}", "Not tested, with their rows:", "quiet"))
    folded = f"The {wording.count(len(others), 'other tested group')}"
    return [*blocks, _table(subject, "Group", others, below, folded=folded)]


def _total(slices: Sequence[Slice]) -> tuple[str, int, Cell]:
    return "All", sum(item.rows for item in slices), Cell("")


def _finding(item: Slice, below: str) -> Cell:
    if not _is_tested(item):
        return Cell("not tested", _UNTESTED[item.status], "quiet")
    elsewhere = f"elsewhere {item.elsewhere:.2f}" if item.weak and item.elsewhere is not None else ""
    if item.status == "below":
        return Cell(below, elsewhere, "bad")
    return Cell("ranked worse than the rest", elsewhere, "warn") if item.weak else Cell("no fault shown")


def _estimates(estimates: Sequence[Estimate | None], sign: str = "", bounded: bool = False) -> list[Cell]:
    """A column, with as many places in each row."""
    places = max(map(wording.places, filter(None, estimates)), default=0)
    places = min(places, _MOST_PLACES) if bounded else places
    return [Cell(*wording.parts(each, sign, places)) if each else Cell("") for each in estimates]


def _rate(rate: float | None) -> Cell:
    return Cell("" if rate is None else f"{rate:.0%}")


def _table(
    subject: Subject,
    heading: str,
    slices: Sequence[Slice],
    below: str,
    name: Callable[[Slice], str] = lambda item: item.label,
    rest: Sequence[tuple[str, int, Cell]] = (),
    folded: str = "",
) -> Table:
    """`rest` are further lines, each with a name, a size and a finding. A column with no figure is left out."""
    concordant = any(item.concordance for item in slices)

    def gauge(item: Slice) -> Gauge | Cell:
        if not (drawn := item.concordance if concordant else item.gain):
            return Cell("")
        tone = _finding(item, below).tone
        return Gauge(drawn.value, (drawn.low, drawn.high), _COIN_TOSS if concordant else 0.0, tone)

    drawing = [("Dashed: chance" if concordant else "Dashed: no gain", [gauge(item) for item in slices])]
    columns: list[tuple[str, Sequence[Cell | Gauge]]] = [
        ("Concordance", _estimates([item.concordance for item in slices], bounded=True)),
        *(drawing if concordant else []),
        # For a two-valued target, concordance is the auc.
        (
            subject.metric,
            [] if concordant and subject.contract.metric == "auc" else _estimates([item.score for item in slices]),
        ),
        ("Gain", _estimates([item.gain for item in slices], "+")),
        *([] if concordant else drawing),
        ("Selected", [_rate(item.selection_rate) for item in slices]),
        ("Missed", [_rate(item.miss_rate) for item in slices]),
    ]
    columns = [(title, cells) for title, cells in columns if any(cell != Cell("") for cell in cells)]
    rows: list[Row] = [
        (name(item), f"{item.rows:,}", *(cells[index] for _, cells in columns), _finding(item, below))
        for index, item in enumerate(slices)
    ]
    rows += [(label, f"{size:,}", *[""] * len(columns), finding) for label, size, finding in rest]
    return Table((heading, "Rows", *(title for title, _ in columns), "Finding"), rows, folded)
