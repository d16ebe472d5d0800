"""The tables of every model's reconstruction, and of their averages."""

from collections import defaultdict
from typing import Any

import numpy as np

from wzgrid.analysis import bands
from wzgrid.analysis.averages import average_shares, finished_evidences, with_averages
from wzgrid.analysis.marginals import Marginals
from wzgrid.analysis.planes import Planes, planes_path
from wzgrid.analysis.quantiles import QUANTILES
from wzgrid.analysis.reconstruct import (
    divergence_columns,
    divergences,
    posterior_key,
    prior_key,
    prior_plane,
    read_marginals,
)
from wzgrid.analysis.tables import read_table, stacked, write_csv
from wzgrid.core.records import write_record
from wzgrid.cosmology.model import REFERENCE
from wzgrid.study.grid import Study

_CELL = ["model", "combination"]
_TABLES = {
    "bands": [*_CELL, "z", "mean", "sd", *QUANTILES],
    "prior_bands": ["model", "base", "z"],
    "kl": [*_CELL, "kl_prior", "kl_prior_err", "kl_flat", "kl_flat_err", "of"],
    "crossing": [*_CELL, "p_cross"],
    "contours": [*_CELL, "sigma", "z", "w_low", "w_high"],
}
"""Each with the columns that it has even if it has no rows."""


class _Tabulator:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.own = {str(model): Planes.read(planes_path(study, model)) for model in study.models}
        self.z, bases = self.own[REFERENCE].z, self.own[REFERENCE].bases
        self.planes = Planes(self.z, {}, {}, bases)
        self.tables: dict[str, list[dict[str, Any]]] = defaultdict(list)

    def _add(self, table: str, names: dict[str, str], columns: dict[str, Any]) -> None:
        self.tables[table].append(names | columns)

    def add_priors(self, basis: str) -> dict[str, Marginals]:
        study = self.study
        priors = {model: read_marginals(study, model, prior_key(basis)) for model in self.own}
        priors = with_averages(priors, dict.fromkeys(priors, 0.0), study.model_prior)
        self.planes.priors[basis] = {m: prior_plane(x) for m, x in priors.items() if x.has_w}
        for model, prior in priors.items():
            columns = bands.band_columns(self.z, prior)
            self._add("prior_bands", {"model": model, "base": basis}, columns)
        return priors

    def add_posteriors(
        self, combination: str, ln_z: dict[str, float], priors: dict[str, Marginals]
    ) -> None:
        study, z = self.study, self.z
        found = {model: read_marginals(study, model, posterior_key(combination)) for model in ln_z}
        planes = self.planes.posteriors[combination] = {}
        with_w = [study.prior(m, combination).dark_energy for m in study.models if study.has_w(m)]
        limits = [model.w_limits(z[-1]) for model in with_w]
        members = average_shares(ln_z, study.model_prior) | {model: {model: 1.0} for model in found}
        for model, posterior in with_averages(found, ln_z, study.model_prior).items():
            names, prior = {"model": model, "combination": combination}, priors[model]
            columns = bands.posterior_columns(z, posterior, prior)
            if model != REFERENCE and model in found:
                own = self.own[model].posteriors[combination][model]
                columns |= own.by_z or {}
                subject = {"of": "w" if posterior.has_w else "density"}
                self._add("kl", names, (own.divergences or {}) | subject)
            if model != REFERENCE and posterior.has_w:
                sigma = bands.iso_density_sigma(posterior.smooth)
                if model in found:
                    planes[model] = own
                else:
                    planes[model] = bands.reconstruction(posterior, sigma)
                    span = np.min(limits), np.max(limits)
                    columns |= divergence_columns(divergences(posterior, prior, span))
                settled = all(bands.settles_crossing(priors[one]) for one in members[model])
                crossing = bands.crossing_columns(posterior, prior) | {"set_by_prior": int(settled)}
                self._add("crossing", names, crossing)
                self._add("contours", names, bands.contour_columns(z, posterior.smooth, sigma))
            self._add("bands", names, columns)


def tabulate_bands(study: Study) -> None:
    work, evidences = _Tabulator(study), read_table(study, "evidences")
    priors = {basis: work.add_priors(basis) for basis in dict.fromkeys(work.planes.bases.values())}
    for combination in study.combinations:
        ln_z = finished_evidences(evidences, combination)
        work.add_posteriors(combination, ln_z, priors[work.planes.bases[combination]])
    write_record(planes_path(study), work.planes)
    for name in _TABLES:
        write_csv(study.layout.table(name), stacked(work.tables[name], _TABLES[name]), study)
