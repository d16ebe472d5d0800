"""The default ranges of base parameters that keep a posterior from the fit that its data want."""

import numpy as np

from wzgrid.core.arrays import Array, Parameters, Range
from wzgrid.cosmology.parameters import Parameter, Role
from wzgrid.inference.minimiser import minimise
from wzgrid.inference.objective import Objective
from wzgrid.inference.search_space import SearchSpace
from wzgrid.study.config import default_priors

LOST_CHI2 = 2.0
"""A wall counts if chi^2 would fall by more than this beyond it."""
_NEAR, _BEYOND = 0.3, 5.0
"""In the posterior's standard deviations: what is at a wall, and how far past it to look."""
_LEAST_SHARE = 0.03
"""Of the posterior, at the wall. A Gaussian that is cut at its peak has 0.14 there."""
_FILLED = 0.8 / np.sqrt(12)
"""A posterior whose standard deviation is this share of its range just fills it."""


def _opened(parameter: Parameter, best: float, values: Array, weights: Array) -> Range | None:
    """Its range with one end moved out, if the best fit and the posterior lie against that end."""
    low, high = parameter.bounds
    sd = float(np.sqrt(weights @ (values - weights @ values) ** 2))
    wall = low if best - low < high - best else high
    if abs(best - wall) > _NEAR * sd or sd > _FILLED * (high - low):
        return None
    if weights @ (np.abs(values - wall) < _NEAR * sd) < _LEAST_SHARE:
        return None
    if parameter.bounds != default_priors()[parameter.name]:
        return None
    # Every base parameter is positive.
    return (max(low - _BEYOND * sd, low / 2), high) if wall == low else (low, high + _BEYOND * sd)


def pressed_walls(
    objective: Objective, space: SearchSpace, best: Parameters, samples: Parameters, weights: Array
) -> dict[str, float]:
    """The ends of default ranges that cost the best fit over `LOST_CHI2`, by parameter.

    With the CMB, H0 is not sampled. Its range ends a degeneracy on purpose, and is no wall.
    """
    prior, ranges = space.prior, {}
    for parameter in (p for p in prior.sampled if p.role == Role.BASE):
        name = parameter.name
        if wider := _opened(parameter, best[name][0], samples[name], weights):
            ranges[name] = wider
    if not ranges:
        return {}
    end, beyond = minimise(objective, space.with_ranges(ranges), best)
    # The second search tells a gain beyond the walls from one that lay inside them all along.
    if beyond[0] > best["chi2"][0] - LOST_CHI2:
        return {}
    if beyond[0] > minimise(objective, space, best)[1][0] - LOST_CHI2:
        return {}
    nearest = {name: float(np.clip(end[name][0], *prior.parameter(name).bounds)) for name in ranges}
    return {name: wall for name, wall in nearest.items() if wall != end[name][0]}
