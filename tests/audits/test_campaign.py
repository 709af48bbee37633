import numpy as np
import pytest

from tunecourt.audits.campaign import PROPENSITY, check_margin, measure_profit
from tunecourt.audits.decision import EVERYONE, NO_ONE
from tunecourt.audits.dependence import Dependence
from tunecourt.core.outcomes import Outcomes

TARGET, ORDER = np.tile([1.0, 0, 1, 0, 0], 40), np.tile([5.0, 4, 3, 2, 1], 40)


def priced(target=TARGET, **roles):
    return Outcomes(target, margin=np.full(200, 10.0), cost=np.full(200, 3.0), **roles)


def test_the_best_k_follows_expected_profit_and_never_the_outcomes():
    profit = measure_profit(Dependence(priced()), ORDER, ORDER - 3.5, -ORDER, 0.2, 0.025)
    assert (profit.best_share, profit.expected) == pytest.approx((0.4, 80))  # the outcomes would choose 60%
    assert (profit.at_top.score.value, profit.at_best.score.value) == pytest.approx((280, 160))
    rivals = {rival.name: rival.score.value for rival in profit.at_best.rivals}
    assert rivals == pytest.approx({EVERYONE: 200, NO_ONE: 0, PROPENSITY: -240})
    assert (
        measure_profit(Dependence(priced(1 - TARGET)), ORDER, ORDER - 3.5, None, 0.2, 0.025).best_share
        == profit.best_share
    )


def test_no_one_is_selected_where_no_one_is_expected_to_pay():
    profit = measure_profit(Dependence(priced()), ORDER, -ORDER, None, 0.2, 0.025)
    assert (profit.best_share, profit.at_best.score.value) == (0, 0)


def test_in_an_experiment_those_who_buy_anyway_earn_nothing():
    profit = measure_profit(Dependence(priced(treatment=np.arange(200) // 100 * 1.0)), ORDER, None, None, 0.2, 0.025)
    assert profit.incremental and profit.best_share is None
    assert profit.at_top.score.value == pytest.approx(-120)


@pytest.mark.parametrize(("factor", "status"), [(1, "passed"), (1.4, "suspect")])
def test_a_predicted_margin_is_held_against_the_buyers_own(factor, status):
    rng = np.random.default_rng(0)
    bought, usual = rng.integers(2, size=2000) * 1.0, rng.uniform(5, 50, 2000)
    [found] = check_margin(Outcomes(bought, margin=bought * (usual + rng.normal(size=2000))), factor * usual)
    assert (found.code, found.status) == ("calibration-margin", status)
