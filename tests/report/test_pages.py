import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tunecourt
from tests import tables as generated
from tests.report.samples import (
    HOSTILE,
    QUESTIONS,
    ROW_MARKER,
    around,
    changed,
    code,
    headings,
    many_groups,
    prose,
    tables,
    with_terms,
    with_verdict,
)
from tunecourt.core.verdict import Benefit, Rival
from tunecourt.metrics.metric import _AT_TOP, _FAMILIES, Metric
from tunecourt.report import glossary
from tunecourt.report.pages import run_pages


def report(record):
    return run_pages(record)["report.md"]


def written(done):
    return (done.path / "report.md").read_text(encoding="utf-8")


def rerun(cli, page):
    return cli(*shlex.split(code(page)[0].replace("\\\n", ""))[1:], "--json").json


def with_benefit(record, gain, unit="cases", incremental=False):
    baseline = Rival(name=record.verdict.baselines[0].name, score=around(100 - gain, 10), gain=around(gain, 10))
    benefit = Benefit(unit=unit, incremental=incremental, champion=around(100, 10), baseline=baseline)
    return with_verdict(record, benefit=benefit)


def test_a_report_holds_no_row_folder_or_server(run, crowded):
    pages = [(run.path / name).read_text(encoding="utf-8") for name in ("report.html", "report.md")]
    for page in (*pages, *run_pages(crowded).values()):
        assert "my table" in page
        assert not [secret for secret in (ROW_MARKER, run.path.parent.name, "private-server") if secret in page]
    assert "Verdict: pass" in run._repr_html_()


def test_only_a_rule_that_the_user_gave_is_todays_rule(record):
    rivals = (changed(record.verdict.baselines[0], name="the best single column (spend)"),)
    unruled = with_benefit(with_verdict(with_terms(record, rule=()), baselines=rivals, reasons=()), 30)
    assert "against 70 by the best single column" in prose(report(unruled))
    assert "today's rule" not in prose(report(unruled)).lower()
    assert "against 70 by today's rule" in prose(report(with_benefit(record, 30)))


@pytest.mark.parametrize(
    ("gain", "said", "unsaid"),
    [(30, "30 more (20 to 40)", "No clear"), (5, "from -5 to +15 cases", "5 more"), (-30, "30 less (20 to", "30 more")],
)
def test_a_benefit_is_claimed_only_when_its_interval_is_clear_of_zero(record, gain, said, unsaid):
    text = prose(report(with_benefit(record, gain)))
    assert said in text
    assert unsaid not in text


def test_cases_are_whole_when_every_row_at_the_top_is_one(record):
    baseline = Rival(name="random targeting", score=around(250, 18.4), gain=around(130, 18.4))
    benefit = Benefit(unit="cases", incremental=False, champion=around(380, 0), baseline=baseline)
    text = prose(report(with_verdict(record, benefit=benefit)))
    assert "brings 380 cases, against 250 by random targeting: 130 more (112 to 148)" in text


def test_beating_a_loss_is_not_called_a_sure_profit_and_printed_totals_add_up(record):
    baseline = Rival(name="random targeting", score=around(-169.4, 100), gain=around(237.8, 200))
    benefit = Benefit(unit="money", incremental=True, champion=around(68.4, 250), baseline=baseline)
    text = prose(report(with_verdict(record, benefit=benefit)))
    assert "against -169 by random targeting: 237 more (38 to 438). The 68 itself is not shown to be above zero" in text


@pytest.mark.parametrize("incremental", [False, True])
def test_money_is_added_profit_only_in_an_experiment(record, incremental):
    text = prose(report(with_benefit(record, 30, "money", incremental)))
    assert ("added profit" in text, "if nobody buys unprompted" in text) == (incremental, not incremental)


@pytest.mark.parametrize(("outcome", "answer"), [("fail", "No."), ("inconclusive", "Not on this evidence.")])
def test_a_gain_does_not_soften_a_verdict_other_than_pass(record, outcome, answer):
    text = prose(report(with_verdict(record, outcome=outcome, reasons=("Because.",))))
    assert f"{answer} Verdict: {outcome}\n" in text
    assert "not enough for a pass.\nBecause." in text


def test_of_200_groups_the_worst_lead_and_the_sizes_add_up(record):
    groups = many_groups()
    page = report(with_verdict(record, groups=groups))
    (_, *rows, total), (_, *others) = (table for table in tables(page) if table[0][0] == "Group")
    assert [row[0] for row in rows[:3]] == ["S149", "S148", "S147"]
    assert [(row[0], row[-1]) for row in rows[10:]] == [
        ("140 other groups", "no fault shown"),
        ("40 other groups", "not tested (too few rows or cases)"),
        ("10 other groups", "not tested (absent)"),
    ]
    sizes = [int(row[1].replace(",", "")) for row in (*rows, total)]
    assert sum(sizes[:-1]) == sizes[-1] == sum(group.rows for group in groups)
    assert len(others) == 140
    assert "Served worst: shop S149 (249 rows); shop S148 (248 rows). 50 of 200 groups" in prose(page)


