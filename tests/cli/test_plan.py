import io
import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests import tables


@pytest.fixture
def plan(cli, monkeypatch):
    tables.customers(600).to_csv("t.csv", index=False)

    def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed) if isinstance(typed, str) else typed)
        return cli("plan", "t.csv", *arguments)

    return run


def test_the_end_of_input_takes_the_suggestions_and_runs_nothing(plan):
    done = plan("--target", "churn", "--json")
    assert (done.status, done.json["path"], done.json["run"]) == (0, "contract.toml", None)
    assert tomllib.loads(Path("contract.toml").read_text()) == done.json["contract"] | {"data": "t.csv"}
    assert "Draft:" in done.err and not Path("runs").exists()


def test_without_a_target_it_exits_2_and_keeps_the_answers(plan):
    done = plan(typed="8 trials\n")
    assert done.status == 2 and "lacks its target" in done.err
    assert plan("--json", typed="churn\n").json["contract"]["budget"] == 8


@pytest.mark.parametrize("answer", ["", "\n", "no\n", "maybe\n"])
def test_only_a_yes_starts_a_run(plan, answer):
    assert "Run it now?" in plan("--target", "churn", typed=f"done\n{answer}").out
    assert not Path("runs").exists()


def test_a_yes_runs_the_contract(plan):
    done = plan("--target", "churn", "--json", typed="2 trials\ndone\noui\n")
    assert len(done.json["run"]["trials"]) == 2


def test_ctrl_c_and_quit_write_no_contract_and_lose_nothing(plan):
    class Interrupted(io.StringIO):
        def readline(self):
            if line := super().readline():
                return line
            raise KeyboardInterrupt

    assert plan(typed=Interrupted("churn\na customer\n")).status == 130
    done = plan("--json", typed="quit\n")
    assert (done.json["path"], done.json["contract"]["unit"]) == (None, "a customer")
    assert not Path("contract.toml").exists()


def test_show_prompts_prints_the_very_request_and_leaves_no_trace(plan, llm):
    adviser = ("--target", "churn", "--llm", "m", "--llm-url", llm.url)
    shown = plan(*adviser, "--show-prompts")
    assert not llm.requests and [path.name for path in Path().iterdir()] == ["t.csv"]
    assert "m: 1 of 60 calls" in plan(*adviser).out
    assert llm.requests == [json.loads(shown.out)]


def test_a_wrong_model_exits_2(plan, llm):
    llm.script("PlanReply", (404, {"error": {"message": "No such model."}}))
    done = plan("--target", "churn", "--llm", "m", "--llm-url", llm.url)
    assert done.status == 2 and "refused" in done.err and not Path("contract.toml").exists()


def test_the_command_loads_nothing_heavy_until_it_is_used():
    program = "import sys, tunecourt.cli.plan; print({'pandas', 'numpy', 'openai', 'xgboost'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
