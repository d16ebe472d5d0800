"""Train an emulator on the exact theory."""

from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import camb
import numpy as np

from wzgrid.core.arrays import Array, Range
from wzgrid.core.files import StrPath
from wzgrid.core.progress import counted
from wzgrid.theory import variables
from wzgrid.theory.design import (
    PLANCK_REGION,
    is_wide,
    recombination_universe,
    training_indices,
    training_universe,
)
from wzgrid.theory.emulator import Emulator
from wzgrid.theory.exact import expansion
from wzgrid.theory.fast import RECOMBINATION, recombination_scales
from wzgrid.theory.fitting import fit_emulator, regress
from wzgrid.theory.products import Accuracy
from wzgrid.theory.regression import Regression
from wzgrid.theory.store import SolutionStore
from wzgrid.theory.universe import Solution, Universe

_RECOMBINATION_TERMS, _RECOMBINATIONS = 44, 950
_RECOMBINATION_SCALES = np.array([2e-3, 3e-4, 3e-3, 3e-3])
"""How well r_d, theta*, z* and z_drag are measured or need to be known."""
_FINER_SHARES = {Accuracy.LENSING: 0.04, Accuracy.ACT: 0.03}
_LEAST_FINER = 12


def _solution(
    store: SolutionStore, region: dict[str, Range], accuracies: tuple[Accuracy, ...], index: int
) -> Solution:
    return store.solution(accuracies, training_universe(index, region))


def _is_cheap(index: int, solution: Solution, accuracy: Accuracy) -> bool:
    """Curvature would make these dear spectra several times dearer."""
    return accuracy < Accuracy.ACT if is_wide(index) else "omk" not in solution.universe.values


def recombination_example(universe: Universe) -> tuple[Array, Array]:
    """The variables and the outputs of `Emulator.recombination`."""
    found = expansion(universe, recombination=True).get_derived_params()
    exact = np.array([[found[name]] for name in RECOMBINATION])
    at = universe.points, universe.background
    return variables.recombination_variables(*at), np.log(exact / recombination_scales(*at))


def fit_recombination(examples: list[tuple[Array, Array]]) -> Regression:
    inputs, outputs = (np.hstack(part) for part in zip(*examples, strict=True))
    # Near Planck's densities, with little early dark energy, the data are most precise.
    own = inputs[variables.EXTENSION_ROWS :][:3]
    distance = np.linalg.norm(own - np.median(own, axis=1)[:, None], axis=0)
    return regress(
        inputs, outputs, _RECOMBINATION_SCALES, _RECOMBINATION_TERMS, (0.3 + distance) ** -2
    )


def train(
    size: int, moved: dict[str, Range], highest: Accuracy, folder: StrPath, processes: int
) -> Emulator:
    """Fit `size` CAMB spectra. They are kept in `folder`, so a killed training goes on.

    `moved` replaces entries of `PLANCK_REGION`. A few spectra are also found at each accuracy up
    to the `highest`, and their difference is carried over to the rest.
    """
    region, store = PLANCK_REGION | moved, SolutionStore(Path(folder))
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:

        def each(function: Callable, items: list, what: str) -> Iterator:
            return iter(counted(pool.map(function, items), what, len(items)))

        def solved(indices: list[int], *accuracies: Accuracy) -> dict[int, Solution]:
            work = partial(_solution, store, region, accuracies)
            return dict(zip(indices, each(work, indices, "CAMB spectra"), strict=True))

        solutions, finer = solved(training_indices(size), Accuracy.STANDARD, Accuracy.PAPER), {}
        for accuracy, share in _FINER_SHARES.items():
            if accuracy <= highest:
                usable = [i for i, s in solutions.items() if _is_cheap(i, s, accuracy)]
                finer[accuracy] = solved(usable[: max(round(share * size), _LEAST_FINER)], accuracy)
        universes = [*map(recombination_universe, range(_RECOMBINATIONS))]
        examples = list(each(recombination_example, universes, "CAMB backgrounds"))
    provenance = {"camb": camb.__version__, "spectra": size, "region": region}
    wide = set(filter(is_wide, solutions))
    return fit_emulator(solutions, wide, finer, fit_recombination(examples), provenance)
