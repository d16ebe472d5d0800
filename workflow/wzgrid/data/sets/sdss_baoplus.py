"""SDSS's final BAO results, with f sigma8 from the red galaxies and quasars (arXiv:2007.08991).

The main sample and the emission-line galaxies enter by their BAO alone, so this holds four of the
six published values of f sigma8.
"""

from wzgrid.data.download import Store, pinned
from wzgrid.data.likelihood import DISTANCES
from wzgrid.data.sets.formats.bao import (
    BAO_DATA,
    WHOLE_SURVEY,
    Survey,
    gaussian_rows,
)
from wzgrid.data.sets.formats.sdss import TABLES, tables
from wzgrid.data.terms import Term
from wzgrid.theory.products import Accuracy, Product

_GAUSSIAN = [
    ("sdss_DR16_BAOplus_LRG_FSBAO_DMDHfs8.dat", "sdss_DR16_BAOplus_LRG_FSBAO_DMDHfs8_covtot.txt"),
    ("sdss_DR16_BAOplus_QSO_FSBAO_DMDHfs8.dat", "sdss_DR16_BAOplus_QSO_FSBAO_DMDHfs8_covtot.txt"),
]


def _read(store: Store) -> list[Term]:
    return [*(gaussian_rows(store(mean), store(cov)) for mean, cov in _GAUSSIAN), *tables(store)]


_FILES = pinned(
    BAO_DATA,
    {
        "sdss_DR16_BAOplus_LRG_FSBAO_DMDHfs8.dat": "a098ea4df320ac1c18a9404237a75ae26953e16403a20294beb1d9573be33c56",
        "sdss_DR16_BAOplus_LRG_FSBAO_DMDHfs8_covtot.txt": "409cabbf4ccf6993053427f5a34d52e6557f2429c17777267459471180e72f96",
        "sdss_DR16_BAOplus_QSO_FSBAO_DMDHfs8.dat": "cddd6cbbca7dadc910a5e8742f1f2144c066cb347b8ba03ae0bd4876fa06d8ed",
        "sdss_DR16_BAOplus_QSO_FSBAO_DMDHfs8_covtot.txt": "88f844447fb546792769cdf09b4df7b7a7f77a948f02ef371f54a6f7dddb3d41",
    },
)
LIKELIHOOD = Survey(
    name="sdss_baoplus",
    label="SDSS BAO + RSD",
    credit="eBOSS Collaboration, Alam et al. 2021, BAO and growth",
    overlaps=WHOLE_SURVEY,
    products=DISTANCES | {Product.F_SIGMA8},
    accuracy=Accuracy.STANDARD,
    read=_read,
    pins=_FILES | TABLES,
)
