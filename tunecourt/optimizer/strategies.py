"""Strategies by name."""

import copy
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from optuna.samplers import BaseSampler, GPSampler, TPESampler

from tunecourt.core.errors import InputError, missing_extra, suggest
from tunecourt.core.text import digest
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
        raise missing_extra(f"--strategy smac ({error})", "smac") from None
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


def _settings(value: Any) -> Any:
    """What tells one sampler from another of its class, as plain data that is the same in any process."""
    if isinstance(value, np.random.RandomState):
        return copy.deepcopy(value).randint(2**31)
    if isinstance(value, list | tuple | dict):
        return [_settings(each) for each in (value.items() if isinstance(value, dict) else value)]
    if isinstance(value, BaseSampler) or type(value).__module__.startswith("optuna.samplers"):
        return [type(value).__name__, _settings(getattr(value, "__dict__", {}))]
    return (
        value if isinstance(value, str | float | int | None) else getattr(value, "__qualname__", type(value).__name__)
    )


def name_of(strategy: str | BaseSampler) -> str:
    """A sampler's name ends in a digest of its settings, since other settings make another run."""
    if isinstance(strategy, str):
        return strategy
    if not isinstance(strategy, BaseSampler):
        raise InputError(f"A strategy is one name, or an Optuna sampler; got {strategy!r:.60}.")
    return f"optuna:{type(strategy).__name__}-{digest(repr(_settings(strategy)))[:6]}"


def make_strategy(strategy: str | BaseSampler, setting: Setting) -> Strategy:
    if isinstance(strategy, BaseSampler):
        return OptunaSampler(setting, strategy, f"optuna:{type(strategy).__name__}")
    if name_of(strategy) not in STRATEGIES:
        raise InputError(f"There is no strategy {strategy!r}. {suggest(str(strategy), STRATEGIES)}")
    return STRATEGIES[strategy](setting)
