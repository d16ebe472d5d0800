"""Simulated data sets, for forecasts."""

from dataclasses import replace
from typing import Any

import numpy as np

from wzgrid.common import WzgridError, random_stream
from wzgrid.data.dataset import DataSet, needs_of
from wzgrid.data.observables import Expansion
from wzgrid.data.supernovae import by_errors, supernova_term
from wzgrid.data.terms import Gaussian, Term
from wzgrid.models import Prior
from wzgrid.theory.exact import ExactTheory

FIDUCIAL = {
    "ombh2": 0.02237,
    "omch2": 0.1200,
    "theta": 1.04092,
    "tau": 0.0544,
    "ns": 0.9649,
    "logA": 3.044,
    "y_cal": 1.0,
}
"""Planck 2018's LCDM means."""


def _truth(name: str, settings: dict[str, Any]) -> Prior:
    base = dict(settings)
    if sum(bool(base.keys() & form) for form in ({"w"}, {"w0", "wa"}, {"nodes"})) > 1:
        raise WzgridError(f"datasets.{name}.truth takes one of: w; w0 and wa; nodes.")
    w = base.pop("w", -1.0)
    if "w0" in base or "wa" in base:
        return Prior("CPL", "cmb", {}, (20.0, 200.0), FIDUCIAL | {"w0": -1.0, "wa": 0.0} | base)
    nodes = base.pop("nodes", [[0, w], [3, w]])
    if nodes[0][0] != 0 or (np.diff([z for z, _ in nodes]) <= 0).any():
        raise WzgridError(f"datasets.{name}.truth.nodes must start at z = 0 and rise in z.")
    return Prior.through(nodes, FIDUCIAL | base)


def _survey(name: str, spec: dict[str, Any], truth: Prior) -> list[Term]:
    """Terms with the survey's errors, whose data are still to be filled in."""
    z = np.array(spec["z"], float)
    terms: list[Term] = []
    for quantity, given in spec["errors"].items():
        if len(given) not in (1, len(z)):
            raise WzgridError(f"datasets.{name}.errors.{quantity} needs 1 or {len(z)} values.")
        errors = np.broadcast_to(np.array(given, float), z.shape)
        if quantity == "mu":
            terms.append(supernova_term(z, z, np.zeros(len(z)), by_errors(errors)))
        else:
            observable = Expansion(z, [quantity] * len(z))
            values = observable(ExactTheory(truth, observable.needs).predict(truth.complete({}, 1)))
            terms.append(Gaussian.from_errors(observable, values[:, 0], errors * values[:, 0]))
    return terms


def simulate(name: str, spec: dict[str, Any], like: DataSet | None) -> DataSet:
    """Data from the exact theory, with noise only if the spec has a `noise_seed`."""
    truth = _truth(name, spec.get("truth", {}))
    blank = replace(like, name=name) if like else DataSet(name, _survey(name, spec, truth))
    prediction = ExactTheory(truth, needs_of([blank])).predict(truth.complete({}, 1))
    rng = random_stream(spec["noise_seed"], "mock", name) if "noise_seed" in spec else None
    return blank.simulated(prediction, 0, rng, spec.get("error_scale", 1))
