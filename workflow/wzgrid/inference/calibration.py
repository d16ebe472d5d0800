"""Simulated LCDM universes, analysed under one model."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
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
from wzgrid.core.progress import SCREEN, counted
from wzgrid.core.records import read_record
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.dark_energy.history import redshift_grid
from wzgrid.cosmology.model import REFERENCE
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet, needs_of
from wzgrid.data.linearised import linearised
from wzgrid.inference.bank import TEMPERING, Bank, MockPosterior
from wzgrid.inference.cell import Cell, Failure
from wzgrid.inference.importance.sampler import integrate
from wzgrid.inference.posterior import Posterior
from wzgrid.inference.results import Results
from wzgrid.inference.run import MAX_OUTSIDE, data_of
from wzgrid.inference.tails import with_tails
from wzgrid.inference.weights import resampled
from wzgrid.study.grid import Study
from wzgrid.study.spec import CellSpec
from wzgrid.theory.background import with_matter
from wzgrid.theory.emulator import Emulator
from wzgrid.theory.fast import FastTheory

LCDM_ERROR, MODEL_ERROR = 0.05, 0.07
"""The largest errors on a mock's ln Z, which leave its ln B good to better than 0.1."""
_COVERAGE_DRAWS, _COVERAGE_BATCH = 4, 250
"""Draws from each mock's posterior, and the mocks whose draws are looked at together."""
_TYPICAL_SIZE, _TYPICAL_CALLS = 2000, 50_000_000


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


def uncovered_share(posterior: Posterior, draws: list[Parameters]) -> float:
    """No CAMB check sees a mock, so its posterior must lie where the emulator was trained."""
    batches = (concatenate(draws[block]) for block in blocks(len(draws), _COVERAGE_BATCH))
    return 1 - np.concatenate([posterior.theory.covers(batch) for batch in batches]).mean()


def simplified(
    spec: CellSpec, datasets: list[DataSet], null: Cell, emulator: Emulator
) -> tuple[list[DataSet], Prior, Prior]:
    """Integrate out the nuisance parameters of single parts, about LCDM's best fit.

    A bank halves its yield with each parameter. Gives the data, and the priors of LCDM and of the
    model with those parameters held.
    """
    names = {p.name for one in spec.likelihoods for own in one.parts.values() for p in own}
    nuisance = [parameter for parameter in null.prior.others if parameter.name in names]
    point = null.prior.fixed | null.best_fit
    theory = FastTheory(null.prior, needs_of(datasets), emulator)
    values = {name: point[name] for name in names}
    lcdm, model = (
        replace(prior, others=tuple(parameter.holding(values) for parameter in prior.others))
        for prior in (null.prior, spec.prior)
    )
    return [linearised(data, nuisance, theory, point) for data in datasets], lcdm, model


def _emulators(
    study: Study, prior: Prior, null: Cell, datasets: list[DataSet], emulator: Emulator
) -> Iterator[Emulator]:
    """The study's, and then ones that are ever better taught where the mocks' posteriors lie."""
    yield emulator
    needs = needs_of(datasets)
    # Late, since CAMB is slow to import and seldom needed.
    from wzgrid.inference.checking.archive import Archive
    from wzgrid.inference.refine import FIRST_ROUND, Refiner
    from wzgrid.theory.exact import ExactTheory

    truth = ExactTheory(null.prior, needs).predict(batch_of_one(null.best_fit))
    # With errors that make one posterior as wide as all of the mocks' together.
    typical = [data.simulated(truth, 0, None, TEMPERING**-0.5) for data in datasets]
    archive = Archive(Path(study.layout.spectra), 1, 0.0).part("training")
    rng = random_stream(study.seed, "refine for mocks", prior.model, null.combination)
    # New modes of the CMB's spectra would give this model other mocks than the rest.
    refiner, added = Refiner(prior, emulator, archive, rng, new_modes=False), 0
    while (size := min(max(added, FIRST_ROUND), study.check.budget - added)) >= FIRST_ROUND // 2:
        SCREEN.info("%s: adding %d CAMB solutions for the mocks.", prior.model, size)
        yield refiner.add([typical], size)
        added += size


