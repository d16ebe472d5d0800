"""CAMB's solutions on disk, each named after all that it depends on."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import camb

from wzgrid.core.fingerprint import code_fingerprint, fingerprint
from wzgrid.core.records import write_record
from wzgrid.theory import exact
from wzgrid.theory.products import Accuracy
from wzgrid.theory.universe import Solution, Universe


def camb_fingerprint() -> str:
    """Fingerprint CAMB, and how it is called."""
    return fingerprint(camb.__version__, code_fingerprint(exact.__name__))


@dataclass(frozen=True)
class SolutionStore:
    """Files are written whole and never changed, so any number of runs can share a folder."""

    folder: Path | None
    """Without one, nothing is kept."""

    def kept(self, name: str, solve: Callable[[], Solution]) -> Solution:
        """Read the solution of this name, or solve and keep it."""
        if not self.folder:
            return solve()
        path = self.folder / camb_fingerprint() / f"{name}.h5"
        if path.exists():
            return Solution.read(path)
        solution = solve()
        write_record(path, solution)
        return solution

    def solution(self, accuracy: Accuracy | None, universe: Universe) -> Solution:
        return self.kept(
            fingerprint(universe.key, accuracy), lambda: exact.solve(universe, accuracy)
        )
