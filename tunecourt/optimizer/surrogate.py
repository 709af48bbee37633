"""BoTorch Gaussian processes over the cube: fitted to the trials alone, or given by a prior."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import torch
from botorch.models import SingleTaskGP
from botorch.optim.fit import fit_gpytorch_mll_scipy
from gpytorch.constraints import GreaterThan, Interval
from gpytorch.kernels import LinearKernel, MaternKernel, ScaleKernel
from gpytorch.likelihoods import FixedNoiseGaussianLikelihood, GaussianLikelihood
from gpytorch.means import LinearMean
from gpytorch.mlls import ExactMarginalLogLikelihood
from gpytorch.priors import LogNormalPrior

from tunecourt.core.trial import Goal, Trial
from tunecourt.optimizer.belief import Belief
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.standings import merits

_FIT_STEPS = 12
_OFFSET_SPREAD = 10.0
_LENGTHSCALE_ON_PRIOR_AXIS, _LENGTHSCALE_ELSEWHERE = 3.0, 0.7
_TRANSFER_SHARE = 0.5
"""What an earlier run learned beyond the prior holds here by this share, give or take as much."""


@contextmanager
def light_torch() -> Iterator[None]:
    """One thread is fastest for matrices this small, and gives the same numbers on any count of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        # The caller may have turned gradients off. The warnings are of added jitter, and fits cut short on purpose.
        with torch.inference_mode(False), torch.enable_grad(), warnings.catch_warnings(action="ignore"):
            yield
    finally:
        torch.set_num_threads(threads)


