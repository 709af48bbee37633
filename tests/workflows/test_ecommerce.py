import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import tunecourt
from tests.experiments import TERMS, trial
from tests.tables import ROOT, audit, experiment, finding, tune
from tunecourt.core.errors import InputError
from tunecourt.core.record import Member
from tunecourt.data.generated import orders
from tunecourt.data.schema import encode
from tunecourt.models.engine import engine_named
from tunecourt.models.ranker import Ranker, Recipe
from tunecourt.workflows.refit import refit

MONEY = {"target": "ordered", "margin": "order_margin", "cost": 4, "metric": "profit@30%"}


@pytest.fixture
def sales():
    return orders(4000)[0].drop(columns=["delivery_rating", "date"])


def test_a_late_margin_is_predicted_and_never_read(sales):
    run = tune(sales, **MONEY, budget=1)
    fresh, worth = orders(2000, seed=9)
    ranked = tunecourt.load(run.path).rank(fresh.drop(columns=["order_margin", "ordered"]))
    assert "order_margin" not in run.result["features"]
    assert ranked.equals(run.rank(fresh.assign(order_margin=1e6)))
    assert np.corrcoef(ranked["expected_profit"], worth)[0, 1] > 0.85 > np.corrcoef(ranked["probability"], worth)[0, 1]

    # Reading the realised margin would earn far more than the true expected margin does, in validation too.
    ceiling = np.sort(worth - 4)[-600:].sum() / 2000
    assert max(run.holdout.low, 0.8 * run.record.trials[0].measures["metric"]) < ceiling
    audited = tunecourt.audit(run, fresh)
    assert audited.holdout.low < ceiling
    assert audited.result["profit"]["best_share"] == pytest.approx((ranked["expected_profit"] > 0).mean())
    assert refit(run, sales).rank(fresh[list(run.result["features"])])["expected_profit"].std() > 1


@pytest.mark.parametrize("term", ["keep", "rule", "feature"])
def test_nothing_may_rank_by_a_late_margin(sales, term):
    with pytest.raises(InputError, match="known only after a sale"):
        experiment(sales, **MONEY, **{term: "order_margin"})


def test_a_buyer_with_no_margin_is_refused(sales):
    sales.loc[sales["ordered"].idxmax(), "order_margin"] = np.nan
    with pytest.raises(InputError, match="no value in data row"):
        experiment(sales, **MONEY)


def test_another_models_probabilities_earn_no_value_from_a_late_margin():
    frame, worth = orders(4000)
    verdict = audit(frame.assign(risk=worth / (0.4 * frame["basket"])), **MONEY).record.verdict
    assert (verdict.claim, verdict.profit.best_share) == ("propensity", None)


@pytest.mark.parametrize(
    ("shape", "terms"),
    [
        ({"treated": 0.25}, {"weight": "weight"}),
        ({"amount": True, "effect": lambda frame: -0.5 * (frame["moved"] < 0)}, {"metric": "uplift@30%"}),
    ],
    ids=["unequal arms and weights", "an amount that is only ever harmed"],
)
def test_the_order_of_the_true_effect_is_recovered(shape, terms):
    frame, truth = trial(**shape)
    run = tune(frame := frame.assign(weight=1 + np.arange(4000) % 3), **TERMS, **terms)
    assert list(run.trials["uplift_learner"]) == ["DR", "S", "T"]
    assert (run.verdict, run.result["claim"]) == ("pass", "uplift")
    assert np.corrcoef(tunecourt.load(run.path).rank(frame)["score"], truth)[0, 1] > 0.85
    assert run.record.verdict.uplift.qini.against("targeting by propensity").gain.value > 0


def test_a_constant_effect_is_no_pass_though_it_pays():
    run = tune(trial(effect=lambda frame: 0.2)[0], **TERMS, margin=10, cost=1)
    assert (run.verdict, run.record.verdict.claim) == ("inconclusive", None)
    assert run.record.verdict.profit.best_share > 0.9


def test_whole_schools_may_be_randomised_and_another_engine_may_learn():
    frame, truth = trial(amount=True)
    school = np.arange(4000) % 100
    frame = frame.assign(school=school, arm=school % 2, y=frame["y"] + (school % 2 - frame["arm"]) * truth)
    run = tune(frame, **TERMS, entity="school", engine="ebm", folds=2)
    assert list(run.trials["state"]).count("failed") == 0
    assert (run.verdict, finding(run.findings, "experiment-balance").status) == ("pass", "passed")
    assert np.corrcoef(tunecourt.load(run.path).rank(frame)["score"], truth)[0, 1] > 0.85


def test_uplift_without_an_experiment_is_refused_with_the_reason(customers):
    with pytest.raises(InputError, match="who buys anyway cannot be told"):
        experiment(customers, metric="uplift@30%")


def test_a_model_stored_as_one_regression_of_the_effect_still_loads():
    frame, truth = trial()
    problem = experiment(frame, **TERMS).problem
    [model] = problem.fit([Member(trial=0, params={"max_depth": 1}, trees=10, seed=0)])
    recipe = Recipe(inputs=problem.schema, predicts="effect").model_dump_json(exclude_defaults=True)
    ranker = Ranker.from_files({"ranker.json": recipe.encode(), "xgboost-0.ubj": model.parts[0].to_bytes()})
    assert type(ranker.recipe.reader()) is type(engine_named("xgboost"))
    assert np.corrcoef(ranker.predict(encode(frame, problem.schema)), truth)[0, 1] > 0.9


def test_the_walk_through_earns_each_claim_in_turn(cli):
    page = (ROOT / "docs" / "ecommerce.md").read_text(encoding="utf-8").partition("## Findings")[0]
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0])
    printed = {}
    for line in "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).replace("\\\n", "").splitlines():
        _, command, *arguments = shlex.split(line)
        done = cli(command, *arguments, *["--budget=2"] * (command == "tune"))
        assert done.status == 0, done.err
        printed[arguments[-1]] = " ".join(done.out.split())
    results = {path.parent.name: json.loads(path.read_text()) for path in Path("runs").glob("*/result.json")}
    earned = {name: (result["verdict"], result["claim"]) for name, result in results.items()}
    assert earned == {
        "propensity": ("pass", "propensity"),
        "value": ("pass", "expected value"),
        "uplift": ("pass", "uplift"),
    }
    assert "profit" not in results["propensity"] and "uplift" not in results["value"]
    for name, said, unsaid in (
        ("value", "nobody buys unprompted", "added profit"),
        ("uplift", "added profit", "unprompted"),
    ):
        best = f"{100 * results[name]['profit']['best_share']:.3g}% of rows whose expected profit is above zero"
        for text in (printed[f"runs/{name}"], Path("runs", name, "report.md").read_text(encoding="utf-8")):
            assert best in text and said in text and unsaid not in text
    assert "targeting by propensity" in printed["runs/uplift"]
