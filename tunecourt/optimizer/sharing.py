"""One search among outside workers, each a process of its own that may fall silent.

Every call reads the study afresh and writes it under one lock, and may be repeated without harm.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tunecourt.core.errors import InputError
from tunecourt.core.search_terms import SearchTerms
from tunecourt.core.trial import NOT_FINITE, Lease, Step, Trial
from tunecourt.optimizer.bayes import Bayes
from tunecourt.optimizer.database import Database, Result
from tunecourt.optimizer.designs import is_exhausted
from tunecourt.optimizer.loading import load_botorch
from tunecourt.optimizer.racing import is_below_the_median
from tunecourt.optimizer.search import Search
from tunecourt.optimizer.strategies import make_strategy
from tunecourt.optimizer.strategy import Proposal, Setting
from tunecourt.optimizer.study import Study

_HOUR, _DAY = 3600, 86_400
_LEASE_IN_TRIALS = 3
_MOST_LAPSES = 3
_ABANDONED = f"{_MOST_LAPSES} workers in turn fell silent on it"


@dataclass(frozen=True)
class Told:
    """`recorded` is False where the study had that result already. `stop` is the answer to "should I stop?"."""

    trial: Trial
    recorded: bool
    stop: bool


class SharedSearch(Search):
    def __init__(self, database: Database, name: str, terms: SearchTerms) -> None:
        setting = Setting(terms.budget, terms.seed, terms.goal, terms.acquisition, is_repeatable=False)
        starts = [Proposal(params, "warm-start") for params in terms.starts]
        study = Study(database, terms.space, terms.goal, name)
        super().__init__(study, terms.region, make_strategy(terms.strategy, setting), setting, starts)
        self._terms, self._clock = terms, database.now

    @property
    def is_done(self) -> bool:
        """Whether no trial is running, and none is left to start."""
        spent = len(self.trials) >= self.setting.budget or is_exhausted(self._region, self.trials)
        return spent and len(self.history) == len(self.trials)

    def hand_out(self, worker: str, count: int) -> list[Trial]:
        """Up to `count` trials: the worker's own unfinished ones, then abandoned ones, then new ones."""
        strategy, is_open = self._strategy, len(self.trials) < self.setting.budget
        if is_open and isinstance(strategy, Bayes) and not strategy.is_opening(self._region, self.history):
            load_botorch().result()  # seconds for which no other worker need wait
        return self._afresh(partial(self._hand_out, worker, count))

    def _hand_out(self, worker: str, count: int) -> list[Trial]:
        now, leases, given = self._now, self._leases, list[Trial]()
        running = [trial for trial in self.trials if trial.state == "running"]
        heard = {each.worker: each.seen for each in sorted(leases.values(), key=lambda each: each.seen)}
        for trial in sorted(running, key=lambda trial: leases[trial.number].worker != worker):
            lease = leases[trial.number]
            if len(given) == count:
                break
            if lease.worker == worker:
                given.append(self._keep(trial, lease.model_copy(update={"seen": now})))
            elif now - heard[lease.worker] > self._lease_seconds():
                if lease.lapses + 1 == _MOST_LAPSES:
                    self.tell(trial.number, (), 0.0, _ABANDONED)
                else:
                    taken = Lease(worker=worker, since=now, seen=now, lapses=lease.lapses + 1)
                    given.append(self._keep(trial.model_copy(update={"steps": (), "value": None}), taken))
        while len(given) < count and (new := self._new_trial(self.history)):
            given.append(self._keep(new, Lease(worker=worker, since=now, seen=now)))
        return given

    def _lease_seconds(self) -> float:
        """Unless it is set, far longer than a trial takes: reclaiming a live one would waste a training."""
        if self._terms.lease is not None:
            return self._terms.lease
        taken = [trial.seconds for trial in self.history if trial.state == "complete"]
        return max(_HOUR, _LEASE_IN_TRIALS * max(taken)) if taken else _DAY

    def report(self, number: int, step: Step, worker: str | None) -> Told:
        """An intermediate value, which renews the lease. A trial that should stop is recorded as stopped."""
        if (finite := self.setting.goal.finite(step)) is None:  # it diverged
            return self.finish(number, None, NOT_FINITE, worker)
        step = finite

        def report() -> Told:
            trial, lease = self._handed_out(number)
            if trial.state != "running" or worker not in (None, lease.worker):
                return Told(trial, recorded=False, stop=True)
            steps = sorted([*(each for each in trial.steps if each.at != step.at), step], key=lambda s: s.at or 0)
            so_far = trial.model_copy(update={"steps": tuple(steps), "value": steps[-1].value})
            self._keep(so_far, lease.model_copy(update={"seen": self._now}))
            if is_below_the_median(so_far, self.history, self.setting.goal):
                self.tell(number, steps, self._now - lease.since)
            return Told(self.trials[number], step not in trial.steps, self.trials[number].state != "running")

        return self._afresh(report)

    def finish(self, number: int, step: Step | None, error: str | None = None, worker: str | None = None) -> Told:
        """The first value stands, from whichever worker. It replaces a stop, and the failure of a trial that changed
        hands: one worker's mishap must not cost another's result.
        """
        if step and (step := self.setting.goal.finite(step)) is None:
            error = NOT_FINITE
        if step and (name := self.setting.goal.unmeasured(step)):
            raise InputError(f"The study needs the measure {name!r} with each final value. Add --measure {name}=X.")

        def finish() -> Told:
            trial, lease = self._handed_out(number)
            is_owner = worker in (None, lease.worker)
            unanswered = trial.state == "stopped" or (trial.state == "failed" and lease.lapses > 0)
            if not ((trial.state == "running" or unanswered) if step else trial.state == "running" and is_owner):
                return Told(trial, recorded=False, stop=True)
            renewed = lease.model_copy(update={"seen": self._now}) if is_owner else None
            steps = (*trial.steps, step) if step else ()
            return Told(self.tell(number, steps, self._now - lease.since, error, renewed), recorded=True, stop=True)

        return self._afresh(finish)

    def _handed_out(self, number: int) -> tuple[Trial, Lease]:
        if number not in self._leases:
            raise InputError(f"The study has handed out no trial {number}. Tell the number that `study ask` gave.")
        return self.trials[number], self._leases[number]

    def _afresh(self, work: Callable[[], Result]) -> Result:
        def read_and_work() -> Result:
            self.trials, self._leases, self._now = self._study.read(), self._study.leases(), self._clock()
            return work()

        return self._study.atomically(read_and_work)
