"""The contract: what is asked and what would count as success, frozen before the first trial.

Flags, keyword arguments and `contract.toml` are three spellings of this one type.
"""

import json
import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from tunecourt.core.errors import InputError
from tunecourt.core.frozen import Frozen, explain
from tunecourt.core.limits import MOST_TRIALS, check_limit
from tunecourt.core.schema import DateOrder, DecimalName, Encoding, Reading, Separator, Sheet
from tunecourt.core.space import SearchSpace
from tunecourt.core.text import digest
from tunecourt.core.trial import Acquisition

Measure = Literal["size", "features", "latency"]
READING_TERMS = tuple(Reading.model_fields)
LLM_TERMS = ("llm", "llm_url", "llm_calls", "llm_tokens", "llm_timeout")
PATH_TERMS = ("data", "holdout", "space", "warm_start", "narrow", "describe", "advice")
LOOSE_TERMS = ("data", "holdout", "describe", "advice", "h2o_url", "trial_timeout", *LLM_TERMS[1:])
"""Those that may change when a run is resumed."""
_DURATION = re.compile(r"(\d*\.?\d+)\s*([smhdw]?)")
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def _text(value: Any) -> Any:
    """Python callers pass class values as they are in the table: 1, True, a NumPy integer."""
    return value if value is None or isinstance(value, str | list | tuple | dict) else str(value)


def _listed(value: Any) -> Any:
    return value if hasattr(value, "__iter__") and not isinstance(value, str) else [value]


def named_values(value: Any) -> list[tuple[str, Any]]:
    """A mapping's items, or those of `NAME=VALUE` texts."""
    if isinstance(value, Mapping):
        return list(value.items())
    if bad := [text for text in _listed(value) if "=" not in str(text)]:
        raise ValueError(f"write {bad[0]!r} as NAME=VALUE")
    return [(name.strip(), rest) for name, _, rest in (text.partition("=") for text in _listed(value))]


def _codes_by_column(value: Any) -> dict[str, list[str]]:
    codes: dict[str, list[str]] = {}
    for column, values in named_values(value):
        codes.setdefault(column, []).extend(_listed(values))
    return codes


def _limits(value: Any) -> dict[str, Any]:
    return {name.rstrip("< "): most for name, most in named_values(value)}


def seconds(text: str | None) -> float | None:
    """Of `30d`, `12h`, `2w`, `10m` or `45s`; a bare number is seconds."""
    if text is None:
        return None
    if not (found := _DURATION.fullmatch(text)):
        raise ValueError(f"write {text!r} as a number and a unit: s, m (minutes), h, d or w")
    return float(found[1]) * _SECONDS[found[2]]


def duration(text: str) -> timedelta:
    return timedelta(seconds=seconds(text) or 0)


def check_budget(budget: int) -> None:
    check_limit("The budget", budget, "trials", MOST_TRIALS, "Lower --budget; 30 is enough for most tables.")


Text = Annotated[str, BeforeValidator(_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_listed)]


def _term(default: Any, panel: str, metavar: str, description: str, flag: str | None = None, **rules: Any) -> Any:
    """A field, with what the command line shows of it. A metavar that ends in `*` repeats."""
    shown: dict[str, Any] = {"panel": panel, "metavar": metavar, "flag": flag}
    return Field(default, description=description, json_schema_extra=shown, **rules)


