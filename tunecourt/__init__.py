"""Tune a tabular ranking model on a fixed budget, and learn whether the result can be trusted."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tunecourt.core.contract import Contract as Contract
    from tunecourt.core.errors import InputError as InputError
    from tunecourt.integrations.sampler import Sampler as Sampler
    from tunecourt.integrations.searchcv import SearchCV as SearchCV
    from tunecourt.workflows.audit import audit as audit
    from tunecourt.workflows.compare import compare as compare
    from tunecourt.workflows.optimize import optimize as optimize
    from tunecourt.workflows.plan.conversation import plan as plan
    from tunecourt.workflows.refit import refit as refit
    from tunecourt.workflows.review import review as review
    from tunecourt.workflows.run import Run as Run
    from tunecourt.workflows.run import load as load
    from tunecourt.workflows.snapshots import snapshots as snapshots
    from tunecourt.workflows.tune import tune as tune

_HOMES = {
    "Contract": "core.contract",
    "InputError": "core.errors",
    "Run": "workflows.run",
    "Sampler": "integrations.sampler",
    "SearchCV": "integrations.searchcv",
    "audit": "workflows.audit",
    "compare": "workflows.compare",
    "load": "workflows.run",
    "optimize": "workflows.optimize",
    "plan": "workflows.plan.conversation",
    "refit": "workflows.refit",
    "review": "workflows.review",
    "snapshots": "workflows.snapshots",
    "tune": "workflows.tune",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Names load on first use, so that importing the package costs nothing."""
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
