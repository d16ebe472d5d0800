"""The built-in data sets, one to a file."""

from wzgrid.data.likelihood import Likelihood
from wzgrid.data.sets import distances, planck

RELEASED: list[Likelihood] = [planck.PLANCK_2015, planck.PLANCK_2018, *distances.SETS]
