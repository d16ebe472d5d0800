"""Train an emulator on the exact theory."""

import logging
import subprocess
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import camb

from wzgrid import __version__
from wzgrid.core.errors import WzgridError
from wzgrid.core.files import StrPath
from wzgrid.core.fingerprint import code_fingerprint, fingerprint
from wzgrid.core.paths import ROOT
from wzgrid.core.progress import counted
from wzgrid.theory import exact
from wzgrid.theory.design import Design, Sample
from wzgrid.theory.emulator import Emulator
from wzgrid.theory.fitting import Example, Examples, fit_emulator
from wzgrid.theory.products import Accuracy
from wzgrid.theory.store import SolutionStore

SHARES: dict[tuple[Sample, Accuracy | None], float] = {
    (Sample.SPECTRA, Accuracy.STANDARD): 0.4,
    (Sample.EXTENDED, Accuracy.STANDARD): 0.05,
    (Sample.LENSING, Accuracy.STANDARD): 0.225,
    (Sample.LENSING_RIM, Accuracy.STANDARD): 0.025,
    (Sample.GROWTH, None): 0.3,
    # The difference between two accuracies is smooth, so a few universes show it.
    (Sample.SPECTRA, Accuracy.PAPER): 0.02,
    (Sample.SPECTRA, Accuracy.LENSING): 0.025,
    (Sample.SPECTRA, Accuracy.ACT): 0.0125,
    (Sample.LENSING, Accuracy.PAPER): 0.015,
    (Sample.LENSING, Accuracy.LENSING): 0.025,
    (Sample.RECOMBINATION, None): 0.15,
}
"""How many universes are solved in each way, over the size of the training."""
_FEWEST, _FEWEST_RECOMBINATIONS, _CHUNK = 4, 200, 4
_POTENTIAL_ALONE = {
    "Accuracy.IntkAccuracyBoost": 0.1,
    "Accuracy.NonFlatIntAccuracyBoost": 0.5,
    "Accuracy.AccurateReionization": False,
    "lSampleBoost": 0.5,
}
"""These make a curved universe four times cheaper, and move its potential by 1e-3 at most."""


def example(
    store: SolutionStore, design: Design, sample: Sample, accuracy: Accuracy | None, index: int
) -> Example | None:
    """Solve one universe. HMcode fails for a few in which dark energy rules at all times."""
    if sample == Sample.RECOMBINATION:
        return Example.of(design.universe(sample, index), None, recombination=True)
    settings = _POTENTIAL_ALONE if sample in (Sample.LENSING, Sample.LENSING_RIM) else {}
    folder = fingerprint(design, code_fingerprint(Design.__module__), _POTENTIAL_ALONE)
    try:
        solution = store.kept(
            f"{folder}/{sample}-{index}-{'None' if accuracy is None else accuracy.name}",
            lambda: exact.solve(design.universe(sample, index), accuracy, **settings),
        )
    except WzgridError as error:
        logging.info("Left out of the training: %s", error)
        return None
    return Example.of(solution.universe, solution)


def _commit() -> str:
    """Name the commit of the code, marked if it has changes. An installed package has none."""
    if not (ROOT / ".git").exists():
        return ""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.strip()


def train(design: Design, size: int, folder: StrPath, processes: int) -> Emulator:
    """Fit `size` universes. CAMB's solutions are kept in `folder`, so a killed training goes on."""
    provenance = {"wzgrid": __version__, "commit": _commit(), "camb": camb.__version__}
    solved = {}
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        for (sample, accuracy), share in SHARES.items():
            fewest = _FEWEST_RECOMBINATIONS if sample == Sample.RECOMBINATION else _FEWEST
            count = max(round(share * size), fewest)
            work = partial(example, SolutionStore(Path(folder)), design, sample, accuracy)
            found = pool.map(work, range(count), chunksize=_CHUNK)
            solved[sample, accuracy] = list(counted(found, f"CAMB for {sample}", count))
    failed = {
        (sample, index)
        for (sample, _), found in solved.items()
        for index, one in enumerate(found)
        if one is None
    }
    examples: Examples = {
        (sample, accuracy): [
            one for i, one in enumerate(found) if one and (sample, i) not in failed
        ]
        for (sample, accuracy), found in solved.items()
    }
    return fit_emulator(
        examples, provenance | vars(design) | {"spectra": size, "failed": len(failed)}
    )
