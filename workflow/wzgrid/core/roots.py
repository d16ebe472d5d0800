"""Roots of a batch of functions, each found by itself."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError

Functions = Callable[[Array, Array], Array]
"""From x, and the indices of the functions, to their values. Infinity stands for undefined."""
_MOST_STEPS, _SECANT_STEPS = 80, 8
_BROYDEN_STEPS, _LONGEST_STEP = 10, 0.4
_LEAST_STEP, _LEAST_JUMP = 2e-6, 1e-3
_STEEPEST = 10
"""Next to where it is undefined, a function is at most this many times its usual slope."""


class Roots(NamedTuple):
    x: Array
    """The root or, if there is none, where the search ended."""
    found: Array
    doubtful: Array
    """Whether the function was seen to fall, or had no value at all, which may hide a root."""


def rising_roots(
    functions: Functions, start: Array, low: Array, high: Array, slope: float, tolerance: float
) -> Roots:
    """Find where rising functions cross zero, by secant steps inside a shrinking bracket.

    `slope` is their usual one. A function has no root if it keeps its sign up to a bound, or if it
    jumps over zero. A search that does not settle is an error.
    """
    size = len(start)
    roots = Roots(np.empty(size), np.zeros(size, bool), np.zeros(size, bool))
    rows, x = np.arange(size), np.clip(start, low, high)
    # The ends of each bracket, and the last point with a finite value. NaN is not yet known.
    ends, at_ends = np.array([low, high], float), np.full((2, size), np.nan)
    last_x, last_y = np.full((2, size), np.nan)
    for turn in range(_MOST_STEPS):
        y = functions(x, rows)
        y = np.where(np.isinf(y) & (x < last_x), -np.inf, y)
        side, each = (y > 0).astype(int), np.arange(len(rows))
        ends[side, each], at_ends[side, each] = x, y
        with np.errstate(invalid="ignore", divide="ignore"):
            secant = (y - last_y) / (x - last_x)
            rises = np.isfinite(secant) & (secant > 0)
            step = -y / np.where(rises, secant, slope)
            # The error after a secant step is about the product of the last two steps.
            # A function that is steeper than usual also bends more.
            steepness = np.maximum(secant / slope, 1)
            error = np.where(rises, np.abs(step * (x - last_x)) * steepness**2, np.inf)
        roots.doubtful[rows] |= np.isfinite(secant) & (secant < 0) & (np.abs(x - last_x) > 1e-3)
        wanted, width = x + step, ends[1] - ends[0]
        inside = (ends[0] <= wanted) & (wanted <= ends[1])
        found = (np.abs(y) < slope * _LEAST_STEP) | (inside & (error < tolerance))
        # A function may be so steep that the bracket closes first.
        found |= (width < _LEAST_STEP) & (np.abs(at_ends).max(axis=0) < slope * _LEAST_JUMP)
        nearest = np.abs(at_ends).min(axis=0)
        out_of_reach = np.isinf(at_ends).any(axis=0) & (nearest > _STEEPEST * slope * width)
        done = found | (width < _LEAST_STEP) | (out_of_reach & np.isfinite(nearest))
        roots.x[rows], roots.found[rows] = np.where(found & inside, wanted, x), found
        roots.doubtful[rows] |= done & np.isinf(y) & np.isnan(last_y)
        if done.all():
            return roots
        last_x, last_y = np.where(np.isfinite(y), [x, y], [last_x, last_y])
        untried = np.isnan(at_ends[1 - side, each])
        fallback = np.where(untried, ends[1 - side, each], ends.mean(axis=0))
        # Secant steps can creep, so in the end every other step halves the bracket.
        trusted = inside & (turn < _SECANT_STEPS or turn % 2 == 1)
        state = np.where(trusted, wanted, fallback), rows, ends, at_ends, last_x, last_y
        x, rows, ends, at_ends, last_x, last_y = (part[..., ~done] for part in state)
    raise WzgridError(f"A search for a root did not settle in {_MOST_STEPS} steps.")


def nearest_roots(
    functions: Functions, start: float, nodes: Array, slope: float, tolerance: float
) -> Roots:
    """Find the root nearest to `start` of functions that may rise and fall.

    `nodes` has the shape (nodes, N), and spans the range.
    """
    each = np.arange(nodes.shape[1])
    values = functions(nodes.ravel(), np.tile(each, len(nodes))).reshape(nodes.shape)
    crosses = (values[1:] > 0) != (values[:-1] > 0)
    distance = np.where(crosses, np.abs((nodes[1:] + nodes[:-1]) / 2 - start), np.inf)
    roots = Roots(nodes[0].copy(), np.zeros(len(each), bool), np.ones(len(each), bool))
    # A change of sign may be only the edge of where a function is defined: then try the next.
    for interval in distance.argsort(axis=0):
        rows = np.flatnonzero(crosses[interval, each] & ~roots.found)
        if not len(rows):
            break
        low, high = nodes[interval[rows], rows], nodes[interval[rows] + 1, rows]
        sign = np.where(values[interval[rows], rows] > 0, -1, 1)

        def rising(x: Array, picked: Array, rows: Array = rows, sign: Array = sign) -> Array:
            return sign[picked] * functions(x, rows[picked])

        found = rising_roots(rising, (low + high) / 2, low, high, slope, tolerance)
        roots.x[rows], roots.found[rows] = found.x, found.found
    # Two roots may hide between the nodes where a function comes nearest to zero and turns back.
    sizes = np.abs(values)
    dips = np.where((sizes[1:-1] < sizes[:-2]) & (sizes[1:-1] <= sizes[2:]), sizes[1:-1], np.inf)
    turn, hidden = dips.argmin(axis=0) + 1, ~roots.found & np.isfinite(dips).any(axis=0)
    rows = np.flatnonzero(hidden & (nodes[1] - nodes[0] > _LEAST_JUMP))
    if len(rows):
        closer = np.linspace(nodes[turn[rows] - 1, rows], nodes[turn[rows] + 1, rows], len(nodes))
        found = nearest_roots(
            lambda x, picked: functions(x, rows[picked]), start, closer, slope, tolerance
        )
        roots.x[rows], roots.found[rows] = found.x, found.found
    return roots


def broyden_roots(
    functions: Functions, start: Array, jacobian: Array, tolerance: float
) -> tuple[Array, Array]:
    """Solve small systems by Broyden's method, and say which settled. The others may have roots.

    `start` and the functions' values have the shape (N, variables). `jacobian` is their usual one.
    """
    x, found = start.copy(), np.zeros(len(start), bool)
    rows: Array = np.arange(len(x))
    inverse: Array = np.tile(np.linalg.inv(jacobian), (len(x), 1, 1))
    values = functions(x, rows)[..., None]
    for _ in range(_BROYDEN_STEPS):
        with np.errstate(invalid="ignore"):
            step = -inverse @ values
        defined: Array = np.isfinite(step).all(axis=(1, 2))
        step = np.where(defined[:, None, None], step.clip(-_LONGEST_STEP, _LONGEST_STEP), 0)
        x[rows] += step[..., 0]
        found[rows] = defined & (np.abs([step, values]).max(axis=(0, 2, 3)) < tolerance)
        going = defined & ~found[rows]
        if not going.any():
            break
        rows, inverse, step, before = (part[going] for part in (rows, inverse, step, values))
        values = functions(x[rows], rows)[..., None]
        with np.errstate(invalid="ignore", divide="ignore"):
            along, implied = step.transpose(0, 2, 1), inverse @ (values - before)
            inverse = inverse + (step - implied) @ (along @ inverse) / (along @ implied)
    return x, found
