"""Native XGBoost's space and prior, under H2O's names."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import TypeVar

from tunecourt.core.prior import Prior
from tunecourt.core.space import SearchSpace
from tunecourt.models import xgboost_space

Item = TypeVar("Item")

_NATIVE = xgboost_space.VOCABULARY
_OURS = {native: ours for ours, native in _NATIVE.foreign["H2O"].items()}
_ALWAYS_ONE_HOT = {"max_cat_to_onehot": 512}
_ABSENT = ("max_cat_to_onehot", "max_cat_threshold")
_SETTINGS = "distribution backend dmatrix_type categorical_encoding stopping_rounds stopping_metric stopping_tolerance"


def _ours(native: str) -> str:
    return _OURS.get(native, native)


def _renamed(by_name: Mapping[str, Item], dropped: tuple[str, ...] = _ABSENT) -> dict[str, Item]:
    return {_ours(name): item for name, item in by_name.items() if name not in dropped}


def _space(native: SearchSpace, dropped: tuple[str, ...] = _ABSENT) -> SearchSpace:
    return SearchSpace.from_tables(_renamed(native.to_tables(), dropped))


_FOREIGN = {
    "native XGBoost": {name: name for name in _OURS} | {**_NATIVE.aliases},
    **{library: names for library, names in _NATIVE.foreign.items() if library != "H2O"},
}

VOCABULARY = replace(
    _NATIVE,
    library="H2O",
    legal=_space(_NATIVE.legal),
    region=_space(_NATIVE.region),
    usual=_space(_NATIVE.usual),
    defaults=_renamed(_NATIVE.defaults),
    sensible=_renamed(_NATIVE.sensible),
    aliases={},
    foreign={library: {name: _ours(meant) for name, meant in names.items()} for library, names in _FOREIGN.items()},
    not_searched=(*_NATIVE.not_searched, *_SETTINGS.split()),
    lacking=dict.fromkeys(_ABSENT, "H2O always splits a category one level at a time"),
    rate=_ours(_NATIVE.rate),
)


@cache
def prior() -> Prior:
    """The axis that H2O lacks stays, at the value that describes H2O, so that the learned weights still apply."""
    native = xgboost_space.prior()
    translated = {
        "engine": "h2o",
        "axes": _space(native.axes, dropped=()),
        "defaults": _renamed(native.defaults) | _ALWAYS_ONE_HOT,
        "portfolio": tuple(map(_renamed, native.portfolio)),
        "lengthscales": _renamed(native.lengthscales, dropped=()),
    }
    return native.model_copy(update=translated)
