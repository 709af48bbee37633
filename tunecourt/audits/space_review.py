"""Every check of a space before a search, in the order in which one fault can hide another."""

from collections.abc import Callable, Mapping
from typing import Any

from tunecourt.audits.space import check_scales, check_size
from tunecourt.audits.space_engine import (
    check_format,
    check_legal,
    check_names,
    check_omissions,
    check_ranges,
    check_types,
)
from tunecourt.core.amendment import Amendment, Opinion, amended
from tunecourt.core.reviews import SpaceReview
from tunecourt.core.space import SearchSpace
from tunecourt.models.xgboost_space import REGION


def review_space(tables: Mapping[str, Any], budget: int, count: Callable[[SearchSpace], int]) -> SpaceReview:
    """`count` gives the number of a space's configurations, as far as the budget."""
    opinions, names = check_names(list(tables))
    layout, parameters = check_format(tables, names)
    opinions.append(layout)
    if not parameters:
        why = "the space has no parameter that XGBoost can search"
        opinions.append(Opinion.not_run("space-range", "Whether its ranges are sound", why))
        reason = "From the built-in region."
        added = (Amendment(parameter=name, reason=reason, terms=table) for name, table in REGION.to_tables().items())
        return _review(opinions, REGION, *added)
    space = SearchSpace(parameters=tuple(parameters))
    size = check_size(space, count(space), budget)
    # Scales are judged before any range is cut, since the user will mend the file that they wrote.
    for check in (check_types, check_scales, check_legal, check_ranges, check_omissions):
        opinions.append(check(space))
        space = SearchSpace(parameters=amended(space.parameters, opinions[-1].amendments))
    return _review([*opinions, size], space)


def _review(opinions: list[Opinion], better: SearchSpace, *more: Amendment) -> SpaceReview:
    amendments = (amendment for opinion in opinions for amendment in opinion.amendments)
    findings = tuple(opinion.finding for opinion in opinions)
    return SpaceReview(findings=findings, better_space=better, amendments=(*amendments, *more))
