"""The quantiles that tables give."""

import numpy as np

from wzgrid.core.arrays import Array

QUANTILES = {"q025": 0.025, "q16": 0.16, "q50": 0.5, "q84": 0.84, "q975": 0.975}


def weighted_quantiles(values: Array, weights: Array, levels: list[float]) -> Array:
    order = np.argsort(values)
    cumulative = np.cumsum(weights[order])
    return np.interp(levels, (cumulative - weights[order] / 2) / cumulative[-1], values[order])
