"""The baryon density from big bang nucleosynthesis, as DESI uses it (arXiv:2401.15054)."""

import numpy as np

from wzgrid.data.download import Store
from wzgrid.data.likelihood import Released
from wzgrid.data.observables import ParameterValue
from wzgrid.data.terms import Gaussian, Term


def _read(store: Store) -> list[Term]:
    return [Gaussian.from_errors(ParameterValue("ombh2"), np.array([0.02218]), np.array([0.00055]))]


LIKELIHOOD = Released(
    name="bbn",
    label="BBN",
    credit="Schöneberg 2024",
    reads=frozenset({"ombh2"}),
    read=_read,
)
