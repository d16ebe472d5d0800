"""The Dark Energy Survey's five-year supernovae, recalibrated (arXiv:2511.07517)."""

from functools import partial

import numpy as np

from wzgrid.data.download import Store, pinned
from wzgrid.data.sets.formats.hubble_diagram import SN_DATA, HubbleDiagram, ReleasedSupernovae
from wzgrid.data.supernovae import by_precision


def _read(store: Store) -> HubbleDiagram:
    table = np.genfromtxt(store("DES-Dovekie_HD.csv"), delimiter=",", names=True)
    precision = np.zeros((len(table), len(table)))
    with np.load(store("covtot_inv_000.npz")) as packed:
        precision[np.triu_indices(len(table))] = packed["cov"]
    return HubbleDiagram(table["zHD"], table["zHEL"], table["MU"], partial(by_precision, precision))


LIKELIHOOD = ReleasedSupernovae(
    name="des_dovekie",
    label="DES-Dovekie",
    credit="Dark Energy Survey, Popovic et al. 2025",
    read=_read,
    pins=pinned(
        SN_DATA + "DES-Dovekie/",
        {
            "DES-Dovekie_HD.csv": "c614821f2108f97279b753d1376b4200006ab0e95ab218d081db733fe7afd372",
            "covtot_inv_000.npz": "ffd3124b32148b1372bd95fda9299269f0352a9f8eee02d416c610e38495463b",
        },
    ),
)
