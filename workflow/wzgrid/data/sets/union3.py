"""The Union3 supernovae, as 22 nodes (arXiv:2311.12098)."""

import numpy as np

from wzgrid.data.download import Store, pinned
from wzgrid.data.sets.formats.hubble_diagram import (
    SN_DATA,
    HubbleDiagram,
    ReleasedSupernovae,
    sized_covariance,
)


def _read(store: Store) -> HubbleDiagram:
    z, modulus = np.loadtxt(store("lcparam_full.txt"), usecols=(1, 4)).T
    return HubbleDiagram(z, z, modulus, sized_covariance(store("mag_covmat.txt")))


LIKELIHOOD = ReleasedSupernovae(
    name="union3",
    label="Union3",
    credit="Rubin et al. 2023",
    read=_read,
    pins=pinned(
        SN_DATA + "Union3/",
        {
            "lcparam_full.txt": "a840fe71c606bda11b869dbfcacc21c0199a5dc393f3790d10a7b58de97deae7",
            "mag_covmat.txt": "64c79abd24bf5154bc1e38ad0c031e31dd6247cdcc5ca930829698169809a146",
        },
    ),
)
