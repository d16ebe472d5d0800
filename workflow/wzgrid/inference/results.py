"""A study's finished cells, for tables. Nothing stale, unchecked or failed gives a number."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wzgrid.core.errors import WzgridError
from wzgrid.data.dataset import DataSet
from wzgrid.inference.cell import Cell, Failure
from wzgrid.inference.verdict import Verdict, check_fingerprint
from wzgrid.study.grid import Study
from wzgrid.study.spec import CellSpec, TheoryKind


@dataclass(frozen=True)
class Checked:
    spec: CellSpec
    path: str
    header: Cell
    """Without its samples."""
    verdict: Verdict

    @property
    def ln_z(self) -> float:
        return self.header.ln_z + self.verdict.camb_shift

    @property
    def ln_z_err(self) -> float:
        return float(np.hypot(self.header.ln_z_err, self.verdict.camb_shift_err))

    def read(self) -> Cell:
        return Cell.read(self.path)


def holds_result(path: str, spec: CellSpec) -> bool:
    """Whether this is a whole cell, sampled from these very settings."""
    with suppress(WzgridError):
        return Cell.read(path, samples=False).fingerprint == spec.fingerprint
    return False


def _stale(path: str) -> WzgridError:
    return WzgridError(
        f"{path} was made with other settings, data or code than this study's. Run again; if "
        "this repeats, delete that file first."
    )


@dataclass(frozen=True)
class Results:
    study: Study

    @cached_property
    def _verdicts(self) -> dict[str, dict[str, Verdict]]:
        return {}

    def _verdict(self, spec: CellSpec, cell: Cell) -> Verdict:
        if spec.theory == TheoryKind.CAMB:
            return Verdict(spec.model, spec.combination)
        path = self.study.layout.check(spec.model)
        if path not in self._verdicts:
            self._verdicts[path] = {row.combination: row for row in Verdict.read(path)}
        found = self._verdicts[path].get(spec.combination)
        if not (found and found.fingerprint == check_fingerprint(spec)):
            raise _stale(path)
        if found.ln_z_checked != cell.ln_z:
            raise _stale(path)
        return found

    def outcome(self, model: str, combination: str) -> Checked | Failure:
        spec, path = self.study.spec(model, combination), self.study.layout.cell(model, combination)
        cell = Cell.read_outcome(path, samples=False)
        if cell.fingerprint != spec.fingerprint:
            raise _stale(path)
        if isinstance(cell, Failure):
            return cell
        verdict = self._verdict(spec, cell)
        if cause := cell.wall_failure or verdict.failure:
            return Failure(model, combination, cause, spec.fingerprint)
        return Checked(spec, path, cell, verdict)

    def dataset(self, name: str) -> DataSet:
        return DataSet.read(self.study.layout.dataset(name))
