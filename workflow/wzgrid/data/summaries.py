"""The quick start's stand-ins for the paper's data: a few fitted numbers for each set."""

from typing import Any

import numpy as np
import yaml

from wzgrid.common import ROOT, SHIPPED_EMULATOR, Array, sha256
from wzgrid.data.dataset import DataSet
from wzgrid.data.observables import Bandpowers, Expansion, Moduli, Observable, Parameter
from wzgrid.data.terms import Gaussian, Term
from wzgrid.models import Prior
from wzgrid.theory.emulator import Emulator, FastTheory
from wzgrid.theory.prediction import MULTIPOLES, Needs, planck_like_errors

SUMMARIES = ROOT / "resources" / "summaries.yaml"
_CENTRE = {"ombh2": 0.0222, "omch2": 0.12, "theta": 1.0409, "ns": 0.965, "tau": 0.07, "logA": 3.075}
_CENTRE |= {"y_cal": 1.0, "w0": -1.0, "w1": -1.0}
_STEPS: list[dict[str, float]] = [
    {"logA": 0.01},
    {"ombh2": 0.0002},
    {"omch2": 0.002},
    {"theta": 0.0004},
    {"ns": 0.006},
    {"tau": 0.02, "logA": 0.04},  # Lensing.
    {"w0": -0.5, "w1": -0.5},  # The late ISW effect.
    {"w0": -0.6, "w1": 0.85},  # Early dark energy.
]


def cmb_templates() -> tuple[Array, Array, Bandpowers]:
    """A reference spectrum, its responses to `_STEPS`, and their amplitudes as sums over TT."""
    emulator = Emulator.read(SHIPPED_EMULATOR)
    prior = Prior("tCDM", "cmb", {}, (20.0, 100.0), z_range=(0.0, 3.0))
    steps = [{}, *_STEPS]
    points = {name: x + np.array([s.get(name, 0) for s in steps]) for name, x in _CENTRE.items()}
    modes = FastTheory(prior, Needs(spectra=True), emulator).predict(points).spectra
    reference, *stepped = (emulator.modes @ modes).T
    responses = np.array(stepped).T - reference[:, None]
    tt = np.arange(len(MULTIPOLES))
    errors = planck_like_errors(reference)[tt]
    weights = np.linalg.pinv(responses[tt] / errors[:, None]) / errors
    return reference, responses, Bandpowers.from_bands([(tt, row) for row in weights])


def _term(entry: dict[str, Any]) -> Term:
    mean, errors = np.array(entry["mean"]), np.array(entry["sd"])
    correlation = np.eye(len(mean))
    correlation[np.tril_indices(len(mean), -1)] = entry.get("correlations", [])
    covariance = np.outer(errors, errors) * (correlation + np.tril(correlation, -1).T)
    observable: Observable
    if entry["measures"] == "cmb_amplitudes":
        reference, _, observable = cmb_templates()
        mean = mean + observable.sums(reference[:, None])[:, 0]
    elif entry["measures"] == "relative_moduli":
        term = Gaussian.from_covariance(Moduli(np.array(entry["z"])), mean, covariance)
        return term.restricted(term.observable, np.diff(np.eye(len(mean) + 1), axis=0))
    elif entry["measures"] == "bao":
        observable = Expansion(np.array(entry["z"]), entry["quantities"])
    else:
        observable = Parameter(entry["measures"])
    return Gaussian.from_covariance(observable, mean, covariance)


def read_summary(name: str) -> DataSet:
    entries = yaml.safe_load(SUMMARIES.read_text())[name]
    return DataSet(name, [_term(entry) for entry in entries], {SUMMARIES.name: sha256(SUMMARIES)})
