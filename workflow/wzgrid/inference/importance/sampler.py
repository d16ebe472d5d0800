"""Adaptive importance sampling with bounded weights.

A Gaussian mixture follows the target from the prior to the posterior by tempering, and is
patched where its weights are heavy. It is then frozen, and the evidence comes from fresh draws
alone, so that adapting cannot bias it.
"""

import logging
from dataclasses import dataclass

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError
from wzgrid.inference.importance.proposal import MANY_DIMENSIONS, Proposal
from wzgrid.inference.importance.transport import SLOPE, Target
from wzgrid.inference.weights import (
    capped,
    effective_size,
    from_logs,
    pareto_k,
    thinned,
    typical_weight,
)

MAX_PARETO_K, SAFE_PARETO_K = 0.7, 0.5
_ATTEMPTS_A_SIZE, _CHOOSY_ATTEMPTS = 4, 2
_SEARCHES, _CROWD = 3, 4
"""For a rugged target: rounds of looking for missed modes, and a factor on tempering's draws."""
_EFFICIENT, _MOST_DRAWS = 0.45, 100_000
_PATIENCE, _HOPELESS = 12, 500
"""Draws for each effective sample, beyond which a proposal is slow, or of no use."""
_MAX_STAGES, _MAX_REFINEMENTS, _REFINEMENT = 80, 3, 4096
_BATCH, _TRIAL = 16_384, 10_000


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
    log_like: Array
    weights: Array
    ln_z: float
    ln_z_err: float
    pareto_k: float
    evaluations: int


def draw(proposal: Proposal, size: int, rng: np.random.Generator) -> Draws:
    x, log_proposal = proposal.draw(size, rng)
    log_prior, log_like = proposal.target.evaluate(x)
    return Draws(x, log_prior - log_proposal, log_like)


def _draw_prior(target: Target, size: int, rng: np.random.Generator) -> Draws:
    """Draw evenly along each axis that the prior fills.

    A Gaussian would waste a quarter of its draws for each such axis, which adds up over a dozen.
    """
    centres, widths = target.extents[..., None]
    narrow = widths[:, 0] < SLOPE
    x, normal = rng.random((len(narrow), size)), rng.standard_normal((narrow.sum(), size))
    x[narrow] = centres[narrow] + widths[narrow] * normal
    log_proposal = -(normal**2 / 2 + np.log(widths[narrow] * np.sqrt(2 * np.pi))).sum(axis=0)
    log_prior, log_like = target.evaluate(x)
    return Draws(x, log_prior - log_proposal, log_like)


def _joined(batches: list[Draws]) -> Draws:
    parts = zip(*((b.x, b.log_ratio, b.log_like) for b in batches), strict=True)
    return Draws(*(np.concatenate(part, axis=-1) for part in parts))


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


def _least_size(target: Target) -> int:
    """The effective number of points that a fit of the proposal needs."""
    dimensions = len(target.loose)
    return 60 + 12 * dimensions + dimensions * min(dimensions, MANY_DIMENSIONS) // 2


