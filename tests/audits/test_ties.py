import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.tables import audit, experiment
from tunecourt.models.objective import CrossValidation
from tunecourt.models.xgboost_engine import Trainer

CUTS = [-0.8, 0, 0.8]


@pytest.fixture
def households():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"need": rng.normal(size=1200).round(6), "rooms": rng.normal(size=1200).round(3)})
    level = np.digitize(frame["need"] + rng.normal(0, 0.4, 1200), CUTS)
    return frame.assign(level=level, size=np.digitize(frame["need"], CUTS))


def test_a_coarsened_score_wins_on_tau_b_but_not_in_the_search(households, monkeypatch):
    problem = experiment(households, target="level").problem
    validate, columns = Trainer.validate, [feature.column for feature in problem.schema.features]
    searched, tau_b = {}, {}
    for name in ("need", "size"):
        scores = problem.examples.features[:, columns.index(name)]
        monkeypatch.setattr(Trainer, "validate", lambda t, *rest, s=scores: (validate(t, *rest)[0], s[t.validation]))
        *_, last = CrossValidation(problem)({"max_depth": 1, "learning_rate": 0.9})
        searched[name], tau_b[name] = last.value, last.measures["metric"]
    assert tau_b["size"] > tau_b["need"] == pytest.approx(searched["need"])
    assert searched["size"] < searched["need"] - 0.03


def test_an_audit_shows_the_ceiling_and_says_that_ties_flatter_the_rule(households, cli, tmp_path):
    households.to_csv("table.csv", index=False)
    command = ("audit", "table.csv", "--target=level", "--score=need", "--rule=size", "--out=audit")
    summary = " ".join(cli(*command).out.split())
    for text in (summary, (tmp_path / "audit/report.html").read_text()):
        assert "ceiling of tau-b on these labels is 0.86" in text
        assert "Tau-b flatters today" in text
        assert "Tau-b flatters the score" not in text
    assert "Only its ties put today's rule ahead" in summary
    ties, level = cli(*command, "--json").json["ties"], households["level"]
    assert ties["somers_d"] == pytest.approx(stats.somersd(level, households["need"]).statistic)
    assert ties["baseline_somers_d"] == pytest.approx(stats.somersd(level, households["size"]).statistic)
    assert ties["ceiling"] == pytest.approx(stats.kendalltau(np.sort(level), np.arange(1200)).statistic)
    assert "ties" not in cli(*command[:-1], "--metric=spearman", "--json").json


def test_a_run_saves_and_shows_them(households, cli, tmp_path):
    households.to_csv("table.csv", index=False)
    assert "Somers' D" in cli("tune", "table.csv", "--target=level", "--budget=1", "--out=run").out
    ties = json.loads((tmp_path / "run/result.json").read_text())["ties"]
    assert ties["untied"] == pytest.approx(ties["somers_d"] * ties["ceiling"])
    assert "Somers" in (tmp_path / "run/report.html").read_text()


def test_a_comparison_shows_them_for_each_arm(households, cli, tmp_path):
    households.to_csv("table.csv", index=False)
    done = cli("compare", "table.csv", "--target=level", "--rule=size", "--budget=1", "--repeats=2", "--out=run")
    assert "Somers' D" in done.out
    assert "Somers" in (tmp_path / "run/report.html").read_text()
    rule, *_ = json.loads((tmp_path / "run/result.json").read_text())["arms"]
    assert rule["somers_d"] * rule["ceiling"] < rule["score"]["value"] - 0.03


def test_ties_alone_win_no_pass_and_cause_no_fail():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"fine": rng.normal(size=6000)})
    frame["y"] = pd.qcut(frame["fine"] + 0.6 * rng.normal(size=6000), 3, labels=False)
    frame["coarse"] = pd.qcut(frame["fine"], 4, labels=False)
    for score, rule, sign in (("coarse", "fine", 1), ("fine", "coarse", -1)):
        verdict = audit(frame, target="y", score=score, rule=rule).record.verdict
        assert sign * verdict.baselines[0].gain.value > 0.02
        assert (verdict.outcome, "with ties broken at random" in verdict.reasons[0]) == ("inconclusive", True)
