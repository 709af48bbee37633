"""Metrics by name, and the targets that each one suits."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tunecourt.core.errors import InputError, suggest
from tunecourt.core.outcomes import Outcomes
from tunecourt.core.verdict import Estimate
from tunecourt.metrics import concordance, kendall, losses, top
from tunecourt.metrics.figure import Figure

_LOSSES: dict[str, Callable[..., Figure]] = {
    "logloss": losses.logloss,
    "brier": losses.brier,
    "rmse": losses.rmse,
    "mae": losses.mae,
    "pinball": losses.pinball,
}
_AT_TOP: dict[str, Callable[..., Figure]] = {
    "lift": top.lift,
    "gain": top.gain,
    "ndcg": top.ndcg,
    "profit": top.profit,
    "uplift": top.uplift,
}
_FAMILIES: dict[str, Callable[..., Figure]] = {
    "auc": concordance.auc,
    "aucpr": concordance.aucpr,
    "kendall": kendall.kendall,
    "spearman": concordance.spearman,
    "qini": top.qini,
    **_LOSSES,
    **_AT_TOP,
}


@dataclass(frozen=True)
class Metric:
    """A family, and its argument: the top's share of the rows, or the pinball quantile."""

    name: str
    family: str
    argument: float | None = None

    @classmethod
    def parse(cls, name: str, ranked_rows: int) -> "Metric":
        """A count such as `lift@500` means that many of `ranked_rows`; folds and groups use the same share."""
        family, at, argument = name.partition("@")
        if family not in _FAMILIES:
            raise InputError(f"There is no metric {name!r}. {suggest(family, _FAMILIES)}")
        if family in _AT_TOP:
            return cls(name, family, top_share(argument, ranked_rows, f"The metric {family}@K"))
        if family == "pinball":
            if not re.fullmatch(r"0?\.0*[1-9]\d*", argument):
                raise InputError(f"The metric {name!r} needs a quantile between 0 and 1, as in pinball@0.9.")
            return cls(name, family, float(argument))
        if at:
            raise InputError(f"The metric {family} covers the whole ranking: drop '@{argument}'.")
        return cls(name, family)

    @property
    def maximize(self) -> bool:
        return self.family not in _LOSSES

    @property
    def sign(self) -> int:
        return 1 if self.maximize else -1

    @property
    def top_share(self) -> float:
        """The top that a decision acts on: the metric's own, else a tenth."""
        return self.argument if self.family in _AT_TOP and self.argument else 0.1

    def figure(self, outcomes: Outcomes, score: np.ndarray) -> Figure:
        """The value, NaN where it is undefined, and each row's influence on it."""
        if not _has_rows(score := np.asarray(score, dtype=float)):
            return Figure.fixed(np.nan, 0)
        arguments = () if self.argument is None else (self.argument,)
        return _FAMILIES[self.family](outcomes, score, *arguments)

    def __call__(self, outcomes: Outcomes, score: np.ndarray) -> float:
        return self.figure(outcomes, score).value

    def untied(self, outcomes: Outcomes, score: np.ndarray) -> float:
        """What a search may select on: the metric, except that tau-b gets nothing for ties in the score."""
        if self.family == "kendall" and _has_rows(score):
            return kendall.pairs(outcomes, score).untied.value
        return self(outcomes, score)

    @property
    def _range(self) -> tuple[float, float]:
        if self.family in ("kendall", "spearman"):
            return -1, 1
        least = -np.inf if self.family in ("qini", "uplift", "profit") else 0
        return least, 1 if self.family in ("auc", "aucpr", "gain", "ndcg") else np.inf

    def bounded(self, estimate: Estimate) -> Estimate:
        """A score's interval, within the values that the metric can take."""
        least, most = self._range
        return estimate.bent(least, most) if np.isfinite(most) else estimate.within(least, most)

    def bounded_gain(self, estimate: Estimate) -> Estimate:
        least, most = self._range
        return estimate.within(least - most, most - least)

    def check_suits(self, outcomes: Outcomes, two_valued: bool) -> None:
        """Refuse a metric that means nothing for these outcomes."""
        family, experiment = self.family, outcomes.treatment is not None
        if experiment and family not in ("qini", "uplift", "profit"):
            fault = "ignores the treatment. With --treatment, use qini, uplift@K or profit@K"
        elif not experiment and family in ("qini", "uplift"):
            fault = "needs an experiment. Give --treatment and --control"
        elif not two_valued and family in ("auc", "aucpr", "logloss", "brier"):
            fault = "needs a two-valued target. Use kendall, or name the class of interest with --positive"
        elif two_valued and family in ("mae", "pinball"):
            fault = "does not suit a two-valued target. Use brier, logloss or auc"
        elif family in ("lift", "gain", "ndcg") and outcomes.target.min() < 0:
            fault = "means nothing for a target with negative values. Use kendall or profit@K"
        elif family == "profit" and outcomes.margin is None and outcomes.cost is None:
            fault = "needs money. Give --margin, --cost or both"
        else:
            return
        raise InputError(f"The metric {self.name} {fault}.")


def _has_rows(score: np.ndarray) -> bool:
    """Whether there is anything to score. NaN is refused, since a sort would put it at one end."""
    if np.count_nonzero(np.isfinite(score)) < len(score):
        raise ValueError("the scores hold NaN or infinity")
    return len(score) > 0


def top_share(text: str, rows: int, subject: str) -> float:
    """`10%` or `500` as a share of `rows`."""
    if re.fullmatch(r"\d*\.?\d+%", text) and 0 < float(text[:-1]) <= 100:
        return float(text[:-1]) / 100
    if re.fullmatch(r"[1-9]\d*", text):
        if int(text) > rows:
            raise InputError(f"{subject} asks for the top {text} of {rows} rows. Give fewer, or a share such as 10%.")
        return int(text) / rows
    raise InputError(f"{subject} needs K as a share up to 100%, such as 10%, or a count, such as 500 (got {text!r}).")