def typical_posterior(
    prior: Prior,
    datasets: list[DataSet],
    typical: list[DataSet],
    emulator: Emulator,
    rng: np.random.Generator,
) -> Posterior:
    """Give the posterior on `typical` mocks, with room where LCDM is far out in a normal prior."""
    endless = [p.name for p in prior.dark_energy.parameters if p.sampled and not p.edges]
    while True:
        posterior = Posterior(prior, datasets, emulator).with_data(typical)
        if endless:
            estimate = integrate(posterior, rng, _TYPICAL_SIZE, _TYPICAL_CALLS)
            prior = with_tails(prior, endless, posterior.transform(estimate.x)[0], estimate.weights)
        if prior == posterior.prior:
            return posterior


def _single_point(posterior: Posterior) -> MockPosterior:
    """With every parameter fixed, the evidence is the likelihood."""
    unit = np.empty((0, 1))
    return MockPosterior(posterior.evaluate(unit)[1][0], 0.0, unit, np.ones(1))


def _analysed(
    study: Study, posterior: Posterior, combination: str, mocks: Iterator[list[DataSet]]
) -> tuple[Mocks, float]:
    """With ln Z under the prior's whole box; and the share that the emulator does not cover."""
    prior, z = posterior.prior, redshift_grid(study.z_max)
    rng = random_stream(study.seed, "bank", prior.model, combination)
    wanted = LCDM_ERROR if prior.model == REFERENCE else MODEL_ERROR
    if prior.names:
        found = Bank(posterior, rng).analyse(mocks, wanted)
    else:
        found = (_single_point(posterior.with_data(mock)) for mock in mocks)
    rows, draws = [], []
    for result in counted(found, "Mocks", study.config["calibration"]["mocks"]):
        points = with_matter(prior, posterior.transform(result.unit.astype(float))[0])
        offset = prior.history(points).w(z) + 1
        means = [offset @ result.weights, offset**2 @ result.weights]
        rows.append((result.ln_z, result.ln_z_err, result.redone, means))
        draws.append(select(points, resampled(result.weights, _COVERAGE_DRAWS, rng)))
    columns = map(np.array, zip(*rows, strict=True))
    return Mocks(prior.model, combination, *columns), uncovered_share(posterior, draws)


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
    datasets, null_prior, prior = simplified(spec, datasets, lcdm, emulator)
    for taught in _emulators(study, null_prior, lcdm, datasets, emulator):
        null = Posterior(null_prior, datasets, taught)
        if uncovered_share(null, [truths]) <= MAX_OUTSIDE:
            break
    else:
        raise _uncovered(study.spec(REFERENCE, combination), uncovered_share(null, [truths]))
    typical = noise_free(null, batch_of_one(lcdm.best_fit))
    for taught in _emulators(study, prior, lcdm, datasets, emulator):
        posterior = typical_posterior(prior, datasets, typical, taught, rng)
        mocks = simulate(null, truths, seed, "mock", combination)
        found, outside = _analysed(study, posterior, combination, mocks)
        logging.info("%d mocks were redone on their own; %.3f outside", found.redone.sum(), outside)
        if outside <= MAX_OUTSIDE:
            volume = observed.header.diagnostics["prior_volume"]
            return replace(found, ln_z=found.ln_z - np.log(volume))
    raise _uncovered(spec, outside)


def _uncovered(spec: CellSpec, share: float) -> WzgridError:
    return WzgridError(
        f"{spec}: {share:.1%} of the posteriors on the mocks lies outside what the emulator was "
        "trained and refined on. Raise training.spectra, narrow the model's priors, or add data."
    )
