import re
import shlex

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

import tunecourt
from tests import tables
from tunecourt.data.generated import household_truth, households
from tunecourt.workflows.demo import demo

GUIDE = tables.ROOT / "docs" / "households.md"


def test_the_demo_leaves_income_out_and_recovers_the_true_order_and_shapes():
    run, (frame, _) = demo("households", budget=2, quiet=True), households()
    truth, plan = household_truth(frame), run.record.plan
    leaks = {item.column for item in plan.excluded if "leak" in item.reason}
    assert leaks == {"income_per_head", "decile_in_region", "decile_in_type"}
    assert run.verdict == "pass"
    assert kendalltau(run.rank(frame[list(plan.features)])["score"], truth.sum(axis=1))[0] > 0.93

    curves = {shape.features[0]: shape.curves[0].points for shape in run.record.shapes.shapes if not shape.features[1:]}
    for column in ("schooling_years", "members", "rooms", "head_age", "region", "floor"):
        true = truth[column].groupby(frame[column]).mean()
        pairs = [(point.score, true[point.label if point.at is None else point.at]) for point in curves[column]]
        assert np.corrcoef(np.transpose(pairs))[0, 1] > 0.95, column
    assert tables.finding(run.findings, "shape-jump").columns == ("head_age",)
    assert tables.finding(run.findings, "shape-monotone").status == "passed"
    assert "max_rounds" in run.best_params and "n_estimators" not in run.best_params


def test_the_walk_through_runs_as_written(cli):
    walk = GUIDE.read_text(encoding="utf-8").partition("## The engine")[0].replace("\\\n", "")
    for line in "".join(re.findall(r"```sh\n(.*?)```", walk, re.DOTALL)).splitlines():
        program, *words = shlex.split(line)
        if program == "python":
            exec(words[1])
        else:
            done = cli(*words, *{"demo": ["--budget=1"], "tune": ["--budget=2"]}.get(words[0], []))
            assert done.status == 0, done.err

    run = tunecourt.load("runs/households")
    assert run.verdict == "pass"
    assert "constraint holds" in tables.finding(run.findings, "shape-monotone").message
    best = run.record.trials[run.record.champion[0].trial]
    assert best.measures["instability"] > 0
    assert best.value == pytest.approx(np.mean(best.steps[-1].scores) - 0.5 * best.measures["instability"])
    assert tunecourt.load("runs/households/refit").record.shapes not in (None, run.record.shapes)

    ranked = pd.read_csv("ranked.csv")
    assert ranked["selected"].mean() == 0.2 and ranked["reason_1"].notna().all()
    frame = pd.read_csv("households.csv")
    assert (
        run.rank(frame.assign(schooling_years=frame["schooling_years"] + 1))["score"] <= run.rank(frame)["score"]
    ).all()
