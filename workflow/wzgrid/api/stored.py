"""A study's folder. Whatever is there opens, and says if it should not be trusted."""

import json
import warnings
from collections.abc import Iterable
from contextlib import chdir, suppress
from dataclasses import dataclass
from os.path import abspath
from pathlib import Path

import numpy as np
import pandas as pd

from wzgrid.analysis.tables import read_csv
from wzgrid.api.request import listed
from wzgrid.api.samples import ResultWarning, Samples, misfit_caveats
from wzgrid.core.errors import WzgridError, suggestion
from wzgrid.core.files import StrPath
from wzgrid.cosmology.model import ModelName
from wzgrid.inference.cell import Cell
from wzgrid.inference.verdict import Verdict, check_fingerprint
from wzgrid.jobs.snapshot import Snapshot
from wzgrid.study.combination import Combination
from wzgrid.study.layout import Layout
from wzgrid.study.spec import TheoryKind

_SNAPSHOT = Path(Layout("").snapshot).name
_UNCHECKED = "its CAMB check never ran, or cannot be read from this folder"
_DAMAGE = (OSError, KeyError, TypeError, ValueError)
"""From a file that is missing or cut short, or from another release's config."""


def _verdict(folder: Path, cell: Cell) -> Verdict | None:
    if cell.settings["theory"] == TheoryKind.CAMB:
        return Verdict(cell.model, cell.combination)
    try:
        rows = Verdict.read(Layout(str(folder)).check(cell.model))
    except _DAMAGE:
        return None
    for row in rows:
        # Format 1 did not record which cell a check saw.
        same_cell = row.ln_z_checked == cell.ln_z or not (row.fingerprint or cell.fingerprint)
        if row.combination == cell.combination and same_cell:
            return row
    return None


def _against_config(root: Path, side: str, cell: Cell, verdict: Verdict | None) -> list[str]:
    """Where the cell and its check differ from what the study's latest run would make."""
    snapshot = Snapshot(**json.loads((root / _SNAPSHOT).read_bytes()))
    try:
        study = snapshot.study(side)
    except KeyError:
        return ["it is out of date: the config no longer has this side study"]
    if (cell.model, cell.combination) not in study.cells:
        return ["it is out of date: the config no longer has this cell"]
    spec = study.spec(cell.model, cell.combination)
    if spec.fingerprint != cell.fingerprint:
        return ["it is out of date: its settings, data or code have changed since it was sampled"]
    if verdict and verdict.fingerprint not in ("", check_fingerprint(spec)):
        return ["its CAMB check is out of date"]
    return []


def _staleness(folder: Path, cell: Cell, verdict: Verdict | None) -> list[str]:
    # A side study's folder lies inside the main one's, which holds the config.
    roots = (at for at in (folder, *folder.parents) if at == folder or at.parent.name == "results")
    if not (root := next((at for at in roots if (at / _SNAPSHOT).is_file()), None)):
        return ["it may be out of date: no config was stored with it"]
    side = "".join(f"{part}/" for part in folder.relative_to(root).parts)
    # The config's paths start from the folder that holds results/.
    with chdir(root.parent.parent):
        with suppress(WzgridError):
            cell.history(slice(1)).w(np.zeros(1))  # Loads a `function` model's file.
        try:
            return _against_config(root, side, cell, verdict)
        except (WzgridError, *_DAMAGE) as error:
            return [f"it may be out of date: its config cannot be rebuilt ({error})"]


def _opened(path: Path) -> Samples:
    cell, folder = Cell.read(path), Path(abspath(path)).parent.parent.parent
    verdict = _verdict(folder, cell)
    caveats = [*_staleness(folder, cell, verdict), *misfit_caveats(cell)]
    if cell.walls:
        caveats.append(f"it has no evidence ({cell.wall_failure})")
    if verdict is None:
        caveats.append(_UNCHECKED)
    elif verdict.failure:
        caveats.append(f"its CAMB check failed ({verdict.failure})")
    if caveats:
        warnings.warn(f"{path}: {'; '.join(caveats)}.", ResultWarning, stacklevel=3)
    return Samples(cell, verdict, tuple(caveats))


@dataclass(frozen=True)
class Results:
    """A study's folder, such as results/paper."""

    folder: Path

    @property
    def cells(self) -> list[tuple[str, str]]:
        """The model and combination of every cell file."""
        return [(path.parent.name, path.stem) for path in sorted(self.folder.glob("cells/*/*.h5"))]

    @property
    def tables(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("tables/*.csv"))

    def table(self, name: str) -> pd.DataFrame:
        """tables/<name>.csv, such as `evidences`, `bands` or `kl`."""
        if name not in (made := self.tables):
            hint = suggestion(name, made) if made else "Run snakemake first."
            raise WzgridError(f"{self.folder} has no table {name!r}. {hint}")
        return read_csv(Layout(str(self.folder)).table(name))

    def cell(self, model: str, combination: str | Iterable[str]) -> Samples:
        """The data sets, in a list or joined by +, may come in any order, as may extensions."""
        made, combination = self.cells, Combination.of(listed(combination))
        found = [
            (m, c)
            for m, c in made
            if ModelName(m).canonical == ModelName(model).canonical and combination.same_as(c)
        ]
        if not found:
            wanted = f"{model}/{combination}"
            hint = suggestion(wanted, map("/".join, made))
            raise WzgridError(f"{self.folder} has no cell {wanted}. {hint}")
        # A config that reorders its data sets leaves the earlier file behind.
        paths = [Path(Layout(str(self.folder)).cell(*pair)) for pair in found]
        return _opened(max(paths, key=lambda path: path.stat().st_mtime))


def load_cell(path: StrPath) -> Samples:
    return _opened(Path(path))


def load_study(folder: StrPath) -> Results:
    if not (Path(folder) / "cells").is_dir():
        raise WzgridError(f"{folder} is not a study's results folder: it has no cells/.")
    return Results(Path(folder))
