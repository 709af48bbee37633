"""Where the next trial is worth most: an acquisition function, maximised over candidates."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
import torch
from botorch.acquisition import (
    AcquisitionFunction,
    PriorGuidedAcquisitionFunction,
    analytic,
    qLogNoisyExpectedImprovement,
)
from botorch.sampling import SobolQMCNormalSampler
from botorch.utils.multi_objective import get_chebyshev_scalarization

from tunecourt.core.advice import Span
from tunecourt.core.space import Params, SearchSpace
from tunecourt.core.trial import Acquisition, Trial
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.designs import first_new
from tunecourt.optimizer.preference import Box
from tunecourt.optimizer.regions import covering
from tunecourt.optimizer.standings import measured, merits
from tunecourt.optimizer.strategy import Setting
from tunecourt.optimizer.surrogate import Surrogate, fitted, informed, soften_tail, standardized

Worth = Callable[[np.ndarray], np.ndarray]

_CANDIDATES = 768
_REFINEMENTS = {True: (), False: (0.08, 0.025, 0.008)}
"""Radii of the local passes. A prior's process is smooth and its scores are noisy, so finer steps gain nothing."""
_LEADERS = 4


def most_promising(
    space: SearchSpace,
    history: Sequence[Trial],
    taken: set[Hashable],
    setting: Setting,
    rng: np.random.Generator,
    preferred: Sequence[Span] = (),
    pending: Sequence[Params] = (),
) -> Params | None:
    """The untried configuration of the highest log worth: gain, times the chance of keeping limits, over cost."""
    cube = Cube(covering(space, history))
    seen = cube.points([trial.params for trial in history])
    surrogate = _surrogate(cube, seen, history, setting, rng)
    means = surrogate.mean(seen)
    allowed = np.array([trial.state != "failed" and setting.goal.allows(trial.measures) for trial in history])
    parts = [_within_limit(cube, seen, measured(history, limit.measure), limit.most) for limit in setting.goal.limits]
    incumbents = seen[allowed]
    if pending:
        surrogate = surrogate.believing(running := cube.points(pending))
        # One that may break a limit sets no bar.
        incumbents = incumbents if setting.goal.limits else np.vstack([incumbents, running])
    if len(incumbents):
        best = surrogate.mean(incumbents).max() if pending else means[allowed].max()
        parts.append(_gain(setting.acquisition, surrogate, incumbents, float(best), rng))
    if belief := setting.belief:
        thrift = belief.thrift(merits(history, setting.goal))
        parts.append(lambda points: -thrift * belief.at(cube, points)[2])
    if belief and not setting.goal.also_minimize:
        parts.append(_informativeness(surrogate, belief.prior.noise_variance))

    def unguided(points: np.ndarray) -> np.ndarray:
        return np.sum([part(points) for part in parts], axis=0)

    def snapped(points: np.ndarray) -> np.ndarray:
        return cube.snap(points if cube.space == space else Box.around(cube, space).clip(points))

    leaders = seen[np.lexsort((-means, ~allowed))[:_LEADERS]]
    uniform = rng.random((_CANDIDATES // 2, cube.dimensions))
    worth: Worth = unguided
    if preferred:
        box = Box(cube, preferred)
        worth, uniform[::2] = _guided(unguided, surrogate, box, len(history)), box.inside(uniform[::2])
    points = snapped(np.vstack([uniform, _around(leaders, _CANDIDATES // 2, 0.2, rng)]))
    values = worth(points)
    for radius in _REFINEMENTS[belief is not None]:
        nearby = snapped(_around(points[np.argsort(-values)[:_LEADERS]], _CANDIDATES // 4, radius, rng))
        points, values = np.vstack([points, nearby]), np.concatenate([values, worth(nearby)])
    best = map(cube.params, points[np.argsort(-values, kind="stable")])
    return first_new(best if cube.space == space else map(Cube(space).nearest, best), taken)


class _LogWorth(AcquisitionFunction):
    """Of points of the cube, where a preference lives, rather than of a surrogate's inputs."""

    _log = True

    def __init__(self, surrogate: Surrogate, worth: Worth) -> None:
        super().__init__(surrogate.model)
        self._worth = worth

    def forward(self, X: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(self._worth(X[:, 0].numpy()))


class _LogPrior(torch.nn.Module):
    def __init__(self, box: Box) -> None:
        super().__init__()
        self._box = box

    def forward(self, X: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(self._box.log_density(X.numpy()))


def _guided(worth: Worth, surrogate: Surrogate, box: Box, trials: int) -> Worth:
    """piBO: the worth, times the preference's density to a power that fades as trials come in."""
    guided = PriorGuidedAcquisitionFunction(
        _LogWorth(surrogate, worth), _LogPrior(box), log=True, prior_exponent=box.exponent(trials)
    )
    return lambda points: guided(torch.from_numpy(points)[:, None]).numpy()


def _around(centres: np.ndarray, count: int, radius: float, rng: np.random.Generator) -> np.ndarray:
    points = centres[rng.integers(len(centres), size=count)]
    points = np.where(np.isnan(points), rng.random(points.shape), points)
    return np.clip(points + radius * rng.standard_normal(points.shape), 0, 1)


def _surrogate(
    cube: Cube, seen: np.ndarray, history: Sequence[Trial], setting: Setting, rng: np.random.Generator
) -> Surrogate:
    goal = setting.goal
    if setting.belief and not goal.also_minimize:
        return informed(cube, history, goal, setting.belief)
    values = merits(history, goal)
    if (spread := values.max() - np.median(values)) > 0:
        values = soften_tail(values, float(np.median(values)), spread)
    if goal.also_minimize:
        # ParEGO: each trial aims at another trade-off, and together they trace the front.
        others = [-_compressed(measured(history, name)) for name in goal.also_minimize]
        objectives = torch.from_numpy(np.column_stack([values, *others]))
        weights = torch.from_numpy(rng.dirichlet(np.ones(objectives.shape[1])))
        values = get_chebyshev_scalarization(weights, objectives)(objectives, None).numpy()
    return fitted(cube, seen, standardized(values))


def _compressed(values: np.ndarray) -> np.ndarray:
    """Sizes and times span orders of magnitude."""
    return np.log(values) if values.min() > 0 else values


def _evaluated(function: Callable[[torch.Tensor], torch.Tensor], surrogate: Surrogate) -> Worth:
    def worth(points: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return function(surrogate.inputs(points)[:, None]).numpy()

    return worth


def _gain(name: Acquisition, surrogate: Surrogate, seen: np.ndarray, best: float, rng: np.random.Generator) -> Worth:
    """`best` is a posterior mean: improving on the luckiest score would chase noise."""
    model = surrogate.model
    if name == "nei":
        sampler = SobolQMCNormalSampler(torch.Size([32]), seed=int(rng.integers(2**31)))
        leaders = surrogate.inputs(seen[np.argsort(-surrogate.mean(seen))[: 2 * _LEADERS]])
        return _evaluated(qLogNoisyExpectedImprovement(model, leaders, sampler, prune_baseline=False), surrogate)
    if name == "ucb":
        bound = analytic.UpperConfidenceBound(model, beta=4.0)
        return _evaluated(lambda at: torch.nn.functional.softplus(bound(at) - best, beta=10).log(), surrogate)
    if name == "pi":
        return _evaluated(analytic.LogProbabilityOfImprovement(model, best + 0.05), surrogate)
    return _evaluated(analytic.LogExpectedImprovement(model, best), surrogate)


def _informativeness(surrogate: Surrogate, noise: float) -> Worth:
    """The factor of augmented EI. Next to earlier trials, one more noisy score teaches little and blends poorly."""

    def log_share(at: torch.Tensor) -> torch.Tensor:
        variance = surrogate.model.posterior(at).variance.ravel().clamp_min(1e-9)
        return torch.log1p(-(noise / (variance + noise)).sqrt())

    return _evaluated(log_share, surrogate)


def _within_limit(cube: Cube, seen: np.ndarray, values: np.ndarray, most: float) -> Worth:
    """The log chance that a measure stays within its limit."""
    room = -_compressed(np.append(values, most))
    room = (room - room[:-1].mean()) / (room[:-1].std() if np.ptp(room[:-1]) else 1)
    surrogate = fitted(cube, seen, room[:-1])
    return _evaluated(analytic.LogProbabilityOfImprovement(surrogate.model, float(room[-1])), surrogate)
