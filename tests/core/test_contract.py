import tomllib

import numpy as np
import pytest
import tomli_w

from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError


def contract(**terms):
    return Contract.from_terms({"target": "y"} | terms)


def test_flag_text_and_python_values_spell_one_contract():
    typed = contract(budget="12", missing=["a=9", "a=99"], limit=["size<=500"], time="Y,M", positive="1", groups=["g"])
    passed = contract(
        budget=12, missing={"a": [9, 99]}, limit={"size": 500}, time=["Y", "M"], positive=np.int64(1), groups="g"
    )
    assert typed == passed
    assert Contract.from_terms(tomllib.loads(tomli_w.dumps(typed.terms()))) == typed


def test_the_digest_follows_the_terms_but_not_paths_or_the_order_of_a_set():
    one = contract(exclude=["a", "b"], data="here.csv")
    assert one.digest() == contract(exclude=["b", "a"], data="there.csv").digest()
    other = contract(exclude=["a", "b"], seed=1, groups=["g"])
    assert one.digest() != other.digest()
    assert other.differences(one) == ["--group was not set and is now ['g']", "--seed was 0 and is now 1"]


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"budgt": 3}, "Did you mean 'budget'"),
        ({"target": None}, "--target"),
        ({"budget": 0}, "--budget: input should be greater"),
        ({"min_gain": "nan"}, "--min-gain"),
        ({"holdout_size": 20}, "--holdout-size"),
        ({"horizon": "30d"}, "--horizon needs --time"),
        ({"time": "t", "horizon": "soon"}, "a number and a unit"),
        ({"missing": "a"}, "NAME=VALUE"),
        ({"limit": "weight=3"}, "--limit"),
        ({"exclude": "a", "keep": "a"}, "both excluded and asked for"),
        ({"instability_over": "groups"}, "needs --group"),
        ({"llm": "m", "llm_url": "http://me:secret@127.0.0.1/v1"}, "no login"),
    ],
)
def test_bad_terms_are_named(terms, message):
    with pytest.raises(InputError, match=message):
        contract(**terms)
