"""Polynomial interpolation as a matrix, so that a batch of functions costs one product.

scipy's splines would do, but importing them costs as much as sampling a cell.
"""

from collections.abc import Callable

import numpy as np

from wzgrid.core.arrays import Array


def stencil(position: Array, size: int, order: int = 6) -> tuple[Array, Array]:
    """Find the nearest of the nodes 0 ... size - 1 to each position, and Lagrange's weights."""
    order = min(order, size)
    first = np.clip(np.floor(position).astype(int) - (order - 1) // 2, 0, size - order)
    local, weights = position - first, np.empty((len(position), order))
    for node in range(order):
        others = np.delete(np.arange(order), node)
        weights[:, node] = np.prod((local[:, None] - others) / (node - others), axis=1)
    return first[:, None] + np.arange(order), weights


def interpolation_matrix(position: Array, size: int, order: int = 6) -> Array:
    """Make rows that take values at the nodes 0 ... size - 1 to values at fractional positions."""
    matrix = np.zeros((len(position), size))
    np.put_along_axis(matrix, *stencil(position, size, order), axis=1)
    return matrix


def gauss_legendre(low: Array | float, high: Array | float, size: int) -> tuple[Array, Array]:
    """Nodes and weights on each interval, along a new last axis."""
    nodes, weights = np.polynomial.legendre.leggauss(size)
    half = np.asarray(high - low)[..., None] / 2
    return np.asarray(low)[..., None] + half * (nodes + 1), half * weights


def running_integral(ends: Array, size: int, factor: Callable[[Array], Array]) -> Array:
    """Rows that integrate `factor` times a function on the nodes, from node 0 to each end."""
    whole = np.arange(size - 1.0)
    nodes, weights = gauss_legendre(np.append(whole, np.floor(ends)), np.append(whole + 1, ends), 4)
    values = interpolation_matrix(nodes.ravel(), size).reshape(*nodes.shape, size)
    pieces = np.einsum("in,ing->ig", weights * factor(nodes), values)
    below = np.vstack([np.zeros(size), np.cumsum(pieces[: size - 1], axis=0)])
    return below[ends.astype(int)] + pieces[size - 1 :]
