"""The best fit of a cell. With nodes or a transition, chi^2 has many local minima."""

from dataclasses import replace

import numpy as np

from wzgrid.core.arrays import Array, Parameters, point_at
from wzgrid.cosmology.parameters import Normal, Role
from wzgrid.cosmology.prior import Prior
from wzgrid.inference.descent import Descents
from wzgrid.inference.evolution import maximise
from wzgrid.inference.importance.sampler import Estimate
from wzgrid.inference.posterior import Posterior
from wzgrid.theory.fast import FastTheory

AGREEMENT = 0.1
"""Restarts that end within this of each other in chi^2 have found the same minimum."""
_STARTS, _ROUNDS, _LEAST_AGREEING, _ROUNDS_PER_NODE = 64, 8, 3, 2
_SCHEDULE = ((1.0, 4), (0.5, 5), (0.2, 30))
"""The share of the starts that goes on, and for how many steps."""
_FEW_STARTS, _TOP_SAMPLES, _MOST_DIMENSIONS = 4, 1024, 20
_SURE_NODES, _MANY_WITNESSES = 3, 8
_SWAPPED_SHARE = 0.35
_HUBBLE_WALL, _WALL_STIFFNESS = 0.05, 10.0


def chi_squared(prior: Prior, columns: Parameters) -> Array:
    """-2 ln L, with the Gaussian priors of nuisance parameters counted, as Planck does."""
    return -2 * columns["log_like"] + prior.nuisance_chi_squared(columns)


class _Objective:
    """chi^2, with the ends of the H0 range as soft walls that a descent can slide along."""

    def __init__(self, posterior: Posterior) -> None:
        prior, theory = posterior.prior, posterior.theory
        self._posterior, (low, high) = posterior, prior.hubble_range
        self._walls = (
            (low + _HUBBLE_WALL, high - _HUBBLE_WALL) if prior.basis.solves_hubble else None
        )
        wider = replace(prior, hubble_range=(0.8 * low, 1.2 * high))
        self._theory = FastTheory(wider, theory.needs, theory.emulator)
        self._terms = [term for data in posterior.datasets for term in data.terms]
        self._shapes = [term.gaussian for term in self._terms]

    def __call__(self, unit: Array) -> tuple[Array, Array]:
        prior, points = self._posterior.prior, self._posterior.transform(unit)[0]
        prediction = self._theory.predict(points)
        residuals = [
            (points[p.name][None] - p.prior.mean) / p.prior.sd
            for p in prior.others
            if p.role == Role.NUISANCE and isinstance(p.prior, Normal)
        ]
        if self._walls:
            hubble = prediction.parameters["H0"]
            residuals.append(_WALL_STIFFNESS * (hubble - hubble.clip(*self._walls))[None])
        chi2 = np.zeros(unit.shape[1]) + sum(residual[0] ** 2 for residual in residuals)
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            for term, shape in zip(self._terms, self._shapes, strict=True):
                values = term.observable(prediction)
                chi2 -= 2 * term.log_likelihood(values)
                if shape.observable is not term.observable:
                    values = shape.observable(prediction)
                residuals.append(shape.matrix @ values - shape.data[:, None])
        chi2 = np.where(prediction.valid & ~np.isnan(chi2), chi2, np.inf)
        return chi2, np.vstack([np.zeros((1, len(chi2))), *residuals])


def _scored(posterior: Posterior, x: Array) -> Array:
    """chi^2 inside the prior, and infinity outside."""
    points, log_prior = posterior.transform(x)
    values = {"log_like": posterior.log_likelihood(posterior.theory.predict(points))}
    return np.where(log_prior > -np.inf, chi_squared(posterior.prior, points | values), np.inf)


def _varied(posterior: Posterior, samples: Array, best: Array, rng: np.random.Generator) -> Array:
    """Starts that are no typical samples: crosses with the best so far, and sharp features."""
    starts, model = samples.copy(), posterior.prior.dark_energy
    crossed = starts[:, : starts.shape[1] // 4]
    parents = best[:, rng.integers(best.shape[1], size=crossed.shape[1])]
    swapped = posterior.loose[:, None] & (rng.random(crossed.shape) < _SWAPPED_SHARE)
    crossed[:] = np.where(swapped, crossed, parents)
    rows = [posterior.prior.names.index(p.name) for p in model.parameters if p.sampled]
    starts[rows, crossed.shape[1] :] = model.sharpened(starts[rows, crossed.shape[1] :], rng)
    return starts


def _restarts(
    posterior: Posterior, estimate: Estimate, chi2: Array, rugged: bool, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Where descents end, and their chi^2. Rounds go on until several agree on the best."""
    x, objective, count = estimate.x, _Objective(posterior), _STARTS if rugged else _FEW_STARTS
    metric = np.linalg.inv(np.atleast_2d(np.cov(x, aweights=estimate.weights)))
    top = np.argsort(chi2)[: _TOP_SAMPLES if rugged else 4 * count]
    ends, found = np.empty((len(x), 0)), np.empty(0)
    for turn in range(_ROUNDS if rugged and len(x) <= _MOST_DIMENSIONS else 1):
        starts = x[:, rng.choice(top, min(count, len(top)), replace=False)]
        if turn:
            starts = _varied(posterior, starts, ends[:, np.argsort(found)[:_FEW_STARTS]], rng)
        descents = Descents(objective, metric, starts.T.copy())
        for share, steps in _SCHEDULE:
            descents.keep_best(max(round(share * count), _FEW_STARTS))
            descents.descend(steps)
        ends = np.hstack([ends, descents.x.T])
        found = np.append(found, _scored(posterior, descents.x.T))
        agreed = (found < found.min() + AGREEMENT / 2).sum() >= _LEAST_AGREEING
        if agreed and turn >= _ROUNDS_PER_NODE * (posterior.prior.dark_energy.nodes or 0) - 1:
            break
    return ends, found


def best_fit(
    posterior: Posterior, estimate: Estimate, samples: Parameters, rng: np.random.Generator
) -> tuple[dict[str, float], float]:
    """The columns and chi2 of the best point, and how far the next best restarts ended above it."""
    prior, model, x = posterior.prior, posterior.prior.dark_energy, estimate.x
    chi2, spread = chi_squared(prior, samples), 0.0
    if len(x):
        free = sum(parameter.sampled for parameter in model.parameters)
        ends, found = _restarts(
            posterior, estimate, chi2, free > 2 or (free > 0 and not model.nests_lcdm), rng
        )
        if model.restriction or not np.isfinite(found).any():
            # A descent stops where it meets a restriction; this slides along it.
            peak = maximise(lambda trials: -_scored(posterior, trials) / 2, x, -chi2 / 2, rng)
            ends = np.column_stack([ends, peak])
            found = np.append(found, _scored(posterior, peak[:, None]))
        top = np.argsort(chi2)[:_TOP_SAMPLES]
        ends, found = np.hstack([ends, x[:, top]]), np.append(found, chi2[top])
        # If the posterior itself lies beyond the emulator's training, the check will refine that.
        covered = posterior.theory.covers(posterior.transform(ends)[0])
        if covered[-len(top) :].mean() > 0.5:
            found[~covered] = np.inf
        # Among many nodes, two restarts often share a minimum that is not the lowest.
        witnesses = _MANY_WITNESSES if (model.nodes or 0) > _SURE_NODES else 1
        first, second = np.argsort(found)[[0, witnesses]]
        x, spread = ends[:, [first]], float(found[second] - found[first])
    best = posterior.columns(x)
    return point_at(best | {"chi2": chi_squared(prior, best)}, 0), spread
