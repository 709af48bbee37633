from itertools import permutations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from tunecourt.core.outcomes import Outcomes
from tunecourt.metrics.kendall import pairs
from tunecourt.metrics.metric import Metric

KENDALL = Metric.parse("kendall", 1)


def counted(target, score, weight=None):
    outcomes = Outcomes(np.asarray(target, dtype=float), weight)
    return pairs(outcomes, np.asarray(score, dtype=float))


@given(st.integers(0, 2**16), st.integers(2, 300), st.integers(2, 300))
def test_weighted_pairs_equal_a_count_of_every_pair(seed, target_levels, score_levels):
    rng = np.random.default_rng(seed)
    target, score = rng.integers(0, target_levels, 120), rng.integers(0, score_levels, 120)
    weight = rng.lognormal(0, 3, 120)
    both, x, y = np.outer(weight, weight), np.sign(score - score[:, None]), np.sign(target - target[:, None])
    net, in_score, in_target = ((both * product).sum() for product in (x * y, x * x, y * y))
    found = counted(target, score, weight)
    assert found.tau_b.value == pytest.approx(net / (in_score * in_target) ** 0.5, abs=1e-10)
    assert found.somers_d == pytest.approx(net / in_target, abs=1e-10)
    assert found.net.influence == pytest.approx((both * x * y).sum(axis=1) / weight.mean() ** 2, abs=1e-8)
    assert found.ceiling == pytest.approx(counted(target, target + rng.random(120) / 2, weight).tau_b.value)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2)), min_size=3, max_size=5))
def test_untied_is_the_mean_over_every_way_to_break_ties(rows):
    target, score = np.array(rows).T
    assume(np.ptp(target))
    broken = [counted(target, score + np.array(order) / 10).tau_b.value for order in permutations(range(len(rows)))]
    assert counted(target, score).untied.value == pytest.approx(np.mean(broken), abs=1e-12)


def test_a_large_table_agrees_with_scipy():
    rng = np.random.default_rng(0)
    score = rng.normal(size=50_000)
    target = score + rng.normal(size=50_000)
    assert counted(target, score).tau_b.value == pytest.approx(stats.kendalltau(target, score).statistic, abs=1e-12)
    target, score = target.round(), score.round(1)
    assert counted(target, score).somers_d == pytest.approx(stats.somersd(target, score).statistic, abs=1e-12)


@pytest.mark.parametrize(("prevalence", "ceiling"), [(0.05, 0.31), (0.5, 0.71)])
def test_a_perfect_score_earns_only_the_ceiling(prevalence, ceiling):
    found = counted(np.arange(2000) >= 2000 * (1 - prevalence), np.arange(2000))
    assert (found.tau_b.value, found.ceiling, found.somers_d) == pytest.approx((ceiling, ceiling, 1), abs=0.005)


def test_coarsening_a_score_raises_tau_b_but_not_what_the_search_selects_on():
    rng = np.random.default_rng(0)
    fine = rng.normal(size=5000)
    outcomes = Outcomes(np.digitize(fine + rng.normal(0, 0.4, 5000), [-0.8, 0, 0.8]).astype(float))
    coarse = np.digitize(fine, [-0.8, 0, 0.8]).astype(float)
    assert KENDALL(outcomes, coarse) > KENDALL(outcomes, fine) + 0.03
    assert KENDALL.untied(outcomes, coarse) < KENDALL.untied(outcomes, fine) - 0.03
    assert KENDALL.untied(outcomes, fine) == pytest.approx(KENDALL(outcomes, fine))


def test_a_constant_target_leaves_all_undefined():
    found = counted([1, 1, 1], [1, 2, 3])
    assert np.isnan([found.tau_b.value, found.untied.value, found.somers_d, found.ceiling]).all()
