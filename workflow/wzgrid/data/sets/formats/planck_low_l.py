"""Planck's likelihoods below l = 30, from others' copies of its tables.

Commander and SimAll are the Planck Collaboration's (2020, V). SRoll2 is from Pagano et al.
(arXiv:1908.09856).
"""

import numpy as np

from wzgrid.data.bandpowers import Calibration
from wzgrid.data.download import Store, pinned
from wzgrid.data.low_multipoles import Gaussianised, IndependentTables

COMMANDER_AND_SIMALL = pinned(
    "h3jia/cosmofast/e01b8d9ca0088f14e897c53265189a23c82ef413/cosmofast/planck_18/data/",
    {
        "commander.npz": "b7158fa41118785d3d1e93a11795faecd0ae8d5c0c592a76fb9fa7f7da4f8cdc",
        "simall_ee.npz": "bf46eed2018357a347c36f4e13c8a7b68cc82d4dbf40ac9a861b65636fa456ee",
    },
)
SROLL2 = pinned(
    "CosmoLike/cocoa/01ab54275a28c28f03d70bbebeb5990e1abbbc3f/Cocoa/external_modules/data/planck/",
    {"sroll2_prob_table.txt": "38ac5776ecf18dd5f59ce20dbc1650ee425ce35ab6da0d645c9a8ada8e504417"},
)
_STEP = 1e-4
"""Of the EE tables, in uK^2."""


def commander(store: Store, calibration: Calibration) -> Gaussianised:
    with np.load(store("commander.npz")) as file:
        return Gaussianised.of_temperature(
            file["cl2x"], file["mu"], file["cov"], float(file["offset"]), calibration
        )


def simall(store: Store, calibration: Calibration) -> IndependentTables:
    with np.load(store("simall_ee.npz")) as file:
        # The file holds a spline through the table, whose constant terms are the table.
        return IndependentTables.of_polarisation(file["c"][:, :, 3], _STEP, calibration)


def sroll2(store: Store, calibration: Calibration) -> IndependentTables:
    tables = np.loadtxt(store("sroll2_prob_table.txt")).T
    return IndependentTables.of_polarisation(tables, _STEP, calibration)
