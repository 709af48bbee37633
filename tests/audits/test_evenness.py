import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import somersd
from sklearn.metrics import roc_auc_score

from tunecourt.audits.dependence import Dependence
from tunecourt.audits.evenness import Evenness
from tunecourt.core.outcomes import Outcomes


@given(st.integers(0, 1000), st.integers(0, 2))
def test_concordance_of_two_outcomes_is_each_part_s_weighted_auc(seed, places):
    rng = np.random.default_rng(seed)
    target, weight, part = rng.integers(2, size=300) * 1.0, rng.uniform(0.1, 3, 300), rng.choice([0, 2, 3], 300)
    scores = (target + rng.normal(size=300)).round(places)
    orders = Evenness(Dependence(Outcomes(target, weight)), scores).orders(part)
    assert list(orders) == [0, 2, 3]
    for code, order in orders.items():
        inside = part == code
        assert order.value == pytest.approx(roc_auc_score(target[inside], scores[inside], sample_weight=weight[inside]))


def test_concordance_of_grades_is_somers_d():
    rng = np.random.default_rng(0)
    grades = rng.integers(6, size=400) * 1.0
    scores = (grades + rng.normal(0, 3, 400)).round()
    [order] = Evenness(Dependence(Outcomes(grades)), scores).orders(np.zeros(400, dtype=int)).values()
    assert 2 * order.value - 1 == pytest.approx(somersd(grades, scores).statistic)


def test_the_error_is_the_spread_over_samples_and_the_label_mix_moves_nothing():
    rng, part = np.random.default_rng(0), np.arange(400).repeat(300)
    target = 1.0 * (rng.random(len(part)) < np.where(part % 2, 0.1, 0.5))
    orders = list(Evenness(Dependence(Outcomes(target)), target + rng.normal(size=len(part))).orders(part).values())
    for alike in (orders[::2], orders[1::2]):
        values = [order.value for order in alike]
        assert np.mean(values) == pytest.approx(0.76, abs=0.01)
        assert np.mean([order.spread.error for order in alike]) == pytest.approx(np.std(values), rel=0.15)
