"""Why a term is what it is: the answer to "why", and the comment above it in the file."""

from tunecourt.core.contract import Contract
from tunecourt.core.draft import Draft
from tunecourt.core.text import some

_METRICS = {
    "auc": "The chance that a positive row ranks above a negative one: for a decision that uses the whole order.",
    "aucpr": "Average precision: it weighs the top of the order most, which suits a rare outcome.",
    "kendall": "How often two rows are put in the right order: for a decision that uses the whole order.",
    "spearman": "The correlation of the model's ranks with the target's: it judges the whole order.",
    "lift": "The top's mean outcome over everyone's: only the top is acted on, so only the top is scored.",
    "gain": "The share of the whole outcome that the top holds: only the top is acted on.",
    "ndcg": "How near the top is to the best possible, with its first rows counting most.",
    "profit": "Margin x target - cost over the top: the decision in money.",
    "qini": "How much more the action changes in this order than in a random one: it needs the experiment.",
    "uplift": "Treated less control in the top: what the action changes where it would be used.",
}
_LOSS = "A loss of the predicted value itself: for a decision that uses the values, not only their order."
_SET = {
    "data": "The table. A relative path starts at this file's folder.",
    "target": "The outcome to rank by. It is never a feature.",
    "positive": "The class of interest: the model ranks rows by their chance of it.",
    "first": "The end of the target that gets the highest score.",
    "missing": "Codes that mean no value. Rows with no target are dropped, and counted.",
    "unit": "What one row is. It tells a reader, and an LLM, what is ranked.",
    "decision": "What is done with the ranking. The metric follows from it.",
    "moment": "When a row is ranked. A column that is not known by then is a leak.",
    "time": "The latest period is the holdout and folds roll forward, so the model never trains on the future.",
    "horizon": "How long an outcome takes to be known. Rows that are younger at a cut do not train for it.",
    "entity": "Who a row is about, so that knowing one of its rows cannot flatter the score on another.",
    "treatment": "The randomised arm. With it, the model ranks by what the action changes.",
    "control": "The arm that was left alone, against which the effect is measured.",
    "exclude": "Columns that no model sees. One that is known only after the ranking flatters every score.",
    "keep": "Columns vouched for as known when a row is ranked.",
    "rule": "Today's rule. A pass must show a gain over it.",
    "groups": "Each group is judged too. One that is shown to be worse off than under the baseline fails the run.",
    "budget": "The trials to spend, failed ones too. Beyond about 30, more seldom gain much.",
}
UNSET = {
    "time": "The holdout is drawn at random, so the verdict says nothing of later rows.",
    "rule": "The baseline is the best single column, or random targeting in an experiment.",
    "groups": "No group can fail the run, though weak segments are still reported.",
}


def reason(name: str, draft: Draft) -> str:
    value, text = draft.terms.get(name), _SET.get(name) or Contract.model_fields[name].description or ""
    if name == "metric" and value:
        text = _METRICS.get(value.partition("@")[0], _LOSS)
    if name == "exclude" and (found := [column for column in value or () if column in draft.screened]):
        text += f" The leakage screen found {some(found, 20)}."
    return text
