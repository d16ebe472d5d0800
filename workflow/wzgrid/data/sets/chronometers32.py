"""The 32 cosmic chronometers of Moresco et al. 2022, with the covariance made for 15 of them."""

import numpy as np

from wzgrid.data.download import Store, pinned
from wzgrid.data.likelihood import Family, Overlap, Released
from wzgrid.data.sets.formats.chronometers import SYSTEMATICS, chronometer_term
from wzgrid.data.terms import Term
from wzgrid.theory.products import Product

_FILES = pinned(
    "nicoborghi/Hz_plotter/64f72a59cfef9bbeda39eec6e0f5ca98e5aede3c/data/",
    {
        "CC.ecsv": "01bef510eda69683a4e5115e57d9df6e3f831552456e99449834570ff77b7e95",
    },
)
_ADDED_LATER = 1.26
"""The redshift of a point from 2023, which the review does not hold."""


def _read(store: Store) -> list[Term]:
    rows = np.loadtxt(store("CC.ecsv"), comments=("#", "z Hz"), usecols=(0, 1, 2))
    return [chronometer_term(store, *rows[rows[:, 0] != _ADDED_LATER].T)]


LIKELIHOOD = Released(
    name="chronometers32",
    label="Chronometers (32)",
    credit="Moresco et al. 2022, as kept by N. Borghi; covariance of Moresco et al. 2020",
    family=Family.EXPANSION,
    overlaps=frozenset({Overlap.CHRONOMETERS}),
    products=frozenset({Product.HUBBLE}),
    read=_read,
    pins=_FILES | SYSTEMATICS,
)
