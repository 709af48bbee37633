"""Self-contained HTML pages: no script, and nothing fetched."""

from html import escape
from pathlib import PurePath
from typing import Any

from tunecourt.core.record import Plan, RunRecord
from tunecourt.core.reviews import Comparison
from tunecourt.report import wording


def _page(template: str, plan: Plan, **values: Any) -> str:
    # Imported late: ranking new rows draws nothing.
    import jinja2

    from tunecourt.report import charts

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters["figure"] = wording.figure
    return environment.get_template(template).render(
        plan=plan, metric=plan.contract.metric, terms=_terms(plan), charts=charts, wording=wording, **values
    )


def _terms(plan: Plan) -> dict[str, str]:
    """The page is made to be passed on, so it names files without their folders."""
    terms = {}
    for name, value in plan.contract.terms().items():
        values = value if isinstance(value, list) else [value]
        if name in ("data", "holdout", "warm_start", "narrow"):
            values = [PurePath(path).name for path in values]
        if name not in ("space", "llm_url"):
            terms[name] = ", ".join(map(str, values))
    return terms


def run_page(record: RunRecord) -> str:
    return _page("run.html", record.plan, record=record, verdict=record.verdict)


def comparison_page(comparison: Comparison) -> str:
    return _page("comparison.html", comparison.plan, comparison=comparison)


def framed(page: str) -> str:
    """For a notebook, whose own styles and the page's must not mix."""
    return f'<iframe sandbox srcdoc="{escape(page)}" style="width:100%;height:720px;border:0"></iframe>'
