"""What XGBoost accepts, and where a search of it looks by default."""

from functools import cache
from importlib.resources import files

from tunecourt.core.errors import InputError, suggest
from tunecourt.core.prior import Prior
from tunecourt.core.space import Params, SearchSpace
from tunecourt.models.examples import NATIVE_LEVELS

LEGAL = SearchSpace.from_tables(
    {
        "learning_rate": {"type": "float", "low": 0.001, "high": 1, "log": True},
        "max_depth": {"type": "int", "low": 1, "high": 20},
        "min_child_weight": {"type": "float", "low": 0, "high": 10_000},
        "subsample": {"type": "float", "low": 0.05, "high": 1},
        "colsample_bynode": {"type": "float", "low": 0.01, "high": 1},
        "colsample_bylevel": {"type": "float", "low": 0.01, "high": 1},
        "colsample_bytree": {"type": "float", "low": 0.01, "high": 1},
        "reg_lambda": {"type": "float", "low": 0, "high": 10_000},
        "reg_alpha": {"type": "float", "low": 0, "high": 10_000},
        "gamma": {"type": "float", "low": 0, "high": 10_000},
        "max_delta_step": {"type": "float", "low": 0, "high": 100},
        "max_bin": {"type": "int", "low": 16, "high": 1024, "log": True},
        "max_leaves": {"type": "int", "low": 0, "high": 4096},
        "max_cat_to_onehot": {"type": "int", "low": 1, "high": 1024},
        "max_cat_threshold": {"type": "int", "low": 2, "high": 1024},
        "grow_policy": {"type": "categorical", "values": ["depthwise", "lossguide"]},
    }
)

REGION = SearchSpace.from_tables(
    {
        "learning_rate": {"type": "float", "low": 0.03, "high": 0.3, "log": True},
        "max_depth": {"type": "int", "low": 1, "high": 10},
        "min_child_weight": {"type": "float", "low": 0.2, "high": 100, "log": True},
        "subsample": {"type": "float", "low": 0.5, "high": 1},
        "colsample_bynode": {"type": "float", "low": 0.15, "high": 1},
        "reg_lambda": {"type": "float", "low": 0.1, "high": 100, "log": True},
        "max_bin": {"type": "discrete", "values": [64, 256]},
        "max_cat_to_onehot": {"type": "discrete", "values": [4, 512]},
        "max_cat_threshold": {"type": "discrete", "values": [8]},
    }
)

DEFAULTS: Params = {
    "learning_rate": 0.3,
    "max_depth": 6,
    "min_child_weight": 1.0,
    "subsample": 1.0,
    "colsample_bynode": 1.0,
    "colsample_bylevel": 1.0,
    "colsample_bytree": 1.0,
    "reg_lambda": 1.0,
    "reg_alpha": 0.0,
    "gamma": 0.0,
    "max_delta_step": 0.0,
    "max_bin": 256,
    "max_leaves": 0,
    "max_cat_to_onehot": 4,
    "max_cat_threshold": 64,
    "grow_policy": "depthwise",
}
"""XGBoost's own, which hold for any parameter that a space leaves out."""

PROBE: Params = {"learning_rate": 0.2, "max_depth": 4, "max_bin": 64, "max_cat_threshold": 8}
"""Quick and adequate, for asking what a column is worth."""

UNTUNED_TREES = 100
"""With the defaults, the model that `XGBClassifier()` trains."""

_ALIASES = {"eta": "learning_rate", "lambda": "reg_lambda", "alpha": "reg_alpha", "min_split_loss": "gamma"}


def region_for(levels: tuple[int, ...]) -> SearchSpace:
    """The default region, less the parameters that cannot change a model of columns with these level counts."""
    if any(4 <= count <= NATIVE_LEVELS for count in levels):
        return REGION
    return SearchSpace(parameters=tuple(p for p in REGION.parameters if not p.name.startswith("max_cat")))


def checked(space: SearchSpace) -> SearchSpace:
    """A user's space under XGBoost's main names. XGBoost itself only warns of a name that it does not know."""
    tables = {}
    for given, table in space.to_tables().items():
        name, parameter = _ALIASES.get(given, given), space[given]
        if name in ("n_estimators", "num_boost_round"):
            raise InputError(f"Remove {given} from the space: early stopping sets the number of trees.")
        if name not in LEGAL.names or name in tables:
            raise InputError(f"The space's {given} is unknown to XGBoost, or given twice. {suggest(name, LEGAL.names)}")
        legal, ends = LEGAL[name], parameter.values or (parameter.low, parameter.high)
        if not all(map(legal.admits, ends)) or (legal.type, parameter.type) == ("int", "float"):
            raise InputError(
                f"The space's {given} ({parameter.type}, {parameter.describe()}) is not legal: "
                f"XGBoost takes {legal.type} values, {legal.describe()}."
            )
        tables[name] = table | ({"values": list(map(legal.spelling, ends))} if parameter.listed else {})
        if parameter.when:
            tables[name]["when"] = {_ALIASES.get(parent, parent): values for parent, values in parameter.when.items()}
    return SearchSpace.from_tables(tables)


@cache
def prior() -> Prior:
    """The shipped prior, which `benchmarks/learn_prior.py` writes."""
    return Prior.model_validate_json(files(__package__).joinpath("priors", "xgboost.json").read_bytes())
