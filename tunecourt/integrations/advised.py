"""What an LLM is told of an estimator, and which values the estimator accepts."""

import re
from collections.abc import Iterator
from typing import Any

from sklearn.base import is_classifier, is_regressor
from sklearn.utils._param_validation import Hidden, StrOptions, make_constraint

from tunecourt.agent.answers import NoAnswer, Refused
from tunecourt.agent.space import Tunable, propose_space
from tunecourt.core.advice import Ruling
from tunecourt.core.contract import Contract
from tunecourt.core.space import Value, is_number
from tunecourt.integrations.usual import family
from tunecourt.models.xgboost_space import LEGAL
from tunecourt.workflows.adviser import open_client
from tunecourt.workflows.boosting import TREES

_NOT_TUNED = re.compile(
    r"n_jobs|nthread|num_threads|random_state|.*seed|verbos.*|silent|copy.*|warm_start|cache_size|memory|device|missing.*"
    r"|fill_value|cv|probability|sparse_.*|.*_output|handle_unknown|objective|importance_type|.*_names_out|remainder"
)
"""How it runs, what it returns and how it reads the rows are the user's to set."""


def advised_space(search: Any, X: Any, y: Any) -> tuple[dict[str, Any], tuple[Ruling, ...], str]:
    """The space, the rulings, and for an empty space the reason."""
    contract = Contract.from_terms({"target": "y", "llm": search.llm, "llm_url": search.llm_url})
    client, estimator = open_client(contract, log=lambda entry: None), search.estimator
    assert client
    parts = {"": estimator} | {f"{name}__": part for name, part in estimator.get_params().items() if _has_params(part)}
    tunable = {prefix + name: each for prefix, part in parts.items() for name, each in _tunable(part)}
    shape = X.shape if hasattr(X, "shape") else (len(X),)
    summary = {
        "estimator": {prefix.removesuffix("__") or "whole": type(part).__name__ for prefix, part in parts.items()},
        "task": "classification" if is_classifier(estimator) else "regression" if is_regressor(estimator) else "other",
        **dict(zip(("rows", "columns"), shape, strict=False)),
        "scoring": search.scoring if isinstance(search.scoring, str) else "the user's, or the estimator's own",
        "budget": int(search.n_iter),
    }
    try:
        space, rulings = propose_space(client, summary, tunable)
    except Refused:
        raise
    except NoAnswer as error:
        return {}, (), f"{search.llm} proposed no space: {str(error).rstrip('.')}"
    faults = "".join(f"; {ruling.subject} ({ruling.reason})" for ruling in rulings[:3])
    return space, rulings, f"{search.llm} proposed no usable parameter{faults}"


def _has_params(part: Any) -> bool:
    return hasattr(part, "get_params") and not isinstance(part, type)


def _tunable(part: Any) -> Iterator[tuple[str, Tunable]]:
    """Text is sent, and accepted, only where it is among a parameter's listed options: other text may be a path."""
    declared, boosted = getattr(part, "_parameter_constraints", {}), (family(part) or "").startswith("xgboost.")
    for name, now in part.get_params(deep=False).items():
        if _NOT_TUNED.fullmatch(name) or not isinstance(now, int | float | str | None):
            continue
        if isinstance(declared.get(name), list):
            each = _constrained(now, [make_constraint(one) for one in declared[name] if not isinstance(one, Hidden)])
        elif boosted:
            each = _of_xgboost(name, now)
        else:
            each = None if isinstance(now, str | None) else _like(now)
        if each:
            yield name, each


def _constrained(now: Value, constraints: list[Any]) -> Tunable | None:
    def accepts(value: Value) -> bool:
        able = (each for each in constraints if isinstance(each, StrOptions) or not isinstance(value, str))
        return any(each.is_satisfied_by(value) for each in able)

    plain = [
        each for each in constraints if isinstance(each, StrOptions) or re.search("int|float|bool|None", str(each))
    ]
    if not accepts(now) or all(str(each) == "None" for each in plain):
        return None
    return Tunable(f"now {now!r}; takes {', or '.join(map(str, plain))}", accepts)


def _of_xgboost(name: str, now: Value) -> Tunable | None:
    if name == TREES:
        return _like(now or 100)
    if name not in LEGAL.names:
        return None
    legal = LEGAL[name]

    def accepts(value: Value) -> bool:
        return legal.admits(value) and (legal.type != "int" or isinstance(value, int))

    return Tunable(f"now {'the default' if now is None else now}; takes {legal.type} {legal.describe()}", accepts)


def _like(now: Value) -> Tunable:
    """With no declared constraint, a value must be of the present one's kind, and not negative unless that is."""

    def accepts(value: Any) -> bool:
        if isinstance(now, bool) or not is_number(value):
            return isinstance(now, bool) and isinstance(value, bool)
        return (isinstance(now, float) or isinstance(value, int)) and value >= min(now, 0)  # type: ignore[type-var]

    return Tunable(f"now {now!r}; takes {type(now).__name__}", accepts)
