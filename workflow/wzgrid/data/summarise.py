"""Fit the quick start's summaries to the released data."""

from typing import Any

import numpy as np
import yaml
from scipy.interpolate import CubicSpline

from wzgrid.core.arrays import Array
from wzgrid.core.files import write_text
from wzgrid.data.bandpowers import Bandpowers
from wzgrid.data.dataset import DataSet
from wzgrid.data.observables import Expansion, Moduli, ParameterValue
from wzgrid.data.summaries import SUMMARY_SUFFIX, cmb_templates
from wzgrid.data.terms import Gaussian, Term

_KNOTS = np.array([0.01, 0.1, 0.25, 0.45, 0.75, 1.3])
_HEADER = "# Written by `snakemake fit_summaries`; docs/data.md has the method and the credits.\n"


def _entry(measures: str, term: Term, **more: Any) -> dict[str, Any]:
    def rounded(values: Array) -> list[float]:
        return [float(f"{value:.6g}") for value in values]

    mean, covariance = term.gaussian.moments()
    errors = np.sqrt(np.diag(covariance))
    entry = {"measures": measures, **more, "mean": rounded(mean), "sd": rounded(errors)}
    correlations = (covariance / np.outer(errors, errors))[np.tril_indices(len(mean), -1)]
    return entry | ({"correlations": rounded(correlations)} if len(mean) > 1 else {})


def _cmb(terms: list[Term]) -> dict[str, Any]:
    """The likelihood on the plane that the templates span."""
    reference, responses, window = cmb_templates()
    matrices, residuals = [], []
    for term in terms:
        if isinstance(term, Gaussian) and isinstance(bands := term.observable, Bandpowers):
            (tt,) = bands.windows
            matrices.append(term.matrix @ tt.sums(responses, bands.size))
            residuals.append(term.data - term.matrix @ tt.sums(reference, bands.size)[:, 0])
    amplitudes = Bandpowers(responses.shape[1], [window])
    return _entry("cmb_amplitudes", Gaussian(amplitudes, np.vstack(matrices), np.hstack(residuals)))


def _supernovae(term: Gaussian, z: Array) -> dict[str, Any]:
    """The steps in the modulus between a few knots, through which a spline is drawn."""
    spline = CubicSpline(np.log1p(_KNOTS), np.eye(len(_KNOTS)))(np.log1p(z))
    from_steps = np.tri(len(_KNOTS), len(_KNOTS) - 1, -1)
    steps = term.restricted(Moduli(_KNOTS), spline @ from_steps)
    return _entry("relative_moduli", steps, z=_KNOTS.tolist())


def _summarise(dataset: DataSet) -> list[dict[str, Any]]:
    entries = [_cmb(dataset.terms)] if dataset.terms[0].observable.needs.spectra else []
    for term in dataset.terms:
        observable = term.observable
        if isinstance(observable, Expansion):
            entries.append(
                _entry("bao", term, z=observable.z.tolist(), quantities=observable.quantities)
            )
        elif isinstance(observable, ParameterValue):
            entries.append(_entry(observable.name, term))
        elif isinstance(observable, Moduli) and isinstance(term, Gaussian):
            entries.append(_supernovae(term, observable.z))
    return entries


def fit_summaries(data: list[str], summaries: str) -> None:
    fitted = {d.name + SUMMARY_SUFFIX: _summarise(d) for d in map(DataSet.read, data)}
    write_text(
        summaries, _HEADER + yaml.safe_dump(fitted, sort_keys=False, default_flow_style=None)
    )