@dataclass(frozen=True)
class Surrogate:
    model: SingleTaskGP
    encode: Callable[[np.ndarray], np.ndarray]

    def inputs(self, points: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(self.encode(points))

    def mean(self, points: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            # As a batch of single points, or the covariance of every pair is computed too.
            return self.model.posterior(self.inputs(points)[:, None]).mean.numpy().ravel()

    def believing(self, points: np.ndarray) -> "Surrogate":
        """As if these points had scored their posterior mean. Little is then left to learn beside a running trial."""
        means, likelihood = torch.from_numpy(self.mean(points))[:, None], self.model.likelihood
        is_fixed = isinstance(likelihood, FixedNoiseGaussianLikelihood)
        noise = likelihood.noise.min().expand_as(means) if is_fixed else None
        with torch.no_grad():
            model = self.model.condition_on_observations(self.inputs(points), means, noise=noise)
        return replace(self, model=cast(SingleTaskGP, model))


def standardized(values: np.ndarray) -> np.ndarray:
    """Equal values can have a deviation of 1e-17, so their range decides."""
    return (values - values.mean()) / values.std() if np.ptp(values) else np.zeros(len(values))


def soften_tail(values: np.ndarray, start: float, scale: float) -> np.ndarray:
    """How bad a bad configuration is says little about the good ones, so values below `start` are drawn in."""
    return np.where(values < start, start - scale * np.log1p(np.maximum(start - values, 0) / scale), values)


def without_outliers(values: np.ndarray) -> np.ndarray:
    """The values, with those far below the rest drawn in."""
    if len(values) >= 5 and (spread := np.quantile(values, 0.9) - np.median(values)) > 0:
        return soften_tail(values, np.median(values) - 3 * spread, 2 * spread)
    return values


def fitted(
    cube: Cube,
    points: np.ndarray,
    values: np.ndarray,
    noise: tuple[float, float, float] = (1e-6, 1e-3, 0.5),
    steps: int = _FIT_STEPS,
) -> Surrogate:
    """A Matérn process whose lengthscales and noise are learned from these standardised values.

    `noise` is the least, the first and the largest variance to try.
    """

    def encode(at: np.ndarray) -> np.ndarray:
        return cube.inputs(at)[0]

    inputs = torch.from_numpy(encode(points))
    width = inputs.shape[1]
    lengthscale = 0.25 * width**0.5
    matern = MaternKernel(
        ard_num_dims=width,
        lengthscale_prior=LogNormalPrior(np.log(lengthscale) + 0.6, 0.75),
        lengthscale_constraint=GreaterThan(0.02, initial_value=lengthscale),
    )
    kernel = ScaleKernel(matern, outputscale_prior=LogNormalPrior(1.0, 1.0), outputscale_constraint=GreaterThan(0.01))
    kernel.outputscale = 1.0
    likelihood = GaussianLikelihood(noise_constraint=Interval(noise[0], noise[2], initial_value=noise[1]))
    model = SingleTaskGP(
        inputs, torch.from_numpy(values)[:, None], likelihood=likelihood, covar_module=kernel, outcome_transform=None
    )
    fit_gpytorch_mll_scipy(ExactMarginalLogLikelihood(likelihood, model), options={"maxiter": steps})
    return Surrogate(model.eval(), encode)


def informed(cube: Cube, history: Sequence[Trial], goal: Goal, belief: Belief) -> Surrogate:
    """The prior's process, conditioned on the trials. Only this table's offset and scale are left to learn."""
    prior, plain = belief.prior, replace(belief, experience=())
    earlier = [informed(cube, belief.retold(cube, run.trials), run.goal, plain) for run in belief.experience]
    learned = np.array([prior.lengthscales[name] for name in prior.axes.names])
    names = cube.inputs(np.empty((0, cube.dimensions)))[1]
    own = np.array([_LENGTHSCALE_ON_PRIOR_AXIS if n in prior.lengthscales else _LENGTHSCALE_ELSEWHERE for n in names])

    def encode(at: np.ndarray) -> np.ndarray:
        """Columns for the Matérn term, then for the linear term, and last the mean."""
        where, mean, _, factors = belief.at(cube, at)
        lessons = [_TRANSFER_SHARE * (run.mean(at) - mean) / len(earlier) for run in earlier]
        offset = np.full(len(at), _OFFSET_SPREAD)
        linear = [factors, *lessons, offset]
        return np.column_stack([where / learned, cube.inputs(at)[0] / own, *linear, mean + sum(lessons)])

    inputs = torch.from_numpy(encode(cube.points([trial.params for trial in history])))
    smooth, width = len(learned) + len(own), inputs.shape[1]
    matern = ScaleKernel(MaternKernel(active_dims=range(smooth)).initialize(lengthscale=1.0))
    linear = LinearKernel(active_dims=range(smooth, width - 1)).initialize(variance=torch.ones(1))
    kernel = (matern.initialize(outputscale=prior.matern_variance) + linear).double()
    with torch.random.fork_rng(devices=[]):  # its constructor draws weights from the caller's generator
        mean = LinearMean(width, bias=False)
    mean.weights.data = torch.eye(width)[:, -1:]
    # A trial stopped halfway saw half of the folds.
    noise = prior.noise_variance * np.array([1.0 if trial.state == "complete" else 2.0 for trial in history])
    with torch.no_grad():
        covariance = kernel(inputs).to_dense().numpy() + np.diag(noise)
    values = _on_prior_scale(merits(history, goal), inputs[:, -1].numpy(), covariance)
    model = SingleTaskGP(
        inputs,
        torch.from_numpy(values)[:, None],
        torch.from_numpy(noise)[:, None],
        covar_module=kernel,
        mean_module=mean,
        outcome_transform=None,
    )
    return Surrogate(model.eval(), encode)


def _on_prior_scale(values: np.ndarray, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The values times the scale that makes them most likely under the prior, which solves a quadratic."""
    values = standardized(values)
    if not values.any():
        return values
    values = standardized(without_outliers(values))
    solved = np.linalg.solve(covariance, values)
    square, cross = values @ solved, mean @ solved
    return values * (cross + np.sqrt(cross**2 + 4 * square * (len(values) - 1))) / (2 * square) + mean.mean()
