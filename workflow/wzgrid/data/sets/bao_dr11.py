"""CosmoMC's default BAO set of 2015: 6dFGS, SDSS MGS, and BOSS DR11 LOWZ and CMASS."""

import numpy as np

from wzgrid.data.download import Store, pinned
from wzgrid.data.likelihood import Overlap
from wzgrid.data.observables import Expansion
from wzgrid.data.sets.formats.bao import Survey, alpha_scan, main_galaxy_sample
from wzgrid.data.terms import Gaussian, Tabulated, Term
from wzgrid.theory.products import SPEED_OF_LIGHT

_CMASS_FIDUCIAL = (1359.72 / 149.28, SPEED_OF_LIGHT / (93.558 * 149.28))


def _single(z: float, quantity: str, mean: float, error: float, rescale: float) -> Gaussian:
    """`rescale` undoes the survey's use of an approximate sound horizon."""
    observable = Expansion(np.array([z]), [quantity])
    return Gaussian.from_errors(observable, np.array([mean * rescale]), np.array([error * rescale]))


def _read(store: Store) -> list[Term]:
    volume, nodes, log_like = main_galaxy_sample(store("sdss_MGS_prob.txt"))
    cmass = np.loadtxt(store("sdss_DR11CMASS_consensus.dat"))
    return [
        _single(0.106, "rs_over_DV", 0.336, 0.015, 1 / 1.027369826),
        Tabulated(volume, nodes[:1], np.diff(nodes[:2]), log_like, logarithmic=True),
        _single(0.32, "DV_over_rs", 8.250, 0.170, 1.02619239),
        alpha_scan(0.57, _CMASS_FIDUCIAL, cmass[:, :2], cmass[:, 2]),
    ]


LIKELIHOOD = Survey(
    name="bao_dr11",
    label="BAO DR11",
    credit="6dFGS, Beutler et al. 2011; MGS, Ross et al. 2015; BOSS DR11, Anderson et al. 2014",
    letter="B",
    overlaps=frozenset({Overlap.GALAXIES}),
    read=_read,
    pins=pinned(
        "cmbant/CosmoMC/48da3c0d6c06aa86d0ffa3b9045faeb874018249/data/",
        {
            "sdss_MGS_prob.txt": "c252e18fefc69b76e5918852944739b440c8fbbedffd4477cb72f532627de4db",
            "sdss_DR11CMASS_consensus.dat": "dd2aa054e8c988525be8414b83a59ce60dada6bd4a67a0dcb02099103bd633b7",
        },
    ),
)
