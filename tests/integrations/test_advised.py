import json

import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from tunecourt import InputError, SearchCV

X, y = make_classification(40, 5, random_state=0)


class Homemade(RegressorMixin, BaseEstimator):
    def __init__(self, rounds=3, table="/home/ana/secret.csv"):
        self.rounds, self.table = rounds, table

    def fit(self, X, y):
        return self

    def predict(self, X):
        return X[:, 0]


def span(name, low, high, integer=False, log=False):
    return {"name": name, "low": low, "high": high, "integer": integer, "log": log, "reason": "Why."}


def choice(name, *values):
    return {"name": name, "values": values, "reason": "Why."}


def advised(llm, model, *items):
    ranges, choices = ([item for item in items if key in item] for key in ("low", "values"))
    llm.script("ProposedSpace", {"ranges": ranges, "choices": choices})
    return SearchCV(model, n_iter=2, cv=2, llm="m", llm_url=llm.url, random_state=0).fit(X, y)


def test_the_llm_proposes_a_space_from_names_and_counts_alone(llm):
    steps = [("fill", SimpleImputer(fill_value="secret")), ("tree", DecisionTreeClassifier())]
    items = span("tree__max_depth", 1, 6, integer=True), choice("fill__strategy", "mean", "median")
    search = advised(llm, Pipeline(steps, memory="secret"), *items)
    depths = {"type": "int", "low": 1, "high": 6, "log": False}
    assert search.space_ == {"tree__max_depth": depths, "fill__strategy": ["mean", "median"]}
    assert search.best_params_.keys() == search.space_.keys()
    [request] = llm.requests
    question = json.loads(request["messages"][1]["content"])
    assert list(question) == ["estimator", "task", "rows", "columns", "scoring", "budget", "parameters"]
    assert "'gini'" in question["parameters"]["tree__criterion"]
    assert "secret" not in json.dumps(request)


@pytest.mark.parametrize(
    ("model", "item", "why"),
    [
        (RandomForestClassifier(2), span("depth", 1, 5), "no parameter that may be tuned"),
        (RandomForestClassifier(2), span("n_jobs", 1, 64, integer=True), "no parameter that may be tuned"),
        (RandomForestClassifier(2), span("max_depth", 1, 5), "1.0 does not suit it"),
        (RandomForestClassifier(2), span("max_features", 0.5, 1.5), "1.5 does not suit it"),
        (RandomForestClassifier(2), span("n_estimators", 1, 1e9, integer=True), "10,000 at most"),
        (RandomForestClassifier(2), span("ccp_alpha", 0, 1, log=True), "log scale"),
        (RandomForestClassifier(2), span("ccp_alpha", 1, 0), "no larger than"),
        (RandomForestClassifier(2), choice("criterion", "gini", "magic"), "'magic' does not suit it"),
        (RandomForestClassifier(2), choice("criterion", "gini"), "from 2 to"),
        (XGBClassifier(n_estimators=2, n_jobs=1), span("subsample", 0.5, 2), "2.0 does not suit it"),
        (XGBClassifier(n_estimators=2, n_jobs=1), choice("device", "cpu", "cuda"), "no parameter that may be tuned"),
        (Homemade(), choice("table", "a.csv", "b.csv"), "no parameter that may be tuned"),
        (Homemade(), span("rounds", -5, 5, integer=True), "-5 does not suit it"),
    ],
)
def test_code_rejects_what_the_estimator_would_not_take_and_keeps_the_rest(llm, model, item, why):
    name = "rounds" if isinstance(model, Homemade) else "n_estimators"
    search = advised(llm, model, item, choice(name, 2, 3))
    assert search.space_ == {name: [2, 3]}
    [rejected] = [ruling for ruling in search.rulings_ if not ruling.accepted]
    assert why in rejected.reason
    assert "secret" not in json.dumps(llm.requests)


def test_without_usable_advice_a_known_estimator_gets_its_usual_space_and_another_an_error(llm):
    with pytest.warns(UserWarning, match="m proposed no usable parameter; depth"):
        assert "max_depth" in advised(llm, DecisionTreeClassifier(), span("depth", 1, 2)).space_
    llm.script("ProposedSpace", (200, {"error": "busy"}))
    with pytest.raises(InputError, match=r"m proposed no space: .* Give a space"):
        SearchCV(LinearDiscriminantAnalysis(), llm="m", llm_url=llm.url).fit(X, y)
    llm.script("ProposedSpace", (404, {"error": {"message": "no such model"}}))
    with pytest.raises(InputError, match="refused"):
        SearchCV(DecisionTreeClassifier(), llm="m", llm_url=llm.url).fit(X, y)
