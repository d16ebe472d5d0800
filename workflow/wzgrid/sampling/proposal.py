"""The importance sampler's proposal: a Gaussian mixture carried onto the cube, and defended."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.common import Array
from wzgrid.sampling.mixture import Mixture
from wzgrid.sampling.transport import Target, Transport
from wzgrid.sampling.weights import effective_size, thinned, typical_weight

_WIDE_SHARE, _SPREAD_SHARE, _DEFENSIVE_SHARE, _PRIOR_SHARE = 0.15, 0.2, 0.08, 0.005
_MOST_COMPONENTS = 16


def _loosened(gaussian: Mixture, loose: Array, variances: Array) -> Mixture:
    """Independent and centred in the loose coordinates, and a little wider in the others."""
    covariance = 1.4 * gaussian.covariances[0] * np.outer(~loose, ~loose)
    return Mixture.single(gaussian.means[0] * ~loose, covariance + np.diag(variances * loose))


@dataclass(frozen=True)
class Proposal:
    target: Target
    mixture: Mixture
    transport: Transport
    moments: Mixture
    """One Gaussian fitted under a transport that has learned nothing."""

    @classmethod
    def prior(cls, target: Target) -> Self:
        unit = Mixture.single(np.zeros(len(target.loose)), np.eye(len(target.loose)))
        return cls(target, unit, Transport(target), unit)

    @cached_property
    def _fitted(self) -> Mixture:
        """The mixture, a wider envelope, and a part that puts nodes wherever the prior does."""
        loose, size = self.target.loose, len(self.target.loose) + 2
        widths = np.ones(len(loose))
        widths[self.target.amplitudes] = 1 + 6 / max(len(self.target.amplitudes), 4)
        return Mixture.blend(
            (1 - _WIDE_SHARE - _SPREAD_SHARE, self.mixture.widened(1 + 1 / size)),
            (_WIDE_SHARE, self.mixture.merged().widened(1 + 4 / np.sqrt(size))),
            (_SPREAD_SHARE, _loosened(self.mixture.merged(), loose, widths)),
        )

    @cached_property
    def _defensive(self) -> Mixture:
        """The prior in the loose coordinates, and a little of the whole prior.

        The prior's tails are lighter than a Gaussian's, so the second alone bounds the weights.
        The first makes that bound useful where the fitted mixture has missed a corner.
        """
        loose, total = self.target.loose, _DEFENSIVE_SHARE + _PRIOR_SHARE
        return Mixture.blend(
            (_DEFENSIVE_SHARE / total, _loosened(self.moments, loose, np.ones(len(loose)))),
            (_PRIOR_SHARE / total, self.prior(self.target).mixture),
        )

    def draw(self, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Points, and ln of the proposal's density at them."""
        share = _DEFENSIVE_SHARE + _PRIOR_SHARE
        parts = [(self._fitted, self.transport), (self._defensive, Transport(self.target))]
        guards = rng.binomial(size, share)
        units, densities = [], []
        for count, (mixture, transport), (other, other_transport) in zip(
            (size - guards, guards), parts, parts[::-1], strict=True
        ):
            x = mixture.draw(count, rng)
            unit, stretch = transport.forward(x)
            other_x, other_stretch = other_transport.inverse(unit)
            units.append(unit)
            densities.append(
                [mixture.log_density(x) - stretch, other.log_density(other_x) - other_stretch]
            )
        fitted, defensive = np.hstack([densities[0], densities[1][::-1]])
        return np.hstack(units), np.logaddexp(np.log1p(-share) + fitted, np.log(share) + defensive)

    def refitted(self, unit: Array, weights: Array, rng: np.random.Generator) -> Self:
        # A few huge weights would each claim a component.
        weights = np.minimum(weights, np.partition(weights, -4)[-4] or 1.0)
        rows, weights = thinned(weights, 0.3 * typical_weight(weights), rng.random(len(weights)))
        unit, weights, loose = unit[:, rows], weights / weights.sum(), self.target.loose
        transport = Transport.fit(self.target, unit, weights)
        x = transport.inverse(unit)[0]
        affordable = int(effective_size(weights) / (12 * len(x) + 0.4 * len(x) ** 2))
        size = min(affordable, 2 * len(self.mixture.shares), 4 + 2 * loose.sum(), _MOST_COMPONENTS)
        axes = np.flatnonzero(loose) if loose.any() else np.arange(len(x))
        mixture = self.mixture.moved_to(x, weights).divided(size, axes, rng)
        moments = self.moments.refitted(Transport(self.target).inverse(unit)[0], weights, steps=1)
        return type(self)(self.target, mixture.refitted(x, weights, steps=4), transport, moments)
