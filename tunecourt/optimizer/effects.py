"""What the trials say about each parameter, read from a Gaussian process that is fitted to them alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tunecourt.core.effect import Effect
from tunecourt.core.space import Parameter, SearchSpace, Value
from tunecourt.core.survey import LEAST_TRIALS, Landscape, Profile
from tunecourt.core.trial import Goal, Trial
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.loading import load_botorch
from tunecourt.optimizer.standings import merits

_MOST_FITTED, _ALWAYS_FITTED = 250, 3
_LEVELS, _MOST_LEVELS = 13, 40
_BACKGROUND = 16
_FIT_STEPS = 20


def scores(trials: Sequence[Trial], goal: Goal) -> np.ndarray:
    """Merits, with NaN for a trial that failed or was stopped without a comparable step."""
    rows = [row for row, trial in enumerate(trials) if trial.state in ("complete", "stopped") and trial.steps]
    values = np.full(len(trials), np.nan)
    values[rows] = merits([trials[row] for row in rows], goal)
    return values


@dataclass(frozen=True)
class _Process:
    """A fitted process, for the averages over many points that BoTorch's posterior would be slow to give."""

    kernel: Callable[[np.ndarray, np.ndarray], np.ndarray]
    inputs: np.ndarray
    residuals: np.ndarray
    noise: float

    def covariance(self, inputs: np.ndarray) -> np.ndarray:
        return self.kernel(inputs, inputs) + self.noise * np.eye(len(inputs))

    @cached_property
    def precision(self) -> np.ndarray:
        return np.linalg.inv(self.covariance(self.inputs))

    @cached_property
    def weights(self) -> np.ndarray:
        return self.precision @ self.residuals

    def log_likelihood(self, inputs: np.ndarray) -> float:
        covariance = self.covariance(inputs)
        misfit = self.residuals @ np.linalg.solve(covariance, self.residuals)
        return float(-(misfit + np.linalg.slogdet(covariance)[1]) / 2)

    def rescaled(self, least_noise: float) -> "_Process":
        """With the likeliest variances of signal and noise. A search's prior expects a signal; an audit must not."""
        strengths, directions = np.linalg.eigh(self.kernel(self.inputs, self.inputs))
        scales, noises = np.geomspace(1e-3, 4, 37), least_noise + np.geomspace(1e-7, 1.2, 64)
        variances = scales[:, None, None] * np.maximum(strengths, 0) + noises[None, :, None]
        misfits = ((self.residuals @ directions) ** 2 / variances + np.log(variances)).sum(axis=2)
        row, column = np.unravel_index(misfits.argmin(), misfits.shape)
        scale, noise = float(scales[row]), float(noises[column])
        return _Process(lambda left, right: scale * self.kernel(left, right), self.inputs, self.residuals, noise)

    def along(self, inputs: np.ndarray, levels: int) -> tuple[np.ndarray, np.ndarray]:
        """For a block of points at each level: each point's mean, and the covariance of the blocks' averages."""
        cross = self.kernel(inputs, self.inputs).reshape(levels, -1, len(self.inputs))
        prior = self.kernel(inputs, inputs).reshape(levels, cross.shape[1], levels, -1).mean(axis=(1, 3))
        averaged = cross.mean(axis=1)
        return cross @ self.weights, prior - averaged @ self.precision @ averaged.T


def landscape(space: SearchSpace, trials: Sequence[Trial], goal: Goal, noise: float = 0.0) -> Landscape | None:
    """None with too few trials, or where all scored the same. The scores' deviation is known to be at least `noise`."""
    values = scores(trials, goal)
    rows = _fitted_rows(values)
    if len(rows) < LEAST_TRIALS or not np.ptp(values[rows]):
        return None

    load_botorch().result()
    import torch

    from tunecourt.optimizer.surrogate import fitted, light_torch, without_outliers

    cube, values = Cube(space), without_outliers(values[rows])
    points, centre, spread = cube.points([trials[row].params for row in rows]), values.mean(), float(values.std())
    standard, least = (values - centre) / spread, float(np.clip((noise / spread) ** 2, 1e-6, 1))
    with light_torch():
        model = fitted(cube, points, standard, (least, least + 0.03, least + 1), _FIT_STEPS).model

        def kernel(left: np.ndarray, right: np.ndarray) -> np.ndarray:
            with torch.no_grad():
                return model.covar_module.forward(torch.from_numpy(left), torch.from_numpy(right)).numpy()

        constant, variance = model.mean_module.constant.item(), model.likelihood.noise.item()
        process = _Process(kernel, cube.inputs(points)[0], standard - constant, variance).rescaled(least)
        variance = process.noise
        profiles = _profiles(process, cube, points, centre + spread * constant, spread, goal.sign)
    left_out_errors = process.weights / np.diag(process.precision)
    return Landscape(
        profiles=profiles,
        spread=spread,
        explained=float(1 - np.mean(left_out_errors**2)),
        scatter=spread * variance**0.5,
        surplus={trials[row].number: spread * variance * w for row, w in zip(rows, process.weights, strict=True)},
    )


def _evenly(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]


def _fitted_rows(values: np.ndarray) -> np.ndarray:
    """A long study is thinned evenly. Keeping more of its best trials would mistake their luck for merit."""
    rows = np.flatnonzero(~np.isnan(values))
    return np.union1d(_evenly(rows, _MOST_FITTED), rows[np.argsort(-values[rows], kind="stable")[:_ALWAYS_FITTED]])


def _levels(parameter: Parameter) -> tuple[list[Value], np.ndarray]:
    """Values from one end to the other, and their coordinates."""
    alone = Cube.along(parameter)
    count = int(min(parameter.size, _MOST_LEVELS)) if parameter.listed else _LEVELS
    values = list(dict.fromkeys(alone.params(at)[parameter.name] for at in np.linspace(0, 1, count)[:, None]))
    return values, alone.points([{parameter.name: value} for value in values])[:, 0]


def _profiles(
    process: _Process, cube: Cube, points: np.ndarray, centre: float, spread: float, sign: int
) -> dict[str, Profile]:
    """Each curve is averaged over trials that have its parameter, so it stays where the surrogate has seen data."""
    parents = cube.space.parents
    owners, likelihood = np.array(cube.inputs(points)[1]), process.log_likelihood(process.inputs)
    curves = {}
    for axis, parameter in enumerate(cube.space.parameters):
        active = points[~np.isnan(points[:, axis])]
        if len(np.unique(active[:, axis])) > 1:
            (values, coordinates), background = _levels(parameter), _evenly(active, _BACKGROUND)
            grid = np.tile(background, (len(values), 1))
            grid[:, axis] = np.repeat(coordinates, len(background))
            grid = cube.snap(grid) if parameter.name in parents else grid
            curves[parameter.name] = (values, *process.along(cube.inputs(grid)[0], len(values)))
    total = sum(means.mean(axis=1).var() for _, means, _ in curves.values()) or 1.0
    return {
        name: Profile(
            effect=Effect(
                parameter=name,
                values=tuple(values),
                mean=tuple((sign * (centre + spread * means.mean(axis=1))).tolist()),
                deviation=tuple((spread * np.sqrt(np.maximum(np.diag(covariance), 0))).tolist()),
                share=float(means.mean(axis=1).var() / total),
            ),
            covariance=spread**2 * covariance,
            sway=spread * float(means.var(axis=0).mean()) ** 0.5,
            support=likelihood - process.log_likelihood(process.inputs * (owners != name)),
        )
        for name, (values, means, covariance) in curves.items()
    }
