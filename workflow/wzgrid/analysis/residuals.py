"""Distance and growth data and the posterior's predictions, relative to the best LCDM fit."""

import numpy as np
import pandas as pd

from wzgrid.analysis.averages import average_shares, finished_evidences
from wzgrid.analysis.planes import AVERAGE_WITHOUT_LCDM
from wzgrid.analysis.quantiles import QUANTILES, weighted_quantiles
from wzgrid.analysis.tables import read_table, write_csv
from wzgrid.core.arrays import Array, Parameters, batch_of_one
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.model import REFERENCE
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet
from wzgrid.data.observables import Expansion, Moduli
from wzgrid.data.terms import Gaussian, Term
from wzgrid.inference.results import Checked, Results
from wzgrid.study.grid import Study
from wzgrid.theory.emulator import Emulator
from wzgrid.theory.fast import FastTheory
from wzgrid.theory.products import GROWTH_Z

_DRAWS, _CURVE_POINTS, _SUPERNOVA_BINS = 4000, 80, 12
_SHARE_STEPS = 100
_FREE_OFFSET = 1.0
"""In magnitudes. Supernovae whose offset is known better than this have calibrators."""
_POINT_COLUMNS = ["combination", "dataset", "quantity", "z", "residual", "error"]
_BAND_COLUMNS = ["model", "combination", "quantity", "z", *QUANTILES]


class _Universes:
    """Points from one or more cells, whose distances can be asked for."""

    def __init__(self, parts: list[tuple[Prior, Parameters]], emulator: Emulator) -> None:
        self._parts, self._emulator = parts, emulator

    def __call__(self, observable: Expansion | Moduli) -> Array:
        theories = ((FastTheory(p, observable.needs, self._emulator), x) for p, x in self._parts)
        return np.hstack([observable(theory.predict(x)) for theory, x in theories]).astype(float)


def _ratio_points(term: Term, observable: Expansion, best: _Universes) -> pd.DataFrame:
    mean, covariance = term.gaussian.moments()
    expected = best(observable)[:, 0]
    inverted = np.array(observable.quantities) == "rs_over_DV"
    ratio = np.where(inverted, expected / mean, mean / expected)
    quantity = np.where(inverted, "DV_over_rs", observable.quantities)
    error = ratio * np.sqrt(np.diag(covariance)) / mean
    return pd.DataFrame(
        {"quantity": quantity, "z": observable.z, "residual": ratio - 1, "error": error}
    )


def _inverse_variances(information: Array) -> Array:
    """As shares s of their sum. A free offset leaves a bin the information s (1 - s)."""
    shares = np.zeros(len(information))
    for _ in range(_SHARE_STEPS):
        shares = information / np.maximum(1 - shares, 1e-9)
        shares /= shares.sum()
    return shares


def _modulus_points(term: Gaussian, observable: Moduli, best: _Universes) -> pd.DataFrame:
    """Least-squares residuals in bins. A free offset makes their mean by `weight` zero."""
    x = np.sqrt(np.log1p(observable.z))
    which = np.minimum((x - x.min()) / np.ptp(x) * _SUPERNOVA_BINS, _SUPERNOVA_BINS - 1).astype(int)
    bins = which[:, None] == np.unique(which)
    information = np.linalg.norm(term.matrix @ bins, axis=0) ** 2
    bins = bins[:, information > 1e-6 * information.max()]
    residual = term.data - term.matrix @ best(observable)[:, 0]
    binned = Gaussian(observable, term.matrix @ bins, residual)
    mean, covariance = binned.moments()
    weight = _inverse_variances(np.linalg.norm(binned.matrix, axis=0) ** 2)
    if np.linalg.norm(term.matrix.sum(axis=1)) > 1 / _FREE_OFFSET:
        weight[:] = 0
    centring = np.eye(len(mean)) - weight
    knots = bins * np.linalg.norm(term.matrix, axis=0)[:, None] ** 2
    return pd.DataFrame(
        {
            "quantity": "mu",
            "z": observable.z @ knots / knots.sum(axis=0),
            "residual": centring @ mean,
            "error": np.sqrt(np.diag(centring @ covariance @ centring.T)),
            "weight": weight,
        }
    )


