"""BAO in the cross-correlation of the Lyman-alpha forest with quasars, from BOSS DR11."""

import numpy as np

from wzgrid.data.download import Store, pinned
from wzgrid.data.likelihood import Overlap
from wzgrid.data.sets.formats.bao import (
    Survey,
    alpha_scan,
)
from wzgrid.data.terms import Term


def _read(store: Store) -> list[Term]:
    scan = np.loadtxt(store("BOSSDR11QSOLyaF.scan"))
    return [alpha_scan(2.36, (11.575, 8.633), scan[:, :2], np.exp(-scan[:, 2] / 2))]


LIKELIHOOD = Survey(
    name="lya_cross",
    label="Lyα cross",
    credit="BOSS DR11, Font-Ribera et al. 2014",
    letter="a",
    overlaps=frozenset({Overlap.QUASARS_AND_FOREST}),
    read=_read,
    pins=pinned(
        "deepzot/baofit/7bc55ed0bf3133706f7558a2763979434c450de7/data/",
        {
            "BOSSDR11QSOLyaF.scan": "bc5767c5675d1be0b283063ccdc236d2e6c8d82c5e04a4260128ec5584358f20",
        },
    ),
)
