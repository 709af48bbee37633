import numpy as np
import pandas as pd

from tunecourt.data.outline import outline_of

ROWS = np.arange(600)
DAYS = pd.Series(pd.Timestamp("2022-06-01") + pd.to_timedelta(np.random.default_rng(0).integers(0, 500, 600), "D"))


def test_times_are_found_by_their_values():
    parts = {"a": DAYS.dt.year, "b": DAYS.dt.month_name(), "c": DAYS.dt.day}
    born = DAYS - pd.to_timedelta(ROWS * 7919 % 20_000, "D")
    frame = pd.DataFrame({"born": born, "built": 2000 + ROWS * 7 % 20, "x": 0, "y": 0, "z": 0, **parts, "d": DAYS})
    assert outline_of(frame).times == ("a,b,c", "d")
    assert outline_of(frame.assign(e=DAYS.sort_values().to_numpy())).times[0] == "e"


def test_a_key_is_one_that_repeats():
    frame = pd.DataFrame({"row": [f"R{row}" for row in ROWS], "home": [f"H{row % 550}" for row in ROWS]})
    assert outline_of(frame).keys == ("home",)


def test_only_common_levels_and_one_digit_codes_are_told():
    plan = np.where(ROWS < 29, "rare", np.where(ROWS % 2, "gold", "basic"))
    frame = pd.DataFrame({"plan": plan, "arm": ROWS % 3, "fee": ROWS % 2 * 50, "town": [f"T{n % 15}" for n in ROWS]})
    levels = {name: column.levels for name, column in outline_of(frame).columns.items()}
    assert levels == {"plan": ("basic", "gold"), "arm": ("0", "1", "2"), "fee": (), "town": ()}
