"""Posteriors that lie far out in a normal prior, which is at first followed only to 8 sd."""

from dataclasses import replace

from wzgrid.core.arrays import Array, Parameters
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.parameters import NORMAL_REACH, Normal, Parameter
from wzgrid.cosmology.prior import Prior

_NEAR_END, _MOST_SHARE = 2.0, 1e-3
"""A posterior with over this share within so many of the prior's sd of an end is cut there."""
_FURTHEST = 8 * NORMAL_REACH


def _followed(parameter: Parameter, values: Array, weights: Array) -> Parameter:
    """With twice the reach on a side where the posterior meets the end."""
    normal, (low, high) = parameter.prior, parameter.bounds
    assert isinstance(normal, Normal)
    if weights @ (values < low + _NEAR_END * normal.sd) > _MOST_SHARE:
        low += low - normal.mean
    if weights @ (values > high - _NEAR_END * normal.sd) > _MOST_SHARE:
        high += high - normal.mean
    if (low, high) == parameter.bounds:
        return parameter
    further = replace(normal, limits=(low, high))
    if round(further.reach) > _FURTHEST:
        raise WzgridError(
            f"The data put {parameter.name} about {_FURTHEST:g} or more standard deviations from "
            f"the mean of its prior, {normal.mean:g} ± {normal.sd:g}. Check that prior."
        )
    return replace(parameter, prior=further)


def with_tails(prior: Prior, names: list[str], points: Parameters, weights: Array) -> Prior:
    """The same prior, with these normal ones followed as far as a posterior's samples call for."""

    def followed(parameters: tuple[Parameter, ...]) -> tuple[Parameter, ...]:
        return tuple(
            _followed(p, points[p.name], weights) if p.name in names else p for p in parameters
        )

    model = replace(prior.dark_energy, parameters=followed(prior.dark_energy.parameters))
    return replace(prior, others=followed(prior.others), dark_energy=model)
