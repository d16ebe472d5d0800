"""The 15 cosmic chronometers for which Moresco et al. 2020 give a covariance."""

import numpy as np

from wzgrid.data.download import Store, pinned
from wzgrid.data.likelihood import Family, Overlap, Released
from wzgrid.data.sets.formats.chronometers import SIMPLE_MC, SYSTEMATICS, chronometer_term
from wzgrid.data.terms import Term
from wzgrid.theory.products import Product

_FILES = pinned(
    SIMPLE_MC,
    {
        "HzTable_MM_BC03.dat": "ea69b76218717aaec2cf0e0129db7c32498b65a8b7aca2f568c8b1214e14badd",
    },
)


def _read(store: Store) -> list[Term]:
    rows = np.loadtxt(store("HzTable_MM_BC03.dat"), usecols=(0, 1, 2))
    return [chronometer_term(store, *rows.T)]


LIKELIHOOD = Released(
    name="chronometers",
    label="Chronometers (15)",
    credit="Moresco et al. 2020",
    family=Family.EXPANSION,
    overlaps=frozenset({Overlap.CHRONOMETERS}),
    products=frozenset({Product.HUBBLE}),
    read=_read,
    pins=_FILES | SYSTEMATICS,
)
