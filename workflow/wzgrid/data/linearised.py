"""Integrate nuisance parameters out of bandpowers, by taking the model as linear in them."""

from dataclasses import replace

import numpy as np

from wzgrid.core.arrays import batch_of_one
from wzgrid.cosmology.parameters import Normal, Parameter
from wzgrid.data.bandpowers import Bandpowers
from wzgrid.data.dataset import DataSet
from wzgrid.data.terms import Gaussian, Term
from wzgrid.theory.fast import FastTheory

_STEP = 1e-3
"""Of a derivative, as a share of the prior's width."""


def linearised(
    data: DataSet, nuisance: list[Parameter], theory: FastTheory, point: dict[str, float]
) -> DataSet:
    """Give the data set that no longer depends on these parameters, linearised about `point`.

    Each one that is sampled becomes a template, under a Gaussian prior as wide as its own.
    """
    return replace(data, terms=[_linearised(term, nuisance, theory, point) for term in data.terms])


def _as_normal(parameter: Parameter, value: float) -> Normal:
    """Give its prior, or for a uniform one a Gaussian as wide about `value`."""
    prior, (low, high) = parameter.prior, parameter.bounds
    return prior if isinstance(prior, Normal) else Normal(value, (high - low) / np.sqrt(12))


def _linearised(
    term: Term, nuisance: list[Parameter], theory: FastTheory, point: dict[str, float]
) -> Term:
    bands = term.observable
    if not (isinstance(term, Gaussian) and isinstance(bands, Bandpowers)):
        return term
    if not (own := [parameter for parameter in nuisance if parameter.name in bands.nuisance]):
        return term
    centre, whole = theory.predict(batch_of_one(point)), bands.projected(theory.modes)
    held = bands.holding({parameter.name: point[parameter.name] for parameter in own})
    values, slopes, pulls = whole(centre), [np.empty((bands.size, 0))], []
    for parameter in (parameter for parameter in own if parameter.sampled):
        value = point[parameter.name]
        prior = _as_normal(parameter, value)
        moved = centre.parameters | batch_of_one({parameter.name: value + _STEP * prior.sd})
        slopes.append((whole(replace(centre, parameters=moved)) - values) / _STEP)
        pulls.append((prior.mean - value) / prior.sd)
    foregrounds = (values - held.projected(theory.modes)(centre))[:, 0]
    # Each prior is one more measurement, of its template's amplitude.
    matrix = np.pad(term.matrix, ((0, len(pulls)), (0, 0)))
    data = np.append(term.data - term.matrix @ foregrounds, pulls)
    templates = np.vstack([term.matrix @ np.hstack(slopes), np.eye(len(pulls))])
    return replace(term, observable=held, matrix=matrix, data=data).marginalised(templates)
