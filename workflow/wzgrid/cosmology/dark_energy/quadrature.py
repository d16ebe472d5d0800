"""Integrals of a batch of curves w over x = ln(1 + z), from x = 0."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.core.interpolation import running_integral

Curves = Callable[[Array, Array | slice], Array]
"""w at x, a column or a row, for the points of the batch that are picked."""

END = float(np.log(1e9))
"""Beyond this CAMB does not follow dark energy."""
_BEND, _STEPS = 0.45, 63
_SMOOTH_END = float(np.log(2e5))
_TOLERANCE, _HALVINGS = 3e-6, 18
_QUARTERS = np.linspace(0, 1, 5)
_BOOLE = np.array([7, 32, 12, 32, 7]) / 90
_FOURTH_DIFFERENCE = np.array([1, -4, 6, -4, 1]) / 12
_FIRST_CUTS = np.concatenate([np.arange(0, 1.6, 0.08), np.geomspace(1.6, END, 20)])


def _position(x: Array, size: int) -> Array:
    return np.arcsinh(x / _BEND) / np.arcsinh(_SMOOTH_END / _BEND) * size


def smooth_nodes(refinement: int) -> Array:
    size = refinement * _STEPS
    return _BEND * np.sinh(np.arange(size + 1) / size * np.arcsinh(_SMOOTH_END / _BEND))


@lru_cache(16)
def _smooth_weights(ends: bytes, refinement: int, precision: type) -> Array:
    size, x = refinement * _STEPS, np.frombuffer(ends)
    step = np.arcsinh(_SMOOTH_END / _BEND) / size
    inside = np.minimum(x, _SMOOTH_END)
    weights = running_integral(
        _position(inside, size), size + 1, lambda at: _BEND * step * np.cosh(step * at)
    )
    weights[:, -1] += x - inside
    return weights.astype(precision)


def smooth_integral(at_nodes: Array, x: Array, refinement: int) -> Array:
    """One matrix product, for curves that `smooth_nodes` resolve. Beyond those w is constant."""
    return _smooth_weights(x.astype(float).tobytes(), refinement, at_nodes.dtype.type) @ at_nodes


def adaptive_integral(curves: Curves, x: Array) -> Array:
    """Boole's rule, on intervals that are halved wherever a curve has a step or a spike."""
    cuts = np.union1d(np.append(0, x), _FIRST_CUTS[_FIRST_CUTS < x.max(initial=0)])
    low, width = cuts[:-1], np.diff(cuts)
    values = curves((low + width * _QUARTERS[:, None]).reshape(-1, 1), slice(None))
    size = values.shape[1]
    values = values.reshape(len(_QUARTERS), -1)
    owner = np.arange(values.shape[1])
    low, width, total = low.repeat(size), width.repeat(size), np.zeros(len(owner))
    for halving in range(_HALVINGS + 1):
        # At early times an error in the density matters ever less.
        rough = np.abs(_FOURTH_DIFFERENCE @ values) * width > _TOLERANCE * (1 + low**2)
        rough &= halving < _HALVINGS
        total += np.bincount(owner, (_BOOLE @ values) * width * ~rough, len(total))
        if not rough.any():
            break
        owner, width = owner[rough].repeat(2), width[rough].repeat(2) / 2
        low = low[rough].repeat(2) + width * (np.arange(len(width)) % 2)
        at = (low + width * _QUARTERS[:, None]).reshape(1, -1)
        values = curves(at, np.tile(owner % size, len(_QUARTERS))).reshape(len(_QUARTERS), -1)
    running = np.vstack([np.zeros(size), total.reshape(-1, size).cumsum(axis=0)])
    return running[cuts.searchsorted(x)]
