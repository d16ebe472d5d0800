"""P(w|z) and its companions as fine histograms, which add up linearly in a model average."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from wzgrid.core.arrays import BLOCK, Array, Parameters, blocks, concatenate, select
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.dark_energy.history import redshift_grid
from wzgrid.cosmology.model import REFERENCE
from wzgrid.cosmology.prior import Prior
from wzgrid.theory.background import inside_prior

W_STEP = 0.002
COARSENING = 5
"""Fine bins in each bin of the smoothed density."""
_CORE, _REACH = 0.3, 6.0
LOG_DENSITY_EDGES = _CORE * np.sinh(_REACH * np.linspace(-1, 1, 1201))
PRIOR_DRAWS = 256 * BLOCK


@dataclass(frozen=True)
class Plane:
    """The grid that a study shares. w = -1 is an edge of both the fine and the coarse bins."""

    z: Array
    w_edges: Array

    @classmethod
    def covering(cls, priors: list[Prior], z_max: float) -> Self:
        limits = np.array([(-1.1, -0.9), *(prior.w_limits(z_max) for prior in priors)])
        steps = (np.array([limits.min(), limits.max()]) + 1) / (W_STEP * COARSENING)
        low, high = COARSENING * np.floor(steps[0] + 1e-6), COARSENING * np.ceil(steps[1] - 1e-6)
        return cls(redshift_grid(z_max), -1 + W_STEP * np.arange(low, high + 1))

    @property
    def coarse_edges(self) -> Array:
        return self.w_edges[::COARSENING]

    @cached_property
    def z_weights(self) -> Array:
        """The trapezium rule for an average over z."""
        weights = np.ones(len(self.z))
        weights[[0, -1]] = 0.5
        return weights / weights.sum()

    @cached_property
    def crossing_edges(self) -> Array:
        return np.linspace(0, self.z[-1], 601)

    def w_bins(self, w: Array) -> Array:
        return _bins((w - self.w_edges[0]) / W_STEP + 1e-6, len(self.w_edges) - 1)

    def flat(self, limits: tuple[float, float]) -> Array:
        """The probability in each bin of a uniform w."""
        low, high = limits[0], max(limits[1], limits[0] + W_STEP)
        return np.diff(np.clip((self.w_edges - low) / (high - low), 0, 1))


def _bins(position: Array, size: int) -> Array:
    """Indices into a flattened (z, bin) table."""
    index = np.clip(position, 0, size - 1, out=position).astype(np.intp)
    index += size * np.arange(len(index))[:, None]
    return index


@dataclass(frozen=True)
class Marginals:
    """Each histogram has the shape (z, bins), and with `point_mass` sums to one at every z."""

    point_mass: float
    """LCDM's share, at exactly w = -1, which no histogram holds."""
    w: Array
    moments: Array
    """(2, z): the means of w + 1 and of its square."""
    w_variance: Array
    """The sum of squared weights in each bin of `w`."""
    smooth: Array
    """`w` on the coarse bins, smoothed without leaking past the prior's edges."""
    log_density: Array
    """ln[rho_DE(z) / rho_DE(0)] on `LOG_DENSITY_EDGES`."""
    crossing: Array
    """The lowest redshift where w = -1; it sums to the probability that there is one."""

    @classmethod
    def of(cls, plane: Plane, prior: Prior, points: Parameters, weights: Array) -> Self:
        rows, size = len(plane.z), len(plane.w_edges) - 1
        w, variance = np.zeros((2, rows * size))
        density = np.zeros(rows * (len(LOG_DENSITY_EDGES) - 1))
        moments = np.zeros((2, rows))
        crossing = np.zeros(len(plane.crossing_edges) - 1)
        for block in [] if prior.model == REFERENCE else blocks(len(weights), 4 * BLOCK):
            dark_energy = prior.equation_of_state(select(points, block))
            tiled = np.tile(weights[block], rows)
            values = dark_energy.w(plane.z)
            moments += [(values + 1) @ weights[block], (values + 1) ** 2 @ weights[block]]
            bins = plane.w_bins(values).ravel()
            w += np.bincount(bins, tiled, len(w))
            variance += np.bincount(bins, tiled * tiled, len(w))
            density += np.bincount(
                _density_bins(dark_energy.log_density(plane.z)), tiled, len(density)
            )
            z = np.nan_to_num(dark_energy.first_crossing(plane.z[-1]), nan=-1)
            crossing += np.histogram(z, len(crossing), (0, plane.z[-1]), weights=weights[block])[0]
        w = w.reshape(rows, size)
        smooth = _smoothed(plane, prior, w, float(weights @ weights))
        is_point = float(prior.model == REFERENCE)
        return cls(
            is_point,
            w,
            moments,
            variance.reshape(w.shape),
            smooth,
            density.reshape(rows, -1),
            crossing,
        )

    @property
    def sd(self) -> Array:
        variance = self.moments[1] - self.moments[0] ** 2
        return np.sqrt(variance * (variance > 1e-12))

    @classmethod
    def mix(cls, parts: list[Self], shares: Array) -> Self:
        def total(name: str) -> Any:
            factors = shares**2 if name == "w_variance" else shares
            return sum(f * getattr(part, name) for f, part in zip(factors, parts, strict=True))

        return cls(float(total("point_mass")), *(total(field.name) for field in fields(cls)[1:]))


def _density_bins(log_density: Array) -> Array:
    size = len(LOG_DENSITY_EDGES) - 1
    position = np.arcsinh(log_density.astype(np.float32) / _CORE)
    return _bins((position / _REACH + 1) * (size / 2), size).ravel()


def _smoothed(plane: Plane, prior: Prior, w: Array, inverse_size: float) -> Array:
    coarse = w.reshape(len(w), -1, COARSENING).sum(axis=2)
    centres = np.arange(coarse.shape[1])
    for z, row in zip(plane.z, coarse, strict=True):
        inside = plane.flat(prior.w_limits(z)).reshape(-1, COARSENING).sum(axis=1) > 1e-9
        inside |= row > 0
        if row.any():
            spread = np.sqrt(max(row @ centres**2 - (row @ centres) ** 2, 0))
            width = max(spread * inverse_size**0.2, 0.1)
            row[inside] = gaussian_filter1d(row[inside], width, mode="reflect")
    return coarse


def prior_draws(prior: Prior, seed: int, size: int = PRIOR_DRAWS) -> Parameters:
    """Draws from the box, less those that the prior leaves out."""
    rng = random_stream(seed, "prior", prior.model, prior.base)
    batches = (prior.draw(BLOCK, rng) for _ in blocks(size))
    return concatenate([select(points, inside_prior(prior, points)) for points in batches])


def equally_weighted(plane: Plane, prior: Prior, points: Parameters) -> Marginals:
    size = len(next(iter(points.values())))
    return Marginals.of(plane, prior, points, np.full(size, 1 / size))
