"""The terms of a search that has no table: of a function, or of outside training jobs."""

from tunecourt.core.advice import Advice
from tunecourt.core.frozen import Frozen
from tunecourt.core.record import FORMAT
from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.trial import Acquisition, Goal


class SearchTerms(Frozen):
    """Frozen before the first trial, like a contract."""

    format: int = FORMAT
    space: SearchSpace
    region: SearchSpace
    """The part of the space that is searched."""
    goal: Goal
    budget: int
    seed: int
    strategy: str
    acquisition: Acquisition
    parallel: int = 1
    time_limit: float | None = None
    starts: tuple[Params, ...] = ()
    adviser: str | None = None
    """The LLM's name, or a digest of the written advice."""
    advice: Advice | None = None
    lease: float | None = None
    """The seconds of silence after which an outside worker's trial goes to another."""

    def differences(self, earlier: "SearchTerms") -> list[str]:
        """The advice is no difference, since an LLM may answer otherwise when asked again."""
        found = []
        for name in (name for name in type(self).model_fields if name not in ("format", "advice", "region")):
            now, then = getattr(self, name), getattr(earlier, name)
            if now != then:
                is_brief = not isinstance(now, Frozen | tuple)
                found.append(
                    f"the {name.replace('_', ' ')} was {then} and is now {now}"
                    if is_brief
                    else f"another {name.rstrip('s')}"
                )
        return found or ["another region"] * (self.region != earlier.region)
