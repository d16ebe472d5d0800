"""The final BAO results of SDSS, BOSS and eBOSS (arXiv:2007.08991)."""

from wzgrid.data.download import Store, pinned
from wzgrid.data.sets.formats.bao import BAO_DATA, WHOLE_SURVEY, Survey, gaussian_rows
from wzgrid.data.sets.formats.sdss import TABLES, tables
from wzgrid.data.terms import Term

_GAUSSIAN = [
    ("sdss_DR12_LRG_BAO_DMDH.dat", "sdss_DR12_LRG_BAO_DMDH_covtot.txt"),
    ("sdss_DR16_LRG_BAO_DMDH.dat", "sdss_DR16_LRG_BAO_DMDH_covtot.txt"),
    ("sdss_DR16_QSO_BAO_DMDH.txt", "sdss_DR16_QSO_BAO_DMDH_covtot.txt"),
]


def _read(store: Store) -> list[Term]:
    return [*(gaussian_rows(store(mean), store(cov)) for mean, cov in _GAUSSIAN), *tables(store)]


_FILES = pinned(
    BAO_DATA,
    {
        "sdss_DR12_LRG_BAO_DMDH.dat": "ccdbe5ad44016ea09e10e30f0178eb75b756417730b7b53c611ac896623c5f81",
        "sdss_DR12_LRG_BAO_DMDH_covtot.txt": "fd2a67856f0ffa7267cff5245b579dcdb4b5cd461849377a2f8e9582a7679544",
        "sdss_DR16_LRG_BAO_DMDH.dat": "b3317e7590799fad71a9a707023d0743c14d87399d6bb4129965d6a5732d91be",
        "sdss_DR16_LRG_BAO_DMDH_covtot.txt": "1a45e106f8e2bbf8742a6c3d4a9c11bdc288801fc6824e0db8cfbab4290f6160",
        "sdss_DR16_QSO_BAO_DMDH.txt": "9d3a43515d009d5c836728d4af1f1d02887fcdd874aba098c597f1f47693bbe6",
        "sdss_DR16_QSO_BAO_DMDH_covtot.txt": "c0d8bab47132045139c5bbd0ebfd8464434e1354371ceeeca70bb90ecbcee383",
    },
)
LIKELIHOOD = Survey(
    name="sdss_bao",
    label="SDSS BAO",
    credit="eBOSS Collaboration, Alam et al. 2021, BAO",
    overlaps=WHOLE_SURVEY,
    read=_read,
    pins=_FILES | TABLES,
)
