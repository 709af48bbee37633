"""The result of one check."""

from typing import Literal

from tunecourt.core.frozen import Frozen


class Finding(Frozen):
    """`code` is stable and starts with its family. A finding that `blocks` rules out a pass."""

    code: str
    status: Literal["failed", "suspect", "passed", "not-run"]
    message: str
    columns: tuple[str, ...] = ()
    blocks: bool = False
