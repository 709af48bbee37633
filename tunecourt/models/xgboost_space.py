"""What XGBoost accepts, and where a search of it looks by default."""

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


def region_for(levels: tuple[int, ...]) -> SearchSpace:
    """The default region, less the parameters that cannot change a model of columns with these level counts."""
    if any(4 <= count <= NATIVE_LEVELS for count in levels):
        return REGION
    return SearchSpace(parameters=tuple(p for p in REGION.parameters if not p.name.startswith("max_cat")))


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

UNTUNED_TREES = 100
"""With the defaults, the model that `XGBClassifier()` trains."""
