"""Importance weights: their effective number, their tail, and thinning them without bias."""

import numpy as np

from wzgrid.core.arrays import Array

_CAPPED = 4


def from_logs(log_weights: Array) -> Array:
    """Weights with a peak of one."""
    return np.exp(np.maximum(log_weights - log_weights.max(), -200)) * (log_weights > -np.inf)


def effective_size(weights: Array) -> float:
    """Kish's (sum w)^2 / sum w^2."""
    return float(weights.sum() ** 2 / (weights @ weights))


def pareto_k(weights: Array) -> float:
    """The shape of a generalised Pareto fit to the largest weights.

    The estimator is Zhang & Stephens' (2009) on the tail that Vehtari et al. (2024) use.
    Above 0.7 an importance estimate and its error cannot be trusted.
    """
    count = int(min(len(weights) / 5, 3 * np.sqrt(len(weights))))
    top = np.sort(np.partition(weights, -count - 1)[-count - 1 :])
    excess = top[1:] - top[0]
    quartile = excess[int(count / 4 + 0.5) - 1]
    if quartile <= 0:
        return -1.0 if top[0] > 0 else np.inf
    size = 30 + int(np.sqrt(count))
    rates = 1 / excess[-1] + (1 - np.sqrt(size / (np.arange(size) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-rates[:, None] * excess).mean(axis=1)
    support = from_logs(count * (np.log(-rates / shapes) - shapes - 1))
    return float(np.log1p(-(support @ rates / support.sum()) * excess).mean())


def capped(weights: Array) -> Array:
    """For a fit, in which a few huge weights would each claim a component."""
    return np.minimum(weights, np.partition(weights, -_CAPPED)[-_CAPPED] or 1.0)


def thinned(weights: Array, floor: float, uniforms: Array) -> tuple[Array, Array]:
    """Keep a weight below `floor` with probability weight / floor, raised to the floor."""
    rows = np.flatnonzero(weights > floor * uniforms)
    return rows, np.maximum(weights[rows], floor)


def typical_weight(weights: Array) -> float:
    """The weight of a posterior draw, on average."""
    return float(weights @ weights / weights.sum())


def resampled(weights: Array, size: int, rng: np.random.Generator) -> Array:
    """Rows of a systematic resample, in their order."""
    cumulative = np.cumsum(weights)
    return cumulative.searchsorted((rng.random() + np.arange(size)) / size * cumulative[-1])
