"""CAMB's solutions on disk, each named after all that it depends on."""

from dataclasses import dataclass
from pathlib import Path

import camb

from wzgrid.core.fingerprint import code_fingerprint, fingerprint
from wzgrid.core.records import write_record
from wzgrid.theory import exact
from wzgrid.theory.products import Accuracy
from wzgrid.theory.universe import Solution, Universe


def camb_fingerprint() -> str:
    """Of CAMB, and of how it is called."""
    return fingerprint(camb.__version__, code_fingerprint(exact.__name__))


@dataclass(frozen=True)
class SolutionStore:
    """Files are written whole and never changed, so any number of runs can share a folder."""

    folder: Path | None
    """Without one, nothing is kept."""

    def solution(self, accuracies: tuple[Accuracy, ...], universe: Universe) -> Solution:
        if not self.folder:
            return exact.solve(universe, *accuracies)
        path = self.folder / camb_fingerprint() / f"{fingerprint(universe.key, accuracies)}.h5"
        if path.exists():
            return Solution.read(path)
        solution = exact.solve(universe, *accuracies)
        write_record(path, solution)
        return solution
