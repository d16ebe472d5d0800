"""The quick start's stand-ins for the paper's data: a few fitted numbers for each set."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import yaml

from wzgrid.core.arrays import Array
from wzgrid.core.files import sha256
from wzgrid.core.paths import ROOT, SHIPPED_EMULATOR
from wzgrid.cosmology.basis import Basis
from wzgrid.cosmology.dark_energy.nodal import Nodal
from wzgrid.cosmology.prior import Prior
from wzgrid.data.bandpowers import Bandpowers, Window
from wzgrid.data.dataset import DataSet
from wzgrid.data.download import Store
from wzgrid.data.likelihood import Likelihood, Origin
from wzgrid.data.observables import Expansion, Moduli, Observable, ParameterValue
from wzgrid.data.sets.formats.plik import CALIBRATION
from wzgrid.data.terms import Gaussian, Term
from wzgrid.theory.emulator import Emulator
from wzgrid.theory.fast import FastTheory
from wzgrid.theory.prediction import planck_like_errors
from wzgrid.theory.products import PRIMARY, Needs, Product

SUMMARY_SUFFIX = "_summary"
SUMMARIES = ROOT / "resources" / "summaries.yaml"
_CENTRE = {"ombh2": 0.0222, "omch2": 0.12, "theta": 1.0409, "ns": 0.965, "tau": 0.07, "logA": 3.075}
_CENTRE |= {"w0": -1.0, "w1": -1.0}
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


def cmb_templates() -> tuple[Array, Array, Window]:
    """A reference TT, its responses to `_STEPS`, and their amplitudes as sums over TT."""
    prior = Prior("tCDM", Basis.CMB, (), Nodal.of(0, (-2, 0), (0, 3), "z"), (20.0, 100.0))
    theory = FastTheory(prior, Needs(spectra=frozenset(PRIMARY)), Emulator.read(SHIPPED_EMULATOR))
    steps = [{}, *_STEPS]
    points = {name: x + np.array([s.get(name, 0) for s in steps]) for name, x in _CENTRE.items()}
    amplitudes = theory.predict(points).spectrum(Product.TT)
    spectra = np.array([theory.modes[product] @ amplitudes for product in PRIMARY])
    reference, responses = spectra[0, :, :1], spectra[0, :, 1:] - spectra[0, :, :1]
    errors, multipoles = planck_like_errors(spectra[..., 0])[0, 2:], np.arange(2, len(reference))
    weights = np.linalg.pinv(responses[2:] / errors[:, None]) / errors
    bands = [(multipoles, row) for row in weights]
    return reference, responses, Window.from_bands(Product.TT, bands, CALIBRATION)


def _term(entry: dict[str, Any]) -> Term:
    mean, errors = np.array(entry["mean"]), np.array(entry["sd"])
    correlation = np.eye(len(mean))
    correlation[np.tril_indices(len(mean), -1)] = entry.get("correlations", [])
    covariance = np.outer(errors, errors) * (correlation + np.tril(correlation, -1).T)
    observable: Observable
    if entry["measures"] == "cmb_amplitudes":
        reference, _, window = cmb_templates()
        observable = Bandpowers(len(mean), [window])
        mean = mean + window.sums(reference, len(mean))[:, 0]
    elif entry["measures"] == "relative_moduli":
        term = Gaussian.from_covariance(Moduli(np.array(entry["z"])), mean, covariance)
        return term.restricted(term.observable, np.diff(np.eye(len(mean) + 1), axis=0))
    elif entry["measures"] == "bao":
        observable = Expansion(np.array(entry["z"]), entry["quantities"])
    else:
        observable = ParameterValue(entry["measures"])
    return Gaussian.from_covariance(observable, mean, covariance)


@dataclass(frozen=True, kw_only=True)
class Summary(Likelihood):
    @classmethod
    def of(cls, whole: Likelihood) -> Self:
        same = {field.name: getattr(whole, field.name) for field in fields(Likelihood)}
        name, label = whole.name + SUMMARY_SUFFIX, f"{whole.label} (summary)"
        return replace(cls(**same), name=name, label=label, origin=Origin.SUMMARY, parts={})

    @property
    def files(self) -> list[str]:
        """The CMB's templates come from the shipped emulator."""
        return [str(SUMMARIES), *[str(SHIPPED_EMULATOR)] * (Product.TT in self.products)]

    def build(self, store: Store, parent: DataSet | None) -> DataSet:
        terms = [_term(entry) for entry in yaml.safe_load(SUMMARIES.read_text())[self.name]]
        return DataSet(self.name, terms, {SUMMARIES.name: sha256(SUMMARIES)})
