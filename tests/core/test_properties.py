"""Whatever is given as a contract or a space is either refused with a message, or survives being saved."""

import tomllib

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.limits import MOST_PARAMETERS, MOST_TRIALS, MOST_VALUES
from tunecourt.core.space import SearchSpace
from tunecourt.core.space_file import space_file

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=200)
WORDS = st.text(max_size=6) | st.sampled_from(["30d", "0", "a=b", "size=3", "tab", "comma", "http://[", "9" * 30 + "w"])
SCALARS = st.booleans() | st.integers(-3, 2**70) | st.floats() | WORDS
ANYTHING = st.none() | SCALARS | st.lists(SCALARS, max_size=3) | st.dictionaries(WORDS, SCALARS, max_size=2)
BOUNDS = st.lists(st.integers(1, 10**6), min_size=2, max_size=2).map(sorted)
TABLES = st.builds(
    lambda kind, ends, log: {"type": kind, "low": ends[0], "high": ends[1], "log": log},
    st.sampled_from(["int", "float"]),
    BOUNDS,
    st.booleans(),
) | st.fixed_dictionaries(
    {"type": st.just("categorical"), "values": st.lists(WORDS | st.integers(-9, 9), min_size=1, unique=True)}
)


@settings(SEEDED, max_examples=250)
@given(st.dictionaries(st.sampled_from(list(Contract.model_fields)), ANYTHING, min_size=1, max_size=2))
def test_terms_are_refused_or_saved_faithfully(terms):
    try:
        contract = Contract.from_terms({"target": "y", **terms})
    except InputError as error:
        assert "--" in str(error) or str(error).startswith(("data", "The "))
    else:
        again = Contract.from_terms(tomllib.loads(tomli_w.dumps(contract.terms())))
        assert again == contract and again.digest() == contract.digest()
        assert contract.seconds_allowed is None or contract.seconds_allowed >= 0


@settings(SEEDED, max_examples=30)
@given(st.lists(st.text(min_size=1, max_size=4), min_size=1, max_size=4, unique=True), st.integers(1, MOST_TRIALS))
def test_flags_and_keywords_spell_one_contract(columns, budget):
    typed = Contract.from_terms({"target": "y", "exclude": columns, "budget": budget, "missing": {"y": -9}})
    flags = {"target": "y", "exclude": columns[::-1], "budget": str(budget), "missing": ["y=-9"]}
    assert Contract.from_terms(flags).digest() == typed.digest()
    assert Contract.from_terms(flags | {"decimal": "comma"}).digest() != typed.digest()


@settings(SEEDED, max_examples=60)
@given(st.dictionaries(st.text(min_size=1, max_size=5), TABLES, min_size=1, max_size=3))
def test_a_space_survives_its_file(tables):
    space = SearchSpace.from_tables(tables)
    assert SearchSpace.from_tables(tomllib.loads(space_file(space, "A title", []))) == space
    assert space.objection({p.name: p.values[0] if p.listed else p.low for p in space.parameters}) is None


@SEEDED
@given(TABLES, st.sampled_from(["type", "low", "high", "log", "values", "when", "step"]), ANYTHING)
def test_a_damaged_space_is_refused_or_still_sound(table, key, value):
    try:
        [parameter] = SearchSpace.from_tables({"depth": table | {key: value}}).parameters
    except InputError as error:
        assert "depth" in str(error)
    else:
        assert parameter.size >= 1
        assert all(map(parameter.admits, parameter.values or (parameter.low, parameter.high)))
        assert all(value == value for value in parameter.values)


def test_spaces_and_budgets_past_the_limits_are_refused():
    wide = {f"p{n}": {"type": "int", "low": 0, "high": 1} for n in range(MOST_PARAMETERS + 1)}
    long = {"p": {"type": "discrete", "values": list(range(MOST_VALUES + 1))}}
    for terms in ({"space": wide}, {"space": long}, {"budget": MOST_TRIALS + 1}):
        with pytest.raises(InputError, match="the limit is"):
            Contract.from_terms({"target": "y", **terms})
    assert Contract(target="y", budget=10 * MOST_TRIALS).budget  # as a stored run is opened
