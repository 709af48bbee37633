"""Each metric in a line, for readers who are not statisticians."""

from tunecourt.report.wording import capital

_LOSSES = {
    "logloss": "is the error of the predicted probabilities, and punishes confident mistakes most: 0 is perfect",
    "brier": "is the mean squared gap between the predicted probability and what happened: 0 is perfect",
    "rmse": "is the typical error of a prediction in the target's units, with large errors counting more: 0 is perfect",
    "mae": "is the mean error of a prediction, in the target's units: 0 is perfect",
    "pinball": "is the error in predicting the level that a share of {k} of outcomes stays below: 0 is perfect",
}
_SCORES = {
    "auc": "is the chance that a case ranks above a row that is not one: 0.5 is a coin toss and 1 is perfect",
    "aucpr": "is the share of cases among the rows selected, averaged down the ranking: a random order earns the "
    "share of cases in all rows, and 1 is perfect",
    "kendall": "is how much more often two rows are in the right order than in the wrong one: 0 is a coin toss and "
    "1 is perfect, if no two outcomes are equal",
    "spearman": "is the correlation between the ranking and the true order: 0 is a coin toss and 1 is perfect",
    "qini": "is the extra outcome for each row from treating in the ranking's order, averaged over every size of "
    "campaign: 0 is no better than treating at random",
    "lift": "is how many times more of the outcome the top {k} holds than as many random rows: 1 is no better",
    "gain": "is the share of all the outcome that the top {k} holds",
    "ndcg": "is how close the top {k} comes to the best possible, with the first places counting most: 1 is perfect",
    "profit": "is margin x target - cost from selecting the top {k}, divided by all the rows ranked",
    "uplift": "is the mean outcome of treated rows less that of untreated rows, within the top {k}",
}
_NAMES = {
    "auc": "AUC",
    "aucpr": "average precision",
    "kendall": "Kendall's tau",
    "spearman": "Spearman's rho",
    "qini": "Qini area",
    "logloss": "log loss",
    "brier": "Brier score",
    "rmse": "RMSE",
    "mae": "MAE",
}

CONCORDANCE = (
    "Concordance is the chance that two of a group's rows with different outcomes are in the right order: "
    "0.5 is a coin toss and 1 is perfect."
)
OBJECTIVE = "J is the validation metric, made worse by the contract's penalties on instability and complexity."
ROBUST_GAIN = (
    "The doubly robust gain is how much closer a trial's effects come to the true ones than one effect for all rows "
    "does, in squared error. It tells trials apart better than the metric."
)
MEASURES = {"size": "size (leaves)", "features": "features used", "latency": "latency"}


def name(metric: str | None) -> str:
    return _NAMES.get(metric or "", metric or "")


def higher_is_better(metric: str) -> bool:
    return metric.partition("@")[0] not in _LOSSES


def direction(maximize: bool) -> str:
    return f"{'higher' if maximize else 'lower'} is better"


def meaning(metric: str) -> str:
    family, _, argument = metric.partition("@")
    line = (_LOSSES | _SCORES)[family].format(k=argument)
    return f"{capital(name(metric))} {line}. {capital(direction(higher_is_better(metric)))}."
