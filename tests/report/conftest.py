import contextlib

import pytest

from tests import tables
from tests.report.samples import HOSTILE, ROW_MARKER, changed, many_groups, with_terms, with_verdict
from tunecourt.core.advice import Advice, Ruling
from tunecourt.core.effect import Effect
from tunecourt.core.finding import Finding
from tunecourt.core.trial import Trial


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """A real run, with hostile text in a column's name and a group's label, and a marker in each row."""
    frame = tables.customers().rename(columns={"tenure": HOSTILE}).replace({"north": HOSTILE})
    frame["id"] = ROW_MARKER + frame["id"]
    with contextlib.chdir(folder := tmp_path_factory.mktemp("confidential")):
        frame.to_csv("my table.csv", index=False)
        terms = {"time": "date", "entity": "id", "groups": "region", "rule": "calls"}
        return tables.tune("my table.csv", out=folder / "run", **terms)


@pytest.fixture(scope="session")
def record(run):
    return run.record


@pytest.fixture(scope="session")
def crowded(record):
    """With all that a page can hold, and hostile or very long text wherever a table or an LLM can put any."""
    long, plan = "x" * 150, record.plan
    rulings = [
        Ruling(kind="suspicion", subject=text, rationale=f"# {text}\n\n- {text}", accepted=False, reason=text)
        for text in (HOSTILE, long)
    ]
    curve = {"mean": (0.7, 0.8, 0.75), "deviation": (0.02,) * 3, "share": 0.5}
    effects = (
        Effect(parameter=HOSTILE, values=(HOSTILE, "<img>", None), **curve),
        Effect(parameter=long, values=(0.001, 0.01, 0.1), **curve),
    )
    failed = [
        Trial(number=number, origin="bo", state="failed", params={"max_depth": 3}, error=HOSTILE + long)
        for number in range(len(record.trials), 20)
    ]
    record = changed(
        record,
        plan=changed(plan, advice=Advice(model=HOSTILE, region=plan.space, rulings=tuple(rulings))),
        trials=(*record.trials, *failed),
        effects=effects,
        importance={long: 0.5, **record.importance},
        findings=(*record.findings, Finding(code="leak-suspicion", status="not-run", message=f"1. {HOSTILE}\n{long}")),
    )
    groups = many_groups()
    groups = (*record.verdict.groups, *groups, changed(groups[0], column=long, label=long))
    record = with_verdict(record, groups=groups, segments=(changed(groups[-1], weak=True),))
    servers = dict.fromkeys(("llm_url", "h2o_url"), "http://127.0.0.1:9/private-server")
    return with_terms(record, target=HOSTILE + long, llm=HOSTILE, **servers)
