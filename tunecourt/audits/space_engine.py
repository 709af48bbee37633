"""Checks of a space file against XGBoost. Each mends what it finds, so that the next can look further."""

import math
from collections.abc import Mapping
from typing import Any, Literal

from tunecourt.audits.space_kinds import ends
from tunecourt.core.amendment import Amendment, Fault, Opinion, table_of
from tunecourt.core.errors import InputError
from tunecourt.core.space import Parameter, SearchSpace, is_number
from tunecourt.models.xgboost_space import (
    ALIASES,
    DEFAULTS,
    LEGAL,
    SENSIBLE,
    TREE_COUNTS,
    USUAL,
    illegality,
    misnaming,
)


def check_names(given: list[str]) -> tuple[list[Opinion], dict[str, str]]:
    """Also XGBoost's name for each one that stays. Of two for one parameter, a right one wins over a guess."""
    names: dict[str, str] = {}
    unknown, counts = [], []
    for name in sorted(given, key=lambda name: misnaming(name) is not None):
        meant, message = misnaming(name) or (ALIASES.get(name, name), "")
        if meant in names.values():
            message = f"{message} The space has {meant} already, so remove {name}.".strip()
            unknown.append(Fault.fixed(name, message, f"Removed: the space has {meant} already.", None))
        elif meant:
            names[name] = meant
            renamed = Amendment(parameter=meant, reason=f"Renamed from {name}.", terms={})
            unknown += [Fault(name, message, renamed)] * bool(message)
        elif name in TREE_COUNTS:
            counts.append(Fault.fixed(name, message, "Removed: early stopping sets the number of trees.", None))
        else:
            unknown.append(Fault.fixed(name, message, "Removed: it cannot be searched.", None))
    opinions = [
        Opinion.of("space-name", unknown, "XGBoost knows every name.", "failed"),
        Opinion.of("space-trees", counts, "The number of trees is left to early stopping.", "failed"),
    ]
    return opinions, {name: names[name] for name in given if name in names}


def check_format(tables: Mapping[str, Any], names: Mapping[str, str]) -> tuple[Opinion, list[Parameter]]:
    """Also the parameters under XGBoost's names, with the usual range for a table that cannot be read."""
    faults, parameters = [], []
    read: dict[str, Any] = {}
    for given, name in names.items():
        try:
            parameter = SearchSpace.from_tables(read | {given: tables[given]})[given]
            when = {names[parent]: values for parent, values in parameter.when.items()}
            parameters.append(parameter.model_copy(update={"name": name, "when": when}))
            read[given] = tables[given]
        except InputError as error:
            reason = "The usual range: the table that was given cannot be read."
            faults.append(Fault(given, str(error), Amendment(parameter=name, reason=reason, terms={})))
            parameters.append(USUAL[name])
            read[given] = table_of(USUAL[name])
    return Opinion.of("space-format", faults, "Every table can be read.", "failed"), parameters


def check_types(space: SearchSpace) -> Opinion:
    faults, refused = [], False
    for parameter in space.parameters:
        name, kind = parameter.name, LEGAL[parameter.name].type
        low, high = math.ceil(parameter.low), math.floor(parameter.high)
        if (kind, parameter.type) == ("int", "float"):
            terms = table_of(parameter) | {"type": "int", "low": low, "high": max(low, high)}
            message, refused = f'{name} takes whole numbers. Set type = "int".', True
        elif (kind, parameter.type) == ("float", "int") and LEGAL[name].high <= 1:
            terms, message = table_of(USUAL[name]), f'{name} lies between 0 and 1. Set type = "float".'
            refused = refused or bool(illegality(parameter))
        elif parameter.type == "categorical" and parameter.size > 2 and all(map(is_number, parameter.values)):
            terms = {"type": "discrete", "values": parameter.values}
            message = f'The values of {name} have an order, which "categorical" hides. Set type = "discrete".'
        else:
            continue
        faults.append(Fault.fixed(name, message, f"Its type was {parameter.type}.", terms))
    return Opinion.of(
        "space-type", faults, "No type is at odds with what XGBoost takes.", "failed" if refused else "suspect"
    )


