"""cobaya's priors on nuisance parameters.

A uniform or normal one is a `Parameter`'s own. Any other, and each entry of the `prior` block,
is a factor on top of those, which is normalised in each cell.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.integrate import qmc_quad
from scipy.stats.qmc import Sobol

from wzgrid.core.arrays import Array, Parameters
from wzgrid.core.errors import WzgridError
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.parameters import Normal, Parameter, Role, Speed, Uniform, latex_of
from wzgrid.cosmology.prior import Prior
from wzgrid.theory.background import inside_prior

_TAIL = 2.5e-7
"""Where cobaya's PolyChord cuts an unbounded prior."""
_NORM_ERROR, _NORM_POINTS = 0.003, 4 ** np.arange(5, 9)


@dataclass(frozen=True)
class Factor:
    label: str
    names: frozenset[str]
    """The parameters that it depends on."""
    log_density: Callable[[Parameters], Array]


def nuisance_parameter(name: str, latex: str | None, pdf: Any) -> Parameter:
    """From a frozen scipy distribution."""
    prior: Normal | Uniform
    if pdf.dist.name == "norm":
        prior = Normal(float(pdf.mean()), float(pdf.std()))
    else:
        ends = np.where(np.isfinite(pdf.support()), pdf.support(), pdf.ppf([_TAIL, 1 - _TAIL]))
        prior = Uniform(*ends.tolist())
    return Parameter(name, latex or latex_of(name), Role.NUISANCE, prior, Speed.LIKELIHOOD)


def shape_factors(name: str, pdf: Any) -> Iterator[Factor]:
    if pdf.dist.name not in ("norm", "uniform"):
        yield Factor(f"params.{name}", frozenset({name}), lambda points: pdf.logpdf(points[name]))


def _independent(factors: list[Factor]) -> list[list[Factor]]:
    groups: list[list[Factor]] = []
    for factor in factors:
        joined = [g for g in groups if any(factor.names & other.names for other in g)]
        groups = [g for g in groups if g not in joined] + [sum(joined, [factor])]
    return groups


def _log_mean(prior: Prior, names: list[str], log_f: Callable[[Parameters], Array]) -> float:
    """ln of f's mean over the priors of these parameters; NaN if it cannot be found."""

    def integrand(unit: Array) -> Array:
        unit = unit.reshape(len(unit), -1)
        shares = dict(zip(names, unit, strict=False))
        middle = np.full(unit.shape[1], 0.5)
        points = {
            p.name: p.distribution.quantile(shares.get(p.name, middle)) for p in prior.sampled
        }
        return np.maximum(log_f(prior.complete(points, len(middle))), -1e30)

    size = max(len(names), 1)
    for points in _NORM_POINTS:
        engine = Sobol(size, seed=random_stream(0, "normalisation"))
        found = qmc_quad(integrand, [0] * size, [1] * size, n_points=points, qrng=engine, log=True)
        if found.integral > -1e29 and not found.standard_error - found.integral > np.log(
            _NORM_ERROR
        ):
            return float(found.integral)
    return np.nan


def log_norm(factors: list[Factor], prior: Prior) -> float:
    """ln of the mean of the factors' product over the restricted prior."""
    return sum(_group_norm(group, prior) for group in _independent(factors))


def _group_norm(group: list[Factor], prior: Prior) -> float:
    names = [name for name in prior.names if any(name in factor.names for factor in group)]
    restricted = any(prior.parameter(name).role != Role.NUISANCE for name in names)
    names += [name for name in prior.names if restricted and name not in names]

    def support(points: Parameters) -> Array:
        return np.where(inside_prior(prior, points), 0, -np.inf)

    def product(points: Parameters) -> Array:
        total = np.sum([factor.log_density(points) for factor in group], axis=0)
        return total + support(points) if restricted else total

    found = _log_mean(prior, names, product) - (
        _log_mean(prior, names, support) if restricted else 0
    )
    if np.isnan(found):
        raise WzgridError(
            f"{group[0].label} cannot be normalised: it is zero on nearly all of its parameters' "
            "ranges. Narrow those."
        )
    return found
