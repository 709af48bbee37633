"""Changes to a search space, and the checks' answers that ask for them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from tunecourt.core.finding import Finding
from tunecourt.core.frozen import Frozen
from tunecourt.core.space import Parameter, SearchSpace


class Amendment(Frozen):
    """`terms` replace those of the parameter's table; with a `type`, they are the whole table. None removes it."""

    parameter: str
    reason: str
    terms: dict[str, Any] | None


@dataclass(frozen=True)
class Fault:
    """One thing wrong with one parameter, as a sentence, and the change that answers it."""

    parameter: str
    message: str
    amendment: Amendment | None = None

    @classmethod
    def fixed(cls, parameter: str, message: str, reason: str, terms: Mapping[str, Any] | None) -> "Fault":
        return cls(parameter, message, Amendment(parameter=parameter, reason=reason, terms=terms and dict(terms)))


@dataclass(frozen=True)
class Opinion:
    """A check's finding, with the changes to the space that would answer it."""

    finding: Finding
    amendments: tuple[Amendment, ...] = ()

    @classmethod
    def of(
        cls, code: str, faults: Sequence[Fault], clean: str, status: Literal["failed", "suspect"] = "suspect"
    ) -> "Opinion":
        """`clean` is the message where there is no fault."""
        if not faults:
            return cls(Finding(code=code, status="passed", message=clean))
        message = " ".join(fault.message for fault in faults if fault.message)
        names = dict.fromkeys(fault.parameter for fault in faults if fault.parameter)
        finding = Finding(code=code, status=status, message=message, columns=tuple(names))
        return cls(finding, tuple(fault.amendment for fault in faults if fault.amendment))

    @classmethod
    def not_run(cls, code: str, subject: str, why: str) -> "Opinion":
        return cls(Finding(code=code, status="not-run", message=f"{subject} was not checked: {why}."))


def table_of(parameter: Parameter) -> dict[str, Any]:
    """Without its condition."""
    return SearchSpace(parameters=(parameter.unconditional,)).to_tables()[parameter.name]


def amended(parameters: Iterable[Parameter], amendments: Iterable[Amendment]) -> tuple[Parameter, ...]:
    """A parameter that applied only under values that are gone goes with them. A float can be no condition."""
    current = {parameter.name: parameter for parameter in parameters}
    for amendment in amendments:
        name, terms = amendment.parameter, amendment.terms
        if terms is None:
            current.pop(name, None)
        else:
            table = terms if "type" in terms else table_of(current[name]) | terms
            when = current[name].when if name in current else {}
            current[name] = Parameter.model_validate({**table, "name": name, "when": when})
    kept: dict[str, Parameter] = {}
    for name, parameter in current.items():
        when = {
            parent: tuple(filter(kept[parent].admits, values)) if parent in kept else ()
            for parent, values in parameter.when.items()
            if parent not in kept or kept[parent].type != "float"
        }
        if all(when.values()):
            kept[name] = parameter.model_copy(update={"when": when})
    return tuple(kept.values())


def rounded(number: float) -> float:
    """To the digits that a person would write in a space file."""
    return float(f"{number:.3g}")
