"""BAO from all tracers of DESI DR2 (arXiv:2503.14738)."""

from wzgrid.data.download import Store, pinned
from wzgrid.data.sets.formats.bao import BAO_DATA, WHOLE_SURVEY, Survey, gaussian_rows
from wzgrid.data.terms import Term

_STEM = "desi_bao_dr2/desi_gaussian_bao_ALL_GCcomb"


def _read(store: Store) -> list[Term]:
    return [gaussian_rows(store(f"{_STEM}_mean.txt"), store(f"{_STEM}_cov.txt"))]


LIKELIHOOD = Survey(
    name="desi_dr2",
    label="DESI DR2",
    credit="DESI Collaboration 2025, DR2 BAO",
    overlaps=WHOLE_SURVEY,
    read=_read,
    pins=pinned(
        BAO_DATA + _STEM,
        {
            "_mean.txt": "9ac154ab583ce759c0f7eef3c978c7c70a6ead2d18774caceadf1a350a640585",
            "_cov.txt": "252a143274c8a07c78694c119617d36594f6d7965d00319ca611c6ffb886e509",
        },
    ),
)
