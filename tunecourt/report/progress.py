"""Progress on standard error: a bar on a terminal, a line for each trial elsewhere."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from statistics import fmean, median

from rich import progress
from rich.console import Console

from tunecourt.core.contract import Contract
from tunecourt.core.record import Plan
from tunecourt.core.trial import Goal, Trial
from tunecourt.report import wording
from tunecourt.report.terminal import plain, show


@dataclass(frozen=True)
class Pace:
    """What a search's progress is measured against. `name` is its objective's."""

    contract: Contract
    goal: Goal
    name: str

    @classmethod
    def of(cls, plan: Plan) -> "Pace":
        return cls(plan.contract, plan.goal, wording.objective(plan.contract))

    def status(self, history: Sequence[Trial]) -> str:
        """The best score so far and the time left."""
        if not history:
            return "starting"
        goal, contract = self.goal, self.contract
        values = [goal.sign * t.steps[-1].value for t in history if t.state == "complete" and goal.allows(t.measures)]
        best = f"best {self.name} {wording.figure(goal.sign * max(values))}" if values else "no score yet"
        running = [trial.seconds / (contract.parallel or 1) for trial in history]
        thinking = [trial.suggestion_seconds for trial in history]
        # The first trial also builds the matrices and is never stopped, and one suggestion also loads torch.
        left = (contract.budget - len(history)) * (fmean(running[1:] or running) + median(thinking))
        if contract.seconds_allowed is not None:
            left = min(left, max(0, contract.seconds_allowed - sum(running) - sum(thinking)))
        return f"{best}, {round(left) // 60}:{round(left) % 60:02} left"


@dataclass(frozen=True)
class Progress:
    quiet: bool = False

    def note(self, text: str) -> None:
        if not self.quiet:
            show([plain(text, "dim")], stderr=True)

    def plan(self, plan: Plan) -> None:
        for text in (*plan.notes, wording.split(plan)):
            self.note(text)
        self.note(f"{len(plan.features)} features. Left out: {wording.left_out(plan, 12) or 'nothing'}.")
        for finding in plan.findings:
            if finding.code.startswith("advice-"):
                self.note(finding.message)

    @contextmanager
    def trials(self, title: str, pace: Pace) -> Iterator[Callable[[Sequence[Trial]], None]]:
        """A function to call with the history after each trial."""
        console, budget = Console(stderr=True), pace.contract.budget
        live = not self.quiet and (console.is_terminal or console.is_jupyter)
        text = progress.TextColumn("{task.fields[status]}", markup=False)
        heading = progress.TextColumn("{task.description}", markup=False)
        bar = progress.Progress(heading, progress.BarColumn(), progress.MofNCompleteColumn(), text, console=console)
        task = bar.add_task(title, total=budget, status="")

        def on_trial(history: Sequence[Trial]) -> None:
            if live:
                bar.update(task, completed=len(history), status=pace.status(history))
            elif history:
                self.note(f"{title} {len(history)}/{budget}: {pace.status(history)}")

        with bar if live else nullcontext():
            yield on_trial
