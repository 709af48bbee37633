"""What XGBoost accepts, and where a search of it looks by default."""

from collections.abc import Collection
from functools import cache
from importlib.resources import files

from tunecourt.core.prior import Prior
from tunecourt.core.space import Params, SearchSpace
from tunecourt.models.examples import NATIVE_LEVELS
from tunecourt.models.vocabulary import TREE_COUNTS, Vocabulary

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

USUAL = SearchSpace.from_tables(
    REGION.to_tables()
    | {
        "colsample_bylevel": {"type": "float", "low": 0.3, "high": 1},
        "colsample_bytree": {"type": "float", "low": 0.3, "high": 1},
        "reg_alpha": {"type": "float", "low": 0.001, "high": 10, "log": True},
        "gamma": {"type": "float", "low": 0, "high": 5},
        "max_delta_step": {"type": "float", "low": 0, "high": 5},
        "max_bin": {"type": "int", "low": 32, "high": 512, "log": True},
        "max_leaves": {"type": "int", "low": 4, "high": 256, "log": True},
        "max_cat_threshold": {"type": "int", "low": 4, "high": 64, "log": True},
        "grow_policy": {"type": "categorical", "values": ["depthwise", "lossguide"]},
    }
)
"""A range for every parameter, to stand in for one that is missing or beyond repair."""

SENSIBLE = {
    "learning_rate": (0.001, 0.6),
    "max_depth": (1, 15),
    "min_child_weight": (0, 1000),
    "subsample": (0.1, 1),
    "colsample_bynode": (0.05, 1),
    "colsample_bylevel": (0.05, 1),
    "colsample_bytree": (0.05, 1),
    "reg_lambda": (0, 1000),
    "reg_alpha": (0, 1000),
    "gamma": (0, 100),
}
"""Legal values beyond these mostly give a model that learns nothing, or learns the noise."""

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

ALIASES = {"eta": "learning_rate", "lambda": "reg_lambda", "alpha": "reg_alpha", "min_split_loss": "gamma"}

_FOREIGN = {
    "H2O": {
        "learn_rate": "learning_rate",
        "min_rows": "min_child_weight",
        "sample_rate": "subsample",
        "col_sample_rate": "colsample_bylevel",
        "col_sample_rate_per_tree": "colsample_bytree",
        "min_split_improvement": "gamma",
        "max_abs_leafnode_pred": "max_delta_step",
        "max_bins": "max_bin",
    },
    "LightGBM": {
        "num_leaves": "max_leaves",
        "feature_fraction": "colsample_bytree",
        "feature_fraction_bynode": "colsample_bynode",
        "bagging_fraction": "subsample",
        "lambda_l1": "reg_alpha",
        "lambda_l2": "reg_lambda",
        "min_sum_hessian_in_leaf": "min_child_weight",
        "min_data_in_leaf": "min_child_weight",
        "min_child_samples": "min_child_weight",
        "min_gain_to_split": "gamma",
        "min_split_gain": "gamma",
    },
    "CatBoost": {"depth": "max_depth", "l2_leaf_reg": "reg_lambda", "rsm": "colsample_bylevel"},
    "scikit-learn": {
        "min_samples_leaf": "min_child_weight",
        "max_features": "colsample_bynode",
        "max_leaf_nodes": "max_leaves",
        "l2_regularization": "reg_lambda",
    },
}
_NOT_SEARCHED = (
    "objective eval_metric booster tree_method device n_jobs nthread seed random_state verbosity base_score "
    "scale_pos_weight early_stopping_rounds num_parallel_tree sampling_method"
)
_TREE_NAMES = ("max_depth", "max_leaves", "min_child_weight", "subsample", "colsample_by")

VOCABULARY = Vocabulary("XGBoost", LEGAL, REGION, USUAL, DEFAULTS, SENSIBLE, ALIASES, _FOREIGN, _NOT_SEARCHED.split())


def region_for(levels: tuple[int, ...]) -> SearchSpace:
    """The default region, less the parameters that cannot change a model of columns with these level counts."""
    if any(4 <= count <= NATIVE_LEVELS for count in levels):
        return REGION
    return SearchSpace(parameters=tuple(p for p in REGION.parameters if not p.name.startswith("max_cat")))


def is_for_xgboost(names: Collection[str]) -> bool:
    """Whether these are XGBoost's parameters. `alpha` and `gamma`, or a depth alone, could be anyone's."""
    known = {ALIASES.get(name, name) for name in names if name not in TREE_COUNTS}
    return known <= set(LEGAL.names) and len(known) > 1 and any(name.startswith(_TREE_NAMES) for name in known)


def legal_for(names: Collection[str]) -> SearchSpace:
    """The legal space, under the aliases that are among these names."""
    given = {ALIASES.get(name, name): name for name in names}
    return SearchSpace.from_tables({given.get(name, name): table for name, table in LEGAL.to_tables().items()})


@cache
def prior() -> Prior:
    """The shipped prior, which `benchmarks/learn_prior.py` writes."""
    return Prior.model_validate_json(files(__package__).joinpath("priors", "xgboost.json").read_bytes())
