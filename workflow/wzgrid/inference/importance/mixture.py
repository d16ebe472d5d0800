"""Gaussian mixtures on batches of shape (dimensions, N), fitted to weighted points.

scikit-learn's mixture takes no weights, and importing it costs more than a whole cell.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array

_BLOCK = 2048


@dataclass(frozen=True)
class Mixture:
    shares: Array
    means: Array
    covariances: Array

    @classmethod
    def single(cls, mean: Array, covariance: Array) -> Self:
        return cls(np.ones(1), mean[None], covariance[None])

    @classmethod
    def blend(cls, *parts: tuple[float, "Mixture"]) -> Self:
        return cls(
            np.concatenate([share * part.shares for share, part in parts]),
            np.concatenate([part.means for _, part in parts]),
            np.concatenate([part.covariances for _, part in parts]),
        )

    def widened(self, variance_factor: float) -> Self:
        return type(self)(self.shares, self.means, variance_factor * self.covariances)

    def merged(self) -> Self:
        """The Gaussian with this mixture's mean and covariance."""
        mean = self.shares @ self.means
        offsets = self.means - mean
        within = np.tensordot(self.shares, self.covariances, 1)
        return self.single(mean, within + (offsets.T * self.shares) @ offsets)

    def moved_to(self, x: Array, weights: Array) -> Self:
        """The affine image of this mixture that has the points' mean and covariance."""
        old = self.merged()
        new = old.refitted(x, weights, steps=1)
        matrix = new._roots[0] @ np.linalg.inv(old._roots[0])
        means = new.means + (self.means - old.means) @ matrix.T
        return type(self)(self.shares, means, matrix @ self.covariances @ matrix.T)

    @cached_property
    def _roots(self) -> Array:
        return np.linalg.cholesky(self.covariances)

    @cached_property
    def _whitening(self) -> tuple[Array, Array, Array]:
        """One matrix for all components, acting on offsets from the first one's mean."""
        inverse = np.linalg.inv(self._roots)
        shift = inverse @ (self.means[0] - self.means)[..., None]
        matrix = np.concatenate([inverse, shift], axis=2).reshape(-1, self.means.shape[1] + 1)
        volume = np.log(np.sqrt(2 * np.pi) * np.diagonal(self._roots, axis1=1, axis2=2)).sum(axis=1)
        height = (np.log(self.shares) - volume)[:, None]
        return matrix.astype(np.float32), self.means[0][:, None], height.astype(np.float32)

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        """Independent draws, grouped by component."""
        counts = rng.multinomial(size, self.shares / self.shares.sum())
        parts = [
            mean[:, None] + root @ rng.standard_normal((len(mean), count))
            for mean, root, count in zip(self.means, self._roots, counts, strict=True)
        ]
        return np.concatenate(parts, axis=1)

    def split(self, x: Array) -> tuple[Array, Array]:
        """Each component's share of the density at x, and the log density."""
        matrix, origin, height = self._whitening
        logs = np.empty((len(self.shares), x.shape[1]), np.float32)
        for start in range(0, x.shape[1], _BLOCK):
            block = x[:, start : start + _BLOCK]
            offsets = np.ones((len(x) + 1, block.shape[1]), np.float32)
            np.subtract(block, origin, out=offsets[:-1])
            white = (matrix @ offsets).reshape(len(logs), len(x), -1)
            np.einsum("kdn,kdn->kn", white, white, out=logs[:, start : start + _BLOCK])
        logs = height - 0.5 * logs
        peak = logs.max(axis=0)
        parts = np.exp(np.maximum(logs - peak, -30))
        total = parts.sum(axis=0)
        return parts / total, peak + np.log(total, dtype=float)

    def log_density(self, x: Array) -> Array:
        return self.split(x)[1]

    def refitted(self, x: Array, weights: Array, steps: int) -> Self:
        """Expectation-maximisation, each covariance drawn toward their mean by its few points."""
        weights = weights / weights.sum()
        centre = x @ weights
        offsets = (x - centre[:, None]).astype(np.float32)
        effective = 1 / (weights @ weights)
        mixture = self
        for _ in range(steps):
            claims = mixture.split(x)[0] * weights.astype(np.float32)
            claims = claims[claims.sum(axis=1) > min(0.5 / len(claims), 2 / effective)]
            shares = claims.sum(axis=1, dtype=float)
            means = (claims @ offsets.T) / shares[:, None]
            scatter = np.empty((len(shares), len(x), len(x)))
            for k, (claim, mean) in enumerate(zip(claims, means, strict=True)):
                members = np.flatnonzero(claim > 1e-3 * weights)
                spread = (offsets[:, members] - mean[:, None]) * np.sqrt(claim[members])
                scatter[k] = spread @ spread.T
            pooled = scatter.sum(axis=0) / shares.sum()
            pooled += np.diag(1e-6 * np.diag(pooled) + 1e-16)
            pull = 2 * len(x) / effective
            covariances = (scatter + pull * pooled) / (shares + pull)[:, None, None]
            mixture = type(self)(shares / shares.sum(), means + centre, covariances)
        return mixture

    def denoised(self, effective: float) -> Self:
        """Without the correlations that so few points would show by chance.

        Those spread the eigenvalues over (1 +- sqrt(d / n))^2 (Marchenko & Pastur 1967).
        """
        scales = np.sqrt(np.einsum("kii->ki", self.covariances))
        scales = scales[:, None] * scales[..., None]
        values, axes = np.linalg.eigh(self.covariances / scales)
        reach = np.sqrt(values.shape[1] / (effective * self.shares))[:, None].clip(max=0.5)
        chance = np.abs(np.sqrt(values) - 1) < reach
        mean = (values * chance).sum(axis=1) / np.maximum(chance.sum(axis=1), 1)
        values = np.where(chance, mean[:, None], values)
        return type(self)(self.shares, self.means, axes * values[:, None] @ axes.mT * scales)

    def divided(self, size: int, axes: Array, rng: np.random.Generator) -> Self:
        """Halve the heaviest components, each along one of `axes`, until there are `size`."""
        shares, means, covariances = list(self.shares), list(self.means), list(self.covariances)
        while len(shares) < size:
            k, axis = int(np.argmax(shares)), rng.choice(axes)
            step = 0.6 * covariances[k][axis] / np.sqrt(covariances[k][axis, axis])
            shares[k] /= 2
            covariances[k] = covariances[k] - np.outer(step, step)
            shares.append(shares[k])
            covariances.append(covariances[k])
            means.append(means[k] + step)
            means[k] = means[k] - step
        return type(self)(np.array(shares), np.array(means), np.array(covariances))
