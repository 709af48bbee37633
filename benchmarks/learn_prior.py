"""Learn an engine's prior from real tables: `python -m benchmarks.learn_prior [ENGINE]`.

As in HyperBO, one Gaussian process is fitted to all tables at once, by the sum of their marginal likelihoods.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.tabulate import ENGINES, tabulate
from tunecourt.core.prior import Prior, Thrift
from tunecourt.core.space import Params, SearchSpace
from tunecourt.optimizer.belief import basis, positions, trait_row
from tunecourt.optimizer.cube import Cube
from tunecourt.optimizer.surrogate import soften_tail

Tabulated = dict[str, Any]

FACTORS = 8
PORTFOLIO = 3
COST_PRICE = 0.15
"""What a portfolio would give up, in units of a table's spread, to save the time of a typical trial."""
THRIFT = Thrift(trait="log_rounds", at=(3.0, 4.1), powers=(1.0, 0.35))
"""Where a probe learns for 60 rounds rather than 20, the best configurations are slow ones, and win by far more."""


def normalized(scores: np.ndarray) -> np.ndarray:
    """In units of the distance from the median to the best tenth, with the bad tail drawn in as at run time."""
    centred = (scores - np.median(scores)) / (np.quantile(scores, 0.9) - np.median(scores))
    return soften_tail(centred, -3, 2)


def learn(engine: str, axes: SearchSpace, defaults: Params, tables: Sequence[Tabulated]) -> Prior:
    cube = Cube(axes)
    ranges = {
        name: (min(t["traits"][name] for t in tables), max(t["traits"][name] for t in tables))
        for name in tables[0]["traits"]
    }
    where = np.array([positions(axes, {}, cube, cube.points([t["params"] for t in x["trials"]])) for x in tables])
    functions = np.array([basis(at) for at in where])
    traits = np.array([trait_row(ranges, table["traits"]) for table in tables])
    scores = np.array([normalized(np.array([t["value"] for t in table["trials"]])) for table in tables])
    costs = np.log([[t["cpu_seconds"] for t in table["trials"]] for table in tables])
    costs -= costs.mean(axis=1, keepdims=True)
    process = _fit_process(where, functions, traits, scores)
    tested = np.array([normalized(np.array([t["value"] + t["test"] for t in table["trials"]])) for table in tables])
    fullest = max(tables, key=lambda table: len(table["trials"][0]["params"]))
    return Prior(
        engine=engine,
        tables=len(tables),
        axes=axes,
        defaults=defaults,
        traits=ranges,
        portfolio=tuple(fullest["trials"][index]["params"] for index in _portfolio(tested, costs.mean(axis=0))),
        mean=process["mean"].round(4).tolist(),
        log_cost=_fit_cost(functions, traits, costs).round(4).tolist(),
        thrift=THRIFT,
        factors=process["factors"].round(4).tolist(),
        lengthscales=dict(zip(axes.names, np.exp(process["lengthscales"]).round(3), strict=True)),
        matern_variance=np.exp(process["matern"]).round(4),
        noise_variance=np.exp(process["noise"]).round(4),
    )


def _fit_process(where: np.ndarray, functions: np.ndarray, traits: np.ndarray, scores: np.ndarray) -> dict[str, Any]:
    at, phi, row, y = map(torch.from_numpy, (where, functions, traits, scores))
    rng, width = np.random.default_rng(0), functions.shape[2]
    start = {
        "mean": np.zeros((traits.shape[1], width)),
        "factors": 0.05 * rng.standard_normal((FACTORS, width)),
        "lengthscales": np.full(where.shape[2], 0.7),
        "matern": np.array(-1.0),
        "noise": np.array(-1.5),
    }
    learned = {name: torch.tensor(value, requires_grad=True) for name, value in start.items()}
    optimizer = torch.optim.Adam(learned.values(), lr=0.04)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps := 150)
    for _ in range(steps):
        scaled = at / learned["lengthscales"].exp()
        distance = 5**0.5 * torch.cdist(scaled, scaled)
        factors = phi @ learned["factors"].T
        covariance = learned["matern"].exp() * (1 + distance + distance**2 / 3) * (-distance).exp()
        # The constant leaves each table's offset free.
        covariance = covariance + factors @ factors.mT + 100 + learned["noise"].exp() * torch.eye(y.shape[1])
        mean = (phi @ (row @ learned["mean"])[..., None])[..., 0]
        process = torch.distributions.MultivariateNormal(mean, scale_tril=torch.linalg.cholesky(covariance))
        # Few tables speak for each trait, so those rows are shrunk hardest.
        shrinkage = 2 * learned["mean"][0].square().sum() + 6 * learned["mean"][1:].square().sum()
        optimizer.zero_grad()
        (shrinkage + 10 * learned["factors"].square().sum() - process.log_prob(y).sum()).backward()
        optimizer.step()
        schedule.step()
    return {name: value.detach().numpy() for name, value in learned.items()}


def _fit_cost(functions: np.ndarray, traits: np.ndarray, costs: np.ndarray) -> np.ndarray:
    centred = functions - functions.mean(axis=1, keepdims=True)
    design = np.einsum("tk,tnf->tnkf", traits, centred).reshape(costs.size, -1)
    weights = np.linalg.solve(design.T @ design + 20 * np.eye(design.shape[1]), design.T @ costs.ravel())
    return weights.reshape(traits.shape[1], -1)


def _portfolio(scores: np.ndarray, log_cost: np.ndarray) -> list[int]:
    """Greedily, the configuration that most raises the best score so far, over tables, for its cost."""
    best, chosen = np.full((len(scores), 1), -np.inf), []
    for _ in range(PORTFOLIO):
        worth = np.maximum(scores, best).mean(axis=0) - COST_PRICE * np.exp(log_cost)
        worth[chosen] = -np.inf
        chosen.append(int(worth.argmax()))
        best = np.maximum(best, scores[:, chosen[-1:]])
    return chosen


def main(name: str) -> None:
    prior = learn(name, ENGINES[name].axes, ENGINES[name].defaults, tabulate(name))
    file = Path(__file__).parent.parent / "tunecourt" / "models" / "priors" / f"{name}.json"
    file.write_text(prior.model_dump_json() + "\n")
    print(f"Wrote {file} from {prior.tables} tables.")


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "xgboost")
