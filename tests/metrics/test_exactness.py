"""What holds for every metric, on seeded random tables full of ties."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score

from tunecourt.core.outcomes import Outcomes
from tunecourt.metrics.concordance import dense_ranks
from tunecourt.metrics.metric import Metric
from tunecourt.metrics.top import deciles, selected_shares

pytestmark = pytest.mark.filterwarnings("error")

TWO_VALUED = ("auc", "aucpr", "logloss", "brier")
EXPERIMENTAL = ("uplift@30%", "qini")
LOSSES = ("logloss", "brier", "rmse", "mae", "pinball@0.9")
OF_ORDER = ("auc", "aucpr", "kendall", "spearman", "lift@30%", "gain@30%", "ndcg@30%", "profit@30%", *EXPERIMENTAL)
EVERY = (*OF_ORDER, *LOSSES)
ROW = st.tuples(st.integers(0, 5), st.integers(0, 6), st.integers(1, 4), st.integers(0, 1))
TABLES = st.lists(ROW, min_size=1, max_size=40).map(lambda rows: np.array(rows, dtype=float))
SEEDS = st.integers(0, 2**16)


def prepared(name, table):
    """A table's columns are a level, a score in eighths, a weight and an arm."""
    level, eighths, weight, arm = table.T
    outcomes = Outcomes(
        level % 2 if name in TWO_VALUED else level,
        weight,
        arm if name in EXPERIMENTAL else None,
        margin=1 + arm,
        cost=level / 10,
    )
    return Metric.parse(name, 100), outcomes, eighths / 8


def value(name, table):
    metric, outcomes, score = prepared(name, table)
    return metric(outcomes, score)


def same(expected):
    return pytest.approx(expected, abs=1e-12, nan_ok=True)


def changed(table, column, values):
    table = table.copy()
    table[:, column] = values
    return table


@given(TABLES, SEEDS)
def test_neither_row_order_nor_the_scale_of_weights_changes_a_value(table, seed):
    rng = np.random.default_rng(seed)
    table = changed(table, 2, rng.exponential(size=len(table)))
    for name in EVERY:
        expected = same(value(name, table))
        assert value(name, rng.permutation(table)) == expected, name
        assert value(name, table[np.argsort(table[:, 0])]) == expected, name
        assert value(name, changed(table, 2, table[:, 2] * 1e-200)) == expected, name


@given(TABLES)
def test_a_weight_of_three_is_three_rows(table):
    repeated = changed(table.repeat(table[:, 2].astype(int), axis=0), 2, 1)
    for name in set(EVERY) - {"ndcg@30%"}:
        assert value(name, table) == same(value(name, repeated)), name


@given(TABLES, TABLES)
def test_a_row_that_weighs_nothing_is_absent(table, others):
    for name in EVERY:
        assert value(name, np.vstack([changed(others, 2, 0), table])) == same(value(name, table)), name


@given(TABLES)
def test_a_constant_score_earns_exactly_chance(table):
    assume(np.ptp(table[:, 0] % 2) and np.ptp(table[:, 3]))
    table = changed(changed(table, 1, 3), 2, table[:, 2] / 7)[np.argsort(-table[:, 0])]
    level, _, weight, arm = table.T
    for name, chance in {"auc": 0.5, "kendall": 0, "spearman": 0, "lift@30%": 1, "gain@30%": 0.3, "qini": 0}.items():
        assert value(name, table) == chance, name
    effect = np.average(level, weights=weight * arm) - np.average(level, weights=weight * (1 - arm))
    assert value("uplift@30%", table) == same(effect)
    assert value("aucpr", table) == same(np.average(level % 2, weights=weight))
    assert value("profit@30%", table) == same(0.3 * np.average(level * (0.9 + arm), weights=weight))


@given(TABLES, SEEDS)
def test_float_noise_breaks_no_tie(table, seed):
    rng = np.random.default_rng(seed)
    for name in OF_ORDER:
        metric, outcomes, score = prepared(name, table)
        effect, control = score / 100, rng.random(len(score)) / 2
        # As two models' difference leaves it; and noise that knows the target.
        for noisy in ((control + effect) - control, effect + 1e-17 * outcomes.target):
            assert metric(outcomes, noisy) == same(metric(outcomes, score)), name


@pytest.mark.parametrize(
    ("values", "ranks"),
    [
        ([0.1 + 0.2, 0.3, 0.3 + 1e-14], [0, 0, 1]),
        ([1e-200, 1e-40, 1e-20, 0.5], [0, 1, 2, 3]),
        ([1e300, 1e-9, 2e-9, -1e300], [3, 1, 2, 0]),
        ([-np.inf, 1.0, np.nan, np.nan], [0, 1, 2, 2]),
        ([2**62, 2**62 + 1], [0, 1]),
    ],
)
def test_real_differences_are_kept_however_small(values, ranks):
    assert dense_ranks(np.array(values)).tolist() == ranks


@given(TABLES)
def test_the_top_is_the_mean_over_every_way_to_break_ties(table):
    level, eighths, weight, arm = table.T
    above, tied = ((weight * compare(eighths, eighths[:, None])).sum(axis=1) for compare in (np.greater, np.equal))
    shares = np.clip((3 * weight.sum() - 10 * above) / (10 * tied), 0, 1)
    top = weight * shares
    assert selected_shares(Outcomes(level, weight), eighths, 0.3) == same(shares)
    assert value("profit@30%", table) == same((top * level * (0.9 + arm)).sum() / weight.sum())
    if level.any():
        assert value("lift@30%", table) == same(np.average(level, weights=top) / np.average(level, weights=weight))
    arms = [np.average(level, weights=top * side) if (top * side).any() else np.nan for side in (arm, 1 - arm)]
    assert value("uplift@30%", table) == same(arms[0] - arms[1])


