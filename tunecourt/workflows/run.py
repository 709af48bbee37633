"""A finished run, as Python users hold it. Loading one needs no torch or LLM, and runs no stored code unasked."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

import pandas as pd

from tunecourt.core.contract import Contract
from tunecourt.core.errors import InputError
from tunecourt.core.finding import Finding
from tunecourt.core.record import RunRecord
from tunecourt.core.schema import Reading
from tunecourt.core.space import Params
from tunecourt.core.verdict import Estimate
from tunecourt.data.reading import Table, open_table
from tunecourt.data.writing import check_out
from tunecourt.models.engine import engine_named
from tunecourt.models.ranker import Ranker
from tunecourt.store.folder import RunFolder
from tunecourt.workflows.ranking import Ranking, Written
from tunecourt.workflows.tables import trials_table

if TYPE_CHECKING:
    from tunecourt.audits.training import Training


@dataclass(frozen=True, repr=False)
class Run:
    path: Path
    record: RunRecord
    trust_model: bool = False

    @property
    def verdict(self) -> str | None:
        """`pass`, `fail` or `inconclusive`; None while the holdout is sealed. `record.verdict` has the evidence."""
        return self.record.verdict.outcome if self.record.verdict else None

    @property
    def holdout(self) -> Estimate | None:
        return self.record.verdict.score if self.record.verdict else None

    @property
    def contract(self) -> Contract:
        return self.record.plan.contract

    @property
    def best_params(self) -> Params:
        """Those of the best trial, with its number of trees. `record.champion` lists every model of a blend."""
        return self.record.best_params

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.record.all_findings

    @property
    def trials(self) -> pd.DataFrame:
        return trials_table(self.record.trials)

    @property
    def pareto(self) -> pd.DataFrame:
        """The trials on the Pareto front, with `minimize`."""
        return self.trials.loc[list(self.record.front)]

    @property
    def result(self) -> dict[str, Any]:
        """The content of `result.json`."""
        return self.record.projection()

    @cached_property
    def ranker(self) -> Ranker:
        try:
            return Ranker.from_files(RunFolder(self.path).model_files(), self.trust_model)
        except InputError:
            raise
        except (KeyError, ValueError, OSError) as error:
            raise InputError(f"The model in {self.path / 'model'} is incomplete or damaged. Restore it.") from error

    @property
    def training(self) -> "Training":
        from tunecourt.audits.training import Training  # late, since ranking needs no audit

        try:
            return Training.from_files(RunFolder(self.path).model_files())
        except (KeyError, ValueError, TypeError, OSError, BadZipFile) as error:
            raise InputError(
                f"{self.path / 'model'} has no sound record of the rows that it was trained on, so they could not be "
                "left out. Restore its training files, or tune again with another --out."
            ) from error

    def running(self) -> AbstractContextManager[None]:
        """Inside this, an H2O model's server starts once for any number of calls."""
        return engine_named(self.contract.engine).running()

    def rank(
        self,
        data: Table,
        carry: str | Sequence[str] = (),
        top: int | str | None = None,
        explain: bool = False,
        **reading: Any,
    ) -> pd.DataFrame:
        """`score` and `rank` for each row, in the rows' order and with a DataFrame's index.

        The entity and `carry` columns come along. `top`, a count or a share such as "10%", adds `selected`.
        `explain` adds each row's three main reasons. `reading` takes the reading options, such as `sheet`.
        The result's `attrs["unseen"]` counts, by column, the rows with a category that training never saw.
        """
        with self.running():
            ranked = _ranking(self, data, carry, top, explain, reading).frame()
        return ranked.set_axis(data.index) if isinstance(data, pd.DataFrame) else ranked

    def __repr__(self) -> str:
        found = f"{self.verdict}, {self.contract.metric} {self.holdout}" if self.holdout else "not judged"
        return f"<Run {self.path}: {found}>"

    def _repr_html_(self) -> str:
        from tunecourt.report.html import framed  # late, since ranking needs no report

        return framed(RunFolder(self.path).report.read_text(encoding="utf-8"))


def load(path: str | os.PathLike[str], trust_model: bool = False) -> Run:
    """The run that `tune` or `refit` wrote to this folder. An H2O model scores only with `trust_model`."""
    folder = RunFolder.at(path)
    return Run(folder.path, folder.finished(), trust_model)


def _ranking(
    run: Run, data: Table, carry: str | Sequence[str], top: int | str | None, explain: bool, reading: dict[str, Any]
) -> Ranking:
    table = open_table(data, Reading.from_terms(reading))
    as_written = list(table.columns)
    called = dict(zip(as_written, table.match(run.record.plan.tables["the table"].columns).columns, strict=True))
    carried = [called.get(name, name) for name in ([carry] if isinstance(carry, str) else carry)]
    return Ranking(run.ranker, table, carried, None if top is None else str(top), explain)


def rank_to_file(
    run: Run, data: Path, out: Path, carry: Sequence[str], top: str | None, explain: bool, bom: bool, **reading: Any
) -> Written:
    check_out(out := out.expanduser())
    tables = (Path(table).expanduser() for table in (data, run.contract.data, run.contract.holdout) if table)
    if out.exists() and any(table.exists() and out.samefile(table) for table in tables):
        raise InputError(f"--out {out} is a table that the ranking or its run comes from. Choose another name.")
    with run.running():
        return _ranking(run, data, carry, top, explain, reading).write(out, bom)
