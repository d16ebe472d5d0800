"""Simulated LCDM universes, analysed under one model."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from wzgrid.core.arrays import (
    Array,
    Parameters,
    batch_of_one,
    batch_size,
    blocks,
    concatenate,
    select,
)
from wzgrid.core.errors import WzgridError
from wzgrid.core.files import StrPath
from wzgrid.core.progress import counted
from wzgrid.core.records import read_record
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.dark_energy.history import redshift_grid
from wzgrid.cosmology.model import REFERENCE
from wzgrid.data.dataset import DataSet
from wzgrid.inference.bank import Bank
from wzgrid.inference.cell import Failure
from wzgrid.inference.posterior import Posterior
from wzgrid.inference.results import Results
from wzgrid.inference.run import MAX_OUTSIDE, data_of
from wzgrid.inference.weights import resampled
from wzgrid.study.grid import Study
from wzgrid.theory.background import with_matter
from wzgrid.theory.emulator import Emulator

LCDM_ERROR, MODEL_ERROR = 0.05, 0.07
"""The largest errors on a mock's ln Z, which leave its ln B good to better than 0.1."""
_COVERAGE_DRAWS, _COVERAGE_BATCH = 4, 250
"""Draws from each mock's posterior, and the mocks whose draws are looked at together."""


@dataclass(frozen=True)
class Mocks:
    """One model's results on each simulated copy of one combination."""

    model: str
    combination: str
    ln_z: Array
    ln_z_err: Array
    redone: Array
    moments: Array
    """(mocks, 2, z): the posterior means of w + 1 and of its square."""

    @classmethod
    def read(cls, path: StrPath) -> Self | Failure:
        return read_record(path, cls, Failure)


def simulate(
    posterior: Posterior, truths: Parameters, seed: int, *purpose: str
) -> Iterator[list[DataSet]]:
    """A noisy copy of the posterior's data for each truth, from that truth's own stream."""
    for block in blocks(batch_size(truths), 64):
        prediction = posterior.theory.predict(select(truths, block))
        for index in range(len(prediction.valid)):
            rng = random_stream(seed, *purpose, str(block.start + index))
            yield [data.simulated(prediction, index, rng) for data in posterior.datasets]


def noise_free(posterior: Posterior, truth: Parameters) -> list[DataSet]:
    prediction = posterior.theory.predict(truth)
    return [data.simulated(prediction, 0, None) for data in posterior.datasets]


def require_coverage(posterior: Posterior, draws: list[Parameters]) -> None:
    """No CAMB check sees a mock, so its posterior must lie where the emulator was trained."""
    batches = (concatenate(draws[block]) for block in blocks(len(draws), _COVERAGE_BATCH))
    outside = 1 - np.concatenate([posterior.theory.covers(batch) for batch in batches]).mean()
    if outside > MAX_OUTSIDE:
        raise WzgridError(
            f"{outside:.1%} of {posterior.prior.model}'s posteriors on the mocks lies outside what "
            "the emulator was trained on. Narrow the model's priors, add data, or set `emulator` "
            "to one from `snakemake train_emulator`."
        )


def analyse_mocks(
    study: Study, model: str, combination: str, emulator: Emulator
) -> Mocks | Failure:
    """Every model's job makes the same mocks, from the LCDM cell."""
    results, spec = Results(study), study.spec(model, combination)
    observed, reference = (results.outcome(name, combination) for name in (model, REFERENCE))
    if isinstance(observed, Failure):
        return observed
    if isinstance(reference, Failure):
        return reference
    datasets = data_of(spec, {name: results.dataset(name) for name in spec.combination.names})
    lcdm, seed, count = reference.read(), study.seed, study.config["calibration"]["mocks"]
    rng = random_stream(seed, "truths", combination)
    truths = lcdm.points(rng.choice(len(lcdm.weights), count, p=lcdm.weights))
    null = Posterior(lcdm.prior, datasets, emulator)
    typical = noise_free(null, batch_of_one(lcdm.best_fit))
    posterior = Posterior(spec.prior, datasets, emulator).with_data(typical)
    rng, z = random_stream(seed, "bank", model, combination), redshift_grid(study.z_max)
    wanted = LCDM_ERROR if model == REFERENCE else MODEL_ERROR
    found = Bank(posterior, rng).analyse(simulate(null, truths, seed, "mock", combination), wanted)
    rows, draws = [], []
    for result in counted(found, "Mocks", count):
        points = with_matter(spec.prior, posterior.transform(result.unit.astype(float))[0])
        offset = spec.prior.history(points).w(z) + 1
        means = [offset @ result.weights, offset**2 @ result.weights]
        rows.append((result.ln_z, result.ln_z_err, result.redone, means))
        draws.append(select(points, resampled(result.weights, _COVERAGE_DRAWS, rng)))
    require_coverage(posterior, draws)
    ln_z, errors, redone, moments = map(np.array, zip(*rows, strict=True))
    logging.info("%d mocks were redone on their own", redone.sum())
    ln_z -= np.log(observed.header.diagnostics["prior_volume"])
    return Mocks(model, combination, ln_z, errors, redone, moments)
