"""Sample one cell with the importance sampler. The workflow and `api.fit` both come here."""

import logging
from functools import lru_cache

import numpy as np

from wzgrid import __version__
from wzgrid.core.arrays import Array, Parameters, point_at, select
from wzgrid.core.errors import WzgridError, concerning
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet
from wzgrid.data.foreign import ForeignData
from wzgrid.inference.best_fit import best_fit
from wzgrid.inference.cell import Cell
from wzgrid.inference.early_physics import require_standard_recombination
from wzgrid.inference.importance.sampler import Estimate, integrate
from wzgrid.inference.misfit import misfit_sigma
from wzgrid.inference.objective import FastObjective
from wzgrid.inference.pointwise import completed, foreign_of, integrate_in_stages
from wzgrid.inference.posterior import Posterior, no_room, prior_volume
from wzgrid.inference.tails import with_tails
from wzgrid.inference.weights import effective_size, resampled
from wzgrid.study.spec import CellSpec, Importance, emulator_checksum
from wzgrid.theory.emulator import Emulator

MAX_OUTSIDE = 0.01
_COVERAGE_DRAWS = 2048


@lru_cache(2)
def _emulator(path: str, _checksum: str) -> Emulator:
    return Emulator.read(path)


def current_emulator(path: str) -> Emulator:
    """Read once, and again if its file changes."""
    return _emulator(path, emulator_checksum(path))


def data_of(spec: CellSpec, stored: dict[str, DataSet]) -> list[DataSet]:
    """A cell's data sets in the forms that it uses, in an order that no config changes."""
    likelihoods = sorted(spec.likelihoods, key=lambda likelihood: likelihood.name)
    used = [likelihood.used(stored[likelihood.name]) for likelihood in likelihoods]
    return [data.under(spec.prior) if isinstance(data, ForeignData) else data for data in used]


def sample(spec: CellSpec, stored: dict[str, DataSet], emulator: Emulator) -> Cell:
    """The result is raw: it counts only once `check.check_cells` has passed it."""
    assert isinstance(spec.sampler, Importance)
    prior, datasets = spec.prior, data_of(spec, stored)
    rng = random_stream(spec.seed, prior.model, *(data.name for data in datasets))
    with concerning(str(spec)):
        volume, volume_err = prior_volume(prior, rng)
        if not volume:
            raise no_room(prior)
        posterior, estimate = _integrated(spec.sampler, prior, datasets, emulator, rng)
        samples = posterior.columns(estimate.x, estimate.log_like)
        require_standard_recombination(spec, samples, estimate.weights)
        fit = best_fit(FastObjective(posterior), samples, estimate.weights, rng)
    samples = completed(posterior, samples)
    best = point_at(completed(posterior, posterior.with_derived(fit.point)), 0)
    diagnostics = {
        "misfit_sigma": misfit_sigma(best, prior, datasets, emulator),
        "chi2_spread": fit.spread,
        "ess": effective_size(estimate.weights),
        "pareto_k": estimate.pareto_k,
        "evaluations": estimate.evaluations,
        "outside": outside_share(posterior, samples, estimate.weights, rng),
        "mean_ln_l": float(estimate.weights @ samples["log_like"]),
        "prior_volume": volume,
    }
    checksums = {name: checksum for data in datasets for name, checksum in data.checksums.items()}
    cell = Cell(
        estimate.ln_z - float(np.log(volume)),
        float(np.hypot(estimate.ln_z_err, volume_err)),
        {name: values.astype(np.float32) for name, values in samples.items()},
        estimate.weights,
        best,
        diagnostics,
        spec.settings(),
        {"wzgrid": __version__, "numpy": np.__version__, "camb": emulator.provenance["camb"]},
        checksums | {"emulator": emulator_checksum(spec.emulator)},
        fit.walls,
    )
    logging.getLogger(__name__).info(
        "%s: ln Z = %.3f +- %.3f, %s", spec, cell.ln_z, cell.ln_z_err, diagnostics
    )
    return cell


def _integrated(
    sampler: Importance,
    prior: Prior,
    datasets: list[DataSet],
    emulator: Emulator,
    rng: np.random.Generator,
) -> tuple[Posterior, Estimate]:
    """Sample the posterior, and again with more room if it lies far out in a normal prior."""
    method = integrate_in_stages if foreign_of(datasets) else integrate
    endless = [parameter.name for parameter in prior.sampled if not parameter.edges]
    while True:
        posterior = Posterior(prior, datasets, emulator)
        if not prior.names:
            return posterior, _single_point(posterior)
        estimate = method(posterior, rng, sampler.ess, sampler.max_calls)
        if not endless:
            return posterior, estimate
        prior = with_tails(prior, endless, posterior.transform(estimate.x)[0], estimate.weights)
        if prior == posterior.prior:
            return posterior, estimate


def _single_point(posterior: Posterior) -> Estimate:
    x = np.empty((0, 1))
    log_like = posterior.evaluate(x)[1]
    return Estimate(x, log_like, np.ones(1), fixed_evidence(log_like[0]), 0.0, -1, 1)


def fixed_evidence(log_like: float) -> float:
    """With every parameter fixed, the evidence is the likelihood."""
    if not np.isfinite(log_like):
        raise WzgridError("The likelihood is zero at the values under `fixed`.")
    return float(log_like)


def outside_share(
    posterior: Posterior, samples: Parameters, weights: Array, rng: np.random.Generator
) -> float:
    """The share of the posterior beyond the emulator's training."""
    draws = select(samples, resampled(weights, _COVERAGE_DRAWS, rng))
    return 1 - float(posterior.theory.covers(draws).mean())
