"""The course of an advised search: which trials follow the advice, and when the adviser is asked again.

Advice is on probation. It leads the first trial; the next two run as if there were no adviser, and it goes on leading
only while its trials beat the others. So bad advice costs a trial or two, whether it prefers, widens or rescales.
Everything here is a function of the trials and the answers, so a resumed search takes the same course.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from tunecourt.core.advice import Advice, Revision, Situation, Span, clipped
from tunecourt.core.space import Parameter, Params, SearchSpace
from tunecourt.core.trial import Trial
from tunecourt.optimizer.regions import retold
from tunecourt.optimizer.standings import contenders, merits, pareto_front
from tunecourt.optimizer.strategy import Proposal, Setting

Reviser = Callable[[Situation], Revision | None]
"""Consults the adviser at a checkpoint. None is no answer."""

_LEAST_BUDGET = 15
_LEAST_CONTROLS, _WINS_FOR_A_LOSS, _MOST_LOSSES, _LEADERS = 2, 3, 2, 3


def checkpoints(budget: int) -> tuple[int, ...]:
    """The numbers of trials after which the adviser is asked again. Fewer than five would show it nothing."""
    return (budget // 3, 2 * budget // 3) if budget >= _LEAST_BUDGET else ()


@dataclass(frozen=True)
class Heading:
    """What the next trial is chosen from."""

    region: SearchSpace
    history: Sequence[Trial]
    preferred: Sequence[Span] = ()
    starts: Sequence[Proposal] = ()


@dataclass
class _Version:
    """One state of the advice. `home` is the region without it, and `tests` are the trials that put it to the test.

    `first` is the number of the first trial that is chosen under it.
    """

    home: SearchSpace
    region: SearchSpace
    preferred: Sequence[Span] = ()
    starts: Sequence[Params] = ()
    tests: list[int] = field(default_factory=list)
    first: int = 0


class Course:
    """`defaults` are the engine's values for parameters that a region leaves out."""

    def __init__(
        self,
        home: SearchSpace,
        advice: Advice | None,
        setting: Setting,
        defaults: Params | None = None,
        reviser: Reviser | None = None,
    ) -> None:
        self._setting, self._defaults, self._reviser = setting, defaults or {}, reviser
        self._version = _Version(home, home)
        if advice:
            self._version = _Version(home, advice.region, advice.preferred, advice.warm_starts)
        self._leads: list[bool] = []
        """By trial number, whether the advice chooses it. This runs ahead of the results, by the trials run at once."""
        self._followed = -1
        self._earlier_tests: set[int] = set()
        self._fruitless: set[int] = set()
        self._debt = 0
        self.revisions: list[Revision] = []

    def follow(self, history: Sequence[Trial]) -> None:
        """Catch up with these finished trials, consulting the adviser at each checkpoint among them."""
        for count in range(self._followed + 1, len(history) + 1):
            if count and self._leads[count - 1]:
                if count - 1 < self._version.first:
                    self._earlier_tests.add(count - 1)
                elif self._is_a_test(history[count - 1]):
                    self._version.tests.append(count - 1)
            if self._reviser and count in checkpoints(self._setting.budget):
                self._revise(self._reviser, history[:count])
            trusted, version = self._is_trusted(history[:count]), self._version
            while len(self._leads) < count + self._setting.parallel:
                # Untested advice gets one trial at a time, however many run at once.
                on_test = not version.tests and any(self._leads[max(count, version.first) :])
                self._leads.append(trusted and not on_test)
            self._followed = count

    def finish(self, history: Sequence[Trial]) -> None:
        """Catch up with an ended search, which may have been resumed at its end. No trial is left to advise on."""
        self.follow(history[: -self._setting.parallel])
        self._reviser = None
        self.follow(history)

    @property
    def led(self) -> int:
        """How many of the finished trials were chosen under advice."""
        return sum(self._leads[: self._followed])

    @property
    def set_aside(self) -> bool:
        return bool(self._version.tests or self._debt) and not self._leads[-1]

    def headings(self, history: Sequence[Trial], number: int) -> list[Heading]:
        """For trial `number`, which sees `history`: the one to take, and the one to try if that is exhausted."""
        self.follow(history)
        version = self._version
        starts = [Proposal(params, "llm") for params in version.starts]
        advised = Heading(version.region, self._seen_from(version.region, history), version.preferred, starts)
        if self._leads[number]:
            return [advised]
        region = self.proven(history)
        return [Heading(region, self._seen_from(region, history)), advised]

    def _is_a_test(self, trial: Trial) -> bool:
        """Whether the advice, and not the strategy alone, answers for a trial that it led."""
        version, params = self._version, trial.params
        spans = [span for span in version.preferred if span.name in params]
        return (
            params in version.starts
            or (bool(spans) and all(span.holds(params[span.name]) for span in spans))
            or any(p.log != version.region[p.name].log for p in version.home.parameters)
            or any(self._is_beyond(version.home, trial, name) for name in params)
        )

    def _is_beyond(self, region: SearchSpace, trial: Trial, name: str) -> bool:
        if name not in trial.params:
            return False
        value = trial.params[name]
        return not region[name].admits(value) if name in region.names else value != self._defaults.get(name)

    def _scores(self, history: Sequence[Trial]) -> np.ndarray:
        """A failure, or a broken limit, is below everything else."""
        goal = self._setting.goal
        usable = [trial.state != "failed" and goal.allows(trial.measures) for trial in history]
        return np.where(usable, merits(history, goal), -np.inf)

    def _outcomes(self, history: Sequence[Trial]) -> np.ndarray | None:
        """Whether each test beat most of the controls; None while those are too few to judge by.

        What the advice led to after its first test is no control: the better it did, the worse it would look.
        """
        scores, tests = self._scores(history), self._version.tests
        led = [number for number in range(min(tests, default=len(history)), len(history)) if self._leads[number]]
        controls = np.delete(scores, [*led, *self._earlier_tests])
        return (scores[tests, None] > controls).mean(axis=1) > 0.5 if len(controls) >= _LEAST_CONTROLS else None

    def _is_trusted(self, history: Sequence[Trial]) -> bool:
        version = self._version
        if not version.tests:
            says_something = bool(version.preferred or version.starts) or version.region != version.home
            return says_something and self._debt < _MOST_LOSSES
        won = self._outcomes(history)
        return won is not None and bool((~won).sum() * _WINS_FOR_A_LOSS <= won.sum())

    def _leaders(self, history: Sequence[Trial]) -> list[int]:
        return list(np.argsort(-self._scores(history), kind="stable")[:_LEADERS])

    def proven(self, history: Sequence[Trial]) -> SearchSpace:
        """The region without the advice, but for new ground on which one of the best trials stands."""
        version, won = self._version, self._outcomes(history)
        best = self._leaders(history)
        winners = [] if won is None else [history[n] for n in np.compress(won, version.tests) if n in best]
        home, parameters = version.home, []
        for parameter in version.region.parameters:
            if any(self._is_beyond(home, trial, parameter.name) for trial in winners):
                parameters.append(parameter)
            elif parameter.name in home.names:
                parameters.append(home[parameter.name])
        return SearchSpace(parameters=tuple(parameters))

    def _seen_from(self, region: SearchSpace, history: Sequence[Trial]) -> list[Trial]:
        hidden = self._hidden(region, history)
        return retold([trial for trial in history if trial.number not in hidden], region, self._defaults)

    def _never_won(self, history: Sequence[Trial]) -> set[int]:
        won = self._outcomes(history)
        return set(self._version.tests) if won is None or not won.any() else set()

    def _hidden(self, region: SearchSpace, history: Sequence[Trial]) -> set[int]:
        """Tests on ground that was given up would distort a model of this region.

        And advice that never won leaves no trace: the search goes on as it would have without it, a trial later.
        """
        tests = (history[number] for number in (*self._version.tests, *self._earlier_tests))
        strays = {test.number for test in tests if any(self._is_beyond(region, test, name) for name in test.params)}
        return strays | self._fruitless | self._never_won(history)

    def candidates(self, history: Sequence[Trial]) -> list[Trial]:
        """The trials to choose winners from: all but the advice's that came to nothing, unless one of them leads."""
        lost = self._hidden(self.proven(history), history) - set(self._leaders(history)[:1])
        kept = [trial for trial in history if trial.number not in lost]
        return kept if contenders(kept, self._setting.goal) else list(history)

    def _revise(self, reviser: Reviser, history: Sequence[Trial]) -> None:
        version, trusted, home = self._version, self._is_trusted(history), self.proven(history)
        region, preferred = (version.region, tuple(version.preferred)) if trusted else (home, ())
        revision = reviser(Situation(region=region, preferred=preferred, ranked=self._ranked(history, region)))
        if revision is None:
            return
        self.revisions.append(revision)
        if revision.changes:
            self._debt += bool(version.tests) and not trusted
            self._fruitless |= self._never_won(history)
            self._earlier_tests.update(version.tests)
            home = SearchSpace(parameters=tuple(_within(p, revision.region[p.name]) for p in home.parameters))
            self._version = _Version(home, revision.region, revision.preferred, first=len(self._leads))

    def _ranked(self, history: Sequence[Trial], region: SearchSpace) -> tuple[Trial, ...]:
        goal, scores = self._setting.goal, self._scores(history)
        front = {trial.number for trial in pareto_front(history, goal)} if goal.also_minimize else set()
        # A test on ground that was given up keeps the values that explain its score.
        pairs = zip(history, retold(history, region, self._defaults), strict=True)
        trials = (trial.model_copy(update={"params": filled.params | trial.params}) for trial, filled in pairs)
        return tuple(sorted(trials, key=lambda t: (t.state == "failed", t.number not in front, -scores[t.number])))


def _within(parameter: Parameter, other: Parameter) -> Parameter:
    """A cut rests on evidence, so it holds with or without the advice."""
    return parameter if parameter.type == "categorical" else clipped(parameter, *other.ends) or other
