"""New rows through a run's model, a batch at a time: into a DataFrame, or into a file in bounded memory."""

import io
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import pandas as pd
import pyarrow as pa

from tunecourt.data.ahead import map_ahead
from tunecourt.data.grid import Grid
from tunecourt.data.plain import narrowed
from tunecourt.data.schema import Encoder
from tunecourt.data.spool import Spool, as_type, common_type
from tunecourt.data.standings import Standings
from tunecourt.data.table import OpenTable
from tunecourt.data.values import blank_out
from tunecourt.data.writing import is_text, plainest_time, write_batches, writing_beside
from tunecourt.metrics.metric import top_share
from tunecourt.models.explaining import REASONS, reasons
from tunecourt.models.ranker import Ranker

_OUTPUTS = ("score", "rank", "probability", "expected_profit", "selected")


@dataclass(frozen=True)
class Written:
    rows: int
    unseen: dict[str, int]
    """By column, the rows with a category that training never saw."""
    needs_bom: bool
    """Whether Excel would garble some of its text."""


class Ranking:
    """Of one table, once. Rank 1 is the highest score; of equal scores, the earlier row ranks first."""

    def __init__(self, ranker: Ranker, table: OpenTable, carry: Sequence[str], top: str | None, explain: bool) -> None:
        self._ranker, self._table, self._top, self._explain = ranker, table, top, explain
        self._count_selected(sys.maxsize)  # a faulty K is refused before the work
        recipe = ranker.recipe
        self._encoder = Encoder(recipe.inputs, table)
        entity = [recipe.entity] if recipe.entity and recipe.entity in table.columns else []
        self._carried = _output_names([*entity, *carry], (*_OUTPUTS, *(REASONS if explain else ())))

    def frame(self) -> pd.DataFrame:
        """Its `attrs["unseen"]` counts the unseen categories."""
        scored = pd.concat(self._scored(), ignore_index=True)
        unseen, standings = self._encoder.finish(), Standings(io.BytesIO(), run=len(scored) + 1)
        standings.add(scored["score"].to_numpy())
        standings.settle()
        for name in self._carried.values() if self._is_from_text else ():
            scored[name] = narrowed(scored[name])
        ranked = self._placed(scored, standings)
        ranked.attrs = {"unseen": unseen}
        return ranked

    def write(self, out: Path, bom: bool) -> Written:
        # Beside the result, since the system's own folder may be held in memory.
        with writing_beside(out), TemporaryFile(dir=out.parent) as rows, TemporaryFile(dir=out.parent) as scores:
            spool, standings = Spool(rows), Standings(scores)
            for batch in self._scored():
                spool.append(batch)
                standings.add(batch["score"].to_numpy())
            unseen = self._encoder.finish()
            standings.settle()
            kinds = {name: self._type(spool, name, out) for name in self._carried.values()}
            batches = (_as_arrow(self._placed(batch, standings), kinds) for batch in spool)
            beyond_ascii = write_batches(batches, out, bom)
        return Written(standings.rows, unseen, beyond_ascii and not bom)

    @property
    def _is_from_text(self) -> bool:
        """Then a carried column is text, whatever it holds."""
        return isinstance(self._table, Grid)

    def _type(self, spool: Spool, name: str, out: Path) -> pa.DataType:
        kind = common_type((batch[name] for batch in spool), narrow=self._is_from_text and not is_text(out))
        return plainest_time(kind, (pa.array(batch[name]) for batch in spool)) if is_text(out) else kind

    def _scored(self) -> Iterator[pd.DataFrame]:
        """One batch is scored while the next is read."""
        return map_ahead(self._score, self._encoded(), workers=1)

    def _encoded(self) -> Iterator[tuple[pd.DataFrame, pd.DataFrame, np.ndarray]]:
        recipe = self._ranker.recipe
        amounts = self._ranker.amounts(self._table.columns)
        inputs = [*(column.name for column in recipe.inputs.columns), *amounts]
        missing = {name: codes for name, codes in recipe.missing.items() if name in inputs}
        numbers = {*recipe.inputs.numbers, *amounts} - {*self._carried}
        for batch in self._table.batches([*inputs, *self._carried], numbers):
            rows = blank_out(batch, missing)
            yield batch[list(self._carried)], rows, self._encoder.encode(rows)

    def _score(self, encoded: tuple[pd.DataFrame, pd.DataFrame, np.ndarray]) -> pd.DataFrame:
        carried, rows, features = encoded
        columns = self._ranker.outputs(rows, features) | (
            reasons(self._ranker, rows, features) if self._explain else {}
        )
        named = {output: carried[name] for name, output in self._carried.items()}
        return pd.DataFrame(named | columns, index=carried.index, copy=False)

    def _placed(self, batch: pd.DataFrame, standings: Standings) -> pd.DataFrame:
        ranks = standings.ranks(batch.index.start, len(batch))
        batch.insert(len(self._carried) + 1, "rank", ranks)
        if (count := self._count_selected(standings.rows)) is not None:
            batch.insert(batch.shape[1] - len(REASONS) * self._explain, "selected", ranks <= count)
        return batch

    def _count_selected(self, rows: int) -> int | None:
        return None if self._top is None else max(1, round(top_share(self._top, rows, "--top") * rows))


def _output_names(carried: Sequence[str], ours: Sequence[str]) -> dict[str, str]:
    """A carried column gives way to one of ours."""
    names = {name: name for name in carried}
    for name in set(carried) & set(ours):
        while names[name] in carried:
            names[name] += "_input"
    return names


def _as_arrow(batch: pd.DataFrame, kinds: dict[str, pa.DataType]) -> pa.Table:
    return pa.table({name: as_type(part, kinds[name]) if name in kinds else part for name, part in batch.items()})
