from tunecourt.core.space import SearchSpace
from tunecourt.core.trial import Trial
from tunecourt.optimizer.designs import configurations, grid, is_exhausted


def test_a_log_range_of_whole_numbers_is_exhausted_only_once_every_one_was_tried():
    space = SearchSpace.from_tables({"x": {"type": "int", "low": 1, "high": 40, "log": True}})

    def tried(points):
        return [Trial(number=number, origin="", state="failed", params=params) for number, params in enumerate(points)]

    assert not any(is_exhausted(space, tried(grid(space, levels))) for levels in range(1, 40))
    assert is_exhausted(space, tried(configurations(space, 40)))
