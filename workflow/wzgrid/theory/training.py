"""Train an emulator on the exact theory."""

import hashlib
import logging
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import camb
import numpy as np

from wzgrid.common import Array, StrPath, replacing
from wzgrid.coverage import Coverage
from wzgrid.progress import SCREEN, counted
from wzgrid.records import write_record
from wzgrid.theory.background import Background
from wzgrid.theory.camb_setup import COSMOLOGY, SPECTRUM
from wzgrid.theory.design import drag_points, training_point
from wzgrid.theory.emulator import Emulator, amplitude, drag_variables, spectrum_variables
from wzgrid.theory.exact import ExactTheory
from wzgrid.theory.prediction import Needs, planck_like_errors
from wzgrid.theory.regression import Regression

_MODES, _TERMS, _DRAG_TERMS = 40, 170, 20


def train(coverage: Coverage, size: int, cache: StrPath, processes: int) -> Emulator:
    """Fit `size` CAMB spectra. They are kept under `cache`, so a killed training goes on."""
    provenance = {"camb": camb.__version__, "settings": COSMOLOGY | SPECTRUM}
    provenance["coverage"] = asdict(coverage)
    folder = Path(cache) / hashlib.sha256(repr(provenance).encode()).hexdigest()[:16]
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        work = pool.map(partial(_spectrum_example, coverage, folder), range(size))
        variables, spectra = _columns(counted(work, "CAMB spectra for the emulator", size, SCREEN))
        drag = _columns(pool.map(partial(_drag_examples, coverage), range(max(size // 20, 12))))
    modes, regression, error = _fit_spectra(variables, spectra)
    logging.info("Median training error: %.3f sigma of a Planck-like experiment", error)
    drag_fit = Regression.fit(drag[0], drag[1], _DRAG_TERMS, np.ones(drag[1].shape[1]))
    return Emulator(modes, regression, drag_fit, provenance | {"spectra": size})


def _columns(examples: Iterator[tuple[Array, Array]]) -> tuple[Array, Array]:
    inputs, outputs = zip(*examples, strict=True)
    return np.hstack(inputs), np.hstack(outputs)


def _spectrum_example(coverage: Coverage, folder: Path, index: int) -> tuple[Array, Array]:
    prior, point = training_point(coverage, index)
    path = folder / f"{index}.npy"
    if not path.exists():
        spectra = ExactTheory(prior, Needs(spectra=True)).predict(point).spectra[:, 0]
        with replacing(path) as scratch, scratch.open("wb") as stream:
            np.save(stream, spectra)
    variables = spectrum_variables(point, Background.of(prior, point))
    return variables, np.load(path)[:, None] / amplitude(point)


def _drag_examples(coverage: Coverage, index: int) -> tuple[Array, Array]:
    prior, points = drag_points(coverage, index)
    if not len(points["theta"]):
        return np.empty((3, 0)), np.empty((1, 0))
    background = Background.of(prior, points)
    r_drag = ExactTheory(prior, Needs()).predict(points).parameters["rdrag"]
    return drag_variables(points, background), np.log(r_drag / background.sound_horizon)[None]


def _fit_spectra(variables: Array, spectra: Array) -> tuple[Array, Regression, float]:
    errors = planck_like_errors(spectra.mean(axis=1))[:, None]
    directions = np.linalg.svd(spectra / errors, full_matrices=False)[0][:, :_MODES]
    amplitudes = directions.T @ (spectra / errors)
    # Points far from the centre pin the polynomial down, but no posterior needs them exact.
    distance = np.linalg.norm(amplitudes - np.median(amplitudes, axis=1)[:, None], axis=0)
    weights = 1 / np.hypot(1, distance / np.median(distance))
    size = min(_TERMS, len(weights) // 4)
    regression = Regression.fit(variables, amplitudes, size, weights)
    error = np.median(np.linalg.norm(regression(variables) - amplitudes, axis=0))
    return (directions * errors).astype(np.float32), regression, float(error)


def train_emulator(settings: dict[str, Any], cache: str, threads: int, emulator: str) -> None:
    coverage = Coverage(**settings["coverage"])
    write_record(emulator, train(coverage, settings["spectra"], cache, threads))