def _within(parameter: Parameter, least: float, most: float, stand_ins: SearchSpace = USUAL) -> dict[str, Any]:
    """Its table with the stand-in's end for one beyond these bounds; the usual table where nothing would be left."""
    name = ALIASES.get(parameter.name, parameter.name)
    legal, usual = LEGAL[name], USUAL[name]
    if parameter.listed:
        values = [v for v in parameter.values if legal.admits(v) and (legal.listed or least <= v <= most)]  # type: ignore[operator]
        return table_of(parameter) | {"values": values} if values else table_of(usual)
    if legal.listed:
        return table_of(usual)
    low = parameter.low if parameter.low >= least else ends(stand_ins[name])[0]
    high = parameter.high if parameter.high <= most else ends(stand_ins[name])[1]
    kind = "int" if "int" in (legal.type, parameter.type) else "float"
    if kind == "int":
        low, high = math.ceil(low), math.floor(high)
    fits = low < high and (low > 0 or not parameter.log)
    return table_of(parameter) | {"type": kind, "low": low, "high": high} if fits else table_of(usual)


def check_ranges(space: SearchSpace, rescaled: SearchSpace) -> Opinion:
    """It fails for values that are not legal, and suspects legal ones that are absurd. It mends `rescaled`."""
    faults = []
    for parameter in space.parameters:
        name, message = parameter.name, illegality(parameter)
        least, most = SENSIBLE.get(name, (LEGAL[name].low, LEGAL[name].high))
        if not message and name in SENSIBLE:
            low, high = ends(parameter)
            beyond = [f"below {least:g}"] * (low < least) + [f"above {most:g}"] * (high > most)
            if beyond:
                message = f"{name} is {parameter.describe()}, but trials {' or '.join(beyond)} are mostly wasted."
        if message:
            message += f" The usual range is {USUAL[name].describe()}."
            faults.append(
                Fault.fixed(name, message, f"It was {parameter.describe()}.", _within(rescaled[name], least, most))
            )
    status: Literal["failed", "suspect"] = "failed" if any(map(illegality, space.parameters)) else "suspect"
    return Opinion.of("space-range", faults, "Every range is legal and sensible.", status)


def check_omissions(space: SearchSpace) -> Opinion:
    """The rate and the size of a tree decide most of what tuning can gain."""
    missing = [name for name in ("learning_rate", "max_depth") if name not in space.names]
    faults = [
        Fault.fixed(
            name,
            f"The space leaves {name} at XGBoost's default, {DEFAULTS[name]}, though it is among the few that matter "
            f"most. Add it, {USUAL[name].describe()}.",
            "Added: it is among the parameters that matter most.",
            table_of(USUAL[name]),
        )
        for name in missing
        if name != "max_depth" or "max_leaves" not in space.names
    ]
    return Opinion.of("space-omission", faults, "The learning rate and the size of a tree are both set.")


def amendments_for_tune(space: SearchSpace) -> list[Amendment]:
    """The least that makes `tune --space` take a space of XGBoost's names."""
    amendments = []
    for parameter in space.parameters:
        name, was = parameter.name, parameter.describe().removeprefix("one of ")
        if name in TREE_COUNTS:
            reason = f"Left out, since `tunecourt tune` sets it by early stopping. For your own training: {was}."
            amendments.append(Amendment(parameter=name, reason=reason, terms=None))
        elif illegality(parameter):
            legal = LEGAL[ALIASES.get(name, name)]
            terms = _within(parameter, legal.low, legal.high, LEGAL)
            amendments.append(
                Amendment(parameter=name, reason=f"Cut from {was} to what `tunecourt tune` takes.", terms=terms)
            )
    return amendments