def _points(dataset: DataSet, best: _Universes) -> list[pd.DataFrame]:
    tables = []
    for term in dataset.terms:
        if isinstance(term.observable, Expansion):
            tables.append(_ratio_points(term, term.observable, best))
        elif isinstance(term.observable, Moduli) and isinstance(term, Gaussian):
            tables.append(_modulus_points(term, term.observable, best))
    return [table.assign(dataset=dataset.name) for table in tables]


def _band(
    points: pd.DataFrame, posterior: _Universes, weights: Array, best: _Universes
) -> pd.DataFrame:
    """Give the posterior's residuals in the quantity that these points measure."""
    quantity = points["quantity"].iloc[0]
    last = points["z"].max()
    # The curve runs a little past the data, where the theory does.
    reach = max(min(1.15 * last, GROWTH_Z[-1]), last, 0.1)
    z = np.linspace(0.1, np.sqrt(reach), _CURVE_POINTS) ** 2
    if quantity == "mu":
        at_points, weight = Moduli(points["z"].to_numpy()), points["weight"].to_numpy()
        offset = weight @ (posterior(at_points) - best(at_points)) / (weight.sum() or 1)
        residuals = posterior(Moduli(z)) - best(Moduli(z)) - offset
    else:
        observable = Expansion(z, [quantity] * len(z))
        residuals = posterior(observable) / best(observable) - 1
    levels = np.transpose(
        [weighted_quantiles(x, weights, [*QUANTILES.values()]) for x in residuals]
    )
    return pd.DataFrame({"quantity": quantity, "z": z, **dict(zip(QUANTILES, levels, strict=True))})


def _combination_tables(
    results: Results, combination: str, ln_z: dict[str, float], emulator: Emulator
) -> tuple[list[pd.DataFrame], list[pd.DataFrame]]:
    """The points and the bands."""
    study = results.study
    outcomes = {model: results.outcome(model, combination) for model in ln_z}
    cells = {model: one for model, one in outcomes.items() if isinstance(one, Checked)}
    if REFERENCE not in cells:
        return [], []
    lcdm = cells[REFERENCE].header
    best = _Universes([(lcdm.prior, batch_of_one(lcdm.best_fit))], emulator)
    # In its plain form, so that each point has its own error.
    datasets = (results.dataset(one.name) for one in study.likelihoods(combination))
    if not (found := [table for data in datasets for table in _points(data, best)]):
        return [], []
    measured, bands = pd.concat(found).assign(combination=combination), []
    rng = random_stream(study.seed, "residuals", combination)
    rivals = average_shares(ln_z, study.model_prior).get(AVERAGE_WITHOUT_LCDM, {})
    # LCDM is cheap enough to take whole, which adds no noise to the band that all are read against.
    whole = cells[REFERENCE].read()
    posteriors = [(str(REFERENCE), [(lcdm.prior, whole.points())], whole.weights)]
    sizes = {model: round(_DRAWS * share) for model, share in rivals.items()}
    drawn = [(cells[m].spec.prior, cells[m].read().draw(n, rng)) for m, n in sizes.items() if n]
    if drawn:
        posteriors.append((AVERAGE_WITHOUT_LCDM, drawn, np.ones(sum(sizes.values()))))
    for name, parts, weights in posteriors:
        for _, group in measured.groupby("quantity", sort=False):
            band = _band(group, _Universes(parts, emulator), weights, best)
            bands.append(band.assign(model=name, combination=combination))
    return [measured], bands


def tabulate_residuals(study: Study) -> None:
    results, evidences = Results(study), read_table(study, "evidences")
    emulator, points, bands = Emulator.read(study.emulator), [], []
    for combination in study.picked("figures"):
        ln_z = finished_evidences(evidences, combination)
        found = _combination_tables(results, combination, ln_z, emulator)
        points += found[0]
        bands += found[1]
    tables = {"residuals": (points, _POINT_COLUMNS), "residual_bands": (bands, _BAND_COLUMNS)}
    for name, (parts, columns) in tables.items():
        table = pd.concat(parts)[columns] if parts else pd.DataFrame(columns=columns)
        write_csv(study.layout.table(name), table, study)
