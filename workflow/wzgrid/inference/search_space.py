"""Where a minimiser may go, in coordinates whose unit is the posterior's width."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array, Parameters, Range
from wzgrid.cosmology.parameters import Role
from wzgrid.cosmology.prior import Prior

_NEAREST, _FURTHEST, _SECTIONS, _ZOOMS = 1e-6, 100.0, 8, 5
"""The search for a restriction's edge, which finds its distance to 0.1%."""
_RETREATS = np.append(0, np.geomspace(1e-3, 10, 24))


def _straightened(prior: Prior, values: Array) -> Array:
    """In the logarithm for the parameters that ask for it. The last axis runs over all."""
    logarithmic = [parameter.logarithmic for parameter in prior.sampled]
    return np.log(values, out=values.astype(float), where=logarithmic)


@dataclass(frozen=True)
class SearchSpace:
    """The last axis of an array of coordinates runs over the sampled parameters.

    Each is linear in its parameter, or in its logarithm. The sampler's cube would not do, since it
    squeezes the tails of a normal prior to nothing.
    """

    prior: Prior
    bounds: Array
    """(2, parameters): their lowest and highest values."""
    units: Array
    """The posterior's width along each axis, with the other parameters held."""
    metric: Array
    """The posterior's inverse covariance in these coordinates."""
    derived_widths: dict[str, float]
    """The posterior's standard deviation in each derived parameter that the prior bounds."""

    @classmethod
    def around(cls, prior: Prior, samples: Parameters, weights: Array) -> Self:
        """The prior's range, scaled to a posterior whose samples include the derived parameters."""
        x = _straightened(prior, np.column_stack([samples[name] for name in prior.names]))
        precision = np.linalg.inv(np.atleast_2d(np.cov(x.T, aweights=weights)))
        units = np.diag(precision) ** -0.5
        varying = [name for name in prior.derived_ranges if np.ptp(samples[name]) > 0]
        widths = {name: float(np.cov(samples[name], aweights=weights)) ** 0.5 for name in varying}
        bounds = np.transpose([parameter.bounds for parameter in prior.sampled])
        return cls(prior, bounds, units, precision * np.outer(units, units), widths)

    def with_ranges(self, ranges: dict[str, Range]) -> Self:
        own = dict(zip(self.prior.names, self.bounds.T, strict=True))
        return replace(self, bounds=np.transpose(list((own | ranges).values())))

    @cached_property
    def box(self) -> Array:
        """The coordinates of `bounds`."""
        return _straightened(self.prior, self.bounds) / self.units

    def coordinates(self, points: Parameters) -> Array:
        values = np.column_stack([points[name] for name in self.prior.names])
        return np.clip(_straightened(self.prior, values) / self.units, *self.box)

    def points(self, x: Array) -> Parameters:
        """The batch at these coordinates, with the fixed parameters."""
        values = x.reshape(-1, len(self.units)) * self.units
        np.exp(values, out=values, where=[p.logarithmic for p in self.prior.sampled])
        columns = np.clip(values, *self.bounds).T.copy()
        return self.prior.complete(dict(zip(self.prior.names, columns, strict=True)), len(values))

    def allows(self, x: Array) -> Array:
        """Whether the dark energy model's restriction holds. It costs no likelihood."""
        with np.errstate(all="ignore"):
            allowed = self.prior.dark_energy.allows(self.points(x))
        return np.broadcast_to(allowed, x[..., 0].size).reshape(x.shape[:-1])

    def edge_normals(self, x: Array) -> Array:
        """For each row, n such that the restriction ends near the plane n . step = 1.

        A restriction only says yes or no, so n comes from the distance to a no along each axis.
        """
        own = np.array([parameter.role == Role.DARK_ENERGY for parameter in self.prior.sampled])
        axes = np.eye(len(own))[own]
        directions, sections = np.vstack([axes, -axes]), np.arange(1, _SECTIONS + 1)
        inside = np.full((len(x), len(directions)), _NEAREST)
        ratio, met = _FURTHEST / _NEAREST, np.zeros(inside.shape, bool)
        for _ in range(_ZOOMS):
            ratio **= 1 / _SECTIONS
            distances = inside[..., None] * ratio**sections
            refused = ~self.allows(x[:, None, None] + distances[..., None] * directions[:, None])
            met |= refused.any(axis=-1)
            inside *= ratio ** refused.argmax(axis=-1)
        return (met / inside) @ directions

    def retreated(self, x: Array, outwards: Array) -> Array:
        """Each point, moved against a unit vector until the restriction allows it."""
        path = np.clip(x - np.multiply.outer(_RETREATS, outwards)[:, None], *self.box)
        first = self.allows(path).argmax(axis=0)
        return np.take_along_axis(path, first[None, ..., None], axis=0)[0]
