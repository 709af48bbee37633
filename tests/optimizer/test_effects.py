import subprocess
import sys

import numpy as np
import pytest

from tunecourt.core.space import SearchSpace
from tunecourt.core.trial import Goal, Step, Trial
from tunecourt.optimizer.effects import landscape

SPACE = SearchSpace.from_tables({name: {"type": "float", "low": 0, "high": 1} for name in "xy"})


def trials(count):
    points = np.random.default_rng(0).random((count, 2)).tolist()
    return [
        Trial(number=n, origin="test", state="complete", params={"x": x, "y": y}, steps=(Step(value=100 + 8 * x + y),))
        for n, (x, y) in enumerate(points)
    ]


@pytest.mark.parametrize(("count", "maximize"), [(30, True), (30, False), (3000, True)])
def test_curves_are_in_the_objectives_units(count, maximize):
    x, y = landscape(SPACE, trials(count), Goal(maximize=maximize)).effects
    assert x.mean == pytest.approx(100.5 + 8 * np.array(x.values), abs=0.3)
    assert y.mean[-1] - y.mean[0] == pytest.approx(1, abs=0.2)
    assert x.share == pytest.approx(64 / 65, abs=0.01)
    assert 0 < max(x.deviation) < 0.3


def test_the_surrogate_is_less_sure_where_no_trial_was():
    x, _ = landscape(SPACE, [trial for trial in trials(60) if trial.params["x"] < 0.5], Goal()).effects
    assert x.deviation[-1] > 5 * x.deviation[3]


def test_a_few_trials_have_no_effects_and_load_no_torch():
    script = (
        "import sys; from tests.optimizer.test_effects import *;"
        "assert landscape(SPACE, trials(9), Goal()) is None and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=__file__.rpartition("tests")[0])
