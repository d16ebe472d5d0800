"""The importance sampler's proposal: a Gaussian mixture carried onto the cube, and defended."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.inference.importance.mixture import Mixture
from wzgrid.inference.importance.patches import patched
from wzgrid.inference.importance.transport import Shear, Target, Transport
from wzgrid.inference.weights import capped, effective_size, thinned, typical_weight

_WIDE_SHARE, _SPREAD_SHARE, _DEFENSIVE_SHARE = 0.15, 0.15, 0.15
_PRIOR_SHARES = (0.005, 0.3)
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
    shear: Shear
    moments: Mixture
    """One Gaussian fitted under the transport without its measurements."""
    patches: Mixture | None = None

    @classmethod
    def prior(cls, target: Target) -> Self:
        unit = Mixture.single(np.zeros(len(target.loose)), np.eye(len(target.loose)))
        return cls(target, unit, Transport(target), Shear(target), unit)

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
    def _parts(self) -> list[tuple[float, Mixture, Transport]]:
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
            (1 - _DEFENSIVE_SHARE - share, fitted, self.transport),
            (_DEFENSIVE_SHARE, defensive, prior.transport),
            (share, prior.mixture, prior.transport),
        ]

    def draw(self, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Points, and ln of the proposal's density at them."""
        counts = rng.multinomial(size, [share for share, _, _ in self._parts])
        source = np.repeat(np.arange(len(counts)), counts)
        unit, logs = np.empty((len(self.target.loose), size)), np.empty((len(counts), size))
        for k, (_, mixture, transport) in enumerate(self._parts):
            x, own = mixture.draw(counts[k], rng), slice(counts[:k].sum(), counts[: k + 1].sum())
            unit[:, own], stretch = transport.forward(x)
            logs[k, own] = mixture.log_density(x) - stretch
        # All parts but the whole prior are sheared.
        shift, last = self.shear.shift(unit), len(counts) - 1
        unit += shift * (source != last)
        for k, (share, mixture, transport) in enumerate(self._parts):
            others = np.flatnonzero(source != k)
            x, stretch = transport.inverse(
                (unit if k == last else unit - shift).take(others, axis=1)
            )
            logs[k, others] = mixture.log_density(x) - stretch
            logs[k] += np.log(share)
        peak = logs.max(axis=0)
        return unit, peak + np.log(np.exp(np.maximum(logs - peak, -50)).sum(axis=0))

    def refitted(self, unit: Array, weights: Array, rng: np.random.Generator) -> Self:
        weights = capped(weights)
        rows, weights = thinned(weights, 0.3 * typical_weight(weights), rng.random(len(weights)))
        unit, weights, loose = unit[:, rows], weights / weights.sum(), self.target.loose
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
        return type(self)(
            self.target, mixture.refitted(x, weights, steps=4), transport, shear, moments
        )

    def mended(self, unit: Array, weights: Array, rng: np.random.Generator) -> Self:
        """With patches where these draws came out heaviest."""
        rows, weights = thinned(weights, weights.mean(), rng.random(len(weights)))
        unit = unit[:, rows]
        x = self.transport.inverse(unit - self.shear.shift(unit))[0]
        return replace(self, patches=patched(self._fitted, self.patches, x, weights))
