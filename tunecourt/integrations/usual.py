"""The usual space of a well-known estimator."""

import re
import tomllib
from importlib.resources import files
from typing import Any

from sklearn.pipeline import Pipeline

_ALIKE = {
    "ExtraTrees": "RandomForest",
    "SVR": "SVC",
    "LinearSVR": "LinearSVC",
    "BernoulliNB": "MultinomialNB",
    "ComplementNB": "MultinomialNB",
    **dict.fromkeys(("Poisson", "Gamma", "Tweedie", "Huber"), "Ridge"),
}


def last_step(estimator: Any) -> tuple[str, Any]:
    """The estimator that ends a Pipeline, however nested, with the prefix of its parameters."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return prefix, estimator


def _spaces() -> dict[str, dict[str, Any]]:
    return tomllib.loads(files(__package__).joinpath("usual.toml").read_text(encoding="utf-8"))


def family(model: Any) -> str | None:
    """`library.Name` of its class, or else of its nearest base class, that has a usual space."""
    spaces = _spaces()
    for kind in type(model).__mro__:
        library, name = kind.__module__.partition(".")[0], re.sub("(Classifier|Regressor|Model)$", "", kind.__name__)
        if (name := _ALIKE.get(name, name)) in spaces.get(library, ()):
            return f"{library}.{name}"
    return None


def usual_space(estimator: Any) -> dict[str, Any]:
    """Empty for an estimator that is not known."""
    prefix, model = last_step(estimator)
    if (known := family(model)) is None:
        return {}
    library, name = known.split(".")
    own = model.get_params(deep=False)
    idle = {"gamma"} if own.get("kernel") not in ("rbf", "laplacian", "chi2") else set()
    terms = {name: given for name, given in _spaces()[library][name].items() if name in own.keys() - idle}
    return {prefix + name: [*map(_value, given)] if isinstance(given, list) else given for name, given in terms.items()}


def _value(written: Any) -> Any:
    return None if written == "None" else tuple(written) if isinstance(written, list) else written
