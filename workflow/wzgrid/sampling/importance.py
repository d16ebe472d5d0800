"""Adaptive importance sampling with bounded weights.

A Gaussian mixture follows the target from the prior to the posterior by tempering. It is then
frozen, and the evidence comes from fresh draws alone, so that adapting cannot bias it.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from wzgrid.common import Array, WzgridError
from wzgrid.sampling.mixture import Mixture
from wzgrid.sampling.weights import (
    effective_size,
    from_logs,
    pareto_k,
    thinned,
    typical_weight,
)

MAX_PARETO_K = 0.7
_MAX_STAGES = 80
_BATCH = 16_384
_DEFENSIVE_SHARE, _PRIOR_SHARE = 0.10, 0.005


class Target(Protocol):
    """A posterior in coordinates in which the prior is roughly a unit Gaussian."""

    @property
    def loose(self) -> Array:
        """For each coordinate, whether the posterior may spread over its whole prior."""

    def evaluate(self, x: Array) -> tuple[Array, Array]:
        """ln prior density and ln L at the columns of x."""


@dataclass(frozen=True)
class Draws:
    x: Array
    log_ratio: Array
    """ln of the prior over the proposal."""
    log_like: Array

    def log_weights(self, power: float = 1.0) -> Array:
        return self.log_ratio + power * self.log_like


@dataclass(frozen=True)
class Estimate:
    x: Array
    weights: Array
    ln_z: float
    ln_z_err: float
    pareto_k: float
    evaluations: int


def draw(target: Target, proposal: Mixture, size: int, rng: np.random.Generator) -> Draws:
    x = proposal.draw(size, rng)
    log_prior, log_like = target.evaluate(x)
    return Draws(x, log_prior - proposal.log_density(x), log_like)


def _joined(batches: list[Draws]) -> Draws:
    parts = zip(*((b.x, b.log_ratio, b.log_like) for b in batches), strict=True)
    return Draws(*(np.concatenate(part, axis=-1) for part in parts))


def _defended(mixture: Mixture, loose: Array) -> Mixture:
    """Add the prior in the loose coordinates, and a little of the whole prior.

    Both prior tails are lighter than a Gaussian's, so the second alone bounds the weights;
    the first makes that bound useful where a fitted mixture has missed a corner.
    """
    mean = mixture.shares @ mixture.means
    offsets = mixture.means - mean
    covariance = np.einsum("k,kij->ij", mixture.shares, mixture.covariances)
    covariance += (offsets.T * mixture.shares) @ offsets
    tight = np.outer(~loose, ~loose)
    defensive = Mixture.single(mean * ~loose, 1.5 * covariance * tight + np.diag(1.0 * loose))
    return Mixture.blend(
        (1 - 2 * _DEFENSIVE_SHARE - _PRIOR_SHARE, mixture.widened(1 + 1 / (len(mean) + 2))),
        (_DEFENSIVE_SHARE, mixture.widened(1 + 4 / np.sqrt(len(mean) + 2))),
        (_DEFENSIVE_SHARE, defensive),
        (_PRIOR_SHARE, Mixture.single(0 * mean, np.eye(len(mean)))),
    )


def _next_power(draws: Draws, low: float, high: float, wanted: float) -> float:
    """The highest power of L that leaves `wanted` effective points."""

    def enough(power: float) -> bool:
        return effective_size(from_logs(draws.log_weights(power))) >= wanted

    if enough(high):
        return high
    low = max(low, 1e-30)
    while high > 1.1 * low:
        middle = np.sqrt(low * high)
        low, high = (middle, high) if enough(middle) else (low, middle)
    return low


def _refit(
    mixture: Mixture, draws: Draws, power: float, loose: Array, rng: np.random.Generator
) -> Mixture:
    weights = from_logs(draws.log_weights(power))
    # A few huge weights would each claim a component.
    weights = np.minimum(weights, np.partition(weights, -4)[-4] or 1.0)
    rows, weights = thinned(weights, 0.3 * typical_weight(weights), rng.random(len(weights)))
    dimensions = len(loose)
    affordable = int(effective_size(weights) / (12 * dimensions + 0.4 * dimensions**2))
    size = min(affordable, 2 * len(mixture.shares), 4 + 2 * int(loose.sum()), 16)
    axes = np.flatnonzero(loose) if loose.any() else np.arange(dimensions)
    return mixture.divided(size, axes, rng).refitted(draws.x[:, rows], weights, steps=4)


def adapt(target: Target, rng: np.random.Generator, power: float = 1.0) -> tuple[Mixture, int]:
    """A proposal for the prior times L**power, and the likelihood calls that it took."""
    mixture, calls = _temper(target, rng, power)
    return _defended(mixture, target.loose), calls


def _temper(target: Target, rng: np.random.Generator, power: float) -> tuple[Mixture, int]:
    loose = target.loose
    proposal = mixture = Mixture.single(np.zeros(len(loose)), np.eye(len(loose)))
    wanted = 60 + 12 * len(loose) + len(loose) ** 2 // 2
    reached, size, calls = 0.0, 10 * wanted, 0
    for _ in range(_MAX_STAGES):
        draws = draw(target, proposal, size, rng)
        calls += size
        if np.isfinite(draws.log_weights()).sum() < wanted:
            if size > 2_000_000:
                raise WzgridError("The likelihood is zero on nearly all of the prior.")
            size *= 4
            continue
        previous, reached = reached, _next_power(draws, reached, power, wanted)
        mixture = _refit(mixture, draws, reached, loose, rng)
        proposal = _defended(mixture, loose)
        if reached == power:
            break
        if reached < 1.5 * previous:
            size = min(size * 3 // 2, 200 * wanted)
    else:
        raise WzgridError("The sampler could not find the posterior: it is too narrow or curved.")
    pool: list[Draws] = []
    for _ in range(2 if loose.any() else 1):
        pool.append(draw(target, proposal, 3 * size, rng))
        calls += 3 * size
        mixture = _refit(mixture, _joined(pool), power, loose, rng)
        proposal = _defended(mixture, loose)
    return mixture, calls


def integrate(
    target: Target,
    rng: np.random.Generator,
    wanted_size: float,
    max_calls: int,
    progress: Callable[..., None] = logging.info,
) -> Estimate:
    """The evidence and at least `wanted_size` effective samples, or an error."""
    mixture, calls = _temper(target, rng, 1.0)
    patience = max(12 * wanted_size, 4 * _BATCH)
    while True:
        proposal, run = _defended(mixture, target.loose), _Run()
        while run.drawn < patience or run.on_course(wanted_size, 3 * patience):
            if calls > max_calls:
                raise WzgridError(
                    f"Not converged after {calls:,} likelihood calls: the effective sample size "
                    f"is {run.size:.0f} of {wanted_size:.0f}. Raise importance.max_calls, or use "
                    "sampler: polychord."
                )
            size = run.next_batch(wanted_size)
            run.add(draw(target, proposal, size, rng), rng)
            calls += size
            if run.size >= 1.06 * wanted_size:
                estimate = run.estimate(calls, rng)
                if estimate.pareto_k >= MAX_PARETO_K:
                    break
                if effective_size(estimate.weights) >= wanted_size:
                    return estimate
        progress("%d calls, effective size %.0f: refitting the proposal", calls, run.size)
        mixture = _refit(mixture, _joined(run.kept), 1.0, target.loose, rng)
        patience *= 2


class _Run:
    """Draws from one frozen proposal. The sums take all of them; memory keeps the heavy ones."""

    def __init__(self) -> None:
        self.kept: list[Draws] = []
        self.drawn = 0
        self._log_sum = self._log_squares = -np.inf

    @property
    def size(self) -> float:
        return float(np.exp(2 * self._log_sum - self._log_squares)) if self.kept else 0.0

    def on_course(self, wanted_size: float, allowed: float) -> bool:
        return self.drawn * wanted_size < allowed * self.size

    def next_batch(self, wanted_size: float) -> int:
        missing = self.drawn * (1.08 * wanted_size / self.size - 1) if self.kept else wanted_size
        return int(np.clip(missing, _BATCH // 8, _BATCH))

    def add(self, draws: Draws, rng: np.random.Generator) -> None:
        log_weights = draws.log_weights()
        self.drawn += len(log_weights)
        peak = log_weights.max()
        if peak == -np.inf:
            return
        weights = from_logs(log_weights)
        self._log_sum = np.logaddexp(self._log_sum, peak + np.log(weights.sum()))
        self._log_squares = np.logaddexp(self._log_squares, 2 * peak + np.log(weights @ weights))
        rows, raised = thinned(weights, weights.mean() / 2, rng.random(len(weights)))
        log_like = draws.log_like[rows]
        self.kept.append(Draws(draws.x[:, rows], peak + np.log(raised) - log_like, log_like))

    def estimate(self, calls: int, rng: np.random.Generator) -> Estimate:
        draws = _joined(self.kept)
        weights = from_logs(draws.log_weights())
        rows, raised = thinned(weights, 0.2 * typical_weight(weights), rng.random(len(weights)))
        order = rng.permutation(len(rows))
        return Estimate(
            draws.x[:, rows[order]],
            raised[order] / raised.sum(),
            float(self._log_sum - np.log(self.drawn)),
            float(np.sqrt(max(1 / self.size - 1 / self.drawn, 0))),
            pareto_k(weights),
            calls,
        )
