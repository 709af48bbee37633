"""The search: it keeps the budget, refuses duplicates, and alone writes the study."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.trial import Step, Trial
from tunecourt.optimizer.bayes import Bayes
from tunecourt.optimizer.course import Course, Heading
from tunecourt.optimizer.cube import identity
from tunecourt.optimizer.designs import Random, tried
from tunecourt.optimizer.strategy import Proposal, Setting, Strategy
from tunecourt.optimizer.study import Study


class Search:
    """Ask, report and tell. `starts` are tried first, and spend budget like any trial. A `course` moves the region."""

    def __init__(
        self,
        study: Study,
        region: SearchSpace,
        strategy: Strategy,
        setting: Setting,
        starts: Sequence[Proposal] = (),
        course: Course | None = None,
    ) -> None:
        self._study, self._region, self._strategy, self._starts = study, region, strategy, starts
        self.setting, self._course = setting, course
        self.trials = study.read()
        # Whoever holds the run's lock is the only owner, so a trial found running was interrupted.
        self._interrupted = [trial for trial in self.trials if trial.state == "running"]

    @property
    def history(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.state != "running"]

    @property
    def rivals(self) -> Sequence[Trial]:
        """What a running trial is raced against: the history, less the trials of advice that came to nothing."""
        return self._course.headings(self.history)[0].history if self._course else self.history

    @property
    def seconds(self) -> float:
        return sum(trial.suggestion_seconds + trial.seconds for trial in self.history)

    def consult(self) -> float:
        """Hear the adviser at any checkpoint that is due. Returns the seconds that took, which are no search time."""
        began = time.perf_counter()
        if self._course:
            self._course.follow(self.history)
        return time.perf_counter() - began

    def ask(self) -> Trial | None:
        """The next trial to run; None when the budget is spent or the space is exhausted."""
        if self._interrupted:
            return self._interrupted.pop(0)
        number, began = len(self.trials), time.perf_counter()
        if number >= self.setting.budget or (proposal := self._propose()) is None:
            return None
        thought = round(time.perf_counter() - began, 4)
        trial = Trial(number=number, state="running", suggestion_seconds=thought, **proposal._asdict())
        self._study.start(trial)
        self.trials.append(trial)
        return trial

    def report(self, number: int, step: Step) -> Trial:
        trial = self.trials[number]
        update = {"steps": (*trial.steps, step), "value": step.value, "fits": trial.fits + step.fits}
        self.trials[number] = trial.model_copy(update=update)
        return self.trials[number]

    def tell(self, number: int, seconds: float, error: str | None = None) -> Trial:
        """End a trial: failed given an error, complete after a final step, and otherwise stopped."""
        trial = self.trials[number]
        if error is None:
            update = {"state": "complete" if trial.steps[-1].final else "stopped"}
        else:
            update = {"state": "failed", "value": None, "steps": (), "error": error}  # type: ignore[dict-item]
        self.trials[number] = trial.model_copy(update={**update, "seconds": round(seconds, 4)})
        self._study.finish(self.trials[number])
        return self.trials[number]

    def _propose(self) -> Proposal | None:
        history, pending = self.history, [trial.params for trial in self.trials if trial.state == "running"]
        for heading in self._course.headings(history) if self._course else [Heading(self._region, history)]:
            if proposal := self._along(heading, pending):
                return proposal
        return None

    def _along(self, heading: Heading, pending: Sequence[Params]) -> Proposal | None:
        strategy, region, seen = self._strategy, heading.region, heading.history
        # Trials that the strategy is not shown are not repeated either. Nor do they move its random numbers.
        rng = np.random.default_rng([self.setting.seed, len(seen) + len(pending)])
        if self._course:
            shown = tried(seen, ())
            pending = [*pending, *(trial.params for trial in self.history if identity(trial.params) not in shown)]
        taken = tried(seen, pending)
        for start in (*self._starts, *heading.starts):
            if identity(start.params) not in taken:
                return start
        if heading.preferred and isinstance(strategy, Bayes):
            strategy = replace(strategy, preferred=heading.preferred)
        proposal = strategy.propose(region, seen, pending, rng)
        if proposal and identity(proposal.params) not in taken and not region.objection(proposal.params):
            return proposal
        return Random(self.setting).propose(region, seen, pending, rng)
