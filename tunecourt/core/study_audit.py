"""The record of an audit of an Optuna study."""

from typing import Any

from tunecourt.core.amendment import Amendment
from tunecourt.core.effect import Effect
from tunecourt.core.finding import Finding
from tunecourt.core.frozen import Frozen
from tunecourt.core.record import FORMAT
from tunecourt.core.space import SearchSpace
from tunecourt.core.space_file import space_file
from tunecourt.core.trial import Goal, Trial


class StudyAudit(Frozen):
    """The spaces are None where no finished trial has a parameter. Values and `luck` are of the first objective."""

    format: int = FORMAT
    study: str
    storage: str | None
    """Without its password. None for a search that Tunecourt has just run."""
    objectives: tuple[str, ...]
    goal: Goal
    notes: tuple[str, ...]
    trials: tuple[Trial, ...]
    best: Trial | None
    front: tuple[int, ...]
    """With several objectives, the numbers of the trials that no other beats on all of them."""
    luck: float | None
    findings: tuple[Finding, ...]
    effects: tuple[Effect, ...]
    searched_space: SearchSpace | None
    better_space: SearchSpace | None
    amendments: tuple[Amendment, ...]

    @property
    def space_text(self) -> str | None:
        """The better space, as a space file."""
        changed = "amended by its audit" if self.amendments else "in which its audit found nothing to change"
        title = f"The space of the study {self.study}, {changed}."
        return space_file(self.better_space, title, self.amendments) if self.better_space else None

    def projection(self) -> dict[str, Any]:
        """The object that `--json` prints, but for the path of the space file."""
        best = self.best
        return {
            **self.model_dump(mode="json", include={"format", "study", "storage", "objectives", "notes", "findings"}),
            "direction": "maximize" if self.goal.maximize else "minimize",
            "best_trial": best.number if best else None,
            "best_value": best.steps[-1].value if best else None,
            "best_params": best.params if best else {},
            **({"pareto": list(self.front)} if self.goal.also_minimize else {}),
            **self.model_dump(mode="json", include={"luck", "effects"}),
            "trials": [trial.projection() for trial in self.trials],
            "searched_space": self.searched_space.to_tables() if self.searched_space else {},
            "space": self.better_space.to_tables() if self.better_space else {},
            "changes": [each.model_dump(include={"parameter", "reason"}) for each in self.amendments],
        }
