"""SH0ES's H0 from the distance ladder, in km/s/Mpc (arXiv:2112.04510)."""

import numpy as np

from wzgrid.data.download import Store
from wzgrid.data.likelihood import Family, Overlap, Released
from wzgrid.data.observables import ParameterValue
from wzgrid.data.terms import Gaussian, Term


def _read(store: Store) -> list[Term]:
    return [Gaussian.from_errors(ParameterValue("H0"), np.array([73.04]), np.array([1.04]))]


LIKELIHOOD = Released(
    name="sh0es",
    label="SH0ES",
    credit="Riess et al. 2022",
    family=Family.EXPANSION,
    overlaps=frozenset({Overlap.CEPHEIDS}),
    reads=frozenset({"H0"}),
    read=_read,
)
