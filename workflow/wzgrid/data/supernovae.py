"""A supernova sample as one small Gaussian term, with the magnitude offset marginalised."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError
from wzgrid.data.dataset import EXACT_KNOTS, DataSet, smooth_basis
from wzgrid.data.download import Store
from wzgrid.data.likelihood import Family, Likelihood, Overlap
from wzgrid.data.observables import MODULUS_SCALE, Moduli
from wzgrid.data.terms import Gaussian
from wzgrid.theory.products import Product

LOWEST_HUBBLE_FLOW = 0.01
"""Below this redshift peculiar velocities rule (Brout et al. 2022, arXiv:2202.04077)."""
_MODULUS_AT_ONE_MPC = 25

Whitener = Callable[[Array], Array]
"""Multiplies columns by a matrix W for which W^T W is the inverse covariance."""


def by_cholesky(factor: Array) -> Whitener:
    from scipy.linalg import solve_triangular  # Late, since planning a study must stay quick.

    return lambda columns: solve_triangular(factor, columns, lower=True, check_finite=False)


def by_errors(errors: Array) -> Whitener:
    return lambda columns: columns / errors[:, None]


def by_precision(precision: Array, keep: Array) -> Whitener:
    """From the upper triangle of an inverse covariance, with the rows outside `keep` marginalised.

    With those rows first, the last block of the Cholesky factor is the Schur complement's.
    """
    dropped = np.count_nonzero(~keep)
    if dropped:
        order = np.argsort(keep, kind="stable")
        precision = (np.triu(precision) + np.triu(precision, 1).T)[np.ix_(order, order)]
    root = np.linalg.cholesky(precision, upper=True)[dropped:, dropped:]
    return lambda columns: root @ columns


def supernova_term(z: Array, z_helio: Array, magnitude: Array, whiten: Whitener) -> Gaussian:
    """For d_L = (1 + z_helio) D_M(z), and ln L = -chi^2 / 2 at the best offset."""
    knots, basis = smooth_basis(z, EXACT_KNOTS)
    smooth = magnitude - 5 * np.log10((1 + z_helio) * z)
    return Gaussian.with_free_offset(Moduli(knots), basis, smooth, whiten)


@dataclass(frozen=True)
class Cut:
    """The redshifts z_min < z <= z_max, so that two cuts which meet share no row."""

    z_min: float = -np.inf
    z_max: float = np.inf

    def holds(self, z: Array) -> Array:
        return (z > self.z_min) & (z <= self.z_max)

    def supernovae(self, z: Array) -> Array:
        """Which rows stay. One alone says nothing, since the offset is free."""
        if (keep := self.holds(z)).sum() < 2:
            raise WzgridError(
                f"Fewer than two supernovae have {self}: "
                f"the sample runs from z = {z.min():g} to {z.max():g}."
            )
        return keep

    def is_below(self, other: "Cut") -> bool:
        return self.z_max <= other.z_min

    def __and__(self, other: "Cut") -> "Cut":
        return Cut(max(self.z_min, other.z_min), min(self.z_max, other.z_max))

    def __str__(self) -> str:
        if not np.isfinite(self.z_max):
            return f"z > {self.z_min:g}"
        return f"{self.z_min:g} < " * bool(np.isfinite(self.z_min)) + f"z ≤ {self.z_max:g}"


@dataclass(frozen=True)
class HubbleDiagram:
    z: Array
    z_helio: Array
    magnitude: Array
    whitener: Callable[[Array], Whitener]
    """For the rows that are kept."""
    authors_cut: Cut = Cut()
    host_modulus: Array | float = np.nan
    """For a calibrator, the distance modulus that is known without a cosmology; else NaN."""

    @property
    def _calibrators(self) -> Array:
        return np.isfinite(np.broadcast_to(self.host_modulus, self.z.shape))

    def kept(self, cut: Cut) -> Array:
        """Mark all calibrators, and the other rows inside the cut."""
        keep, others = self._calibrators, ~self._calibrators
        keep[others] = (cut & self.authors_cut).supernovae(self.z[others])
        return keep

    def _smooth(self, keep: Array) -> tuple[Moduli, Array, Array]:
        """Give moduli at knots, the matrix from those to the rows, and the rows' smooth values.

        But for calibrators, the distance modulus is 5 log10[(1 + z_helio) D_M(z) / Mpc] + 25.
        """
        flow = keep & ~self._calibrators
        z = self.z[flow]
        knots, smooth = smooth_basis(z, EXACT_KNOTS)
        basis = np.zeros((keep.sum(), len(knots)))
        basis[flow[keep]] = smooth
        known = np.full(len(keep), self.host_modulus)
        known[flow] = 5 * np.log10((1 + self.z_helio[flow]) * z * MODULUS_SCALE)
        known[flow] += _MODULUS_AT_ONE_MPC
        return Moduli(knots), basis, (self.magnitude - known)[keep]

    def term(self, keep: Array) -> Gaussian:
        """Build the term of these rows, with one free magnitude offset."""
        return Gaussian.with_free_offset(*self._smooth(keep), self.whitener(keep))

    def conditional(self, own: Array, given: list[Array]) -> Gaussian:
        """Build the term of the rows `own`, once the rows of each mask in `given` are known.

        Every mask has a free offset. Its chi^2 is that of all the rows less that of those given,
        so that the terms of all the ranges add up to the joint likelihood.
        """
        keep = np.any([own, *given], axis=0)
        moduli, basis, values = self._smooth(keep)
        columns = np.column_stack([basis, values - values.mean()])

        def information(ranges: list[Array]) -> Array:
            rows = np.any(ranges, axis=0)
            offsets = np.column_stack(ranges)[rows]
            whitened = self.whitener(rows)(np.hstack([offsets, columns[rows[keep]]]))
            triangle = np.linalg.qr(whitened).R[len(ranges) :, len(ranges) :]
            return triangle.T @ triangle

        strengths, directions = np.linalg.eigh(information([own, *given]) - information(given))
        root = (directions * np.sqrt(strengths.clip(0))).T
        return Gaussian(moduli, root[:, :-1], root[:, -1]).restricted(moduli)


@dataclass(frozen=True, kw_only=True)
class Supernovae(Likelihood):
    """Its stored term has lost its rows, so a subset asks for the sample to be read again."""

    products: frozenset[Product] = frozenset({Product.DISTANCE})
    family: Family = field(default=Family.SUPERNOVAE, compare=False)
    overlaps: frozenset[str] = field(default=frozenset({Overlap.SUPERNOVAE}), compare=False)

    @abstractmethod
    def diagram(self, store: Store) -> HubbleDiagram: ...

    @abstractmethod
    def within(self, store: Store, cut: Cut) -> DataSet: ...

    def build(self, store: Store, parent: DataSet | None) -> DataSet:
        return self.within(store, Cut())
