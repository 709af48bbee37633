"""What a run stores: its plan, fixed before the first trial, and its record, written at the end."""

from typing import Any, Literal

from tunecourt.core.advice import Advice, Revision
from tunecourt.core.commentary import Commentary
from tunecourt.core.consultation import Usage, spent
from tunecourt.core.contract import Contract
from tunecourt.core.effect import Effect
from tunecourt.core.finding import Finding
from tunecourt.core.frozen import Frozen
from tunecourt.core.schema import LeftOut
from tunecourt.core.shape import Shapes
from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.text import some
from tunecourt.core.trial import Ending, Goal, Trial
from tunecourt.core.verdict import Verdict

FORMAT = 1


class Fingerprint(Frozen):
    """A table's content, whatever its path or format: a digest for each column."""

    rows: int
    columns: dict[str, str]

    def differences(self, earlier: "Fingerprint", table: str) -> list[str]:
        found = [f"{table} had {earlier.rows:,} rows and now has {self.rows:,}"] if self.rows != earlier.rows else []
        shared = [] if found else [name for name in self.columns if name in earlier.columns]
        for change, names in (
            ("gained", [name for name in self.columns if name not in earlier.columns]),
            ("lost", [name for name in earlier.columns if name not in self.columns]),
            ("has other values in", [name for name in shared if self.columns[name] != earlier.columns[name]]),
        ):
            if names:
                found.append(f"{table} {change} {some(names)}")
        return found


class Target(Frozen):
    """How the target column becomes a number that is higher for rows that should rank first."""

    kind: Literal["two-valued", "ordinal", "continuous"]
    levels: tuple[str, ...] = ()
    """The labels, lowest first, of a target that is read as text. Empty where all but one class are negative."""
    positive: str | None = None
    reflected_about: float | None = None
    """For `--first low`: the number is this less the column's value."""


class SplitSummary(Frozen):
    kind: Literal["time", "entity", "stratified", "file"]
    description: str
    development_rows: int
    holdout_rows: int
    folds: int


class Experience(Frozen):
    """The trials of an earlier run."""

    goal: Goal
    trials: tuple[Trial, ...]


class Plan(Frozen):
    """All that is settled before the budget is spent. A resumed run reads it back, and so asks no LLM again."""

    format: int = FORMAT
    purpose: str = "tune"
    """The command that the folder belongs to, with any terms of its own."""
    contract: Contract
    tables: dict[str, Fingerprint]
    target: Target
    split: SplitSummary
    notes: tuple[str, ...]
    """What was inferred, and which rows were dropped."""
    features: tuple[str, ...]
    excluded: tuple[LeftOut, ...]
    findings: tuple[Finding, ...]
    goal: Goal
    space: SearchSpace
    """The study's fixed distributions."""
    regions: tuple[SearchSpace, ...]
    """Versions of the region inside it: the first before advice, the last the one searched."""
    advice: Advice | None = None
    readings: dict[str, str] = {}  # noqa: RUF012
    """By flag, a digest of the dictionary and of the advice file."""
    answers: dict[str, bool] = {}  # noqa: RUF012
    """By suspected column, whether a person said that it is known in time. The contract holds the outcome."""
    experience: tuple[Experience, ...] = ()

    def projection(self) -> dict[str, Any]:
        result = {
            "format": self.format,
            "metric": self.contract.metric,
            "features": list(self.features),
            "excluded": [item.column for item in self.excluded],
            "excluded_because": {item.column: item.reason for item in self.excluded},
            "findings": [finding.model_dump(mode="json") for finding in self.findings],
            "notes": list(self.notes),
            "split": self.split.model_dump(mode="json"),
            "space": self.regions[-1].to_tables(),
            "contract_sha256": self.contract.digest(),
        }
        if self.advice:
            result["advice"] = [ruling.model_dump(mode="json") for ruling in self.advice.rulings]
        return result


class Member(Frozen):
    """One model of the champion: a trial's configuration, trained on all development rows."""

    trial: int
    params: Params
    trees: int
    seed: int


class RunRecord(Frozen):
    """A finished run. `verdict` is None while the holdout is sealed."""

    format: int = FORMAT
    plan: Plan
    trials: tuple[Trial, ...]
    ended: Ending
    champion: tuple[Member, ...]
    """The best first. The score is their mean."""
    front: tuple[int, ...] = ()
    """With several objectives, the trials that no other beats on all of them."""
    importance: dict[str, float]
    findings: tuple[Finding, ...]
    """Those of the search and the judge; the plan holds the earlier ones."""
    search_seconds: float
    effects: tuple[Effect, ...] = ()
    """Empty where there were too few trials to tell."""
    versions: dict[str, str] = {}  # noqa: RUF012
    """Of Python, Tunecourt and the libraries that decide the numbers."""
    revisions: tuple[Revision, ...] = ()
    """What the LLM said at each checkpoint of the search, and the region after it."""
    shapes: Shapes | None = None
    """Of an additive model: its leading terms, and any that a check flagged."""
    commentary: Commentary | None = None
    usage: Usage | None = None
    verdict: Verdict | None = None
    refit_rows: int | None = None
    """Set where the stored model is not the judged one, but its configuration trained again on this many rows."""

    @property
    def all_findings(self) -> tuple[Finding, ...]:
        return self.plan.findings + self.findings

    @property
    def best_params(self) -> Params:
        count = {"h2o": "ntrees", "ebm": "max_rounds"}.get(self.plan.contract.engine, "n_estimators")
        return {**self.champion[0].params, count: self.champion[0].trees}

    def projection(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        result: dict[str, Any] = {"format": self.format}
        if verdict := self.verdict:
            result |= verdict.projection()
        result |= self.plan.projection() | {
            "findings": [finding.model_dump(mode="json") for finding in self.all_findings],
            "best_params": self.best_params,
            "champion": [member.model_dump(mode="json") for member in self.champion],
            "importance": self.importance,
            "effects": [effect.model_dump(mode="json") for effect in self.effects],
            "ended": self.ended,
            "search_seconds": self.search_seconds,
            "trials": [trial.projection() for trial in self.trials],
        }
        if self.revisions:
            result["space"] = self.revisions[-1].region.to_tables()
        advised = self.model_dump(mode="json", include={"revisions", "commentary"})
        result |= {key: value for key, value in advised.items() if value} | spent(self.usage)
        if self.plan.goal.also_minimize:
            result["pareto"] = list(self.front)
        if self.refit_rows is not None:
            result["refit"] = {"rows": self.refit_rows}
        return result
