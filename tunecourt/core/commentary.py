"""The LLM's remarks on a finished run. They feed back into nothing."""

from tunecourt.core.frozen import Frozen


class Commentary(Frozen):
    model: str
