import re

import numpy as np
import pandas as pd
import pytest

from tests import tables
from tunecourt.report.pages import run_pages


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    rng, rows = np.random.default_rng(0), 1500
    frame = pd.DataFrame(rng.integers(0, 4, (rows, 12)), columns=[f"n{index}" for index in range(12)])
    frame["wealth"] = np.append([987654.0] * 8, rng.normal(size=rows - 8))
    frame["town"] = ["Smallville"] * 12 + list(rng.choice(["<b>north", "south"], rows - 12))
    frame["code"] = rng.choice([1, 2, 3, 98], rows)
    north, wealth = frame["town"] == "<b>north", frame["wealth"].clip(-3, 3)
    frame["churn"] = (rng.logistic(size=rows) < wealth * (4 * north - 1) + 2 * north + (frame["code"] == 2)).astype(int)
    space = {name: {"type": "discrete", "values": [2]} for name in ("interactions", "early_stopping_rounds")}
    return tables.tune(frame, engine="ebm", space=space, budget=1, no_judge=True, out=tmp_path_factory.mktemp("run"))


def test_the_leading_shapes_are_drawn_and_the_rest_counted(run):
    page, shapes = run_pages(run.record)["report.html"], run.record.shapes
    assert len(re.findall('aria-label="added to the score by', page)) == len(shapes.shapes) < shapes.terms
    assert f"{shapes.terms - len(shapes.shapes)} smaller terms" in page
    assert "wealth with town" in page and "&lt;b&gt;north" in page and "<b>north" not in page
    assert ">98</text>" in page  # codes stand side by side


def test_no_rare_category_or_extreme_value_is_published(run):
    for text in (*run_pages(run.record).values(), run.record.shapes.model_dump_json()):
        assert not re.search("Smallville|987,?654", text)
    assert (
        min(point.rows for shape in run.record.shapes.shapes for curve in shape.curves for point in curve.points) >= 30
    )
