"""The Pantheon+ supernovae (arXiv:2202.04077)."""

import numpy as np

from wzgrid.data.download import Store, pinned
from wzgrid.data.sets.formats.hubble_diagram import (
    SN_DATA,
    HubbleDiagram,
    ReleasedSupernovae,
    sized_covariance,
)
from wzgrid.data.supernovae import LOWEST_HUBBLE_FLOW, Cut


def read(store: Store) -> HubbleDiagram:
    table = np.genfromtxt(store("Pantheon+SH0ES.dat"), names=True)
    covariance = sized_covariance(store("Pantheon+SH0ES_STAT+SYS.cov"))
    return HubbleDiagram(
        table["zHD"], table["zHEL"], table["m_b_corr"], covariance, Cut(LOWEST_HUBBLE_FLOW)
    )


LIKELIHOOD = ReleasedSupernovae(
    name="pantheon_plus",
    label="Pantheon+",
    credit="Brout et al. 2022",
    read=read,
    pins=pinned(
        SN_DATA + "PantheonPlus/",
        {
            "Pantheon+SH0ES.dat": "1cb0fc379ef066afdc2ffd1857681cc478024570d8a3eba284fb645775198cf8",
            "Pantheon+SH0ES_STAT+SYS.cov": "abf806d966485e64afdb359c87bffc0ecc00d05eff0a31ced66f247385df0fdc",
        },
    ),
)
