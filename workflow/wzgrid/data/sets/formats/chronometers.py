"""The covariance of cosmic chronometers (Moresco et al. 2020, arXiv:2003.07362)."""

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.data.download import Store, pinned
from wzgrid.data.observables import Expansion
from wzgrid.data.terms import Gaussian

SIMPLE_MC = "ja-vazquez/SimpleMC/a268fe5e2545428ddcf76b37b166a55dbf692fb0/simplemc/data/"
SYSTEMATICS = pinned(
    SIMPLE_MC, {"data_MM20.dat": "577ac2f346e346fe7cf94daa7b7000c05d04ebc8a029cda31e0d8643b956a485"}
)


def chronometer_term(store: Store, z: Array, hubble: Array, errors: Array) -> Gaussian:
    """C = diag(errors^2) + u u^T + v v^T.

    u is the error from the initial mass function, and v that from the stellar population model,
    with the odd one out removed. The file gives both as percentages of H.
    """
    nodes, *percentages = np.loadtxt(store("data_MM20.dat"), usecols=(0, 1, 4)).T
    shifts = np.array([hubble * np.interp(z, nodes, share) / 100 for share in percentages])
    covariance = np.diag(errors**2) + shifts.T @ shifts
    return Gaussian.from_covariance(Expansion(z, ["H"] * len(z)), hubble, covariance)
