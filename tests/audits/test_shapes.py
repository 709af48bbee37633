import numpy as np
import pytest

from tunecourt.audits.shapes import check_jumps, check_monotone
from tunecourt.core.schema import Column, Schema
from tunecourt.models.ebm_engine import EBM
from tunecourt.models.ebm_shapes import shapes_of
from tunecourt.models.examples import Examples
from tunecourt.models.learner import Learner

TRUTHS = {
    "line": lambda x: 2 * x,
    "bend": lambda x: 0.6 * np.log(x + 0.05),
    "hump": lambda x: np.sin(np.pi * x),
    "noise": lambda x: 0 * x,
    "cliff": lambda x: x + (x > 0.6),
    "turn": lambda x: 3 * x - 5 * np.maximum(x - 0.8, 0) - 2 * np.maximum(x - 0.9, 0),
}


def shapes(names, seed=0, monotone=(), rows=3000):
    """`monotone` is claimed afterwards, of a model that was never held to it."""
    rng = np.random.default_rng(seed)
    features = rng.random((rows, len(names))).astype(np.float32)
    label = sum(TRUTHS[name](column) for name, column in zip(names, features.T, strict=True)) + rng.normal(0, 0.5, rows)
    levels, schema = (0,) * len(names), Schema(columns=tuple(Column(name=name, kind="number") for name in names))
    trainer = EBM().trainer(Examples(features, levels, label), Learner("mean"), np.arange(rows), np.arange(0))
    model = trainer.fit({"outer_bags": 7, "interactions": 0}, 300, seed, 1)
    return shapes_of(model, schema, Examples(features, levels, label, monotone=monotone))


@pytest.fixture(scope="module")
def planted():
    return shapes(list(TRUTHS))


def test_smooth_shapes_a_hump_and_noise_raise_nothing():
    clean = shapes(["line", "bend", "hump", "noise"])
    assert (check_jumps(clean).status, check_monotone(clean).status) == ("passed", "passed")


def test_a_cliff_is_flagged_where_it_is(planted):
    found = check_jumps(planted)
    assert (found.code, found.status, found.columns, found.blocks) == ("shape-jump", "suspect", ("cliff",), False)
    assert "from about 0.5" in found.message and "to about 0.6" in found.message


def test_a_turn_against_the_trend_is_flagged(planted):
    found = check_monotone(planted)
    assert (found.code, found.status, found.columns, found.blocks) == ("shape-monotone", "suspect", ("turn",), False)
    assert "turn falls by" in found.message


def test_a_broken_constraint_rules_out_a_pass():
    found = check_monotone(shapes(["line", "hump"], monotone=(0, 1), rows=600))
    assert (found.status, found.columns, found.blocks) == ("failed", ("hump",), True)
