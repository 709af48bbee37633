"""The reading terms and the spellings of a target, through the commands."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import tunecourt
from tunecourt.core.errors import InputError
from tunecourt.workflows.experiment import prepare
from tunecourt.workflows.request import read_request

RNG = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "day": pd.to_datetime({"year": 2024, "month": RNG.integers(1, 13, 240), "day": RNG.integers(1, 13, 240)}),
        "dose": RNG.integers(100, 900, 240) / 100 + 0.001,
        "country": RNG.choice(["NA", "US"], 240),
        "arm": RNG.choice(["no", "yes"], 240),
    }
).round({"dose": 3})
CLEAN["y"] = np.where(CLEAN["dose"] + RNG.normal(0, 3, 240) > 5, "yes", "no")


def in_any_case(column, yes):
    return [RNG.choice([str.upper, str.title, str.lower])(yes if word == "yes" else word) for word in column]


@pytest.mark.parametrize("yes", ["yes", "sí"])
def test_a_target_and_arms_in_any_case_give_the_same_experiment(yes):
    typed = CLEAN.assign(y=in_any_case(CLEAN["y"], yes), arm=in_any_case(CLEAN["arm"], yes))
    terms = {"target": "y", "treatment": "arm", "groups": "country"}
    clean, other = (prepare(read_request(frame, terms)).problem.outcomes for frame in (CLEAN, typed))
    assert_array_equal(other.target, clean.target)
    assert_array_equal(other.treatment, clean.treatment)
    assert set(other.groups["country"]) == {"NA", "US"}


def test_the_terms_settle_a_workbook_for_every_command(tmp_path):
    written = CLEAN.assign(
        day=CLEAN["day"].dt.strftime("%d/%m/%Y"), dose=[f"{x:.3f}".replace(".", ",") for x in CLEAN["dose"]]
    )
    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as writer:
        written[:60].to_excel(writer, sheet_name="Draft", index=False)
        written.to_excel(writer, sheet_name="Final", index=False)
    reading, terms = {}, {"target": "y", "time": "day", "budget": 1, "quiet": True}
    for term, value in {"sheet": "final", "dates": "day-first", "decimal": "comma"}.items():
        with pytest.raises(InputError, match=f"--{term}"):
            tunecourt.tune(book, out=tmp_path / "run", **terms, **reading)
        reading[term] = value
    run = tunecourt.tune(book, out=tmp_path / "run", **terms, **reading)
    clean = tunecourt.tune(CLEAN, out=tmp_path / "clean", **terms)
    assert_array_equal(run.rank(written[:1])["score"], clean.rank(CLEAN[:1])["score"])
    assert tunecourt.refit(run).record.refit_rows == 240
    assert tunecourt.refit(run, book, sheet=1, out=tmp_path / "draft").record.refit_rows == 60
    audits = [
        tunecourt.audit(table, score="dose", target="y", out=tmp_path / name, **options)
        for name, table, options in [("a", book, reading), ("b", CLEAN, {})]
    ]
    assert audits[0].holdout.value == audits[1].holdout.value
    saved = tunecourt.plan(book, target="y", out=tmp_path / "plan.toml", **reading).finish().saved
    assert read_request(saved, {}).contract.reading == run.contract.reading
