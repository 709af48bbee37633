import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomli_w

import tunecourt
from tests import tables
from tunecourt.core.errors import InputError
from tunecourt.workflows.experiment import prepare
from tunecourt.workflows.request import read_request


@pytest.fixture
def table():
    return tables.customers(600)


def leaky(table):
    return table.assign(refund=(table["churn"] == "yes") * 1)


def until(chat, term):
    """Press Enter up to the question on this term."""
    turn = chat.say("show")
    while turn.question.term != term:
        assert turn.question.term != "save"
        turn = chat.say("")
    return turn


def codes(turn):
    return [objection.code for objection in turn.objections]


def written(path="contract.toml"):
    return tomllib.loads(Path(path).read_text())


def test_enter_alone_gives_a_contract_split_in_time_and_without_the_leak(table):
    leaky(table)[[*table.columns[:-1], "refund", "churn"]].to_csv("t.csv", index=False)
    chat, asked = tunecourt.plan("t.csv"), []
    turn = chat.opening
    while turn.question:
        asked.append(turn.question.term)
        turn = chat.say("")
    assert " ".join(asked) == "target unit decision moment time horizon exclude rule groups budget save"
    expected = {"data": "t.csv", "target": "churn", "positive": "yes", "time": "date", "exclude": ["refund"]}
    assert written().items() >= expected.items()
    assert prepare(read_request("contract.toml", {})).split.kind == "time"


def test_flags_are_not_asked(table):
    given = {"unit": "a customer", "metric": "aucpr", "moment": "monthly", "time": "date", "horizon": "7d"}
    chat = tunecourt.plan(table, target="churn", exclude="noise", rule="tenure", group="region", **given)
    assert chat.opening.question.term == "budget"


@pytest.mark.parametrize(
    ("terms", "decision", "metric"),
    [
        ({}, "call the top 5% each week", "lift@5%"),
        ({}, "llamar al 2,5 % con un 10% de descuento", "lift@2.5%"),
        ({}, "offer 10% off", "auc"),
        ({}, "the top 99999", "auc"),
        ({}, "3", "logloss"),
        ({"margin": 10, "cost": 1}, "2", "profit@10%"),
    ],
)
def test_the_metric_follows_the_decision(table, terms, decision, metric):
    chat = tunecourt.plan(table, target="churn", unit="a customer", **terms)
    chat.say(decision)
    assert chat.draft["metric"] == metric


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("budget=0", "greater than or equal to 1"),
        ("rule=tenur", "Did you mean 'tenure'"),
        ("positive=maybe", "never takes the value"),
        ("metric=qini", "needs an experiment"),
        ("horizon=30d", "needs `time`"),
        ("time=region", "not a date"),
        ("groups=churn", "names the target"),
        ("strategy=best", "no such strategy"),
        ("holdout=other.csv", "in the command only"),
        ("llm=other", "in the command only"),
    ],
)
def test_a_bad_value_is_explained_and_changes_nothing(table, text, told):
    chat = tunecourt.plan(table, target="churn")
    before, turn = chat.draft, chat.say(text)
    assert told in turn.rejections[0].reason
    assert (chat.draft, turn.question.term) == (before, chat.opening.question.term)


def test_terms_trials_and_why_work_at_any_time(table):
    chat = tunecourt.plan(table)
    assert chat.say("make it 20 trials").changed == ("budget",)
    chat.say("horizon=14d time=DATE target=churn")
    assert chat.draft.items() >= {"budget": 20, "time": "date", "horizon": "14d", "metric": "auc"}.items()
    assert "positive row ranks above" in chat.say("¿por qué auc?").notes[0]
    assert "never trains on the future" in chat.say("why this split?").notes[0]
    chat.say("time=")
    assert "horizon" not in chat.draft


def test_answers_may_be_sentences_and_in_other_languages(table):
    chat = tunecourt.plan(table, target="churn")
    until(chat, "time")
    for text in ("sí", "2 semanas", "nein", "we call the lowest tenure first", "by region, please"):
        assert not chat.say(text).rejections
    assert (
        chat.draft.items() >= {"time": "date", "horizon": "14d", "rule": ["tenure:low"], "groups": ["region"]}.items()
    )


@pytest.mark.parametrize("name", ["y", "exit", "done", "none"])
def test_a_column_may_be_named_like_a_command(table, name):
    chat = tunecourt.plan(table.rename(columns={"churn": name}).assign(last=table["noise"] > 0))
    chat.say(name)
    assert chat.draft["target"] == name


def test_what_only_the_user_knows_is_named_when_missing(table):
    with pytest.raises(InputError, match="lacks its target"):
        tunecourt.plan(table).save()
    chat = tunecourt.plan(table, target="region")
    with pytest.raises(InputError, match="lacks its positive"):
        chat.save()
    assert not Path("contract.toml").exists()
    chat.say("North")
    assert written(chat.save())["positive"] == "north"


def test_a_new_target_drops_what_was_settled_about_the_old_one(table):
    chat = tunecourt.plan(leaky(table), target="churn", positive="no", metric="aucpr")
    until(chat, "rule")
    assert chat.say("target=spend").question.term == "first"
    assert chat.draft["metric"] == "kendall"
    assert not {"positive", "exclude"} & set(chat.draft)


def test_uplift_needs_an_experiment_and_its_arms_are_asked(table):
    arms = np.random.default_rng(1).choice(["no mail", "mail A", "mail, B"], len(table))
    chat = tunecourt.plan(table.assign(arm=arms), target="churn", unit="a customer")
    turn = chat.say("mail those whom it would persuade to stay")
    assert (codes(turn), turn.question.term) == (["plan-propensity"], "treatment")
    assert chat.say("arm").question.suggestion == "no mail"
    assert chat.say("").question.term == "treated"
    chat.say("mail, b")
    assert written(chat.save()).items() >= {"control": "no mail", "treated": ["mail, B"], "metric": "qini"}.items()
    assert chat.result["objections"] == []


