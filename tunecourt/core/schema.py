"""How a table's columns become a matrix of numbers. Saved with a run, so that new rows are encoded alike."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ValidationError

from tunecourt.core.errors import InputError
from tunecourt.core.frozen import Frozen, explain

Kind = Literal["number", "boolean", "category", "date"]
DecimalMark = Literal[".", ","]
DatePart = Literal["days", "month", "weekday", "hour"]


_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", r"\t": "\t", "pipe": "|", "space": " "}


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"{name!r} is no known encoding. Give one such as utf-8, cp1250 or gb18030") from None
    return name


def _one_character(name: str) -> str:
    separator = _SEPARATOR_NAMES.get(name.lower(), name)
    if len(separator) != 1 or not separator.isascii() or separator.isalnum() or separator in '"\r\n\0':
        raise ValueError(f"give one punctuation mark, or `tab` or `space` (got {name!r:.60})")
    return separator


def _mark_by_name(name: Any) -> Any:
    return {".": "point", ",": "comma"}.get(name, name) if isinstance(name, str) else name


Sheet = Annotated[str, BeforeValidator(str)]
Encoding = Annotated[str, AfterValidator(_known_encoding)]
Separator = Annotated[str, AfterValidator(_one_character)]
DecimalName = Annotated[Literal["point", "comma"], BeforeValidator(_mark_by_name)]
DateOrder = Literal["day-first", "month-first"]


class Reading(Frozen):
    """What the user says of a file, where its content leaves doubt."""

    sheet: Sheet | None = None
    encoding: Encoding | None = None
    separator: Separator | None = None
    decimal: DecimalName | None = None
    dates: DateOrder | None = None

    @classmethod
    def from_terms(cls, terms: Mapping[str, Any]) -> Self:
        """For a command that has no contract."""
        cls.check_names(terms)
        try:
            return cls.model_validate(dict(terms))
        except ValidationError as error:
            raise InputError(f"--{explain(error)}") from None

    def of_values(self) -> "Reading":
        """Only what holds for another file of the same columns too."""
        return Reading(decimal=self.decimal, dates=self.dates)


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
    whole: bool = False  # only integers, some in the thousands: so 1.500 is no fraction
    any_case: bool = False  # a category such as "Oslo" stands for "OSLO" too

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

    @property
    def numbers(self) -> tuple[str, ...]:
        """The names of the columns of numbers."""
        return tuple(column.name for column in self.columns if column.kind == "number")

    def without(self, columns: Collection[str]) -> Self:
        """The schema less these source columns. They are not added to `left_out`."""
        return self.model_copy(update={"columns": tuple(c for c in self.columns if c.name not in columns)})
