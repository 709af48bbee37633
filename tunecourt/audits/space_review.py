"""Every check of a space before a search, in the order in which one fault can hide another."""

from collections.abc import Callable, Mapping
from typing import Any

from tunecourt.audits.space import check_scales, check_size
from tunecourt.audits.space_engine import (
    check_format,
    check_names,
    check_omissions,
    check_ranges,
    check_types,
)
from tunecourt.core.amendment import Amendment, Opinion, amended
from tunecourt.core.reviews import SpaceReview
from tunecourt.core.space import SearchSpace
from tunecourt.models.vocabulary import Vocabulary


def review_space(
    tables: Mapping[str, Any], budget: int, count: Callable[[SearchSpace], int], engine: Vocabulary
) -> SpaceReview:
    """`count` gives the number of a space's configurations, as far as the budget."""
    opinions, names = check_names(list(tables), engine)
    layout, parameters = check_format(tables, names, engine)
    opinions.append(layout)
    if not parameters:
        why = f"the space has no parameter that {engine.library} can search"
        opinions.append(Opinion.not_run("space-range", "Whether its ranges are sound", why))
        reason, usual = "From the built-in region.", engine.region.to_tables()
        added = (Amendment(parameter=name, reason=reason, terms=table) for name, table in usual.items())
        return _review(opinions, engine.region, *added)
    given = SearchSpace(parameters=tuple(parameters))

    def mended(space: SearchSpace, opinion: Opinion) -> SearchSpace:
        opinions.append(opinion)
        return SearchSpace(parameters=amended(space.parameters, opinion.amendments))

    # Scales and ranges are both judged as the user wrote them: mending either could hide a fault of the other.
    typed = mended(given, check_types(given, engine))
    rescaled = mended(typed, check_scales(typed))
    bounded = mended(rescaled, check_ranges(typed, rescaled, engine))
    better = mended(bounded, check_omissions(bounded, engine))
    return _review([*opinions, check_size(given, count(given), budget)], better)


def _review(opinions: list[Opinion], better: SearchSpace, *more: Amendment) -> SpaceReview:
    amendments = (amendment for opinion in opinions for amendment in opinion.amendments)
    findings = tuple(opinion.finding for opinion in opinions)
    return SpaceReview(findings=findings, better_space=better, amendments=(*amendments, *more))
