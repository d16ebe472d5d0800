"""BAO in the auto-correlation of the Lyman-alpha forest, from BOSS DR11."""

import numpy as np

from wzgrid.data.download import Store, pinned
from wzgrid.data.likelihood import Overlap
from wzgrid.data.sets.formats.bao import (
    Survey,
    alpha_scan,
)
from wzgrid.data.terms import Term


def _read(store: Store) -> list[Term]:
    scan = np.loadtxt(store("BOSSDR11LyaF_k.scan"))
    return [alpha_scan(2.34, (11.59, 8.708), scan[:, :2], np.exp(-scan[:, 2] / 2))]


LIKELIHOOD = Survey(
    name="lya_auto",
    label="Lyα auto",
    credit="BOSS DR11, Delubac et al. 2015",
    letter="b",
    overlaps=frozenset({Overlap.FOREST}),
    read=_read,
    pins=pinned(
        "deepzot/baofit/7bc55ed0bf3133706f7558a2763979434c450de7/data/",
        {
            "BOSSDR11LyaF_k.scan": "fc27fb13dbdb22836f792498fdc073120501bcbbd3b6c08b5a754b16414b9a2f",
        },
    ),
)