def test_a_sealed_refit_claims_nothing(record):
    page = report(changed(record, verdict=None, findings=(), refit_rows=1500))
    assert headings(page) == QUESTIONS
    assert "It was not itself judged" in prose(page)
    assert prose(page).count("Not known while the holdout is sealed.") == 4
    assert code(page)[0].endswith("--out RUN\ntunecourt refit RUN\n")
    assert "--no-judge" in code(page)[0]


def test_every_check_is_listed_with_its_code(crowded):
    checks = [table for table in tables(report(crowded)) if table[0][0] == "Status"][-1][1:]
    assert sorted(row[:2] for row in checks) == sorted([each.status, each.code] for each in crowded.all_findings)


def test_a_shell_reads_the_command_as_it_was_meant(record):
    if not shutil.which("bash"):
        pytest.skip("no bash on PATH")
    names = ('a "b" *; c', "two\nlines 'é'\\", "$(echo no) `echo no`")
    [command] = code(report(with_terms(record, exclude=names, missing={"a b": ("-1", "n/a")})))
    script = f"tunecourt() {{ printf '%s\\0' \"$@\"; }}\n{command}"
    verb, data, *words = subprocess.run(["bash", "-c", script], capture_output=True).stdout.decode().split("\0")[:-1]
    flags = list(zip(words[::2], words[1::2], strict=True))
    assert (verb, data) == ("tune", "my table.csv")
    assert tuple(value for flag, value in flags if flag == "--exclude") == names
    assert [value for flag, value in flags if flag == "--missing"] == ["a b=-1", "a b=n/a"]


@pytest.mark.parametrize(
    ("terms", "phrases"),
    [
        ({"first": "low"}, ("“amount”, lowest first", "truly in the lowest 10%", "counted down from")),
        ({"metric": "mae", "minimize": "size"}, ("MAE (lower is better)", "in total “amount”", "Trial on the front")),
    ],
)
def test_a_weighted_run_in_either_direction_and_its_command(cli, terms, phrases):
    generated.amounts(600).assign(w=np.arange(600) % 3 + 1).to_csv("table.csv", index=False)
    space = {"max_depth": {"type": "int", "low": 1, "high": 3}}
    run = generated.tune("table.csv", target="amount", weight="w", space=space, budget=2, limit={"size": 1e6}, **terms)
    text = prose(page := written(run))
    for phrase in phrases:
        assert phrase in text
    assert run.contract.digest() in text
    Path("space.toml").write_text(code(page)[1])
    assert rerun(cli, page)["contract_sha256"] == run.contract.digest()


def test_an_experiment_speaks_of_added_outcomes_against_random_targeting(customers):
    run = generated.tune(customers.assign(arm=np.arange(len(customers)) % 2), treatment="arm", budget=1)
    text = prose(written(run))
    for phrase in ("how much “arm” raises “churn”", "added cases", "random targeting", "treated less untreated"):
        assert phrase in text


def test_audits_ask_the_same_questions_without_the_search(run, cli, customers):
    customers.assign(risk=customers["tenure"] - customers["spend"]).to_csv("scored.csv", index=False)
    of_scores = tunecourt.audit("scored.csv", score="risk", target="churn", rule="calls")
    newer = generated.customers(400, seed=5).rename(columns={"tenure": HOSTILE})
    of_model = tunecourt.audit(run, newer.assign(date=newer["date"] + np.timedelta64(400, "D")))
    for audited in (of_scores, of_model):
        assert headings(written(audited)) == [question for question in QUESTIONS if "search" not in question]
    [proviso] = [each.message for each in of_scores.findings if each.code == "leak-training"]
    assert proviso in prose(written(of_scores)).partition("Verdict:")[0]
    assert rerun(cli, written(of_scores)) == of_scores.result
    assert code(written(of_model))[0].startswith("tunecourt audit run DATA")


def test_a_comparison_shows_each_arm_and_its_command_resumes_it(cli):
    generated.customers(500).to_csv("table.csv", index=False)
    done = tunecourt.compare("table.csv", target="churn", budget=1, repeats=2, strategy="lhs", quiet=True)
    assert set(done.sentences) <= set(prose(written(done)).splitlines())
    assert [row[0] for row in tables(written(done))[0][1:3]] == ["LHS", "Random"]
    assert rerun(cli, written(done)) == done.result


def test_each_metric_is_explained_in_its_own_direction():
    for family in _FAMILIES:
        name = family + ("@10%" if family in _AT_TOP else "@0.9" if family == "pinball" else "")
        better = "Higher" if Metric.parse(name, 100).maximize else "Lower"
        assert glossary.meaning(name).endswith(f"{better} is better.")
