"""A supernova sample as one small Gaussian term, with the magnitude offset marginalised."""

from collections.abc import Callable

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.data.dataset import EXACT_KNOTS, smooth_basis
from wzgrid.data.observables import Moduli
from wzgrid.data.terms import Gaussian

Whitener = Callable[[Array], Array]
"""Multiplies columns by a matrix W for which W^T W is the inverse covariance."""


def by_cholesky(factor: Array) -> Whitener:
    from scipy.linalg import solve_triangular  # Late, since planning a study must stay quick.

    return lambda columns: solve_triangular(factor, columns, lower=True, check_finite=False)


def by_errors(errors: Array) -> Whitener:
    return lambda columns: columns / errors[:, None]


def supernova_term(z: Array, z_helio: Array, magnitude: Array, whiten: Whitener) -> Gaussian:
    """For d_L = (1 + z_helio) D_M(z), and ln L = -chi^2 / 2 at the best offset."""
    knots, basis = smooth_basis(z, EXACT_KNOTS)
    smooth = magnitude - 5 * np.log10((1 + z_helio) * z)
    columns = whiten(np.column_stack([np.ones(len(z)), smooth - smooth.mean(), basis]))
    offset = columns[:, 0] / np.linalg.norm(columns[:, 0])
    columns -= np.outer(offset, offset @ columns)
    return Gaussian(Moduli(knots), columns[:, 2:], columns[:, 1]).restricted(Moduli(knots))
