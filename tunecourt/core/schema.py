"""How a table's columns become a matrix of numbers. Saved with a run, so that new rows are encoded alike."""

from collections.abc import Collection
from typing import Literal, Self

from tunecourt.core.frozen import Frozen

Kind = Literal["number", "boolean", "category", "date"]
DecimalMark = Literal[".", ","]
DatePart = Literal["days", "month", "weekday", "hour"]


class Feature(Frozen):
    """One column of the matrix. `levels` is 0 for a numeric feature, else the number of category codes."""

    name: str
    column: str
    levels: int = 0


class Column(Frozen):
    """A source column in use, with what a file too short to show its own conventions needs."""

    name: str
    kind: Kind
    categories: tuple[str, ...] = ()  # a label's position is its code
    decimal: DecimalMark | None = None  # set where numbers were written with commas or grouped digits
    day_first: bool | None = None  # set where dates were written like 31/01/2024 or 01/31/2024
    parts: tuple[DatePart, ...] = ()
    strays: tuple[str, ...] = ()  # text among numbers or dates that is read as missing

    @property
    def features(self) -> tuple[Feature, ...]:
        if self.kind == "date":
            return tuple(Feature(name=f"{self.name}:{part}", column=self.name) for part in self.parts)
        return (Feature(name=self.name, column=self.name, levels=len(self.categories)),)


class LeftOut(Frozen):
    """A column that no model sees, and why, in a short phrase."""

    column: str
    reason: str


class Schema(Frozen):
    """The columns in use, in matrix order, and those left out."""

    columns: tuple[Column, ...]
    left_out: tuple[LeftOut, ...] = ()

    @property
    def features(self) -> tuple[Feature, ...]:
        """One for each column of the matrix; a date gives several."""
        return tuple(feature for column in self.columns for feature in column.features)

    def without(self, columns: Collection[str]) -> Self:
        """The schema less these source columns. They are not added to `left_out`."""
        return self.model_copy(update={"columns": tuple(c for c in self.columns if c.name not in columns)})
