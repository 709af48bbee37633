import numpy as np

from tunecourt.core.space import SearchSpace
from tunecourt.core.trial import Step, Trial
from tunecourt.integrations.restless import Restless
from tunecourt.optimizer.strategy import Setting

SPACE = SearchSpace.from_tables({"x": {"type": "float", "low": 0, "high": 1}})


def next_after(points):
    scores = (-abs(x - 0.2) for x in points)
    history = [
        Trial(number=number, origin="bo", state="complete", params={"x": x}, steps=(Step(value=score),))
        for number, (x, score) in enumerate(zip(points, scores, strict=True))
    ]
    return Restless(Setting()).propose(SPACE, history, [], np.random.default_rng(0)).params["x"]


def test_only_a_stalled_search_looks_elsewhere_and_only_every_other_trial():
    points = [1, 0.8, 0.6, 0.5, 0, 0.201, 0.1, 0.3, 0.15, 0.25, 0.19, 0.21, 0.22, 0.7]
    near = [abs(next_after(points[:count]) - 0.2) < 0.05 for count in range(10, 15)]
    assert near == [True, True, False, True, False]
