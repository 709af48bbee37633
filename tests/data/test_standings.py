import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tunecourt.data.standings import Standings


def settled(scores, run, batch, file=None):
    standings = Standings(file or io.BytesIO(), run)
    for start in range(0, len(scores), batch):
        standings.add(scores[start : start + batch])
    standings.settle()
    return standings


@given(
    st.lists(st.sampled_from([0.0, -0.0, 1.0, np.inf]) | st.floats(allow_nan=False), max_size=60),
    st.integers(1, 20),
    st.integers(1, 30),
)
def test_ranks_are_those_of_a_stable_sort(scores, run, batch):
    scores = np.array(scores, dtype=float)
    standings, expected = settled(scores, run, batch), pd.Series(scores).rank(ascending=False, method="first").tolist()
    assert standings.ranks(0, len(scores)).tolist() == expected
    assert (
        standings.ranks(len(scores) // 3, len(scores) // 2).tolist() == expected[len(scores) // 3 :][: len(scores) // 2]
    )


@pytest.mark.parametrize("shape", [np.zeros_like, np.sort, lambda x: -np.sort(x), np.round, np.array])
def test_no_order_or_ties_make_a_bucket_much_larger_than_a_run(shape, monkeypatch):
    scores, sizes, rank_bucket = shape(np.random.default_rng(0).normal(size=100_000)), [], Standings._rank_bucket
    monkeypatch.setattr(Standings, "_rank_bucket", lambda *given: sizes.append(rank_bucket(*given)) or sizes[-1])
    ranks = settled(scores, 4096, 1000).ranks(0, len(scores))
    assert np.array_equal(ranks, pd.Series(scores).rank(ascending=False, method="first"))
    assert max(sizes) < 1.1 * 4096
