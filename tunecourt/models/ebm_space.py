"""What an EBM accepts, under interpret's names, and where a search of it looks by default."""

from functools import cache

import numpy as np

from tunecourt.core.prior import Prior, Thrift
from tunecourt.core.space import Params, SearchSpace
from tunecourt.models.vocabulary import Vocabulary

BAGS, MOST_ROUNDS = 14, 5000

LEGAL = SearchSpace.from_tables(
    {
        "learning_rate": {"type": "float", "low": 0.001, "high": 1, "log": True},
        "max_bins": {"type": "int", "low": 4, "high": 4096, "log": True},
        "interactions": {"type": "int", "low": 0, "high": 190},
        "max_interaction_bins": {"type": "int", "low": 4, "high": 256, "log": True},
        "max_leaves": {"type": "int", "low": 2, "high": 16},
        "min_samples_leaf": {"type": "int", "low": 1, "high": 10_000, "log": True},
        "smoothing_rounds": {"type": "int", "low": 0, "high": 2000},
        "interaction_smoothing_rounds": {"type": "int", "low": 0, "high": 2000},
        "early_stopping_rounds": {"type": "int", "low": 1, "high": 1000, "log": True},
        "greedy_ratio": {"type": "float", "low": 0, "high": 100},
        "reg_lambda": {"type": "float", "low": 0, "high": 10_000},
        "reg_alpha": {"type": "float", "low": 0, "high": 10_000},
    }
)

REGION = SearchSpace.from_tables(
    {
        "learning_rate": {"type": "float", "low": 0.015, "high": 0.3, "log": True},
        "max_bins": {"type": "discrete", "values": [32, 64, 256, 1024]},
        "interactions": {"type": "discrete", "values": [0, 5, 10, 20, 40, 80]},
        "max_interaction_bins": {"type": "discrete", "values": [8, 16, 32, 64]},
        "max_leaves": {"type": "int", "low": 2, "high": 3},
        "min_samples_leaf": {"type": "int", "low": 2, "high": 100, "log": True},
        "smoothing_rounds": {"type": "discrete", "values": [0, 25, 75, 200]},
        "interaction_smoothing_rounds": {"type": "discrete", "values": [10]},
        "early_stopping_rounds": {"type": "discrete", "values": [20]},
    }
)
"""The last two are fixed, and listed so that `best_params` shows where they differ from interpret's defaults."""

DEFAULTS: Params = {
    "learning_rate": 0.05,
    "max_bins": 256,
    "interactions": 10,
    "max_interaction_bins": 32,
    "max_leaves": 2,
    "min_samples_leaf": 4,
    "smoothing_rounds": 25,
    "interaction_smoothing_rounds": 10,
    "early_stopping_rounds": 20,
    "greedy_ratio": 10.0,
    "reg_lambda": 0.0,
    "reg_alpha": 0.0,
}
"""More frugal than interpret's, which wait 100 rounds and take several pairs for every column."""

_PORTFOLIO = (
    (0.05, 256, 20, 32, 3, 4, 25),
    (0.05, 64, 0, 16, 2, 10, 75),  # additive and smooth, for a noisy table
    (0.1, 1024, 80, 64, 3, 4, 0),  # detailed, for a clean one
    (0.025, 32, 10, 8, 2, 40, 25),
)
_COST_SLOPES = {"learning_rate": -0.7, "interactions": 0.3, "smoothing_rounds": 0.3, "max_bins": 0.1}
"""The change of the log of a fit's time, from the middle of an axis to its top."""

VOCABULARY = Vocabulary(
    library="EBM",
    legal=LEGAL,
    region=REGION,
    usual=SearchSpace.from_tables(
        REGION.to_tables()
        | {
            "interaction_smoothing_rounds": {"type": "int", "low": 0, "high": 100},
            "early_stopping_rounds": {"type": "int", "low": 10, "high": 100, "log": True},
            "greedy_ratio": {"type": "float", "low": 0, "high": 20},
            "reg_lambda": {"type": "float", "low": 0.01, "high": 100, "log": True},
            "reg_alpha": {"type": "float", "low": 0.001, "high": 10, "log": True},
        }
    ),
    defaults=DEFAULTS,
    foreign={"XGBoost": {"eta": "learning_rate", "max_bin": "max_bins", "min_child_weight": "min_samples_leaf"}},
    not_searched=("objective", "n_jobs", "random_state", "inner_bags", "missing", "exclude", "min_hessian"),
    lacking={
        "max_depth": "an EBM's trees split one column or one pair; search max_leaves and interactions",
        "outer_bags": f"a trial trains one bag, and the champion {BAGS}",
        "validation_size": "the bags follow --time and --entity",
        "monotone_constraints": "give --monotone COL=up or COL=down",
    },
    sizes=("max_leaves", "interactions"),
)


@cache
def prior() -> Prior:
    """Chosen, not learned: four contrasting starts and a rough cost. It expects no setting to score above another."""
    axes = SearchSpace(parameters=tuple(parameter for parameter in REGION.parameters if parameter.size > 1))
    count = len(axes.parameters)
    basis = np.eye(2 * count + count * (count + 1) // 2)  # each axis comes first; then the cubes and the products
    slopes = np.array([_COST_SLOPES.get(name, 0.0) for name in axes.names])
    return Prior(
        engine="ebm",
        tables=0,
        axes=axes,
        defaults=DEFAULTS,
        traits={},
        portfolio=tuple(dict(zip(axes.names, values, strict=True)) for values in _PORTFOLIO),
        mean=(tuple(0 * basis[0]),),
        log_cost=(tuple(slopes @ basis[:count]),),
        thrift=Thrift(trait="log_rounds", at=(0.0,), powers=(1.0,)),  # tuning gains an EBM little, so time counts fully
        factors=tuple(map(tuple, 0.5 * basis[:count])),  # a table may favour either end of any axis
        lengthscales=dict.fromkeys(axes.names, 2.0),
        matern_variance=0.6,
        noise_variance=0.3,
    )
