"""An engine's parameter names and ranges, and what to say of a space that strays from them."""

import difflib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from tunecourt.core.errors import InputError
from tunecourt.core.space import Parameter, Params, SearchSpace

TREE_COUNTS = ("n_estimators", "num_boost_round", "num_round", "nrounds", "ntrees", "num_iterations", "iterations")


@dataclass(frozen=True)
class Vocabulary:
    library: str
    """As a message names it."""
    legal: SearchSpace
    region: SearchSpace
    usual: SearchSpace
    """A range for every parameter, to stand in for one that is missing or beyond repair."""
    defaults: Params
    sensible: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)
    foreign: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By library, its names and ours for them."""
    not_searched: Collection[str] = ()
    lacking: Mapping[str, str] = field(default_factory=dict)
    """Names that a close relative has, each with why this engine has no counterpart."""
    tree_counts: Collection[str] = (*TREE_COUNTS, "max_rounds")
    rate: str = "learning_rate"
    sizes: tuple[str, ...] = ("max_depth", "max_leaves")
    """Any of these sets the size of a tree."""

    def main_name(self, given: str) -> str:
        return self.aliases.get(given, given)

    def misnaming(self, given: str) -> tuple[str | None, str] | None:
        """For a name that cannot be searched: the one that was probably meant, and a sentence that says so."""
        ours, names = self.library, self.legal.names
        if self.main_name(given) in names:
            return None
        if given in self.tree_counts:
            return None, f"Remove {given} from the space: early stopping sets the number of trees."
        if given in self.not_searched:
            return None, f"Remove {given} from the space: it is a setting of {ours} that Tunecourt does not search."
        if given in self.lacking:
            return None, f"Remove {given} from the space: {self.lacking[given]}."
        for library, theirs in self.foreign.items():
            if given in theirs:
                return theirs[given], f"{ours} does not know {given}, which is {library}'s name. Use {theirs[given]}."
        # A pipeline's prefix, as in model__max_depth, is no part of the name.
        near = difflib.get_close_matches(given.lower().rpartition("__")[2], [*names, *self.aliases], n=1, cutoff=0.75)
        meant = self.main_name(near[0]) if near else self.rate if given.lower() == "lr" else None
        hint = f"Did you mean {meant}?" if meant else f"Choose from: {', '.join(names)}."
        return meant, f"{ours} does not know {given}. {hint}"

    def illegality(self, parameter: Parameter) -> str | None:
        """Why the engine cannot take every value of a parameter that it knows."""
        legal = self.legal[self.main_name(parameter.name)]
        ends = parameter.values or (parameter.low, parameter.high)
        if all(map(legal.admits, ends)) and (legal.type, parameter.type) != ("int", "float"):
            return None
        return (
            f"The space's {parameter.name} ({parameter.type}, {parameter.describe()}) is not legal: "
            f"it takes {legal.type} values, {legal.describe().removesuffix(' (log)')}."
        )

    def checked(self, space: SearchSpace) -> SearchSpace:
        """A user's space under the main names. XGBoost itself only warns of a name that it does not know."""
        tables = {}
        for given, table in space.to_tables().items():
            name, parameter = self.main_name(given), space[given]
            fault = wrong[1] if (wrong := self.misnaming(given)) else self.illegality(parameter)
            if fault or name in tables:
                fault = fault or f"The space gives {name} twice, under two names."
                engine = "" if self.library == "XGBoost" else f" --engine {self.library.lower()}"
                raise InputError(
                    f"{fault} `tunecourt review --space FILE{engine}` lists every fault, and a better space."
                )
            tables[name] = table | (
                {"values": list(map(self.legal[name].spelling, parameter.values))} if parameter.listed else {}
            )
            if parameter.when:
                tables[name]["when"] = {self.main_name(parent): values for parent, values in parameter.when.items()}
        return SearchSpace.from_tables(tables)
