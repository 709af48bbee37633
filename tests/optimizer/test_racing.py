import numpy as np
import pytest

from tunecourt.core.trial import Goal, Limit, Step, Trial
from tunecourt.optimizer.racing import fold_noise, is_out_of_the_race
from tunecourt.optimizer.standings import contenders, merits
from tunecourt.optimizer.winners import blend


def trial(*scores, state=None, size=1):
    steps = [
        Step(value=np.mean(scores[:end]), scores=scores[:end], measures={"size": size}, final=end == 4)
        for end in range(2, len(scores) + 1, 2)
    ]
    state = state or ("complete" if len(scores) == 4 else "stopped")
    return Trial(number=0, origin="test", state=state, params={}, steps=tuple(steps))


# The first two folds are the easy ones, so a stopped trial's raw value flatters it.
LEADER = trial(0.90, 0.92, 0.70, 0.72, size=100)
HISTORY = [LEADER, trial(0.89, 0.89, 0.71, 0.72), trial(0.86, 0.90), trial(0.80, 0.81, 0.6, 0.6)]


def test_a_trial_is_compared_on_the_same_folds_and_given_the_benefit_of_the_doubt():
    assert is_out_of_the_race(trial(0.87, 0.89), HISTORY, Goal())
    assert not is_out_of_the_race(trial(0.897, 0.917), HISTORY, Goal())
    assert not is_out_of_the_race(trial(0.1, 0.1), [], Goal())
    assert is_out_of_the_race(trial(0.897, 0.917), HISTORY, Goal(maximize=False))


def test_late_in_a_search_there_is_no_benefit_of_the_doubt():
    assert is_out_of_the_race(trial(0.897, 0.917), HISTORY * 4, Goal())
    assert not is_out_of_the_race(trial(0.901, 0.921), HISTORY * 4, Goal())


def test_it_races_only_rivals_that_could_displace_it():
    modest = trial(0.885, 0.895)
    assert is_out_of_the_race(modest, HISTORY, Goal())
    assert not is_out_of_the_race(modest, HISTORY, Goal(also_minimize=("size",)))
    assert not is_out_of_the_race(modest, HISTORY, Goal(limits=(Limit(measure="size", most=10),)))


def test_the_noise_ignores_fold_difficulty_and_trial_merit():
    rng = np.random.default_rng(0)
    trials = [trial(*(rng.normal() + np.array([0, 5]) + rng.normal(0, 0.01, 2))) for _ in range(400)]
    assert fold_noise(trials) == pytest.approx(0.01, rel=0.15)


def test_a_stopped_trial_cannot_win_and_a_failure_counts_as_the_worst():
    history = [*HISTORY, trial(state="failed")]
    assert contenders(history, Goal()) == [LEADER, HISTORY[1], HISTORY[3]]
    assert merits(history, Goal()) == pytest.approx([0.81, 0.8025, 0.78, 0.7025, 0.7025])


def test_a_clearly_worse_trial_is_not_blended():
    assert blend(contenders(HISTORY, Goal()), HISTORY, Goal()) == HISTORY[:2]
