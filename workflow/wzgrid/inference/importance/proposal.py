"""The importance sampler's proposal: a Gaussian mixture carried onto the cube, and defended."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.inference.importance.mixture import Mixture
from wzgrid.inference.importance.patches import patched
from wzgrid.inference.importance.transport import SLOPE, Bend, Shear, Target, Transport
from wzgrid.inference.weights import capped, effective_size, thinned, typical_weight

_WIDE_SHARE, _SPREAD_SHARE, _DEFENSIVE_SHARE = 0.15, 0.15, 0.15
_PRIOR_SHARES = (0.005, 0.3)
_MOST_COMPONENTS = 16
MANY_DIMENSIONS = 20
"""Beyond this, most of a covariance is noise unless it is cleaned."""


def _loosened(gaussian: Mixture, loose: Array, variances: Array) -> Mixture:
    """Independent and centred in the loose coordinates, and a little wider in the others."""
    covariance = 1.4 * gaussian.covariances[0] * np.outer(~loose, ~loose)
    return Mixture.single(gaussian.means[0] * ~loose, covariance + np.diag(variances * loose))


@dataclass(frozen=True)
class Proposal:
    target: Target
    mixture: Mixture
    transport: Transport
    shear: Shear
    bend: Bend
    moments: Mixture
    """One Gaussian fitted under the transport without its measurements."""
    patches: Mixture | None = None

    @classmethod
    def prior(cls, target: Target) -> Self:
        centres, widths = target.extents
        unit = Mixture.single((centres - 0.5) / SLOPE, np.diag((widths / SLOPE) ** 2))
        return cls(target, unit, Transport(target), Shear(target), Bend(target), unit)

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
    def _parts(self) -> list[tuple[float, Mixture]]:
        """The fitted mixture, the prior in the loose coordinates, and the whole prior.

        The prior's tails are lighter than a Gaussian's, so the last alone bounds the weights.
        The second makes that bound useful where the fitted mixture has missed a corner.
        """
        loose, prior = self.target.loose, self.prior(self.target)
        near, far = (_loosened(self.moments.widened(f), loose, 1.0 * loose) for f in (1, 4))
        defensive = Mixture.blend((0.6, near), (0.4, far))
        # Draws from the whole prior land in the posterior only if it fills a fair part of it.
        volume = np.sqrt(np.linalg.det(self.moments.covariances[0][np.ix_(~loose, ~loose)]))
        share = float(np.clip(5 * volume, *_PRIOR_SHARES))
        fitted = self._fitted
        if self.patches:
            fitted = Mixture.blend((1 - self.patches.shares.sum(), fitted), (1.0, self.patches))
        return [
            (1 - _DEFENSIVE_SHARE - share, fitted),
            (_DEFENSIVE_SHARE, defensive),
            (share, prior.mixture),
        ]

    def draw(self, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Points, and ln of the proposal's density at them."""
        shares, mixtures = zip(*self._parts, strict=True)
        counts, plain = rng.multinomial(size, shares), Transport(self.target)
        fitted, *others = (
            mixture.draw(n, rng) for mixture, n in zip(mixtures, counts, strict=True)
        )
        placed, stretch = self.transport.forward(fitted)
        unit = np.hstack([placed, plain.forward(np.hstack(others))[0]])
        # All parts but the whole prior are sheared and bent.
        shift, sheared = self.shear.shift(unit), slice(counts[0] + counts[1])
        unit[:, sheared] += shift[:, sheared]
        self.bend.forward(unit[:, sheared])
        straight, bend_stretch = self.bend.inverse(unit)
        straight -= shift
        x, plain_stretch = plain.inverse(straight)
        logs = np.empty((len(shares), size))
        logs[1] = mixtures[1].log_density(x) - plain_stretch
        logs[2] = mixtures[2].log_density(x + (unit - straight) / SLOPE) - plain_stretch
        if len(self.transport.measured):
            rest, rest_stretch = self.transport.inverse(straight[:, counts[0] :])
            logs[0] = mixtures[0].log_density(np.hstack([fitted, rest])) - np.append(
                stretch, rest_stretch
            )
        else:
            logs[0] = mixtures[0].log_density(x) - plain_stretch
        logs[:2] -= bend_stretch
        peak = logs.max(axis=0)
        return unit, peak + np.log(shares @ np.exp(np.maximum(logs - peak, -50)))

    def refitted(self, unit: Array, weights: Array, rng: np.random.Generator) -> Self:
        weights = capped(weights)
        rows, weights = thinned(weights, 0.3 * typical_weight(weights), rng.random(len(weights)))
        unit, weights, loose = unit[:, rows], weights / weights.sum(), self.target.loose
        bend = Bend.fit(self.target, unit, weights)
        unit = bend.inverse(unit)[0]
        shear, shift = Shear.fit(self.target, unit, weights)
        unit = unit - shift
        transport = Transport.fit(self.target, unit, weights)
        x = transport.inverse(unit)[0]
        affordable = int(effective_size(weights) / (12 * len(x) + 0.4 * len(x) ** 2))
        size = min(affordable, 2 * len(self.mixture.shares), 4 + 2 * loose.sum(), _MOST_COMPONENTS)
        axes = np.flatnonzero(loose) if loose.any() else np.arange(len(x))
        mixture = self.mixture.moved_to(x, weights).divided(size, axes, rng)
        plain = Transport(self.target).inverse(unit)[0] if len(transport.measured) else x
        moments = self.moments.refitted(plain, weights, steps=1)
        mixture = mixture.refitted(x, weights, steps=4)
        if len(x) > MANY_DIMENSIONS:
            mixture = mixture.denoised(effective_size(weights))
        return type(self)(self.target, mixture, transport, shear, bend, moments)

    def mended(self, unit: Array, weights: Array, rng: np.random.Generator) -> Self:
        """With patches where these draws came out heaviest."""
        rows, weights = thinned(weights, weights.mean(), rng.random(len(weights)))
        unit = self.bend.inverse(unit[:, rows])[0]
        x = self.transport.inverse(unit - self.shear.shift(unit))[0]
        return replace(self, patches=patched(self._fitted, self.patches, x, weights))