def _tempered(
    target: Target, start: Proposal | None, rng: np.random.Generator, power: float
) -> tuple[Proposal, int]:
    proposal, least = start or Proposal.prior(target), _least_size(target)
    if target.rugged:
        # A narrow mode that no draw comes near at one power is harder still to find at the next.
        least *= _CROWD
    elif not target.loose.any():
        # One Gaussian will do.
        least //= 2
    size, wanted, reached, calls = 10 * least, least, 0.0, 0
    for _ in range(_MAX_STAGES):
        draws = draw(proposal, size, rng) if start or reached else _draw_prior(target, size, rng)
        calls += size
        if np.isfinite(draws.log_weights()).sum() < 2 * wanted:
            if size > 1_000_000:
                raise WzgridError("The likelihood is zero on nearly all of the prior.")
            size *= 4
            continue
        previous, reached = reached, _next_power(draws, reached, power, wanted)
        proposal = proposal.refitted(draws.x, from_logs(draws.log_weights(reached)), rng)
        logging.getLogger(__name__).debug("Tempering: L^%.3g after %d calls", reached, calls)
        if reached == power:
            return proposal, calls
        if not previous:
            size = 10 * least
        elif reached < 1.5 * previous:
            size = min(size * 5 // 4, _MOST_DRAWS)
            wanted = max(wanted * 4 // 5, least // (2 if size < _MOST_DRAWS else 8))
        elif reached > 2 * previous and not target.rugged:
            size = max(size * 2 // 3, 10 * least)
    raise WzgridError("The sampler could not find the posterior: it is too narrow or curved.")


def adapt(
    target: Target, rng: np.random.Generator, power: float = 1.0, start: Proposal | None = None
) -> tuple[Proposal, int]:
    """A proposal for the prior times L**power, and the likelihood calls that it took."""
    proposal, calls = _tempered(target, start, rng, power)
    least, pool = _least_size(target), []
    size = 20 * least + _REFINEMENT * bool(target.loose.any())
    for _ in range(_MAX_REFINEMENTS):
        pool.append(draw(proposal, size, rng))
        calls += size
        draws, last = _joined(pool), from_logs(pool[-1].log_weights(power))
        weights, efficiency = from_logs(draws.log_weights(power)), effective_size(last) / size
        if _fit_size(weights) > least / 2:
            proposal = proposal.refitted(draws.x, weights, rng)
        if efficiency > _EFFICIENT:
            break
    if _patchable(target) and (efficiency < _EFFICIENT or pareto_k(last) > SAFE_PARETO_K):
        proposal = proposal.mended(draws.x, weights, rng)
    return proposal, calls


def _patchable(target: Target) -> bool:
    """In many dimensions a small Gaussian covers nothing but the draw that it was put on."""
    return len(target.loose) <= MANY_DIMENSIONS


def _fit_size(weights: Array) -> float:
    """The effective size as a fit sees it."""
    return effective_size(capped(weights))


def _improved(proposal: Proposal, run: "_Run", attempt: int, rng: np.random.Generator) -> Proposal:
    """Patches mend a tail. Now and then, a proposal that is poor all over is fitted anew first."""
    logging.getLogger(__name__).info(
        "%d draws: an effective size of %.0f, and k = %.2f",
        *(run.drawn, run.size, pareto_k(run.weights)),
    )
    x, weights = _joined(run.kept).x, run.weights
    if not _patchable(proposal.target):
        return proposal.refitted(x, weights, rng)
    poor = _least_size(proposal.target) < _fit_size(weights) < run.drawn / _PATIENCE
    if poor and attempt % _ATTEMPTS_A_SIZE == 0:
        proposal = proposal.refitted(x, weights, rng)
    return proposal.mended(x, weights, rng)


def _given_up(run: "_Run", target: Target, attempt: int, goal: float) -> bool:
    """Whether to improve the proposal and start afresh. Each attempt is borne with for longer."""
    growth = 2 ** (attempt // _ATTEMPTS_A_SIZE)
    if run.size < goal and (run.drawn < _TRIAL * growth or not run.kept):
        return False
    if (
        run.size < goal
        and not _patchable(target)
        and _fit_size(run.weights) < 2 * _least_size(target)
    ):
        return False
    tail, slow = pareto_k(run.weights), run.size * _PATIENCE * growth < run.drawn
    if tail >= MAX_PARETO_K or (target.rugged and attempt < _SEARCHES):
        return True
    if not _patchable(target):
        # A yield of a percent is usual here, and refits on so few points only narrow the proposal.
        return run.size * _HOPELESS < run.drawn and attempt < _CHOOSY_ATTEMPTS
    if attempt < _CHOOSY_ATTEMPTS and run.drawn <= _BATCH:
        # This early, a doubtful tail or a low yield costs less to mend than to bear.
        return slow or tail > SAFE_PARETO_K
    return slow and run.drawn > _PATIENCE * _TRIAL * growth and run.size < goal / 4


def integrate(
    target: Target,
    rng: np.random.Generator,
    wanted_size: float,
    max_calls: int,
    start: Proposal | None = None,
) -> Estimate:
    """The evidence and at least `wanted_size` effective samples, or an error."""
    proposal, calls = adapt(target, rng, start=start)
    run, goal, attempt = _Run(), wanted_size, 0
    while calls <= max_calls:
        size = run.next_batch(goal)
        run.add(draw(proposal, size, rng), rng)
        calls += size
        if _given_up(run, target, attempt, goal):
            proposal = _improved(proposal, run, attempt, rng)
            run, goal, attempt = _Run(), wanted_size, attempt + 1
        elif run.size >= 1.06 * goal:
            estimate = run.estimate(calls, rng)
            # Above k = 0.5 the error itself is noisy, so take twice the samples.
            margin = 2 if estimate.pareto_k > SAFE_PARETO_K else 1
            if effective_size(estimate.weights) >= margin * wanted_size:
                return estimate
            goal = max(margin * wanted_size, goal * 1.03)
    raise WzgridError(
        f"Not converged after {calls:,} likelihood calls: the effective sample size is "
        f"{run.size:.0f} of the {goal:.0f} that it needs. Raise importance.max_calls, or use "
        "sampler: polychord."
    )


class _Run:
    """Draws from one frozen proposal. The sums take all of them; memory keeps the heavy ones."""

    def __init__(self) -> None:
        self.kept: list[Draws] = []
        self.drawn = 0
        self._log_sum = self._log_squares = -np.inf

    @property
    def size(self) -> float:
        return float(np.exp(2 * self._log_sum - self._log_squares)) if self.kept else 0.0

    @property
    def weights(self) -> Array:
        """Of the draws that were kept."""
        return from_logs(np.concatenate([draws.log_weights() for draws in self.kept]))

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
        draws, weights = _joined(self.kept), self.weights
        rows, raised = thinned(weights, 0.2 * typical_weight(weights), rng.random(len(weights)))
        order = rng.permutation(len(rows))
        return Estimate(
            draws.x[:, rows[order]],
            draws.log_like[rows[order]],
            raised[order] / raised.sum(),
            float(self._log_sum - np.log(self.drawn)),
            float(np.sqrt(max(1 / self.size - 1 / self.drawn, 0))),
            pareto_k(weights),
            calls,
        )
