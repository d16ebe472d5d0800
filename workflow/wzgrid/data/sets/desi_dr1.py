"""BAO from all tracers of DESI DR1 (arXiv:2404.03002)."""

from wzgrid.data.download import Store, pinned
from wzgrid.data.sets.formats.bao import BAO_DATA, WHOLE_SURVEY, Survey, gaussian_rows
from wzgrid.data.terms import Term

_STEM = "desi_2024_gaussian_bao_ALL_GCcomb"


def _read(store: Store) -> list[Term]:
    return [gaussian_rows(store(f"{_STEM}_mean.txt"), store(f"{_STEM}_cov.txt"))]


LIKELIHOOD = Survey(
    name="desi_dr1",
    label="DESI DR1",
    credit="DESI Collaboration 2024, DR1 BAO",
    overlaps=WHOLE_SURVEY,
    read=_read,
    pins=pinned(
        BAO_DATA + _STEM,
        {
            "_mean.txt": "dd2873a0b88459a491af3c0c0307ba059f62df9211d5b976760f310565a1be68",
            "_cov.txt": "bbafa9074b51cf1a45e0d10e4f37db8c0e80a5d1d1788857abb7fc49fb21abcc",
        },
    ),
)
