"""The errors of a user's rows: from the table, from a covariance file, or from both."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

from wzgrid.core.arrays import Array
from wzgrid.data.supernovae import Whitener, by_cholesky, by_errors
from wzgrid.data.user.entry import MEANINGS, Entry, Matrix, matrix_lines, unsettled
from wzgrid.data.user.matrices import MatrixFile, read_matrix

_LEAST_RATIO, _MOST_RATIO = 0.9, 3.0
"""Of a total covariance's errors to the table's. Rounding lowers it, and systematics raise it."""
_STRAY_SHARE = 0.01
"""Of the rows, which may fall below that."""
_PLACEHOLDER = 1e-3
"""One error this small in every row only fills a column, as in Union3's table."""
_NAMED_INVERSE = re.compile(r"(^|[^a-z]|cov|tot)(inv(erse)?|icov|precision)(cov|mat|[^a-z]|$)")


@dataclass(frozen=True)
class Uncertainty:
    whiten: Whitener
    errors: Array
    """The square root of the covariance's diagonal."""
    own_errors: Array
    """Each row's error once the rows before it are known, so without what all rows share."""
    notes: tuple[str, ...] = ()

    @classmethod
    def independent(cls, errors: Array) -> Self:
        return cls(by_errors(errors), errors, errors)

    @classmethod
    def from_factor(cls, factor: Array, *notes: str) -> Self:
        """Build it from the covariance's lower Cholesky factor."""
        errors = np.sqrt(np.einsum("ij,ij->i", factor, factor))
        return cls(by_cholesky(factor), errors, np.diag(factor), notes)


def uncertainty(entry: Entry, errors: Array, keep: Array, comparable: bool = True) -> Uncertainty:
    """Put together the errors of the rows in `keep`, from the table, the covariance and `scatter`.

    `errors` are the table's, NaN where it has none. They are not `comparable` if they are known
    to differ from the covariance's.
    """
    if not entry.covariance:
        return Uncertainty.independent(np.hypot(errors[keep], entry.scatter))
    file = read_matrix(entry.covariance, len(errors))
    meaning = Matrix(entry.covariance_is or (Matrix.INVERSE if file.is_inverse else Matrix.TOTAL))
    comparable &= not (np.ptp(errors) == 0 and errors[0] <= _PLACEHOLDER)
    stated = np.where(keep & (errors > 0) & comparable, errors, np.nan)
    if not entry.covariance_is and meaning == Matrix.TOTAL:
        diagonal = np.sqrt(np.abs(np.diag(file.matrix)))
        _require_same_order(entry, diagonal, stated)
        _require_no_smaller(file, diagonal / stated)
    factor = _factor(file, meaning, errors, entry.scatter, np.flatnonzero(keep))
    stated = np.hypot(stated, entry.scatter)
    found = Uncertainty.from_factor(factor, f"{file.path} is read as {MEANINGS[meaning]}.")
    _require_same_order(entry, found.errors, stated[keep])
    if not entry.covariance_is:
        _require_no_smaller(file, found.errors / stated[keep])
        _require_not_far_larger(file, found.own_errors / stated[keep])
        if meaning == Matrix.TOTAL and _NAMED_INVERSE.search(Path(file.path).name.lower()):
            problem = f"The name of {file.path} suggests an inverse. Say what it holds:"
            raise unsettled(problem, *matrix_lines(Matrix.INVERSE, Matrix.TOTAL))
    return found


def _contradiction(file: MatrixFile, how: str, *likeliest_first: Matrix) -> Exception:
    return unsettled(
        f"{file.path} contradicts the table: {how}. Check that both have their rows in the same "
        "order and units, and that it is no matrix of correlations. Then say what it holds:",
        *matrix_lines(*likeliest_first),
    )


def _too_low(ratios: Array) -> Array:
    """Pick those below what a total covariance gives, if they are more than strays."""
    low = ratios[ratios < _LEAST_RATIO]
    return low if len(low) > _STRAY_SHARE * len(ratios) else low[:0]


def _require_same_order(entry: Entry, errors: Array, stated: Array) -> None:
    """Refuse rows in another order, as DES's table of metadata has them."""
    errors, stated = errors[np.isfinite(stated)], stated[np.isfinite(stated)]
    if entry.trust_errors or not len(_too_low(errors / stated)):
        return
    if not len(_too_low(np.sort(errors) / np.sort(stated))):
        raise unsettled(
            f"{entry.covariance} and {entry.table} seem not to have their rows in the same order: "
            "their errors agree only once both are sorted. Use the table that goes with this "
            "covariance. Only if the order is right, say:",
            "trust_errors: true",
        )


def _require_no_smaller(file: MatrixFile, ratios: Array) -> None:
    ratios = ratios[np.isfinite(ratios)]
    if len(low := _too_low(ratios)):
        how = (
            f"in {len(low)} of {len(ratios)} rows its errors are below the table's, "
            f"typically {np.median(low):.2g} times those"
        )
        raise _contradiction(file, how, Matrix.SYSTEMATIC, Matrix.INVERSE, Matrix.TOTAL)


def _require_not_far_larger(file: MatrixFile, ratios: Array) -> None:
    ratios = ratios[np.isfinite(ratios)]
    if len(ratios) and (typical := np.median(ratios)) > _MOST_RATIO:
        how = f"its errors are typically {typical:.0f} times the table's"
        raise _contradiction(file, how, Matrix.INVERSE, Matrix.TOTAL, Matrix.SYSTEMATIC)


def _factor(file: MatrixFile, meaning: Matrix, errors: Array, scatter: float, rows: Array) -> Array:
    """Factorise the total covariance in the file's own array, which may take gigabytes."""
    matrix = file.matrix
    if meaning == Matrix.SYSTEMATIC:
        matrix[np.diag_indices(file.size)] += errors**2
    file.require_symmetric()
    if meaning == Matrix.INVERSE:
        # Rows are cut from the covariance: to cut them from its inverse would hold them fixed.
        whole = _cholesky(file, matrix, np.arange(file.size))
        matrix = dpotri(whole, lower=True, overwrite_c=True)[0].T
    if len(rows) < file.size:
        part = matrix.reshape(-1)[: len(rows) ** 2].reshape(len(rows), len(rows))
        for new, old in enumerate(rows):
            part[new] = matrix[old, rows]
        matrix = part
    matrix[np.diag_indices(len(rows))] += scatter**2
    return _cholesky(file, matrix, rows)


def _cholesky(file: MatrixFile, matrix: Array, rows: Array) -> Array:
    """Give the lower Cholesky factor, from the upper triangle."""
    factor, failed = dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        row = rows[failed - 1]
        problem = f"the covariance is not positive definite from row {row + 1} on"
        advice = "If it lacks the statistical errors, give the table an error column and say:"
        fault = file.fault(row, row, problem)
        raise unsettled(f"{fault} {advice}", *matrix_lines(Matrix.SYSTEMATIC))
    return factor
