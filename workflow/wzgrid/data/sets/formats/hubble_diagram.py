"""A released supernova sample, whole or on a range of redshifts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.data.dataset import DataSet
from wzgrid.data.download import Pins, Store
from wzgrid.data.supernovae import Cut, HubbleDiagram, Supernovae, Whitener, by_cholesky

SN_DATA = "CobayaSampler/sn_data/61d96434cafc2770928322c38e5a750e686368ae/"


@dataclass(frozen=True, kw_only=True)
class ReleasedSupernovae(Supernovae):
    read: Callable[[Store], HubbleDiagram] = field(compare=False)
    pins: Pins = field(hash=False)

    @property
    def modules(self) -> tuple[str, ...]:
        return (self.read.__module__,)

    def diagram(self, store: Store) -> HubbleDiagram:
        return self.read(store.holding(self.pins))

    def within(self, store: Store, cut: Cut) -> DataSet:
        diagram = self.diagram(store)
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
