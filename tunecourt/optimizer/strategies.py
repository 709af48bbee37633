"""Strategies by name."""

import warnings
from collections.abc import Callable
from functools import partial

from optuna.samplers import BaseSampler, GPSampler, TPESampler

from tunecourt.core.errors import InputError, suggest
from tunecourt.optimizer.bayes import Bayes
from tunecourt.optimizer.borrowed import OptunaSampler
from tunecourt.optimizer.designs import Grid, Random, SpaceFilling
from tunecourt.optimizer.strategy import Setting, Strategy


def _optuna(sampler: Callable[..., BaseSampler], origin: str, setting: Setting) -> Strategy:
    with warnings.catch_warnings(action="ignore"):  # some are marked experimental
        return OptunaSampler(setting, sampler(seed=setting.seed), origin)


def _smac(setting: Setting) -> Strategy:
    try:
        from tunecourt.optimizer.smac import Smac
    except ImportError as error:
        raise InputError(f"--strategy smac needs SMAC ({error}). Install it with: pip install smac") from None
    return Smac(setting, "smac")


STRATEGIES: dict[str, Callable[[Setting], Strategy]] = {
    "bo": Bayes,
    "random": Random,
    "grid": Grid,
    "sobol": SpaceFilling,
    "lhs": partial(SpaceFilling, latin=True),
    "tpe": partial(_optuna, TPESampler, "tpe"),
    "gp": partial(_optuna, GPSampler, "gp"),
    "smac": _smac,
}


def name_of(strategy: str | BaseSampler) -> str:
    return f"optuna:{type(strategy).__name__}" if isinstance(strategy, BaseSampler) else strategy


def make_strategy(strategy: str | BaseSampler, setting: Setting) -> Strategy:
    if isinstance(strategy, BaseSampler):
        return OptunaSampler(setting, strategy, name_of(strategy))
    if strategy not in STRATEGIES:
        raise InputError(f"There is no strategy {strategy!r}. {suggest(str(strategy), STRATEGIES)}")
    return STRATEGIES[strategy](setting)
