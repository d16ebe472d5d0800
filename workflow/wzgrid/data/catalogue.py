"""The data sets that a config can name without defining them."""

from wzgrid.data.sets import RELEASED
from wzgrid.data.summaries import Summary

PAPER_DATA = [likelihood.name for likelihood in RELEASED if likelihood.letter]
CATALOGUE = {likelihood.name: likelihood for likelihood in RELEASED}
CATALOGUE |= {s.name: s for s in (Summary.of(CATALOGUE[name]) for name in PAPER_DATA)}
