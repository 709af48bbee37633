"""Code's rulings on the opening proposal, on written advice and at a checkpoint."""

import json

import pytest

from tunecourt.agent.answers import NoAnswer
from tunecourt.agent.checkpoint import Checkpoint, ask_at_checkpoint, rule_on_checkpoint
from tunecourt.agent.client import Client
from tunecourt.agent.propose import Proposal, rule_on
from tunecourt.agent.rulings import Bounds, described
from tunecourt.agent.space import ProposedSpace
from tunecourt.agent.written import written_proposal
from tunecourt.core.advice import Advice, Revision, Situation
from tunecourt.core.amendment import amended
from tunecourt.core.errors import InputError
from tunecourt.core.space import SearchSpace
from tunecourt.core.trial import Goal, Trial
from tunecourt.models.xgboost_space import DEFAULTS, LEGAL, REGION
from tunecourt.optimizer.cube import Cube

BOUNDS = Bounds(LEGAL, DEFAULTS)
MIDDLE = Cube(REGION).nearest({})


def span(name, low, high, **more):
    return {"name": name, "low": low, "high": high, **more}


def ruled(bounds=BOUNDS, budget=30, **written):
    return rule_on(written_proposal(written), "m", bounds, REGION, budget, lambda region, _: Cube(region).nearest({}))


@pytest.mark.parametrize(
    ("asked", "region", "preferred", "improved"),
    [
        (span("max_depth", 2, 3), "1 to 10", "2 to 3", "2 to 3"),
        (span("max_depth", 1, 14), "1 to 14", None, "1 to 14"),
        (span("learning_rate", 0.01, 0.05), "0.01 to 0.3 (log)", "0.01 to 0.05", "0.01 to 0.05 (log)"),
        (span("subsample", 0.5, 1, log=True), "0.5 to 1 (log)", None, "0.5 to 1 (log)"),
        (span("reg_lambda", 0, 1), "0 to 100", "0 to 1", "0 to 1"),
        (span("gamma", 5, 50, log=True), "0 to 50", "5 to 50", "5 to 50 (log)"),
        (span("max_bin", 256, 512), "one of 64, 256, 512", "256 to 512", "one of 256, 512"),
    ],
)
def test_before_any_evidence_a_range_takes_nothing_from_the_region(asked, region, preferred, improved):
    advice = ruled(ranges=[asked])
    assert advice.region[asked["name"]].describe() == region
    assert [each.describe() for each in advice.preferred] == [preferred] * bool(preferred)
    assert SearchSpace(parameters=amended(REGION.parameters, advice.amendments))[asked["name"]].describe() == improved


@pytest.mark.parametrize(
    ("asked", "why"),
    [
        (span("max_dept", 1, 2), "perhaps max_depth"),
        (span("max_depth", 2.5, 4), "outside the legal int values"),
        (span("subsample", 0.5, 7), "outside the legal"),
        (span("reg_lambda", 5, 1), "low end is above"),
        (span("gamma", 0, 1, log=True), "log scale"),
        (span("grow_policy", 0, 1), "no range can change"),
    ],
)
def test_an_unusable_range_is_rejected_with_its_reason(asked, why):
    advice = ruled(ranges=[asked])
    assert (advice.region, advice.preferred, advice.amendments) == (REGION, (), ())
    assert not advice.rulings[0].accepted
    assert why in advice.rulings[0].reason


def test_the_users_own_space_is_the_legal_bound():
    ranges = [span("max_depth", 1, 12), span("gamma", 0, 1), span("max_bin", 100, 128), span("max_bin", 100, 999)]
    advice = ruled(Bounds(REGION, DEFAULTS), ranges=ranges)
    assert [ruling.accepted for ruling in advice.rulings] == [False, False, False, True]
    assert advice.region == REGION


def test_remarks_repeats_and_warm_starts_are_each_ruled_on():
    critique = [{"about": "omission", "name": name, "reason": "a\nb"} for name in ("gamma", "luck")]
    starts = [{"params": {"max_depth": depth}} for depth in (2, 2, 11, 3, 4)]
    advice = ruled(critique=critique, preferred=[span("max_depth", 2, 4)] * 2, warm_starts=starts)
    assert [r.accepted for r in advice.rulings] == [True, False, True, False, True, False, False, True, False]
    assert advice.rulings[0].rationale == "a b"
    assert advice.warm_starts == (MIDDLE | {"max_depth": 2}, MIDDLE | {"max_depth": 3})
    assert not ruled(budget=1, warm_starts=starts).warm_starts


