"""The job that turns cells into P(w|z), model averages, bands and KL divergences."""

import logging
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wzgrid.analysis import bands
from wzgrid.analysis.divergence import from_flat, from_prior, with_point_mass
from wzgrid.analysis.evidence import model_probabilities
from wzgrid.analysis.marginals import Marginals, Plane, equally_weighted, prior_draws
from wzgrid.analysis.planes import AVERAGE, AVERAGE_WITHOUT_LCDM, Planes, Reconstruction
from wzgrid.analysis.tables import read_csv, write_csv
from wzgrid.core.arrays import Array
from wzgrid.core.records import write_record
from wzgrid.cosmology.model import REFERENCE
from wzgrid.cosmology.prior import Prior
from wzgrid.inference.cell import Cell


def average_shares(ln_bayes: dict[str, float], prior: dict[str, float]) -> dict[str, Array]:
    """Each model's share of each average that exists, in the order of `ln_bayes`."""
    logs, weights = np.array(list(ln_bayes.values())), np.array([prior[m] for m in ln_bayes])
    extensions = weights * [model != REFERENCE for model in ln_bayes]
    choices = {AVERAGE_WITHOUT_LCDM: extensions, AVERAGE: weights}
    return {name: model_probabilities(logs, w) for name, w in choices.items() if w.any()}


def with_averages(
    marginals: dict[str, Marginals], ln_bayes: dict[str, float], prior: dict[str, float]
) -> dict[str, Marginals]:
    parts = [marginals[model] for model in ln_bayes]
    shares = average_shares(ln_bayes, prior)
    return marginals | {name: Marginals.mix(parts, share) for name, share in shares.items()}


def cells_by_combination(paths: list[str]) -> dict[str, dict[str, tuple[str, Prior]]]:
    """The path and prior of each cell, by combination and model."""
    grid: dict[str, dict[str, tuple[str, Prior]]] = defaultdict(dict)
    for path in paths:
        cell = Cell.read(path, samples=False)
        grid[cell.combination][cell.model] = path, cell.prior
    return grid


def bayes_factors(evidences: pd.DataFrame, combination: str) -> dict[str, float]:
    rows = evidences[evidences["combination"] == combination]
    return dict(zip(rows["model"], rows["ln_bayes"], strict=True))


def _reconstruction(plane: Plane, marginals: Marginals, sigma: Array) -> Reconstruction:
    density = marginals.smooth / np.diff(plane.coarse_edges)
    return Reconstruction(marginals.point_mass, density.astype("f4"), sigma.astype("f2"))


class _Reconstructor:
    def __init__(self, settings: dict[str, Any], priors: list[Prior]) -> None:
        self._model_prior = settings["model_prior"]
        self.plane = plane = Plane.covering(priors, settings["z_max"])
        self.planes = Planes(plane.z, plane.coarse_edges, {}, {}, {})
        self.tables: dict[str, list[pd.DataFrame]] = defaultdict(list)
        self._priors: dict[str, dict[str, Marginals]] = defaultdict(dict)
        for prior in {(prior.base, prior.model): prior for prior in priors}.values():
            size = {"size": 1} if prior.model == REFERENCE else {}
            draws = prior_draws(prior, settings["seed"], **size)
            self._priors[prior.base][prior.model] = equally_weighted(plane, prior, draws)
        for base, by_model in self._priors.items():
            by_model |= with_averages(by_model, dict.fromkeys(by_model, 0.0), self._model_prior)
            self.planes.priors[base] = {}
            for model, marginals in by_model.items():
                self._add("prior_bands", model, base, bands.band_columns(plane, marginals), "base")
                sigma = bands.central_sigma(marginals)
                self.planes.priors[base][model] = _reconstruction(plane, marginals, sigma)

    def _add(
        self, table: str, model: str, data: str, columns: dict[str, Any], key: str = "combination"
    ) -> None:
        columns = {name: np.atleast_1d(values) for name, values in columns.items()}
        self.tables[table].append(pd.DataFrame({"model": model, key: data} | columns))

    def add_combination(self, cells: dict[str, Cell], ln_bayes: dict[str, float]) -> None:
        plane, combination, base = (
            self.plane,
            cells[REFERENCE].combination,
            cells[REFERENCE].prior.base,
        )
        marginals = {
            m: Marginals.of(plane, c.prior, c.points(), c.weights) for m, c in cells.items()
        }
        limits = np.array([cell.prior.w_limits(plane.z[-1]) for cell in cells.values()])
        self.planes.bases[combination], self.planes.posteriors[combination] = base, {}
        for model, posterior in with_averages(marginals, ln_bayes, self._model_prior).items():
            columns = bands.band_columns(plane, posterior)
            if posterior.point_mass < 1:
                cell = cells.get(model)
                span = cell.prior.w_limits(plane.z[-1]) if cell else (limits.min(), limits.max())
                columns |= self._divergences(posterior, self._priors[base][model], span, cell)
            self._add("bands", model, combination, columns)
            if model != REFERENCE:
                sigma = bands.iso_density_sigma(posterior)
                self._add("crossing", model, combination, bands.crossing_columns(plane, posterior))
                self._add("contours", model, combination, bands.contour_columns(plane, sigma))
                self.planes.posteriors[combination][model] = _reconstruction(
                    plane, posterior, sigma
                )

    def _divergences(
        self, posterior: Marginals, prior: Marginals, span: tuple[float, float], cell: Cell | None
    ) -> dict[str, Array]:
        found = {"kl_prior": from_prior(posterior, prior)}
        if not posterior.point_mass:
            found["kl_flat"] = from_flat(posterior, self.plane, span)
        columns, totals = {}, {}
        for name, divergence in found.items():
            columns[name] = with_point_mass(divergence.by_z, posterior.point_mass, prior.point_mass)
            columns[f"{name}_err"] = (1 - posterior.point_mass) * divergence.error_by_z
            if cell:
                total = divergence.integrated(self.plane, cell.prior, cell.points(), cell.weights)
                totals[name], totals[f"{name}_err"] = total
        if cell:
            self._add("kl", cell.model, cell.combination, totals)
        return columns


def reconstruct(
    settings: dict[str, Any], cells: list[str], evidences: str, planes: str, tables: list[str]
) -> None:
    """`tables` are bands, prior_bands, kl, crossing and contours, known by their file names."""
    grid, evidence_table = cells_by_combination(cells), read_csv(evidences)
    work = _Reconstructor(settings, [prior for row in grid.values() for _, prior in row.values()])
    for combination, row in grid.items():
        logging.info("Reconstructing %s", combination)
        read = {model: Cell.read(path) for model, (path, _) in row.items()}
        work.add_combination(read, bayes_factors(evidence_table, combination))
    write_record(planes, work.planes)
    for path in tables:
        parts = work.tables[Path(path).stem] or [pd.DataFrame(columns=["model", "combination"])]
        write_csv(path, pd.concat(parts), settings["outline"])
