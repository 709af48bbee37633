"""The table that drafts are tried on. Every check is `prepare`, on as little of the table as will do."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.finding import Finding
from tunecourt.core.record import SplitSummary, Target
from tunecourt.core.schema import LeftOut
from tunecourt.data.outline import FEW_LEVELS, levels_of, outline_of
from tunecourt.data.profile import sample_rows
from tunecourt.data.roles import check_columns, outcome_columns
from tunecourt.workflows.request import Request

Terms = Mapping[str, Any]
_PROBE_ROWS, _MOST_CLASSES = 20_000, 50
_INERT = ("budget", "unit", "decision", "moment", "min_gain", "min_score", "group_floor", "strategy", "time_limit")
_CHOICES = ("exclude", "keep", "feature", "categorical")
_AFTER_THE_SCREEN = ("exclude", "keep", "rule", "groups", "metric", "margin", "cost", "seed", "folds")


@dataclass(frozen=True)
class Checked:
    """What `prepare` found, without its rows. `contract` has the inferred terms filled in."""

    contract: Contract
    target: Target
    split: SplitSummary
    notes: tuple[str, ...]
    left_out: tuple[LeftOut, ...]
    findings: tuple[Finding, ...]

    @property
    def leaks(self) -> list[str]:
        return [item.column for item in self.left_out if item.reason.endswith(" leak")]


def _key(terms: Terms, without: tuple[str, ...] = ()) -> str:
    return json.dumps({name: terms[name] for name in terms if name not in _INERT + without}, sort_keys=True)


class Bench:
    """`fixed` are the terms that the chat cannot change: files and the LLM. `busy` is told before slow work."""

    def __init__(self, request: Request, fixed: Terms, busy: Callable[[str], None]) -> None:
        self.frame, self.holdout = request.read_tables()
        self.outline = outline_of(self.frame)
        self._request, self._fixed, self._busy = request, fixed, busy
        self._results: dict[tuple[str, str], Checked | InputError] = {}
        self._screens: dict[str, Checked] = {}
        self._levels: dict[str, list[str]] = {}

    def levels(self, column: str) -> list[str]:
        if column not in self._levels:
            self._levels[column] = levels_of(self.frame[column])
        return self._levels[column]

    def contract(self, terms: Terms) -> Contract:
        """Checks the terms against each other and the header, with or without a target. Its errors quote no cell."""
        contract = Contract.from_terms({"target": "", **self._fixed, **terms})
        named = outcome_columns(contract, self.frame) | {term: list(terms.get(term, ())) for term in _CHOICES}
        named |= {"missing": list(contract.missing), "target": [contract.target] * ("target" in terms)}
        check_columns(named | {"margin": [], "cost": []}, self.frame, "the table")  # money may be a number
        if contract.treatment and self.outline.columns[contract.treatment].distinct > FEW_LEVELS:
            raise InputError(f"{contract.treatment!r} has too many values to be the arms of an experiment.")
        if not set(self.frame.columns) - {contract.target, *contract.exclude}:
            raise InputError("That leaves no column to rank by.")
        return contract

    def lacking(self, terms: Terms) -> dict[str, Any]:
        """The terms that the draft cannot do without, each with a stand-in that lets the rest be checked."""
        target, stand_ins = terms["target"], dict[str, Any]()
        column, is_ordered = self.outline.columns[target], getattr(self.frame[target].dtype, "ordered", False)
        if column.kind == "category" and column.distinct <= _MOST_CLASSES and not is_ordered:
            classes = [each for each in self.levels(target) if each not in terms.get("missing", {}).get(target, ())]
            if len(classes) > 2 and not {"positive", "order"} & set(terms):
                stand_ins["positive"] = classes[0]
        if "treatment" in terms:
            arms = [arm for arm in self.levels(terms["treatment"]) if arm != terms.get("control")]
            others = [arm for arm in arms if arm not in terms.get("treated", ())]
            if "control" not in terms and others:
                stand_ins["control"] = others[0]
            if "treated" not in terms and len(arms := [arm for arm in arms if arm != stand_ins.get("control")]) > 1:
                stand_ins["treated"] = arms
        return stand_ins

    def probe(self, terms: Terms) -> Checked:
        """The columns that have a role, beside one feature of noise: quick however wide or long the table is."""
        terms = self.lacking(terms) | dict(terms)
        return self._cached("probe", _key(terms, ("exclude", "feature")), lambda: self._probe(terms))

    def check(self, terms: Terms) -> Checked:
        """Exactly what a run would do before its first trial."""

        def whole() -> Checked:
            self._busy("Screening the development rows for leaks")
            return self._prepare(terms, self.frame, self.holdout)

        return self._cached("whole", _key(terms), whole)

    def screen(self, terms: Terms) -> Checked:
        """The whole check, made once for each target and split."""
        if (key := _key(terms, _AFTER_THE_SCREEN)) not in self._screens:
            self._screens[key] = self.check({name: terms[name] for name in terms if name not in ("rule", "groups")})
        return self._screens[key]

    def _cached(self, kind: str, key: str, work: Callable[[], Checked]) -> Checked:
        if (kind, key) not in self._results:
            try:
                self._results[kind, key] = work()
            except InputError as error:
                self._results[kind, key] = InputError(str(error))  # without the rows that its traceback holds
        if isinstance(result := self._results[kind, key], InputError):
            raise InputError(str(result))
        return result

    def _probe(self, terms: Terms) -> Checked:
        roles = {name for names in outcome_columns(self.contract(terms), self.frame).values() for name in names}
        narrowed = {term: [name for name in terms.get(term, ()) if name in roles] for term in ("keep", "categorical")}
        missing = {name: codes for name, codes in terms.get("missing", {}).items() if name in roles}
        terms = {**terms, **narrowed, "missing": missing, "exclude": [], "feature": []}
        noise = "_" * (1 + max(map(len, roles)))

        def narrow(table: pd.DataFrame, most: int) -> pd.DataFrame:
            rows = sample_rows(np.arange(len(table)), most)
            taken = table[[name for name in table.columns if name in roles]].take(rows)
            return taken.assign(**{noise: np.random.default_rng(0).random(len(rows))})

        holdout = None if self.holdout is None else narrow(self.holdout, len(self.holdout))
        try:
            return self._prepare(terms, narrow(self.frame, _PROBE_ROWS), holdout)
        except InputError:
            if len(self.frame) <= _PROBE_ROWS:
                raise
        return self._prepare(terms, narrow(self.frame, len(self.frame)), holdout)  # a sample may lack a rare value

    def _prepare(self, terms: Terms, frame: pd.DataFrame, holdout: pd.DataFrame | None) -> Checked:
        from tunecourt.workflows.experiment import prepare  # late: the first question needs no XGBoost

        contract = Contract.from_terms({**self._fixed, **terms})
        found = prepare(replace(self._request, contract=contract, data=frame, holdout=holdout))
        raised = tuple(finding for finding in found.findings if finding.status in ("failed", "suspect"))
        return Checked(found.contract, found.target, found.split, found.notes, found.excluded, raised)
