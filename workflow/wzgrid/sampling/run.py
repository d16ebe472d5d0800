"""The `sample` job."""

import logging
from typing import Any

import numpy as np

from wzgrid import __version__
from wzgrid.common import Array, Parameters, WzgridError, random_stream, sha256
from wzgrid.data.dataset import DataSet
from wzgrid.data.terms import Gaussian
from wzgrid.models import CALIBRATION_SD, Prior, concatenate, select
from wzgrid.records import write_record
from wzgrid.sampling.best_fit import maximise
from wzgrid.sampling.cell import Cell
from wzgrid.sampling.importance import Estimate, integrate
from wzgrid.sampling.posterior import Posterior, blocks, prior_volume
from wzgrid.sampling.weights import effective_size, resampled
from wzgrid.theory.emulator import Emulator

MAX_OUTSIDE = 0.01
_COVERAGE_DRAWS = 2048


def sample_cell(settings: dict[str, Any], data: list[str], emulator: str, cell: str) -> None:
    datasets = sorted(map(DataSet.read, data), key=lambda dataset: dataset.name)
    result = importance_cell(settings, datasets, Emulator.read(emulator))
    result.checksums["emulator"] = sha256(emulator)
    write_record(cell, result)
    logging.info("ln Z = %.3f +- %.3f, %s", result.ln_z, result.ln_z_err, result.diagnostics)


def importance_cell(settings: dict[str, Any], datasets: list[DataSet], emulator: Emulator) -> Cell:
    prior, options = Prior(**settings["prior"]), settings["options"]
    rng = random_stream(settings["seed"], prior.model, *(data.name for data in datasets))
    posterior = Posterior(prior, datasets, emulator)
    volume, volume_err = prior_volume(prior, rng)
    try:
        if prior.names:
            estimate = integrate(posterior, rng, options["ess"], options["max_calls"])
        else:
            estimate = _single_point(posterior)
        samples = _columns(posterior, estimate.x)
        outside = outside_share(posterior, samples, estimate.weights, rng)
    except WzgridError as error:
        raise WzgridError(f"{prior.model} on {settings['combination']}: {error}") from error
    best_fit = _best_fit(posterior, estimate.x, samples, rng)
    diagnostics = {
        "misfit_sigma": misfit_sigma(best_fit["chi2"], posterior.datasets),
        "ess": effective_size(estimate.weights),
        "pareto_k": estimate.pareto_k,
        "evaluations": estimate.evaluations,
        "outside": outside,
        "mean_ln_l": float(estimate.weights @ samples["log_like"]),
        "prior_volume": volume,
    }
    return Cell(
        estimate.ln_z - float(np.log(volume)),
        float(np.hypot(estimate.ln_z_err, volume_err)),
        {name: values.astype(np.float32) for name, values in samples.items()},
        estimate.weights,
        best_fit,
        diagnostics,
        settings,
        {"wzgrid": __version__, "numpy": np.__version__, "camb": emulator.provenance["camb"]},
        {name: checksum for data in datasets for name, checksum in data.checksums.items()},
    )


def _single_point(posterior: Posterior) -> Estimate:
    x = np.empty((0, 1))
    ln_z = fixed_evidence(posterior.evaluate(x)[1][0])
    return Estimate(ln_z=ln_z, ln_z_err=0.0, x=x, weights=np.ones(1), pareto_k=-1, evaluations=1)


def fixed_evidence(log_like: float) -> float:
    """With every parameter fixed, the evidence is the likelihood."""
    if not np.isfinite(log_like):
        raise WzgridError("The likelihood is zero at the values under `fixed`.")
    return float(log_like)


def _columns(posterior: Posterior, x: Array) -> Parameters:
    parts = []
    for block in blocks(x.shape[1]):
        prediction = posterior.theory.predict(posterior.transform(x[:, block])[0])
        parts.append(prediction.parameters | {"log_like": posterior.log_likelihood(prediction)})
    return concatenate(parts)


def outside_share(
    posterior: Posterior, samples: Parameters, weights: Array, rng: np.random.Generator
) -> float:
    """The share of the posterior beyond the emulator's training; an error if it is too large."""
    draws = select(samples, resampled(weights, _COVERAGE_DRAWS, rng))
    outside = 1 - float(posterior.theory.covers(draws).mean())
    if outside > MAX_OUTSIDE:
        names = [name for name in ("ombh2", "omch2", "theta", "ns", "tau") if name in draws]
        where = ", ".join(f"{n} = {draws[n].mean():.4g} +- {draws[n].std():.2g}" for n in names)
        raise WzgridError(
            f"{outside:.1%} of the posterior lies outside what the emulator was trained on "
            f"(it has {where}). Check that the data sets agree with each other. If they do, give "
            "that region under `training: {base: {NAME: [mean, sd]}}` and the workflow trains "
            "an emulator for it; or use theory: camb with sampler: polychord."
        )
    return outside


def _best_fit(
    posterior: Posterior, x: Array, samples: Parameters, rng: np.random.Generator
) -> dict[str, float]:
    def score(trials: Array) -> Array:
        points, log_prior = posterior.transform(trials)
        values = {"log_like": posterior.log_likelihood(posterior.theory.predict(points))}
        return np.where(log_prior > -np.inf, -chi_squared(points | values) / 2, -np.inf)

    peak = maximise(score, x, -chi_squared(samples) / 2, rng)[:, None] if len(x) else x
    best = _columns(posterior, peak)
    if not posterior.theory.covers(best)[0]:
        top = np.argsort(chi_squared(samples))[:_COVERAGE_DRAWS]
        best = select(samples, top[posterior.theory.covers(select(samples, top))][:1])
    return {name: float(value[0]) for name, value in (best | {"chi2": chi_squared(best)}).items()}


def misfit_sigma(chi2: float, datasets: list[DataSet]) -> float:
    """How far chi^2 lies above its mean, over the directions that a model can move at all."""
    terms = [term for data in datasets for term in data.terms]
    count = sum(len(t.data) if isinstance(t, Gaussian) else t.table.ndim for t in terms)
    excess = max(chi2 + 2 * sum(t.constant for t in terms if isinstance(t, Gaussian)), 0)
    # Fisher's approximation to the chi-squared law.
    return float(np.sqrt(2 * excess) - np.sqrt(2 * count - 1))


def chi_squared(columns: Parameters) -> Array:
    """-2 ln L, with the calibration prior counted as Planck does."""
    return -2 * columns["log_like"] + ((columns.get("y_cal", 1) - 1) / CALIBRATION_SD) ** 2
