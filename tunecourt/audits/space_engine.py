"""Checks of a space file against an engine. Each mends what it finds, so that the next can look further."""

import math
from collections.abc import Mapping
from typing import Any, Literal

from tunecourt.core.amendment import Amendment, Fault, Opinion, table_of
from tunecourt.core.errors import InputError
from tunecourt.core.space import Parameter, SearchSpace, is_number
from tunecourt.models.vocabulary import Vocabulary
from tunecourt.models.xgboost_space import VOCABULARY as XGBOOST


def check_names(given: list[str], engine: Vocabulary) -> tuple[list[Opinion], dict[str, str]]:
    """Also the engine's name for each one that stays. Of two for one parameter, a right one wins over a guess."""
    names: dict[str, str] = {}
    unknown, counts = [], []
    for name in sorted(given, key=lambda name: engine.misnaming(name) is not None):
        meant, message = engine.misnaming(name) or (engine.main_name(name), "")
        if meant in names.values():
            message = f"{message} The space has {meant} already, so remove {name}.".strip()
            unknown.append(Fault.fixed(name, message, f"Removed: the space has {meant} already.", None))
        elif meant:
            names[name] = meant
            renamed = Amendment(parameter=meant, reason=f"Renamed from {name}.", terms={})
            unknown += [Fault(name, message, renamed)] * bool(message)
        elif name in engine.tree_counts:
            counts.append(Fault.fixed(name, message, "Removed: early stopping sets the number of trees.", None))
        else:
            unknown.append(Fault.fixed(name, message, "Removed: it cannot be searched.", None))
    opinions = [
        Opinion.of("space-name", unknown, f"{engine.library} knows every name.", "failed"),
        Opinion.of("space-trees", counts, "The number of trees is left to early stopping.", "failed"),
    ]
    return opinions, {name: names[name] for name in given if name in names}


def check_format(
    tables: Mapping[str, Any], names: Mapping[str, str], engine: Vocabulary
) -> tuple[Opinion, list[Parameter]]:
    """Also the parameters under the engine's names, with the usual range for a table that cannot be read."""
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
            parameters.append(engine.usual[name])
            read[given] = table_of(engine.usual[name])
    return Opinion.of("space-format", faults, "Every table can be read.", "failed"), parameters


def check_types(space: SearchSpace, engine: Vocabulary) -> Opinion:
    faults, refused = [], False
    for parameter in space.parameters:
        name, kind = parameter.name, engine.legal[parameter.name].type
        low, high = math.ceil(parameter.low), math.floor(parameter.high)
        if (kind, parameter.type) == ("int", "float"):
            terms = table_of(parameter) | {"type": "int", "low": low, "high": max(low, high)}
            message, refused = f'{name} takes whole numbers. Set type = "int".', True
        elif (kind, parameter.type) == ("float", "int") and engine.legal[name].high <= 1:
            terms, message = table_of(engine.usual[name]), f'{name} lies between 0 and 1. Set type = "float".'
            refused = refused or bool(engine.illegality(parameter))
        elif parameter.type == "categorical" and parameter.size > 2 and all(map(is_number, parameter.values)):
            terms = {"type": "discrete", "values": parameter.values}
            message = f'The values of {name} have an order, which "categorical" hides. Set type = "discrete".'
        else:
            continue
        faults.append(Fault.fixed(name, message, f"Its type was {parameter.type}.", terms))
    return Opinion.of(
        "space-type",
        faults,
        f"No type is at odds with what {engine.library} takes.",
        "failed" if refused else "suspect",
    )


def _within(
    parameter: Parameter, least: float, most: float, engine: Vocabulary, stand_ins: SearchSpace
) -> dict[str, Any]:
    """Its table with the stand-in's end for one beyond these bounds; the usual table where nothing would be left."""
    name = engine.main_name(parameter.name)
    legal, usual = engine.legal[name], engine.usual[name]
    if parameter.listed:
        values = [v for v in parameter.values if legal.admits(v) and (legal.listed or least <= v <= most)]  # type: ignore[operator]
        return table_of(parameter) | {"values": values} if values else table_of(usual)
    if legal.listed:
        return table_of(usual)
    low = parameter.low if parameter.low >= least else stand_ins[name].ends[0]
    high = parameter.high if parameter.high <= most else stand_ins[name].ends[1]
    kind = "int" if "int" in (legal.type, parameter.type) else "float"
    if kind == "int":
        low, high = math.ceil(low), math.floor(high)
    fits = low < high and (low > 0 or not parameter.log)
    return table_of(parameter) | {"type": kind, "low": low, "high": high} if fits else table_of(usual)


def check_ranges(space: SearchSpace, rescaled: SearchSpace, engine: Vocabulary) -> Opinion:
    """It fails for values that are not legal, and suspects legal ones that are absurd. It mends `rescaled`."""
    faults = []
    for parameter in space.parameters:
        name, message = parameter.name, engine.illegality(parameter)
        least, most = engine.sensible.get(name, (engine.legal[name].low, engine.legal[name].high))
        if not message and name in engine.sensible:
            low, high = parameter.ends
            beyond = [f"below {least:g}"] * (low < least) + [f"above {most:g}"] * (high > most)
            if beyond:
                message = f"{name} is {parameter.describe()}, but trials {' or '.join(beyond)} are mostly wasted."
        if message:
            message += f" The usual range is {engine.usual[name].describe()}."
            faults.append(
                Fault.fixed(
                    name,
                    message,
                    f"It was {parameter.describe()}.",
                    _within(rescaled[name], least, most, engine, engine.usual),
                )
            )
    status: Literal["failed", "suspect"] = "failed" if any(map(engine.illegality, space.parameters)) else "suspect"
    return Opinion.of("space-range", faults, "Every range is legal and sensible.", status)


def check_omissions(space: SearchSpace, engine: Vocabulary) -> Opinion:
    """The rate and the size of a tree decide most of what tuning can gain."""
    roles = ([name for name in role if name in engine.legal.names] for role in ([engine.rate], engine.sizes))
    missing = [role[0] for role in roles if role and set(role).isdisjoint(space.names)]
    faults = [
        Fault.fixed(
            name,
            f"The space leaves {name} at {engine.library}'s default, {engine.defaults[name]}, though it is among "
            f"the few that matter most. Add it, {engine.usual[name].describe()}.",
            "Added: it is among the parameters that matter most.",
            table_of(engine.usual[name]),
        )
        for name in missing
    ]
    return Opinion.of("space-omission", faults, "The learning rate and the size of a tree are both set.")


def amendments_for_tune(space: SearchSpace, engine: Vocabulary = XGBOOST) -> list[Amendment]:
    """The least that makes `tune --space` take a space of the engine's names."""
    amendments = []
    for parameter in space.parameters:
        name, was = parameter.name, parameter.describe().removeprefix("one of ")
        if name in engine.tree_counts:
            reason = f"Left out, since `tunecourt tune` sets it by early stopping. For your own training: {was}."
            amendments.append(Amendment(parameter=name, reason=reason, terms=None))
        elif engine.illegality(parameter):
            legal = engine.legal[engine.main_name(name)]
            terms = _within(parameter, legal.low, legal.high, engine, engine.legal)
            amendments.append(
                Amendment(parameter=name, reason=f"Cut from {was} to what `tunecourt tune` takes.", terms=terms)
            )
    return amendments
