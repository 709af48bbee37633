"""Loading torch and BoTorch beside the opening trials, which need neither."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from importlib import import_module
from types import ModuleType


@cache
def load_botorch() -> Future[ModuleType]:
    """Starts once. Wait for the result before importing them yourself: two threads in one import can deadlock."""
    pool = ThreadPoolExecutor(1)
    loading = pool.submit(import_module, "tunecourt.optimizer.acquisition")
    pool.shutdown(wait=False)
    return loading
