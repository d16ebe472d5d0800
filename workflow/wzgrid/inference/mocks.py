"""The job that analyses simulated LCDM universes under one model."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wzgrid.core.arrays import Array, Parameters, blocks, concatenate, select
from wzgrid.core.errors import WzgridError
from wzgrid.core.files import StrPath
from wzgrid.core.progress import counted
from wzgrid.core.records import read_record, write_record
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.dark_energy.history import redshift_grid
from wzgrid.cosmology.model import REFERENCE
from wzgrid.data.dataset import DataSet
from wzgrid.inference.bank import Bank
from wzgrid.inference.cell import Cell
from wzgrid.inference.posterior import Posterior
from wzgrid.inference.run import MAX_OUTSIDE
from wzgrid.inference.weights import resampled
from wzgrid.theory.emulator import Emulator

LCDM_ERROR, MODEL_ERROR = 0.05, 0.07
"""The largest errors on a mock's ln Z, which leave its ln B good to better than 0.1."""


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
    def read(cls, path: StrPath) -> Self:
        return read_record(path, cls)


def simulate(
    posterior: Posterior, truths: Parameters, seed: int, *purpose: str
) -> Iterator[list[DataSet]]:
    """A noisy copy of the posterior's data for each truth, from that truth's own stream."""
    for block in blocks(len(next(iter(truths.values()))), 64):
        prediction = posterior.theory.predict(select(truths, block))
        for index in range(len(prediction.valid)):
            rng = random_stream(seed, *purpose, str(block.start + index))
            yield [data.simulated(prediction, index, rng) for data in posterior.datasets]


def noise_free(posterior: Posterior, truth: Parameters) -> list[DataSet]:
    prediction = posterior.theory.predict(truth)
    return [data.simulated(prediction, 0, None) for data in posterior.datasets]


def analyse_mocks(
    settings: dict[str, Any], cell: str, reference: str, data: list[str], emulator: str, mocks: str
) -> None:
    """Every model's job makes the same mocks from `reference`, the LCDM cell."""
    datasets = sorted(map(DataSet.read, data), key=lambda dataset: dataset.name)
    fast, observed, lcdm = (
        Emulator.read(emulator),
        Cell.read(cell, samples=False),
        Cell.read(reference),
    )
    seed, combination, z = settings["seed"], observed.combination, redshift_grid(settings["z_max"])
    rng = random_stream(seed, "truths", combination)
    truths = lcdm.points(rng.choice(len(lcdm.weights), settings["mocks"], p=lcdm.weights))
    null = Posterior(lcdm.prior, datasets, fast)
    middle = {name: np.array([value]) for name, value in lcdm.best_fit.items()}
    posterior = Posterior(observed.prior, datasets, fast).with_data(noise_free(null, middle))
    rng = random_stream(seed, "bank", observed.model, combination)
    bank = Bank(posterior, rng)
    wanted = LCDM_ERROR if observed.model == REFERENCE else MODEL_ERROR
    results = bank.analyse(simulate(null, truths, seed, "mock", combination), wanted)
    rows, inside = [], []
    for result in counted(results, "Mocks", settings["mocks"]):
        points = posterior.transform(result.unit.astype(float))[0]
        offset = observed.prior.equation_of_state(points).w(z) + 1
        means = [offset @ result.weights, offset**2 @ result.weights]
        rows.append((result.ln_z, result.ln_z_err, result.redone, means))
        inside.append(select(points, resampled(result.weights, 4, rng)))
    outside = 1 - np.mean([posterior.theory.covers(batch).mean() for batch in _batches(inside)])
    if outside > MAX_OUTSIDE:
        raise WzgridError(
            f"{outside:.1%} of {observed.model}'s posteriors on the mocks lies outside what the "
            "emulator was trained on. Widen `training: {base: ...}`."
        )
    ln_z, errors, redone, moments = map(np.array, zip(*rows, strict=True))
    logging.info("%d mocks were redone on their own", redone.sum())
    ln_z -= np.log(observed.diagnostics["prior_volume"])
    write_record(mocks, Mocks(observed.model, combination, ln_z, errors, redone, moments))


def _batches(draws: list[Parameters]) -> Iterator[Parameters]:
    return (concatenate(draws[block]) for block in blocks(len(draws), 250))
