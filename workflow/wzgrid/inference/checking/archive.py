"""The draws that checks have put through CAMB, kept for later runs."""

import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from wzgrid.core.records import read_record, write_record
from wzgrid.core.workers import in_parallel
from wzgrid.inference.checking.region import Region
from wzgrid.theory.exact import solve_for
from wzgrid.theory.products import Needs
from wzgrid.theory.universe import Solution, Universe
from wzgrid.theory.w_table import WTable


@dataclass(frozen=True)
class Draw:
    solution: Solution
    point: dict[str, float]
    """The parameters that every model shares, the nuisance ones among them."""
    source: Region
    """Of the posterior that it was drawn from."""
    model: str
    made: float
    """In Unix time."""


@dataclass(frozen=True)
class Archive:
    """A file a draw, written whole and never changed. Without a folder, nothing is kept."""

    folder: Path | None
    workers: int
    before: float
    """Later draws come from jobs that run beside this one, and would tie it to their order."""

    def part(self, key: str) -> "Archive":
        return Archive(self.folder and self.folder / key, self.workers, self.before)

    def earlier(self) -> list[Draw]:
        paths = sorted(self.folder.glob("*.h5")) if self.folder else []
        return [draw for draw in map(_read, paths) if draw.made < self.before]

    def solutions(
        self, wanted: list[tuple[Universe, dict[str, float], Region]], model: str, needs: Needs
    ) -> list[Solution]:
        paths = [self.folder and self.folder / f"{universe.key}.h5" for universe, _, _ in wanted]
        found = {i: _read(path).solution for i, path in enumerate(paths) if path and path.exists()}
        missing = [i for i in range(len(wanted)) if i not in found]
        solve, universes = partial(solve_for, needs=needs), [wanted[i][0] for i in missing]
        for i, solution in zip(
            missing,
            in_parallel(solve, universes, self.workers, f"CAMB check of {model}"),
            strict=True,
        ):
            found[i] = solution
            if path := paths[i]:
                write_record(path, Draw(solution, *wanted[i][1:], model, time.time()))
        return [found[i] for i in range(len(wanted))]


def _read(path: Path) -> Draw:
    return read_record(path, Draw, Solution, Universe, WTable, Region)
