"""The data sets that a config can name without defining them."""

from importlib import import_module

from wzgrid.data import sets
from wzgrid.data.likelihood import Likelihood
from wzgrid.data.summaries import Summary

RELEASED: list[Likelihood] = [import_module(f"{sets.__name__}.{n}").LIKELIHOOD for n in sets.NAMES]
PAPER_DATA = [likelihood.name for likelihood in RELEASED if likelihood.letter]
CATALOGUE = {likelihood.name: likelihood for likelihood in RELEASED}
CATALOGUE |= {s.name: s for s in (Summary.of(CATALOGUE[name]) for name in PAPER_DATA)}
