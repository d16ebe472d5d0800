"""The best fit of a cobaya model, in few enough calls for CAMB."""

import numpy as np
from cobaya.model import Model
from scipy.optimize import minimize

from wzgrid.core.arrays import Array

_CALLS_PER_DIMENSION = 80
_WALL = 50.0


def climb(model: Model, bounds: Array, points: Array, weights: Array) -> Array:
    """From the last and best of the points, in coordinates that make the posterior round."""
    start, size = points[-1], points.shape[1]
    root = np.linalg.cholesky(np.atleast_2d(np.cov(points.T, aweights=weights)))
    height = model.logpost(start)

    def point(step: Array) -> Array:
        return np.clip(start + root @ step, *bounds.T)

    def loss(step: Array) -> float:
        return min(height - model.logpost(point(step)), _WALL)

    options = {
        "maxfev": _CALLS_PER_DIMENSION * size,
        "initial_tr_radius": 0.3,
        "final_tr_radius": 0.01,
    }
    return point(minimize(loss, np.zeros(size), method="COBYQA", options=options).x)
