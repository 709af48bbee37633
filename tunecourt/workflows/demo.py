"""The main job, on generated data."""

import os
from pathlib import Path
from typing import Any

from tunecourt.core.errors import InputError, suggest
from tunecourt.data.generated import CASES, GENERATED
from tunecourt.workflows.run import Run
from tunecourt.workflows.tune import tune


def demo(case: str, out: str | os.PathLike[str] | None = None, **terms: Any) -> Run:
    if case not in CASES:
        raise InputError(f"There is no demo {case!r}. {suggest(case, CASES)}")
    frame, contract = CASES[case]()
    frame.attrs[GENERATED] = True
    return tune(frame, out=out or Path("runs", f"demo-{case}"), **contract | terms)
