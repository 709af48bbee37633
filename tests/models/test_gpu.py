"""`--device cuda` on a real card. These skip where there is none."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tests.experiments import TERMS, trial
from tests.tables import amounts, customers, experiment, timeless, tune

pytestmark = pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="there is no NVIDIA GPU")

TASKS = {
    "two-valued": lambda: (customers(4000), {}),
    "over time": lambda: (customers(4000), {"time": "date", "groups": ["region"]}),
    "weighted": lambda: (customers(4000).assign(weight=np.arange(4000) % 3 + 1), {"weight": "weight"}),
    "monotone": lambda: (customers(4000), {"monotone": {"tenure": "up"}}),
    "amount": lambda: (amounts(4000), {"target": "amount"}),
    "quantile": lambda: (amounts(4000), {"target": "amount", "metric": "pinball@0.9"}),
    "uplift": lambda: (trial(6000)[0], TERMS),
}


@pytest.mark.parametrize("task", TASKS)
def test_a_search_on_the_card_scores_as_one_on_the_cpu(task):
    frame, terms = TASKS[task]()
    card, cpu = (tune(frame, **terms, device=device, out=device).record for device in ("cuda", "cpu"))
    assert [each.state for each in card.trials if each.state == "failed"] == []
    assert cpu.verdict.score.low < card.verdict.score.value < cpu.verdict.score.high


def test_the_card_validates_with_the_predictions_that_the_cpu_ranks_with():
    frame = customers(4000).assign(shop=[f"shop {number % 40}" for number in range(4000)])
    problem = experiment(frame, device="cuda").problem
    training, validation = problem.folds[0]
    trainer = problem.trainer(training, validation)
    for bins in (16, 256, 64, 16):  # more than the matrices that are kept
        model, on_card = trainer.validate({"max_bin": bins, "max_depth": 5, "learning_rate": 0.2}, 0, 1)
        np.testing.assert_allclose(model.predict(problem.examples.features[validation]), on_card, atol=1e-5)


def test_a_seed_repeats_the_search():
    first, second = (tune(customers(), device="cuda", budget=6, out=out).record for out in ("first", "second"))
    assert timeless(first.trials) == timeless(second.trials)


def test_parallel_trials_share_the_card():
    trials = tune(customers(), device="cuda", budget=8, parallel=4).record.trials
    assert len(trials) == 8
    assert "failed" not in {each.state for each in trials}


def test_a_model_from_the_card_ranks_on_a_machine_without_one():
    frame = customers()
    frame.to_csv("new.csv", index=False)
    expected = tune(frame, device="cuda", out="run").rank(frame)
    command = [sys.executable, "-m", "tunecourt", "rank", "run", "new.csv", "--out", "ranked.csv"]
    done = subprocess.run(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "WARNING" not in done.stderr
    np.testing.assert_allclose(pd.read_csv("ranked.csv")["score"], expected["score"], atol=1e-6)
