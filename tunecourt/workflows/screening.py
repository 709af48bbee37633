"""The leakage checks, run on a table's labelled rows."""

from collections.abc import Collection

from tunecourt.audits.leakage import check_leakage
from tunecourt.core.contract import Contract
from tunecourt.core.finding import Finding
from tunecourt.core.record import Target
from tunecourt.data.profile import profile_features
from tunecourt.data.roles import Labelled
from tunecourt.models.problem import Problem


def screen(
    side: Labelled, contract: Contract, target: Target, problem: Problem, kept: Collection[str]
) -> tuple[list[Finding], dict[str, str]]:
    """The findings, and the columns to leave out, each with a reason that starts with "proven" or "suspected"."""
    profiles = profile_features(problem.examples.features, problem.examples.levels, problem.outcomes.target)
    return check_leakage(problem, profiles, kept)
