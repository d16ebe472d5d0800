"""The tables that both forms of SDSS's final results hold (arXiv:2007.08991)."""

import numpy as np

from wzgrid.data.download import Store, pinned
from wzgrid.data.observables import Expansion
from wzgrid.data.sets.formats.bao import BAO_DATA, across_and_along, main_galaxy_sample, on_grid
from wzgrid.data.splined import Splined
from wzgrid.data.terms import Term

TABLES = pinned(
    BAO_DATA,
    {
        "sdss_MGS_prob.txt": "c252e18fefc69b76e5918852944739b440c8fbbedffd4477cb72f532627de4db",
        "sdss_DR16_ELG_BAO_DVtable.txt": "ebbd6b7a2946cf1903bac9e699702e6aa57a631799bb70421c8e7a55cb3d2c1f",
        "sdss_DR16_LYAUTO_BAO_DMDHgrid.txt": "40cee3a1c9dc58616ba7151ab9d020b0014238249409cd1ace71af14674e37e0",
        "sdss_DR16_LYxQSO_BAO_DMDHgrid.txt": "653e2cea43a742d12090e9b7eacaf74dc7af7d7f6153a1a4c696d6303a7fb952",
    },
)
_EMISSION_LINE_Z, _FOREST_Z = 0.845, 2.334


def _forest(store: Store, name: str) -> Splined:
    rows = np.loadtxt(store(f"sdss_DR16_{name}_BAO_DMDHgrid.txt"))
    return Splined.through(across_and_along(_FOREST_Z), *on_grid(rows[:, :2], np.log(rows[:, 2])))


def tables(store: Store) -> list[Term]:
    """The main galaxy sample, the emission-line galaxies, and the forest's two correlations."""
    observable, nodes, log_like = main_galaxy_sample(store("sdss_MGS_prob.txt"))
    volumes, like = np.loadtxt(store("sdss_DR16_ELG_BAO_DVtable.txt")).T
    emission_line = Expansion(np.array([_EMISSION_LINE_Z]), ["DV_over_rs"])
    return [
        Splined.through(observable, [nodes], log_like),
        Splined.through(emission_line, [volumes], np.log(like)),
        _forest(store, "LYAUTO"),
        _forest(store, "LYxQSO"),
    ]