@given(TABLES)
def test_qini_is_the_area_above_the_diagonal_with_each_arm_rescaled(table):
    level, eighths, weight, arm = table.T
    assume(np.ptp(arm))
    centred = level - np.where(arm, *(np.average(level, weights=weight * side) for side in (arm, 1 - arm)))
    pull = weight * centred * np.where(arm, 1 / (weight * arm).sum(), -1 / (weight * (1 - arm)).sum())
    tops = [eighths >= cut for cut in range(7, -1, -1)]
    area = np.trapezoid([pull[top].sum() for top in tops], [weight[top].sum() / weight.sum() for top in tops])
    assert value("qini", table) == same(area)


@given(TABLES)
def test_ndcg_equals_the_reference_and_weighs_tied_rows(table):
    level, eighths = table[:, 0], table[:, 1]
    assume(len(table) > 1 and level.any())
    expected = ndcg_score([level], [eighths], k=max(1, round(0.3 * len(table))))
    assert value("ndcg@30%", changed(table, 2, 5)) == same(expected)


def test_in_ndcg_a_row_fills_its_weight_over_the_mean_weight_in_places():
    outcomes = Outcomes(np.array([0.0, 1, 0]), weight=np.array([4.0, 1, 1]))
    # The case fills the first half of the third place, and would ideally fill half of the first.
    assert Metric.parse("ndcg@100%", 3)(outcomes, np.array([3.0, 2, 1])) == same(1 / np.log2(4))


@pytest.mark.parametrize("name", EVERY)
def test_no_rows_is_undefined(name):
    assert np.isnan(value(name, np.empty((0, 4))))


@pytest.mark.parametrize(
    ("names", "table"),
    [
        (("auc", "aucpr", "kendall", "spearman", "lift@30%", "gain@30%", "ndcg@30%"), [[0, 1, 1, 0], [0, 2, 1, 1]]),
        (("auc", "kendall", "spearman"), [[1, 1, 1, 0], [1, 2, 1, 1], [0, 3, 0, 1]]),
        (EXPERIMENTAL, [[0, 1, 1, 1], [1, 2, 1, 1]]),
        (("ndcg@30%",), [[-1, 1, 1, 0], [5, 2, 1, 0]]),
        (("logloss",), [[1, 40, 1, 0], [0, 0, 1, 0]]),
    ],
    ids=["no positives", "one class has weight", "one arm", "negative relevance", "no probabilities"],
)
def test_undefined_is_nan_and_never_a_silent_number(names, table):
    assert [name for name in names if not np.isnan(value(name, np.array(table, dtype=float)))] == []


def test_rounding_at_the_cut_does_not_lend_the_top_an_arm():
    for top in range(1, 50):
        outcomes = Outcomes(np.arange(50.0), np.full(50, 0.1), treatment=(np.arange(50) < top).astype(float))
        assert np.isnan(Metric.parse(f"uplift@{top}", 50)(outcomes, -np.arange(50.0))), top
    by_tenth = Outcomes(np.arange(50.0), treatment=np.arange(50) // 5 % 2.0)
    assert deciles(by_tenth, np.arange(50.0)) == (None,) * 10


def test_deciles_share_tied_rows():
    assert deciles(Outcomes(np.arange(20.0)), np.arange(20) // 10 * 1.0) == same((14.5,) * 5 + (4.5,) * 5)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float32])
def test_the_type_of_the_scores_changes_nothing(dtype):
    outcomes, score = Outcomes(np.array([1.0, 0, 1, 0, 0])), np.array([1.0, 0, 0, 1, 0])
    for name in ("aucpr", "lift@40%", "ndcg@40%", "logloss", "kendall"):
        metric = Metric.parse(name, 5)
        assert metric(outcomes, score.astype(dtype)) == metric(outcomes, score), name


@pytest.mark.parametrize("name", sorted(set(EVERY) - {"ndcg@30%"}))
def test_a_rows_influence_is_the_slope_of_the_value_in_its_weight(name):
    """The cut lies deep inside a tie, where the top's total has a slope."""
    rng = np.random.default_rng(0)
    eighths = rng.choice([1, 2, 3, 4, 5, 6], 400, p=[0.2, 0.2, 0.1, 0.35, 0.1, 0.05])
    table = np.column_stack([rng.poisson(eighths), eighths, rng.uniform(1, 2, 400), rng.integers(2, size=400)])
    metric, outcomes, score = prepared(name, table)
    influence = metric.figure(outcomes, score).influence
    for direction in rng.normal(size=(3, 400)):
        up, down = (replace(outcomes, weight=outcomes.weight * np.exp(step * direction)) for step in (1e-5, -1e-5))
        assert influence @ direction == pytest.approx((metric(up, score) - metric(down, score)) / 2e-5, rel=1e-5)


@pytest.mark.parametrize("name", [*OF_ORDER, "profit@30% of an experiment"])
def test_influences_give_the_error_of_untied_scores_over_fresh_samples(name):
    rng, figures = np.random.default_rng(0), []
    for _ in range(300):
        score, arm = rng.normal(size=400), rng.integers(2, size=400)
        level = np.clip(3 + score + rng.normal(size=400), 0, None)
        table = np.column_stack([level > 3.5 if name in TWO_VALUED else level, score, rng.uniform(1, 2, 400), arm])
        metric, outcomes, score = prepared(name.split()[0], table)
        figures.append(metric.figure(replace(outcomes, treatment=1.0 * arm) if " " in name else outcomes, score))
    claimed = np.mean([(each.influence**2).sum() for each in figures]) ** 0.5
    assert claimed == pytest.approx(np.std([each.value for each in figures]), rel=0.12)
