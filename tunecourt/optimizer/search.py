"""The search: it keeps the budget, refuses duplicates, and alone writes the study."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tunecourt.core.space import Params, SearchSpace, identity
from tunecourt.core.trial import Lease, Step, Trial
from tunecourt.optimizer.bayes import Bayes
from tunecourt.optimizer.course import Course, Heading
from tunecourt.optimizer.designs import Random, tried
from tunecourt.optimizer.strategy import Proposal, Setting, Strategy
from tunecourt.optimizer.study import Study


class Search:
    """Ask and tell, for one owner. `starts` are tried first, and spend budget. A `course` moves the region.

    With W trials at once, trial n is chosen from, and raced against, the results up to n - W and no others, even if
    more are in. So the trials do not depend on which finishes first, nor on an interruption.
    """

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
        self.interrupted = [trial.number for trial in self.trials if trial.state == "running"]

    @property
    def history(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.state != "running"]

    @property
    def seconds(self) -> float:
        """Roughly how long the finished trials took on the clock."""
        return sum(trial.suggestion_seconds + trial.seconds / self.setting.parallel for trial in self.history)

    @property
    def upcoming(self) -> int:
        """The number of the trial that `ask` gives next."""
        return self.interrupted[0] if self.interrupted else len(self.trials)

    @property
    def is_waiting(self) -> bool:
        """Whether the next trial must see a result that is not in yet."""
        return any(trial.state == "running" for trial in self._before(self.upcoming))

    def _before(self, number: int) -> list[Trial]:
        return self.trials[: max(0, number - self.setting.parallel + 1)]

    def rivals(self, number: int) -> Sequence[Trial]:
        """What the trial just asked for is raced against: what it sees, less the advice that came to nothing."""
        return self._headings(self._before(number), number)[0].history

    def consult(self) -> float:
        """Hear the adviser at any checkpoint that is due. Returns the seconds that took, which are no search time."""
        began = time.perf_counter()
        if self._course:
            self._course.follow(self._before(self.upcoming))
        return time.perf_counter() - began

    def ask(self) -> Trial | None:
        """The next trial to run; None when the budget is spent or the space is exhausted."""
        if self.interrupted:
            return self.trials[self.interrupted.pop(0)]
        trial = self._new_trial(self._before(len(self.trials)))
        return trial and self._keep(trial)

    def tell(
        self, number: int, steps: Sequence[Step], seconds: float, error: str | None = None, lease: Lease | None = None
    ) -> Trial:
        """End a trial: failed given an error, complete after a final step, and otherwise stopped."""
        state = "failed" if error is not None else "complete" if steps[-1].final else "stopped"
        outcome = {"steps": tuple(steps), "value": steps[-1].value} if error is None else {"steps": (), "value": None}
        spent = {"fits": sum(step.fits for step in steps), "seconds": round(seconds, 4)}
        ended = self.trials[number].model_copy(update={"state": state, "error": error, **outcome, **spent})
        return self._keep(ended, lease)

    def _keep(self, trial: Trial, lease: Lease | None = None) -> Trial:
        self._study.write(trial, lease)
        self.trials[trial.number : trial.number + 1] = [trial]
        return trial

    def _new_trial(self, history: Sequence[Trial]) -> Trial | None:
        """Chosen from `history`. All other trials count as pending."""
        number, began = len(self.trials), time.perf_counter()
        if number >= self.setting.budget:
            return None
        known = {trial.number for trial in history}
        pending = [trial.params for trial in self.trials if trial.number not in known]
        for heading in self._headings(history, number):
            if proposal := self._along(heading, history, pending):
                thought = round(time.perf_counter() - began, 4)
                return Trial(number=number, state="running", suggestion_seconds=thought, **proposal._asdict())
        return None

    def _headings(self, history: Sequence[Trial], number: int) -> list[Heading]:
        return self._course.headings(history, number) if self._course else [Heading(self._region, history)]

    def _along(self, heading: Heading, history: Sequence[Trial], pending: Sequence[Params]) -> Proposal | None:
        strategy, region, seen = self._strategy, heading.region, heading.history
        # Trials that the strategy is not shown are not repeated either. Nor do they move its random numbers.
        rng = np.random.default_rng([self.setting.seed, len(seen) + len(pending)])
        shown = tried(seen, ())
        hidden = [trial.params for trial in history if identity(trial.params) not in shown]
        taken = tried(seen, [*pending, *hidden])
        for start in (*self._starts, *heading.starts):
            if identity(start.params) not in taken:
                return start
        if isinstance(strategy, Bayes):
            proposal = replace(strategy, preferred=heading.preferred, shunned=hidden).propose(
                region, seen, pending, rng
            )
        else:
            proposal = strategy.propose(region, seen, [*pending, *hidden], rng)
        if proposal and identity(proposal.params) not in taken and not region.objection(proposal.params):
            return proposal
        return Random(self.setting).propose(region, seen, [*pending, *hidden], rng)
