"""The best fit of a cell. With nodes or a transition, chi^2 has many local minima."""

from dataclasses import dataclass, field

import numpy as np

from wzgrid.core.arrays import Array, Parameters, concatenate, select
from wzgrid.cosmology.parameters import Role
from wzgrid.cosmology.prior import Prior
from wzgrid.inference.minimiser import minimise
from wzgrid.inference.objective import Objective, chi_squared
from wzgrid.inference.search_space import SearchSpace
from wzgrid.inference.walls import pressed_walls

AGREEMENT = 0.1
"""Restarts that end within this of each other in chi^2 have found the same minimum."""
_STARTS, _ROUNDS, _LEAST_AGREEING, _ROUNDS_PER_NODE = 64, 8, 3, 2
_CUTS = ((4, 0.5), (9, 0.2))
"""After this many steps, this share of the starts goes on."""
_FEW_STARTS, _TOP_SAMPLES, _MOST_DIMENSIONS = 4, 1024, 20
_SURE_NODES, _MANY_WITNESSES = 3, 8
_SWAPPED_SHARE = 0.35


@dataclass(frozen=True)
class BestFit:
    point: Parameters
    """A batch of one: the sampled and fixed parameters, `log_like` and `chi2`."""
    spread: float = 0.0
    """How far above it, in chi^2, the next best restarts ended."""
    walls: dict[str, float] = field(default_factory=dict)
    """As `Cell.walls`."""


def _has_many_minima(prior: Prior) -> bool:
    free = sum(parameter.sampled for parameter in prior.dark_energy.parameters)
    return free > 2 or (free > 0 and not prior.dark_energy.nests_lcdm)


def _varied(
    space: SearchSpace, samples: Parameters, best: Parameters, rng: np.random.Generator
) -> Parameters:
    """Starts that are no typical samples: crosses with the best so far, and sharp features."""
    starts, parents = space.coordinates(samples), space.coordinates(best)
    own = np.array([parameter.role == Role.DARK_ENERGY for parameter in space.prior.sampled])
    crossed, others = np.split(starts, [len(starts) // 4])
    swapped = own & (rng.random(crossed.shape) < _SWAPPED_SHARE)
    crossed[:] = np.where(swapped, crossed, rng.choice(parents, len(crossed)))
    low, high = space.box[:, own]
    unit = ((others[:, own] - low) / (high - low)).T
    others[:, own] = low + (high - low) * space.prior.dark_energy.sharpened(unit, rng).T
    return space.points(starts)


def _restarts(
    objective: Objective, space: SearchSpace, top: Parameters, rng: np.random.Generator
) -> Parameters:
    """Where descents from the `top` samples end. Rounds go on until several agree on the best."""
    prior, rugged = space.prior, _has_many_minima(space.prior)
    count = min(_STARTS if rugged else _FEW_STARTS, objective.most_starts or _STARTS)
    pool = min(_TOP_SAMPLES if rugged else 4 * count, len(top["chi2"]))
    persistent = count == _STARTS and len(prior.names) <= _MOST_DIMENSIONS
    cuts = [(steps, max(round(share * count), _LEAST_AGREEING)) for steps, share in _CUTS]
    found = select(top, slice(0))
    for turn in range(_ROUNDS if persistent else 1):
        starts = select(top, rng.choice(pool, min(count, pool), replace=False))
        if turn:
            starts = _varied(space, starts, _lowest(found, _FEW_STARTS), rng)
        ends, chi2 = minimise(objective, space, starts, cuts=cuts)
        found = concatenate([ends | {"chi2": chi2}, found])
        agreed = (found["chi2"] < found["chi2"].min() + AGREEMENT / 2).sum() >= _LEAST_AGREEING
        if agreed and turn >= _ROUNDS_PER_NODE * (prior.dark_energy.nodes or 0) - 1:
            break
    return found


def _lowest(points: Parameters, count: int) -> Parameters:
    return select(points, np.argsort(points["chi2"])[:count])


def _with_log_like(prior: Prior, point: Parameters) -> Parameters:
    return point | {"log_like": (prior.nuisance_chi_squared(point) - point["chi2"]) / 2}


def best_fit(
    objective: Objective, samples: Parameters, weights: Array, rng: np.random.Generator
) -> BestFit:
    """Search for the least chi^2 from posterior samples, which hold their derived parameters."""
    prior = objective.prior
    top = _lowest(samples | {"chi2": chi_squared(prior, samples)}, _TOP_SAMPLES)
    if not prior.names:
        return BestFit(top)
    space = SearchSpace.around(prior, samples, weights)
    found = concatenate([_restarts(objective, space, top, rng), top])
    covered = np.broadcast_to(objective.covers(found), found["chi2"].shape)
    # If the posterior itself lies beyond the emulator's training, the check will refine that.
    if covered[-len(top["chi2"]) :].mean() > 0.5:
        found = select(found, covered)
    # Among many nodes, two restarts often share a minimum that is not the lowest.
    witnesses = _MANY_WITNESSES if (prior.dark_energy.nodes or 0) > _SURE_NODES else 1
    best, spread = _lowest(found, 1), float(np.ptp(_lowest(found, 1 + witnesses)["chi2"]))
    walls = pressed_walls(objective, space, best, samples, weights)
    return BestFit(_with_log_like(prior, best), spread, walls)
