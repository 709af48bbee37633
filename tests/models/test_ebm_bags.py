import numpy as np
import pytest

from tunecourt.models.ebm_bags import forward_bag, random_bags


def test_an_entity_is_on_one_side_and_seven_bags_hold_it_out_once():
    rng = np.random.default_rng(0)
    entity, label = rng.integers(0, 200, 2000), rng.random(2000)
    bags = random_bags(label, entity, 14, seed=0)
    assert all(np.ptp(bags[entity == each], axis=0).max() == 0 for each in np.unique(entity))
    assert np.mean((bags[:, :7] == -1).sum(axis=1) == 1) > 0.97
    assert (bags[:, :7] != bags[:, 7:]).any()


@pytest.mark.parametrize(("rows", "entities"), [(3, 3), (5, 1), (9, 2), (9, 4), (60, 60)])
def test_every_bag_learns_from_both_outcomes_and_can_stop(rows, entities):
    label = np.eye(rows)[0]
    for bag in random_bags(label, np.arange(rows) % entities, 14, seed=0).T:
        assert set(label[bag == 1]) == {0, 1}
        assert (bag == -1).any()


def test_the_latest_moments_are_held_out_whole():
    rng = np.random.default_rng(0)
    time = np.datetime64("2024-01-01") + rng.integers(0, 30, 900).astype("timedelta64[D]")
    [bag] = forward_bag(rng.random(900), time).T
    assert time[bag == 1].max() < time[bag == -1].min()
    assert 0.1 < np.mean(bag == -1) < 0.2
    assert forward_bag(rng.random(900), np.full(900, time[0])) is None
