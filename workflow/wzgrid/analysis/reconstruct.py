"""One model's cells as P(w|z) and KL divergences. No other model enters."""

from dataclasses import replace

from wzgrid.analysis import bands
from wzgrid.analysis.divergence import Divergence, from_flat, from_prior
from wzgrid.analysis.marginals import Marginals
from wzgrid.analysis.planes import Planes, Reconstruction, marginals_path, planes_path
from wzgrid.core.arrays import Array, Range
from wzgrid.core.records import read_record, write_record
from wzgrid.cosmology.basis import Basis
from wzgrid.cosmology.dark_energy.history import redshift_grid
from wzgrid.cosmology.model import REFERENCE
from wzgrid.inference.cell import Cell
from wzgrid.inference.results import Checked, Results
from wzgrid.study.grid import Study


def prior_key(basis: str) -> str:
    return f"prior on {basis}"


def posterior_key(combination: str) -> str:
    return f"posterior on {combination}"


def read_marginals(study: Study, model: str, key: str) -> Marginals:
    """One entry of a model's file, without reading the rest."""
    keys = {*map(posterior_key, study.combinations), *map(prior_key, Basis)}
    found = read_record(marginals_path(study, model), dict, skip=tuple(keys - {key}))
    return Marginals.unpacked(found[key])


def write_marginals(study: Study, model: str, by_key: dict[str, Marginals]) -> None:
    write_record(marginals_path(study, model), {key: x.packed() for key, x in by_key.items()})


def divergences(posterior: Marginals, prior: Marginals, limits: Range) -> dict[str, Divergence]:
    return {"kl_prior": from_prior(posterior, prior), "kl_flat": from_flat(posterior, limits)}


def divergence_columns(found: dict[str, Divergence]) -> dict[str, Array]:
    columns: dict[str, Array] = {}
    for name, divergence in found.items():
        columns |= {name: divergence.by_z, f"{name}_err": divergence.error_by_z}
    return columns


def prior_plane(prior: Marginals) -> Reconstruction:
    return bands.reconstruction(prior, bands.central_sigma(prior.smooth))


def _posterior_plane(
    z: Array, cell: Cell, posterior: Marginals, prior: Marginals
) -> Reconstruction:
    """Of a model that has no w, only the divergence of its density from the prior's is used."""
    if posterior.has_w:
        found = divergences(posterior, prior, cell.prior.dark_energy.w_limits(z[-1]))
    else:
        found = {"kl_prior": from_prior(posterior, prior)}
    totals = {}
    for name, divergence in found.items():
        total = divergence.integrated(z, cell.prior, cell.samples, cell.weights)
        totals[name], totals[f"{name}_err"] = total
    plane = bands.reconstruction(posterior, bands.iso_density_sigma(posterior.smooth))
    return replace(plane, divergences=totals, by_z=divergence_columns(found))


def reconstruct(study: Study, model: str) -> None:
    z, results = redshift_grid(study.z_max), Results(study)
    planes, stored = Planes(z, {}, {}, {}), dict[str, Marginals]()
    for combination in study.combinations:
        prior = study.prior(model, combination)
        planes.bases[combination] = basis = str(prior.basis)
        planes.posteriors[combination] = {}
        if basis not in planes.priors:
            stored[prior_key(basis)] = Marginals.of_prior(z, prior, study.seed)
            planes.priors[basis] = {model: prior_plane(stored[prior_key(basis)])}
        if isinstance(outcome := results.outcome(model, combination), Checked):
            cell = outcome.read()
            cell = replace(cell, samples=cell.points())
            posterior = Marginals.of(z, prior, cell.samples, cell.weights)
            stored[posterior_key(combination)] = posterior
            if model != REFERENCE:
                plane = _posterior_plane(z, cell, posterior, stored[prior_key(basis)])
                planes.posteriors[combination][model] = plane
    write_marginals(study, model, stored)
    write_record(planes_path(study, model), planes)