class Contract(Frozen):
    """Every term of an experiment. A term left as None is inferred from the development rows, printed and saved."""

    model_config = ConfigDict(allow_inf_nan=False)

    data: Text | None = None

    target: Text = _term(..., "Target", "COL", "The column to rank by. The only required term.")
    positive: Text | None = _term(None, "Target", "VALUE", "The class of interest; every other value is negative.")
    order: Texts = _term((), "Target", "VALUE*", "The levels of a text target, from lowest to highest.")
    first: Literal["high", "low"] = _term("high", "Target", "high|low", "The end that gets the highest score.")
    weight: Text | None = _term(None, "Target", "COL", "Row weights, for training and for every metric.")

    exclude: Texts = _term((), "Columns", "COL*", "Leave a column out.")
    keep: Texts = _term((), "Columns", "COL*", "Use a column that would be left out, and vouch for it.")
    feature: Texts = _term((), "Columns", "COL*", "Use only these columns.")
    categorical: Texts = _term((), "Columns", "COL*", "Read a column of numbers as categories.")
    missing: Annotated[dict[str, Texts], BeforeValidator(_codes_by_column)] = _term(
        {}, "Columns", "COL=VALUE*", "A code that means no value. Rows with no target are dropped."
    )

    sheet: Sheet | None = _term(None, "Reading", "NAME", "A workbook's sheet, by name or from 1. Default: the largest.")
    encoding: Encoding | None = _term(None, "Reading", "NAME", "A text file's encoding, if it is misread: cp1250.")
    separator: Separator | None = _term(None, "Reading", "MARK", "What parts its cells, if it is misread: ; or tab.")
    decimal: DecimalName | None = _term(None, "Reading", "point|comma", "Settles 1,234 where no other value does.")
    dates: DateOrder | None = _term(
        None, "Reading", "day-first|month-first", "Settles 01/02/2024 where no other value does."
    )

    time: Annotated[Text, BeforeValidator(lambda v: ",".join(map(str, _listed(v))))] | None = _term(
        None, "Split", "COL", "When each row is ranked; or YEAR,MONTH,DAY columns. The latest period is the holdout."
    )
    horizon: Text | None = _term(None, "Split", "30d", "How long a label takes to be known: a gap before each cut.")
    outcome_time: Text | None = _term(None, "Split", "COL", "When each row's label became known.")
    entity: Text | None = _term(None, "Split", "COL", "Who a row is about. Without --time, entities stay on one side.")
    folds: int | None = _term(None, "Split", "N", "Validation folds: 4, or 1 from 100,000 rows.", ge=1, le=50)
    holdout_size: float = _term(0.2, "Split", "SHARE", "The share of rows that the judge keeps.", gt=0, lt=1)
    holdout: Text | None = _term(None, "Split", "FILE", "A table of its own for the judge.")

    treatment: Text | None = _term(None, "Experiment, money", "COL", "The randomised arm of each row.")
    control: Text | None = _term(None, "Experiment, money", "VALUE", "The arm that was left alone.")
    treated: Texts = _term((), "Experiment, money", "VALUE*", "The treated arms; required among several.")
    margin: float | Text | None = _term(None, "Experiment, money", "COL|NUMBER", "What a unit of the target earns.")
    cost: float | Text | None = _term(None, "Experiment, money", "COL|NUMBER", "What selecting a row costs.")

    metric: Text | None = _term(None, "Verdict", "NAME", "auc, kendall or qini by default; also lift@10% and others.")
    rule: Texts = _term((), "Verdict", "COL*", "Today's rule: columns in sort order; COL:low reverses one.")
    groups: Texts = _term((), "Verdict", "COL*", "Judge each group of this column too.", flag="--group")
    min_gain: float = _term(0.0, "Verdict", "X", "The gain over the baseline that a pass must show.")
    min_score: float | None = _term(None, "Verdict", "X", "The score that a pass must show.")
    group_floor: float | None = _term(None, "Verdict", "X", "The score that no group may be shown to miss.")

    engine: Literal["xgboost", "ebm", "h2o"] = _term("xgboost", "Search", "xgboost|ebm|h2o", "The model family.")
    monotone: Annotated[dict[str, Literal["up", "down"]], BeforeValidator(lambda value: dict(named_values(value)))] = (
        _term({}, "Search", "COL=up|down*", "The score may only rise, or only fall, as this column rises.")
    )
    strategy: Text = _term("bo", "Search", "NAME", "bo, random, grid, sobol, lhs, tpe, gp or smac.")
    acquisition: Acquisition = _term("logei", "Search", "NAME", "For bo: logei, nei (noisy), pi or ucb.")
    space: dict[str, dict[str, Any]] | None = _term(None, "Search", "FILE", "A space of your own, in TOML.")
    budget: int = _term(30, "Search", "N", "How many trials to spend.", ge=1)
    seed: int = _term(0, "Search", "N", "Seeds the folds and trials, never the holdout.", ge=0, lt=2**31)
    time_limit: Text | None = _term(None, "Search", "10m", "Start no trial once the search has run this long.")
    trial_timeout: Text | None = _term(None, "Search", "5m", "End a trial that runs this long, and count it as failed.")
    parallel: int | None = _term(
        None, "Search", "W", "How many trials run at once. Default: 1, or what fills the Dask cluster.", ge=1, le=1024
    )
    warm_start: Texts = _term((), "Search", "RUN*", "Learn from the trials of an earlier run.")
    narrow: Text | None = _term(None, "Search", "RUN", "A second stage: search around that run's best trials.")

    instability: float = _term(0.0, "Objective", "L1", "The penalty on the metric's standard deviation.", ge=0)
    instability_over: Literal["folds", "periods", "groups"] = _term(
        "folds", "Objective", "WHAT", "Where that deviation is taken: folds, periods or groups."
    )
    complexity: float = _term(0.0, "Objective", "L2", "The penalty for ten times the leaves.", ge=0)
    minimize: Annotated[tuple[Measure, ...], BeforeValidator(_listed)] = _term(
        (), "Objective", "MEASURE*", "Trade the metric against size, features or latency; gives a Pareto front."
    )
    limit: Annotated[dict[Measure, Annotated[float, Field(gt=0)]], BeforeValidator(_limits)] = _term(
        {}, "Objective", "MEASURE=X*", "The most size, features or latency that the champion may have."
    )

    llm: Text | None = _term(None, "Adviser", "MODEL", "Ask this model for advice. The key is OPENAI_API_KEY.")
    llm_url: Text | None = _term(None, "Adviser", "URL", "An OpenAI-compatible server.")
    llm_calls: int | None = _term(None, "Adviser", "N", "The most requests to send. Default: 60.", ge=1)
    llm_tokens: int | None = _term(None, "Adviser", "N", "The most tokens to use. Default: 400000.", ge=1)
    llm_timeout: Text | None = _term(None, "Adviser", "300s", "How long to wait for an answer. Default: 300s.")
    describe: Text | None = _term(None, "Adviser", "FILE", "A data dictionary: each column's name and meaning.")
    unit: Text | None = _term(None, "Adviser", "TEXT", "What one row is, in words.")
    decision: Text | None = _term(None, "Adviser", "TEXT", "What will be done with the ranking, in words.")
    moment: Text | None = _term(None, "Adviser", "TEXT", "When a row is ranked, in words: 'before the call'.")
    advice: Text | None = _term(None, "Adviser", "FILE", "Advice from a person or any chat assistant, in JSON.")

    device: str = _term("cpu", "Running", "cpu|cuda", "Where XGBoost trains.", pattern=r"^(cpu|cuda(:\d+)?)$")

    h2o_url: Text | None = _term(None, "Running", "URL", "For --engine h2o: a cluster of your own to join.")

    @classmethod
    def from_terms(cls, terms: Mapping[str, Any]) -> Self:
        """A contract from any spelling of its terms, or an InputError that names the term at fault."""
        cls.check_names(terms)
        given = {name: value for name, value in terms.items() if value is not None}
        if "target" not in given:
            raise InputError("Name the column to rank by with --target.")
        try:
            contract = cls.model_validate(given)
        except ValidationError as error:
            name, colon, fault = explain(error).partition(": ")
            raise InputError((flag_of(name) if name in cls.model_fields else name) + colon + fault) from None
        check_budget(contract.budget)  # not in the field, which must open any stored run
        return contract

    @field_validator("horizon", "time_limit", "trial_timeout", "llm_timeout")
    @classmethod
    def _is_a_duration(cls, text: str | None) -> str | None:
        seconds(text)
        return text

    @field_validator("trial_timeout")
    @classmethod
    def _leaves_time(cls, text: str | None) -> str | None:
        if seconds(text) == 0:
            raise ValueError(f"{text!r} would end every trial at once. Give a longer time, or drop it")
        return text

    @field_validator("horizon")
    @classmethod
    def _is_not_months(cls, text: str | None) -> str | None:
        if text is not None and text.endswith("m"):
            raise ValueError(f"{text!r} could be months or minutes. Give days or hours, as in 180d or 0.5h")
        return text

    @field_validator("space")
    @classmethod
    def _is_a_space(cls, tables: dict[str, Any] | None) -> dict[str, Any] | None:
        return None if tables is None else SearchSpace.from_tables(tables).to_tables()

    @field_validator("llm_url", "h2o_url")
    @classmethod
    def _holds_no_secret(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "http://unset")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("give a URL such as http://localhost:8080/v1")
        if parts.username or parts.password or parts.query:
            raise ValueError("the URL is saved with the run, so it may hold no login or query")
        return url

    @model_validator(mode="after")
    def _terms_agree(self) -> Self:
        needs = {"horizon": "time", "outcome_time": "time", "control": "treatment", "treated": "treatment"}
        needs |= dict.fromkeys(LLM_TERMS[1:], "llm") | {"group_floor": "groups"}
        for term, needed in needs.items():
            if getattr(self, term) not in (None, ()) and not getattr(self, needed):
                raise ValueError(f"{flag_of(term)} needs {flag_of(needed)}")
        over = {"periods": "time", "groups": "groups"}.get(self.instability_over)
        if over and not getattr(self, over):
            raise ValueError(f"--instability-over {self.instability_over} needs {flag_of(over)}")
        if self.h2o_url and self.engine != "h2o":
            raise ValueError("--h2o-url needs --engine h2o")
        if self.positive is not None and self.order:
            raise ValueError("Give --positive or --order, not both")
        if both := set(self.exclude) & {*self.keep, *self.feature}:
            raise ValueError(f"{min(both)!r} is both excluded and asked for. Drop one of the two")
        return self

    @property
    def seconds_allowed(self) -> float | None:
        return seconds(self.time_limit)

    @property
    def reading(self) -> Reading:
        return Reading(**{name: getattr(self, name) for name in READING_TERMS})

    def terms(self) -> dict[str, Any]:
        """The terms that are set, as plain data."""
        return {name: value for name, value in self.model_dump(mode="json").items() if value not in (None, [], {})}

    def _binding_terms(self) -> dict[str, Any]:
        """Files are known by their content, not their paths, and the order of a set of columns means nothing."""
        terms = {name: value for name, value in self.terms().items() if name not in LOOSE_TERMS}
        sets = ("exclude", "keep", "feature", "categorical", "treated")
        return {name: sorted(set(value)) if name in sets else value for name, value in terms.items()}

    def digest(self) -> str:
        return digest(json.dumps(self._binding_terms(), sort_keys=True))

    def differences(self, earlier: "Contract") -> list[str]:
        now, then = self._binding_terms(), earlier._binding_terms()
        return [
            f"{flag_of(name)} was {then.get(name, 'not set')} and is now {now.get(name, 'not set')}"
            for name in type(self).model_fields
            if now.get(name) != then.get(name)
        ]


VERDICT_TERMS = ("metric", "rule", "groups", "min_gain", "min_score", "group_floor")
AUDIT_TERMS = (
    *("target", "positive", "order", "first", "weight", "exclude", "keep", "feature", "categorical", "missing"),
    *("time", "entity", "treatment", "control", "treated", "margin", "cost", *VERDICT_TERMS, *READING_TERMS),
)
"""Those that mean something where nothing is trained."""
COMMENTARY_TERMS = (*LLM_TERMS, "describe", "unit", "decision", "moment")


def shown(name: str) -> dict[str, Any]:
    """A term's panel, metavar and flag; empty for the table itself."""
    return dict(Contract.model_fields[name].json_schema_extra or {})  # type: ignore[arg-type]


def flag_of(name: str) -> str:
    return shown(name).get("flag") or "--" + name.replace("_", "-")
