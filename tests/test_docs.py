"""The examples run as they are written."""

import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.tables import ROOT, customers


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def shell(script):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(
        ["bash", "-ec", script], env=environment, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


@pytest.fixture
def tables():
    customers().to_csv("customers.csv", index=False)
    customers(50, seed=1).drop(columns="churn").to_csv("new.csv", index=False)


def test_the_readmes_commands_and_python_give_the_same_ranking(tables):
    [commands] = [block for block in blocks("README.md", "sh") if block.startswith("tunecourt tune")]
    assert "Verdict: PASS" in shell(commands)
    for example in blocks("README.md", "python"):
        exec(example, names := {})
    assert names["run"].verdict == "pass"
    assert names["ranked"]["rank"].tolist() == pd.read_csv("ranked.csv")["rank"].tolist()


def test_a_function():
    [example] = blocks("docs/python.md", "python")
    exec(example, names := {})
    assert names["found"].best_params == pytest.approx({"x": 2, "y": 0}, abs=0.2)


def test_ask_and_tell_from_a_shell():
    Path("train").write_text('#!/bin/sh\necho "$2"\n')
    Path("train").chmod(0o755)
    [script] = blocks("docs/study.md", "sh")
    best = json.loads(shell(script).splitlines()[-1])
    assert (best["done"], best["best_value"]) == (True, max(trial["params"]["rate"] for trial in best["trials"]))


def test_the_command_reference_is_current_and_every_command_has_examples():
    reference = runpy.run_path(ROOT / "docs" / "cli.py")["reference"]()
    assert reference == (ROOT / "docs" / "cli.md").read_text(), "run: python docs/cli.py"
    for command, section in re.findall(r"## (tunecourt [\w ]+)\n(.*?)\| Argument", reference, re.DOTALL):
        assert f"```sh\n{command}" in section


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