def test_a_random_split_over_time_is_objected_to_and_recorded(table):
    chat = tunecourt.plan(table, target="churn")
    until(chat, "time")
    assert codes(chat.say("none")) == ["plan-random-split"]
    assert "random split trains on the future" in " ".join(chat.save().read_text().replace("#", "").split())
    undated = tunecourt.plan(table.drop(columns="date"), target="churn", out="undated")
    undated.save()
    assert undated.result["objections"] == []


def test_income_is_objected_to_as_a_measure_of_need_and_as_a_column():
    homes = tables.amounts(600).drop(columns="date").rename(columns={"amount": "x7"})
    chat = tunecourt.plan(homes.assign(decile=pd.qcut(homes["x7"], 10, labels=False)), target="decile")
    [objection] = chat.say("decision=ayudar a los más vulnerables").objections
    assert objection.code == "plan-proxy" and "first=low" in objection.message
    assert until(chat, "exclude").question.suggestion == "x7"
    chat.say("")
    assert codes(chat.say("x7:low")) == ["plan-rule-leaks"]


def test_keeping_a_proven_leak_is_allowed_and_its_price_is_told(table):
    chat = tunecourt.plan(leaky(table), target="churn")
    until(chat, "rule")
    [objection] = chat.say("keep=refund").objections
    assert "no pass is possible" in objection.message
    assert "exclude" not in chat.draft


def test_it_resumes_and_the_same_flags_undo_nothing(table):
    first = tunecourt.plan(table, target="churn", budget=10)
    first.say("a customer")
    first.say("20 trials")
    first.save()
    again = tunecourt.plan(table, target="churn", budget=10)
    assert (again.draft, again.opening.question.term) == (first.draft, "decision")
    assert tunecourt.plan(table, target="churn", budget=5).draft["budget"] == 5
    assert "unit" not in tunecourt.plan(table, target="churn", fresh=True).draft


def test_answers_that_no_longer_fit_the_table_are_dropped(table):
    table.to_csv("t.csv", index=False)
    tunecourt.plan("t.csv", target="churn").say("rule=tenure")
    table.drop(columns="tenure").to_csv("t.csv", index=False)
    chat = tunecourt.plan("t.csv", target="churn")
    assert "rule" not in chat.draft and "new start" in chat.opening.notes[-1]


def test_only_its_own_unedited_file_is_overwritten(table):
    chat = tunecourt.plan(table, target="churn")
    path = chat.save()
    chat.say("7 trials")
    assert chat.save() == path and written()["budget"] == 7
    path.write_text(edited := path.read_text() + "# mine\n")
    assert chat.save().name == "contract-2.toml"
    assert tunecourt.plan(table.drop(columns="noise"), target="churn").save().name == "contract-3.toml"
    with pytest.raises(InputError, match="outside this chat"):
        tunecourt.plan(table, target="churn", out="contract.toml")
    assert path.read_text() == edited


def test_it_starts_from_a_contract_and_keeps_its_terms(table):
    Path("work").mkdir()
    table.to_csv("work/t.csv", index=False)
    space = {"max_depth": {"type": "int", "low": 2, "high": 4}}
    text = tomli_w.dumps({"data": "t.csv", "target": "churn", "seed": 3, "missing": {"calls": ["9"]}, "space": space})
    Path("work/mine.toml").write_text(text)
    chat = tunecourt.plan("work/mine.toml")
    assert (chat.opening.question.term, codes(chat.opening)) == ("save", ["plan-random-split"])
    chat.say("9 trials")
    contract = read_request(tunecourt.plan("work/mine.toml").save(), {}).contract
    assert (contract.budget, contract.seed, contract.time, contract.missing) == (9, 3, None, {"calls": ("9",)})
    assert contract.space["max_depth"].items() >= space["max_depth"].items()
    assert Path("work/mine.toml").read_text() == text


def test_hostile_names_stay_inside_comments_and_strings(table, monkeypatch):
    name = 'a"\nllm = "evil"\r\n\x1b[2J\u2028\\ #, \x7f'
    leaky(table).rename(columns={"refund": name, "churn": "x\n[seed]"}).to_parquet("t.parquet")
    chat = tunecourt.plan("t.parquet", out="a/b", unit='"""\nfolds = 2')
    assert not chat.say("x [seed]").rejections
    path = chat.save().resolve()
    assert not {"llm", "seed", "folds"} & set(written(path))
    assert written(path)["data"] == "../../t.parquet" and "evil" in written(path)["exclude"][0]
    monkeypatch.chdir("a")
    assert len(prepare(read_request(path, {})).problem.schema.columns) == 5


def test_a_dataframe_is_planned_and_run_and_planning_opens_no_holdout(table):
    chat = tunecourt.plan(table, target="churn", budget=2)
    assert "data" not in written(chat.save())
    assert not Path(".tunecourt/ledger.json").exists()
    run = chat.run(quiet=True, no_judge=True)
    assert (len(run.trials), run.record.plan.contract.time) == (2, "date")


def test_codes_for_no_answer_are_offered_as_missing(customers):
    grade = (customers["tenure"] + customers["noise"]).rank(pct=True).mul(5).add(0.99).astype(int)
    grade[::9], grade[1::13] = 99, 98
    chat = tunecourt.plan(customers.drop(columns="churn").assign(**{"the grade": grade}), target="the grade")
    assert chat.opening.question.term == "missing"
    chat.say("")
    assert sorted(chat.draft["missing"]["the grade"]) == ["98", "99"]
