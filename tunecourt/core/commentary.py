"""The LLM's remarks on a finished run. They feed back into nothing."""

from typing import Literal

from tunecourt.core.frozen import Frozen

Topic = Literal["suspicious_variables", "metric_fit", "fragile_explanations", "next_experiment", "answer"]


class Remark(Frozen):
    topic: Topic
    text: str


class Commentary(Frozen):
    model: str
    question: str | None = None
    remarks: tuple[Remark, ...] = ()
    withheld: int = 0
    """Sentences that were dropped for a figure that is not in the record."""
    silence: str | None = None
    """Why there is no commentary."""
