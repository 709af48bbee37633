"""The shipped prior, on planted surfaces over XGBoost's region."""

import numpy as np

from tunecourt.core.record import Experience
from tunecourt.core.trial import Goal, Step, Trial
from tunecourt.models.xgboost_space import LEGAL, REGION, prior
from tunecourt.optimizer.belief import Belief, portfolio
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.strategy import Setting
from tunecourt.optimizer.surrogate import informed
from tunecourt.optimizer.winners import soberly_ranked

CUBE = Cube(REGION)
TRAITS = {"log_rows": 8, "log_columns": 3, "two_valued": 1, "log_rounds": 3, "explained": 0.3}
BELIEF = Belief(prior(), TRAITS)


def trials(surface, count, seed):
    points = np.random.default_rng(seed).random((count, CUBE.dimensions))
    return [scored(params, surface(params)) for params in map(CUBE.params, points)]


def scored(params, value):
    return Trial(number=0, origin="test", state="complete", params=params, value=value, steps=(Step(value=value),))


def deep(params):
    return np.log(params["max_depth"]) + 3 * params["colsample_bynode"]


def shallow(params):
    return -deep(params)


def agreement(history, belief):
    others = trials(deep, 200, seed=9)
    means = informed(CUBE, history, Goal(), belief).mean(CUBE.points([trial.params for trial in others]))
    return np.corrcoef(means, [trial.value for trial in others])[0, 1]


def test_the_portfolio_is_legal_and_the_prior_knows_that_deep_and_slow_costs_more():
    assert prior().tables >= 40
    assert all(LEGAL[name].admits(value) for params in prior().portfolio for name, value in params.items())
    start = portfolio(prior(), CUBE)[0]
    quick, slow = (start | {"max_depth": depth, "learning_rate": rate} for depth, rate in ((3, 0.3), (10, 0.03)))
    log_cost = BELIEF.at(CUBE, CUBE.points([quick, slow]))[2]
    assert log_cost[1] - log_cost[0] > 1


def test_a_related_run_helps_at_once_and_an_opposite_one_is_soon_outvoted():
    related, opposite = (
        Belief(prior(), TRAITS, [Experience(goal=Goal(), trials=trials(s, 30, 1))]) for s in (deep, shallow)
    )
    few, more = trials(deep, 3, seed=2), trials(deep, 12, seed=2)
    assert agreement(few, related) > agreement(few, BELIEF) + 0.05
    assert agreement(more, opposite) > agreement(more, BELIEF) - 0.03


def test_one_lucky_score_among_poor_neighbours_does_not_win():
    start = portfolio(prior(), CUBE)[0]
    good = [scored(start | {"max_depth": 2, "subsample": s}, 0.80 + s / 1000) for s in (0.6, 0.7, 0.8, 0.9)]
    poor = [scored(start | {"max_depth": 9, "subsample": s}, 0.77 + s / 1000) for s in (0.6, 0.7, 0.8, 0.9)]
    lucky = scored(start | {"max_depth": 9, "subsample": 0.75}, 0.803)
    assert soberly_ranked(REGION, [*good, *poor, lucky], Setting(belief=BELIEF))[0] in good
