"""Pantheon+ with SH0ES's Cepheid distances to 77 of its light curves, which measure H0."""

from dataclasses import replace

import numpy as np

from wzgrid.data.download import Store
from wzgrid.data.likelihood import Overlap
from wzgrid.data.sets import pantheon_plus
from wzgrid.data.sets.formats.hubble_diagram import (
    HubbleDiagram,
    ReleasedSupernovae,
)


def _read(store: Store) -> HubbleDiagram:
    table = np.genfromtxt(store("Pantheon+SH0ES.dat"), names=True)
    hosts = np.where(table["IS_CALIBRATOR"] == 1, table["CEPH_DIST"], np.nan)
    return replace(pantheon_plus.read(store), host_modulus=hosts)


LIKELIHOOD = ReleasedSupernovae(
    name="pantheon_plus_shoes",
    label="Pantheon+SH0ES",
    credit="Brout et al. 2022; Riess et al. 2022",
    overlaps=frozenset({Overlap.SUPERNOVAE, Overlap.CEPHEIDS}),
    read=_read,
    pins=pantheon_plus.LIKELIHOOD.pins,
)
