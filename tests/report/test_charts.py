import re

from hypothesis import given, settings
from hypothesis import strategies as st

from tunecourt.core.trial import Goal, Limit, Step, Trial
from tunecourt.report.blocks import learning_curve
from tunecourt.report.document import Axis, Chart, Document, Plot, Series
from tunecourt.report.html import html
from tunecourt.report.svg import Scale


def trial(number, value, state="complete", size=1):
    steps = (Step(value=value, measures={"size": size}),)
    return Trial(number=number, origin="bo", state=state, params={}, value=value, steps=steps)


def test_the_best_so_far_follows_the_goal_and_skips_trials_that_cannot_win():
    trials = [trial(0, 1, "stopped"), trial(1, 5), trial(2, 2, size=9), trial(3, 6), trial(4, 4)]
    chart, table = learning_curve(trials, Goal(maximize=False, limits=(Limit(measure="size", most=2),)), "rmse")
    assert chart.plots[0].series[0].y == [None, 5, 5, 5, 4]
    assert len(table.rows) == 5


def test_a_higher_value_is_drawn_higher_and_a_missing_one_not_at_all():
    plot = Plot(Axis("x", log=True), Axis("y"), [Series("", "dots", [1, 10, 100, 50], [0, 1, 2, None])])
    dots = re.findall(r'cx="([\d.]+)%" cy="([\d.]+)%"', html(Document("", [Chart("", [plot], None)])))
    (left, bottom), middle, (right, top) = [(float(x), float(y)) for x, y in dots]
    assert (left < right, top < bottom, middle) == (True, True, (50, 50))


@settings(max_examples=300)
@given(st.lists(st.floats(), min_size=1, max_size=4), st.booleans())
def test_any_values_get_a_few_ticks_and_a_place_in_the_plot(values, log):
    scale = Scale.over(values, log)
    assert len(ticks := scale.ticks(6)) <= 7
    assert all(0 <= scale(value) <= 100 for value in (*values, *ticks))
