import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference

from tunecourt.core.errors import InputError
from tunecourt.core.outcomes import Outcomes
from tunecourt.metrics.metric import Metric


def score(name, target, scores, **roles):
    arrays = {role: np.array(values, dtype=float) for role, values in roles.items()}
    return Metric.parse(name, len(target))(
        Outcomes(np.array(target, dtype=float), **arrays), np.array(scores, dtype=float)
    )


ROWS = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 12), st.integers(1, 3)), min_size=6, max_size=50)


@given(ROWS)
def test_weighted_metrics_equal_the_references_on_repeated_rows(rows):
    level, scores, weight = np.array(rows).T
    label, chance = level % 2, (scores + 1) / 14
    assume(np.ptp(label) and np.ptp(scores))
    for name, target, function in [
        ("auc", label, reference.roc_auc_score),
        ("aucpr", label, reference.average_precision_score),
        ("logloss", label, reference.log_loss),
        ("brier", label, reference.brier_score_loss),
        ("kendall", level, lambda y, s: stats.kendalltau(y, s).statistic),
        ("spearman", level, lambda y, s: stats.spearmanr(y, s).statistic),
        ("rmse", level, reference.root_mean_squared_error),
        ("mae", level, reference.mean_absolute_error),
        ("pinball@0.9", level, lambda y, s: reference.mean_pinball_loss(y, s, alpha=0.9)),
    ]:
        expected = function(target.repeat(weight), chance.repeat(weight))
        assert score(name, target, chance, weight=weight) == pytest.approx(expected, abs=1e-9), name
    assert score("ndcg@5", level, scores) == pytest.approx(reference.ndcg_score([level], [scores], k=5))


def test_a_constant_score_earns_nothing_from_a_file_sorted_by_label():
    target, constant = [1] * 10 + [0] * 90, [0.5] * 100
    assert score("lift@10%", target, constant) == pytest.approx(1)
    assert score("gain@10", target, constant) == pytest.approx(0.1)
    assert score("ndcg@10", target, constant) == pytest.approx(0.1)
    assert score("kendall", target, constant) == 0
    assert score("lift@10%", target, target) == pytest.approx(10)


def test_profit_in_an_experiment_counts_only_what_the_treatment_adds():
    target, money = [1, 1, 1, 0], {"margin": [10] * 4, "cost": [1] * 4}
    assert score("profit@50%", target, [2, 2, 1, 1], **money) == pytest.approx(4.5)
    assert score("profit@50%", target, [2, 2, 1, 1], treatment=[1, 0, 1, 0], **money) == pytest.approx(-0.5)
    assert score("uplift@50%", target, [1, 1, 2, 2], treatment=[1, 0, 1, 0]) == pytest.approx(1)
    assert np.isnan(score("uplift@1", target, [4, 3, 2, 1], treatment=[1, 0, 1, 0]))


def test_qini_keeps_its_sign_with_unequal_arms_and_a_harmful_treatment():
    unharmed = np.repeat([1, 0], 400)
    treatment = np.tile([1, 1, 1, 0], 200)
    target = 1 - treatment * (1 - unharmed)
    assert score("qini", target, unharmed, treatment=treatment) == pytest.approx(0.125)
    assert score("qini", target, -unharmed, treatment=treatment) == pytest.approx(-0.125)
    assert score("qini", target, np.zeros(800), treatment=treatment) == 0


def test_scores_that_are_not_numbers_are_refused_rather_than_sorted_first():
    with pytest.raises(ValueError, match="NaN"):
        score("auc", [0, 1], [np.nan, 1])


@pytest.mark.parametrize("name", ["acu", "lift", "lift@0%", "lift@101", "auc@5", "pinball@2"])
def test_bad_names(name):
    with pytest.raises(InputError, match="metric"):
        Metric.parse(name, 100)
