"""Distance data and the posterior's predictions, both relative to the best LCDM fit."""

from typing import Any

import numpy as np
import pandas as pd

from wzgrid.analysis.evidence import QUANTILES
from wzgrid.analysis.planes import AVERAGE_WITHOUT_LCDM
from wzgrid.analysis.reconstruct import average_shares, bayes_factors, cells_by_combination
from wzgrid.analysis.tables import read_csv, write_csv
from wzgrid.core.arrays import Array, Parameters
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.model import REFERENCE
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet
from wzgrid.data.observables import Expansion, Moduli
from wzgrid.data.terms import Gaussian, Term
from wzgrid.inference.cell import Cell
from wzgrid.theory.emulator import Emulator, FastTheory

_DRAWS, _CURVE_POINTS, _SUPERNOVA_BINS = 4000, 80, 12
_POINT_COLUMNS = ["combination", "dataset", "quantity", "z", "residual", "error"]


class _Universes:
    """Weighted points from one or more cells, whose distances can be asked for."""

    def __init__(self, parts: list[tuple[Prior, Parameters, Emulator]]) -> None:
        self._parts = parts

    def __call__(self, observable: Expansion | Moduli) -> Array:
        theories = ((FastTheory(prior, observable.needs, e), x) for prior, x, e in self._parts)
        return np.hstack([observable(theory.predict(x)) for theory, x in theories]).astype(float)


def _ratio_points(term: Term, observable: Expansion, best: _Universes) -> pd.DataFrame:
    mean, covariance = term.moments()
    expected = best(observable)[:, 0]
    inverted = np.array(observable.quantities) == "rs_over_DV"
    ratio = np.where(inverted, expected / mean, mean / expected)
    quantity = np.where(inverted, "DV_over_rs", observable.quantities)
    error = ratio * np.sqrt(np.diag(covariance)) / mean
    return pd.DataFrame(
        {"quantity": quantity, "z": observable.z, "residual": ratio - 1, "error": error}
    )


def _modulus_points(term: Gaussian, observable: Moduli, best: _Universes) -> pd.DataFrame:
    """Least-squares residuals in bins. The free offset makes their mean by `weight` zero."""
    x = np.sqrt(np.log1p(observable.z))
    which = np.minimum((x - x.min()) / np.ptp(x) * _SUPERNOVA_BINS, _SUPERNOVA_BINS - 1).astype(int)
    bins = which[:, None] == np.unique(which)
    information = np.linalg.norm(term.matrix @ bins, axis=0) ** 2
    bins = bins[:, information > 1e-6 * information.max()]
    residual = term.data - term.matrix @ best(observable)[:, 0]
    binned = Gaussian(observable, term.matrix @ bins, residual)
    mean, covariance = binned.moments()
    weight = np.linalg.norm(binned.matrix, axis=0) ** 2
    centring = np.eye(len(mean)) - weight / weight.sum()
    knots = bins * np.linalg.norm(term.matrix, axis=0)[:, None] ** 2
    return pd.DataFrame(
        {
            "quantity": "mu",
            "z": observable.z @ knots / knots.sum(axis=0),
            "residual": centring @ mean,
            "error": np.sqrt(np.diag(centring @ covariance @ centring.T)),
            "weight": weight / weight.sum(),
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


def _band(points: pd.DataFrame, posterior: _Universes, best: _Universes) -> pd.DataFrame:
    """The posterior's residuals in the quantity that these points measure."""
    quantity = points["quantity"].iloc[0]
    z = np.linspace(0.1, np.sqrt(max(1.15 * points["z"].max(), 0.1)), _CURVE_POINTS) ** 2
    if quantity == "mu":
        at_points, weight = Moduli(points["z"].to_numpy()), points["weight"].to_numpy()
        offset = weight @ (posterior(at_points) - best(at_points)) / weight.sum()
        residuals = posterior(Moduli(z)) - best(Moduli(z)) - offset
    else:
        observable = Expansion(z, [quantity] * len(z))
        residuals = posterior(observable) / best(observable) - 1
    levels = np.quantile(residuals, list(QUANTILES.values()), axis=1)
    return pd.DataFrame({"quantity": quantity, "z": z, **dict(zip(QUANTILES, levels, strict=True))})


def tabulate_residuals(
    settings: dict[str, Any],
    cells: list[str],
    emulators: list[str],
    data: list[str],
    evidences: str,
    points: str,
    bands: str,
) -> None:
    """`emulators` has the file for each cell."""
    emulator_of = dict(zip(cells, map(Emulator.read, emulators), strict=True))
    datasets = {dataset.name: dataset for dataset in map(DataSet.read, data)}
    point_tables = [pd.DataFrame(columns=_POINT_COLUMNS)]
    band_tables = [pd.DataFrame(columns=["model", "combination", "quantity", "z", *QUANTILES])]
    for combination, row in cells_by_combination(cells).items():
        rng = random_stream(settings["seed"], "residuals", combination)
        path, prior = row[REFERENCE]
        best_fit = {name: np.array([x]) for name, x in Cell.read(path).best_fit.items()}
        best = _Universes([(prior, best_fit, emulator_of[path])])
        found = [
            table for name in combination.split("+") for table in _points(datasets[name], best)
        ]
        if not found:
            continue
        measured = pd.concat(found).assign(combination=combination)
        point_tables.append(measured[_POINT_COLUMNS])
        ln_bayes = bayes_factors(read_csv(evidences), combination)
        shares = {REFERENCE: np.array([model == REFERENCE for model in ln_bayes])}
        shares |= average_shares(ln_bayes, settings["model_prior"])
        for name in [name for name in (REFERENCE, AVERAGE_WITHOUT_LCDM) if name in shares]:
            sizes = zip((row[m] for m in ln_bayes), np.round(_DRAWS * shares[name]), strict=True)
            parts = [
                (p, Cell.read(at).draw(int(n), rng), emulator_of[at]) for (at, p), n in sizes if n
            ]
            for _, group in measured.groupby("quantity", sort=False):
                band = _band(group, _Universes(parts), best)
                band_tables.append(band.assign(model=name, combination=combination))
    for path, (empty, *tables) in ((points, point_tables), (bands, band_tables)):
        table = pd.concat(tables)[empty.columns] if tables else empty
        write_csv(path, table, settings["outline"])
