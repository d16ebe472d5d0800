"""The best fit in few calls, for a likelihood that takes one point at a time."""

from collections.abc import Callable

import numpy as np

from wzgrid.core.arrays import Array

_STEP = 0.05
"""Of a conditional standard deviation: far above the rounding of single precision."""
_WALL, _TOLERANCE, _MOST_STEPS, _CANDIDATES = 50.0, 2e-4, 60, 200
Score = Callable[[Array], Array]


def _ascend(score: Score, start: Array, bounds: Array, covariance: Array) -> tuple[float, Array]:
    """A quasi-Newton climb, in coordinates that make the posterior round."""
    # Late, since it takes longer to import than most cells take to sample.
    from scipy.optimize import LinearConstraint, minimize

    root, size = np.linalg.cholesky(covariance), len(start)
    steps = np.diag(_STEP / np.sqrt(np.diag(np.linalg.inv(covariance))))
    seen = [(float(score(start[:, None])[0]), start)]
    if seen[0][0] == -np.inf:
        return seen[0]

    def loss(offset: Array) -> float:
        point = np.clip(start + root @ offset, *bounds.T)
        seen.append((float(score(point[:, None])[0]), point))
        return min(seen[0][0] - seen[-1][0], _WALL)

    def slope(offset: Array) -> Array:
        height, point = seen[-1]
        trials = np.clip(point + np.array([steps, -steps]), *bounds.T)
        values = score(trials.reshape(-1, size).T).reshape(2, size)
        # Beside a wall, the difference is taken on one side.
        possible = np.isfinite(values)
        rise = np.subtract(*np.where(possible, values, max(height, -1e30)))
        run = np.subtract(*np.where(possible, np.diagonal(trials, axis1=1, axis2=2), point))
        return -root.T @ np.divide(rise, run, out=np.zeros(size), where=run > 0)

    box = LinearConstraint(root, *(bounds.T - start))
    options = {"ftol": _TOLERANCE, "maxiter": _MOST_STEPS}
    minimize(loss, np.zeros(size), jac=slope, method="SLSQP", constraints=box, options=options)
    return max(seen, key=lambda pair: pair[0])


def climb(
    score: Score, bounds: Array, x: Array, values: Array, weights: Array, starts: int
) -> tuple[Array, float]:
    """The highest point, and how far in chi^2 the next best climb ended from it.

    The columns of x are posterior samples whose scores are `values`. Climbs start from the best,
    and then from the good ones that lie furthest from all earlier starts.
    """
    covariance = np.atleast_2d(np.cov(x, aweights=weights))
    good = x[:, np.argsort(-values)[: min(_CANDIDATES, len(values) // 8 + 1)]]
    white = np.linalg.solve(np.linalg.cholesky(covariance), good)
    distance, peaks = np.full(good.shape[1], np.inf), []
    for _ in range(starts):
        chosen = int(distance.argmax())
        distance = np.minimum(distance, np.linalg.norm(white - white[:, [chosen]], axis=0))
        peaks.append(_ascend(score, good[:, chosen], bounds, covariance))
    (best, peak), (second, _) = sorted(peaks, key=lambda pair: -pair[0])[:2]
    return peak, 2 * (best - second) if best > -np.inf else np.inf