@pytest.mark.parametrize(
    ("written", "named"),
    [
        ({"prefered": []}, "unknown key, prefered"),
        ({"ranges": [{"name": "gamma", "low": 0, "hihg": 1}]}, r"unknown key, ranges\[0\].hihg"),
        ({"preferred": [{"name": "gamma", "low": 0}]}, r"lacks preferred\[0\].high"),
        ({"ranges": [span("gamma", 0, float("inf"))]}, r"ranges\[0\].high"),
        ({"ranges": "wider"}, "ranges: .*'wider'"),
        ({"warm_starts": [3]}, r"warm_starts\[0\]: it should be a table"),
        ({"warm_starts": [{"params": {"gamma": [1]}}]}, r"warm_starts\[0\].params\[0\].value: "),
    ],
)
def test_a_fault_in_written_advice_is_named(written, named):
    with pytest.raises(InputError, match=named):
        written_proposal(written | {"columns": 1, "suspicions": 2})


@pytest.mark.parametrize("kind", [Proposal, Checkpoint, ProposedSpace])
def test_the_schemas_are_strict_and_bounded(kind):
    schema = kind.model_json_schema()
    for part in (schema, *schema["$defs"].values()):
        assert part["additionalProperties"] is False
        assert part["required"] == list(part["properties"])
        for field in part["properties"].values():
            assert field.get("type") not in ("array", "string") or {"maxItems", "maxLength", "enum"} & set(field)


def situation(depths, failed=0):
    """The trials are ranked as given."""
    trials = [
        Trial(number=n, origin="bo", state="complete", params=MIDDLE | {"max_depth": depth}, value=1 / 3, seconds=9.876)
        for n, depth in enumerate(depths)
    ]
    failure = {"state": "failed", "value": None, "error": "ValueError: cannot read 'Alice'"}
    ranked = [trial.model_copy(update=failure if trial.number >= len(depths) - failed else {}) for trial in trials]
    return Situation(region=REGION, preferred=(), ranked=ranked)


@pytest.mark.parametrize(
    ("low", "high", "accepted", "region", "preferred"),
    [
        (1, 7, True, "1 to 7", []),
        (1, 6, True, "1 to 7", ["1 to 6"]),  # no trial has shown 7 to be poor
        (1, 3, False, "1 to 10", []),  # drops one of the best
        (1, 4, True, "1 to 10", ["1 to 4"]),  # drops one of the better half
        (1, 9, True, "1 to 10", ["1 to 9"]),  # one trial is no evidence
        (3, 14, True, "1 to 14", ["3 to 14"]),  # two middling trials could be chance
        (1, 10, False, "1 to 10", []),
    ],
)
def test_a_checkpoint_cuts_only_what_the_trials_show_to_be_poor(low, high, accepted, region, preferred):
    answer = Checkpoint(reason="Why.", ranges=[span("max_depth", low, high, log=False, reason="")])
    revision = rule_on_checkpoint(answer, situation([3, 4, 3, 5, 4, 2, 1, 6, 8, 10], failed=1), BOUNDS)
    assert (revision.changes, revision.region["max_depth"].describe()) == (accepted, region)
    assert [each.describe() for each in revision.preferred] == preferred
    assert Revision.model_validate_json(revision.model_dump_json()) == revision


def test_a_checkpoint_shows_failures_but_no_error_text_or_seconds_and_stays_short():
    shown = []
    with pytest.raises(NoAnswer):
        client = Client("m", None, shown.append, show=shown.append)
        ask_at_checkpoint(client, situation([3] * 333, failed=100), LEGAL, Goal(), 500)
    text = shown[0]["messages"][1]["content"]
    assert json.loads(text)["trials"][-1][:2] == ["failed: ValueError", None]
    assert "Alice" not in text
    assert "9.8" not in text
    assert len(text) < 3500


def test_advice_that_a_run_of_format_1_stored_still_opens():
    advice = ruled(ranges=[span("max_depth", 2, 3)])
    stored = advice.model_dump(mode="json") | {"improved": REGION.model_dump(mode="json")}
    assert Advice.model_validate_json(json.dumps(stored)) == advice


def test_the_llm_is_told_when_a_parameter_applies():
    leaves = {"type": "int", "low": 2, "high": 8, "when": {"policy": ["b", "c"]}}
    space = SearchSpace.from_tables({"policy": {"type": "categorical", "values": ["a", "b", "c"]}, "leaves": leaves})
    assert described(space)["leaves"] == "integers 2 to 8, only where policy is b or c"
