"""Where PolyChord's state lives: outside a job's outputs, in folders that are never deleted.

A run is taken up if it had this cell's settings, and its stored ln L values come out again.
Code, files and versions play no part, so a run outlives any change that leaves its numbers alone.
"""

import itertools
import json
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.core.files import write_text
from wzgrid.core.fingerprint import fingerprint
from wzgrid.cosmology.parameters import Role
from wzgrid.cosmology.prior import Prior
from wzgrid.data.foreign import Foreign
from wzgrid.inference.format_1 import upgraded_settings
from wzgrid.inference.polychord.dead_points import has_converged
from wzgrid.inference.weights import from_logs, resampled
from wzgrid.study.spec import CellSpec, PolyChord

TOLERANCE = 0.02
"""In ln L: a tenth of PolyChord's error on ln Z at the default `nlive`."""
_WITNESSES, _IRRELEVANT = 8, 50.0
_RECORD = "settings.json"
Record = dict[str, Any]


def _identity(prior: Prior, settings: Record, nuisance: Prior) -> Record:
    """What shapes a run, and would not show in the ln L of its points."""
    own = [p for p in prior.parameters if p.role != Role.NUISANCE]
    own += [p for p in nuisance.parameters if p.role == Role.NUISANCE]
    identity = {
        "priors": {p.name: [type(p.prior).__name__, *p.bounds] for p in own},
        "hubble_range": prior.hubble_range,
        "restriction": prior.dark_energy.restriction,
    }
    if prior.limits:
        identity["limits"] = prior.limits
    return json.loads(
        json.dumps(identity | {k: settings[k] for k in ("seed", "theory", "options")})
    )


def identity_of(spec: CellSpec) -> Record:
    return _identity(spec.prior, spec.settings(), spec.prior)


def _upgraded(record: Record, spec: CellSpec) -> Record:
    """wzgrid 0.1 recorded a cell's whole settings, and had no sigma8 among its columns."""
    old = Prior.from_description(upgraded_settings(record, [])["prior"])
    entries = {one.name: one.entry for one in spec.likelihoods if isinstance(one, Foreign)}
    same = fingerprint(record.get("cobaya", {})) == fingerprint(entries)
    return {
        "identity": _identity(old, record, spec.prior) if same else {},
        "blocking": record["sampler"]["polychord"]["blocking"],
        "polychord": record["polychord"],
        "sigma8": False,
    }


def _rows(path: Path) -> Array:
    """Without the last line, which a kill may have cut short."""
    lines = path.read_text().splitlines()[:-1] if path.exists() else []
    return np.loadtxt(lines, ndmin=2) if lines else np.empty((0, 0))


@dataclass(frozen=True)
class State:
    folder: Path
    identity: Record
    blocking: list[list[Any]]
    """A run resumes only with the blocks that it began with."""
    polychord: str
    sigma8: bool = True
    """Whether its columns may hold that."""

    @classmethod
    def begin(cls, parent: Path, identity: Record, blocking: list[Any], polychord: str) -> Self:
        folders = (parent / f"{fingerprint(identity)[:12]}-{n}" for n in itertools.count(1))
        folder = next(folder for folder in folders if not (folder / _RECORD).exists())
        record = {"identity": identity, "blocking": blocking, "polychord": polychord}
        write_text(folder / _RECORD, json.dumps(record, indent=1))
        return cls(folder, identity, blocking, polychord)

    @classmethod
    def stored(cls, parent: Path, spec: CellSpec) -> Iterator[Self]:
        """The runs with this cell's settings, finished ones first."""
        found = []
        for path in sorted(parent.glob(f"*/{_RECORD}")):
            record = json.loads(path.read_text())
            record = record if "identity" in record else _upgraded(record, spec)
            if record["identity"] == identity_of(spec):
                found.append(cls(path.parent, **record))
        return iter(sorted(found, key=lambda state: not state.finished))

    @property
    def root(self) -> Path:
        return self.folder / "run"

    @property
    def options(self) -> PolyChord:
        return PolyChord(**self.identity["options"])

    @property
    def begun(self) -> bool:
        return Path(f"{self.root}.resume").exists()

    @property
    def finished(self) -> bool:
        """cobaya writes the names once PolyChord has returned."""
        return Path(f"{self.root}.paramnames").exists() and has_converged(self.root, self.options)

    def _points(self) -> Array:
        """Rows that end in ln L, which rises: the dead points, or failing those the live ones."""
        rows = _rows(Path(f"{self.root}_dead-birth.txt"))[:, :-1]
        rows = rows if len(rows) else _rows(Path(f"{self.root}_phys_live.txt"))
        return rows[np.argsort(rows[:, -1])] if len(rows) else rows

    @property
    def width(self) -> int:
        """How many numbers PolyChord keeps of a point, besides ln L."""
        return self._points().shape[1] - 1

    def is_reproduced(self, height: Callable[[Array], float], size: int) -> bool:
        """`height` gives PolyChord's ln L from the first `size` numbers of a row.

        It is tried where the run's weight lies, and all along the way there. Points far below
        that weight need only stay so.
        """
        if not len(rows := self._points()):
            return not self.begun
        weights = from_logs(rows[:, -1] - np.arange(len(rows)) / self.options.nlive)
        heavy = resampled(weights, _WITNESSES, np.random.default_rng(0))
        floor = rows[heavy[0], -1] - _IRRELEVANT
        spread = np.linspace(len(rows) - 1, 0, _WITNESSES).astype(int)
        for row in rows[list(dict.fromkeys([*heavy, *spread]))]:
            then, now = row[-1], height(row[:size])
            if not abs(max(then, floor) - max(now, floor)) < TOLERANCE:
                logging.info("Setting %s aside: ln L was %.3f, and is %.3f", self.folder, then, now)
                return False
        return True
