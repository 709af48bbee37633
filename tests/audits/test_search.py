"""Each check of a finished search, on a planted fault and on a healthy study."""

import math

import numpy as np
import pytest
from optuna.samplers import RandomSampler, TPESampler

from tests.studies import bowl, finding, raised, scrutiny_of


@pytest.mark.parametrize("sampler", [RandomSampler, TPESampler])
@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_a_healthy_study_passes_every_check(sampler, direction, sign):
    result = scrutiny_of(lambda trial: sign * bowl(trial), sampler=sampler, direction=direction)
    assert [each.status for each in result.findings] == ["passed"] * 7
    assert (result.amendments, result.luck) == ((), 0)


def test_a_few_trials_pass_no_check_that_needs_many():
    result = scrutiny_of(bowl, 5)
    unrun = {each.code for each in result.findings if each.status == "not-run"}
    assert unrun == {"search-edge", "search-idle", "search-convergence", "search-luck"}


@pytest.mark.parametrize(
    ("term", "wider"),
    [
        (lambda t: -t.suggest_int("x", 2, 10), {"low": 2, "high": 14}),
        (lambda t: t.suggest_float("x", 2, 10), {"low": 1, "high": 10}),
        (lambda t: 2 * math.log(t.suggest_float("x", 0.01, 1, log=True)), {"low": 0.001, "high": 1}),
        (lambda t: -t.suggest_int("x", 10, 40, step=10) / 4, {"values": (10, 20, 30, 40, 50, 60)}),
        (lambda t: -3 * math.log2(t.suggest_categorical("x", [16, 32, 64])), {"values": (16, 32, 64, 128, 256)}),
    ],
)
def test_a_range_that_ends_too_soon_is_widened(term, wider):
    result = scrutiny_of(lambda trial: bowl(trial) / 3 + term(trial))
    assert finding(result, "search-edge").columns == ("x",)
    assert result.better_space["x"].model_dump(include=set(wider)) == wider


@pytest.mark.parametrize(
    "term",
    [
        lambda t: -16 * t.suggest_float("subsample", 0.5, 1),
        lambda t: t.suggest_float("x", 0, 8),
        lambda t: t.suggest_int("x", 1, 9),
    ],
)
def test_a_natural_bound_is_no_edge(term):
    assert finding(scrutiny_of(lambda trial: bowl(trial) / 3 + term(trial)), "search-edge").status == "passed"


@pytest.mark.parametrize(
    ("name", "low", "high", "best", "status"),
    [
        ("learning_rate", 0.001, 0.3, 0.1, "suspect"),
        ("optimizer.lr", 0, 0.3, 0.1, "suspect"),
        ("x", 0.001, 1, 0.01, "suspect"),
        ("x", 0.1, 100, 60, "passed"),
        ("dropout_rate", 0.001, 0.5, 0.01, "passed"),
    ],
)
def test_a_linear_scale_is_judged_by_kind_and_evidence(name, low, high, best, status):
    result = scrutiny_of(lambda trial: math.log(trial.suggest_float(name, low, high) / best) ** 2)
    assert finding(result, "space-scale").status == status
    assert result.better_space[name].log == (status == "suspect")


def test_duplicates_are_counted_and_exact_ones_rule_out_luck():
    result = scrutiny_of(lambda trial: (trial.suggest_int("x", 1, 5) - 3) ** 2)
    assert raised(result) == {"search-duplicates": ()}
    assert finding(result, "search-duplicates").message.startswith("35 of 40 trials")
    assert result.luck == 0


@pytest.mark.parametrize(
    "failure", [lambda: math.nan, lambda: math.inf, lambda: -math.inf, lambda: 1e308, lambda: 1 / 0]
)
def test_a_failing_range_is_named_and_cut(failure):
    result = scrutiny_of(lambda trial: bowl(trial) + (failure() if trial.params["lr"] > 0.1 else 0))
    assert raised(result) == {"search-failures": ("lr",)}
    assert "with lr >= 0.1" in finding(result, "search-failures").message
    assert 0.05 < result.better_space["lr"].high <= 0.1


def test_a_failing_category_goes_with_its_children():
    def objective(trial):
        if trial.suggest_categorical("solver", ["a", "b", "c"]) == "b":
            return trial.suggest_float("damping", 1, 2) / 0
        return bowl(trial)

    better = scrutiny_of(objective).better_space
    assert better["solver"].values == ("a", "c")
    assert "damping" not in better.names


def test_a_failing_corner_names_both_parameters_and_cuts_neither():
    result = scrutiny_of(lambda t: bowl(t) + (math.nan if t.params["lr"] > 0.02 and t.params["depth"] > 6 else 0), 90)
    assert set(finding(result, "search-failures").columns) == {"lr", "depth"}
    assert not result.amendments


def test_failures_at_random_blame_no_region():
    result = scrutiny_of(lambda trial: bowl(trial) + (math.nan if trial.number % 7 == 0 else 0))
    assert raised(result) == {"search-failures": ()}


def test_an_idle_parameter_is_fixed_but_one_that_only_interacts_is_not():
    def objective(trial):
        x, y, _ = (trial.suggest_float(name, -1, 1) for name in ("x", "y", "unused"))
        return x * y

    result = scrutiny_of(objective)
    assert finding(result, "search-idle").columns == ("unused",)
    assert result.better_space["unused"].size == 1


def test_a_parameter_that_moves_another_objective_is_not_idle():
    result = scrutiny_of(
        lambda trial: (bowl(trial), trial.suggest_float("x", 0, 1)), directions=["minimize", "maximize"]
    )
    assert finding(result, "search-idle").status == "passed"


def test_an_objective_that_ignores_everything_is_reported():
    assert raised(scrutiny_of(lambda trial: 0 * bowl(trial))) == {"search-idle": ("lr", "depth")}


def test_a_search_that_is_still_improving_has_not_converged():
    class Creeping(RandomSampler):
        def sample_independent(self, study, trial, name, distribution):
            return trial.number / 100

    result = scrutiny_of(lambda trial: trial.suggest_float("x", 0, 2), sampler=Creeping, direction="maximize")
    assert raised(result) == {"search-convergence": ()}


@pytest.mark.parametrize("source", ["surrogate", "fold scores", "repeated configurations"])
def test_the_best_of_pure_noise_is_luck(source):
    rng = np.random.default_rng(0)

    def objective(trial):
        trial.suggest_int("x", 1, 20) if source.startswith("repeated") else bowl(trial)
        errors = rng.normal(0, 0.04, 4)
        scores = np.array([0.7, 0.9, 0.75, 0.85]) + errors
        if source == "fold scores":
            trial.set_user_attr("folds", scores.tolist())
        values.append(scores.mean())
        return values[-1]

    values = []
    result = scrutiny_of(objective, 60, direction="maximize")
    assert finding(result, "search-luck").status == "suspect"
    assert source in finding(result, "search-luck").message
    assert result.luck == pytest.approx(max(values) - 0.8, rel=0.35)
