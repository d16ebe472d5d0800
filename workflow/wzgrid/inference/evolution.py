"""An evolution strategy that evaluates whole batches at a time."""

from collections.abc import Callable

import numpy as np

from wzgrid.core.arrays import Array

_POPULATION, _ELITE = 1024, 96
_TOLERANCE, _MAX_GENERATIONS = 0.004, 120


def maximise(
    score: Callable[[Array], Array], x: Array, values: Array, rng: np.random.Generator
) -> Array:
    """Climb from the best of the columns of x, in the unit cube, whose scores are `values`."""
    elite = min(_ELITE + 2 * len(x), len(values))
    centre, covariance = None, np.zeros((len(x), len(x)))
    for _ in range(_MAX_GENERATIONS):
        order = np.argsort(-values)[:elite]
        x, values = x[:, order], values[order]
        if values[0] - values[elite // 2] < _TOLERANCE:
            break
        # Spread about the last centre, not the new one, stretches along the way uphill.
        offsets = x - (x.mean(axis=1) if centre is None else centre)[:, None]
        spread = offsets @ offsets.T / elite
        covariance = spread if centre is None else 0.8 * spread + 0.2 * covariance
        centre = x[:, : elite // 3].mean(axis=1)
        root = np.linalg.cholesky(covariance + np.diag(1e-9 * np.diag(covariance) + 1e-18))
        trials = np.clip(centre[:, None] + root @ rng.standard_normal((len(x), _POPULATION)), 0, 1)
        x, values = np.hstack([x[:, :1], trials]), np.append(values[0], score(trials))
    return x[:, np.argmax(values)]
