"""A released supernova sample, whole or on a range of redshifts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.data.dataset import EXACT_KNOTS, DataSet, smooth_basis
from wzgrid.data.download import Pins, Store
from wzgrid.data.observables import MODULUS_SCALE, Moduli
from wzgrid.data.supernovae import Cut, Supernovae, Whitener, by_cholesky
from wzgrid.data.terms import Gaussian

SN_DATA = "CobayaSampler/sn_data/61d96434cafc2770928322c38e5a750e686368ae/"
_MODULUS_AT_ONE_MPC = 25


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
        """All calibrators, and the other rows inside the cut."""
        keep, others = self._calibrators, ~self._calibrators
        keep[others] = (cut & self.authors_cut).supernovae(self.z[others])
        return keep

    def term(self, keep: Array) -> Gaussian:
        """With one free magnitude offset.

        But for calibrators, the distance modulus is 5 log10[(1 + z_helio) D_M(z) / Mpc] + 25.
        """
        flow = keep & ~self._calibrators
        knots, smooth = smooth_basis(self.z[flow], EXACT_KNOTS)
        basis = np.zeros((keep.sum(), len(knots)))
        basis[flow[keep]] = smooth
        known = 5 * np.log10((1 + self.z_helio) * self.z * MODULUS_SCALE) + _MODULUS_AT_ONE_MPC
        values = self.magnitude - np.where(flow, known, self.host_modulus)
        return Gaussian.with_free_offset(Moduli(knots), basis, values[keep], self.whitener(keep))


@dataclass(frozen=True, kw_only=True)
class ReleasedSupernovae(Supernovae):
    read: Callable[[Store], HubbleDiagram] = field(compare=False)
    pins: Pins = field(hash=False)

    @property
    def modules(self) -> tuple[str, ...]:
        return (self.read.__module__,)

    def within(self, store: Store, cut: Cut) -> DataSet:
        diagram = self.read(store.holding(self.pins))
        keep, whole = diagram.kept(cut), diagram.kept(Cut())
        notes = (
            [] if cut == Cut() else [f"{keep.sum()} of {whole.sum()} rows of {self.name} ({cut})."]
        )
        return DataSet(self.name, [diagram.term(keep)], self.pins, notes=notes)


def sized_covariance(path: Path) -> Callable[[Array], Whitener]:
    """From a file whose first line gives the size."""
    values = np.loadtxt(path, skiprows=1)
    covariance = values.reshape(-1, round(values.size**0.5))
    return lambda keep: by_cholesky(np.linalg.cholesky(covariance[np.ix_(keep, keep)]))
