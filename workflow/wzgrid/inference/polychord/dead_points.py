"""A finished PolyChord run, read from its raw files and checked with anesthetic."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from anesthetic import NestedSamples

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError

_VOLUME_DRAWS = 500
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class DeadPoints:
    ln_z: float
    """PolyChord's own, whose prior is the region where the likelihood is not zero."""
    ln_z_err: float
    ln_z_anesthetic: float
    rows: Array
    """(points, columns) by rising likelihood: sampled and then derived parameters."""
    weights: Array
    evaluations: int

    @classmethod
    def read(cls, root: Path, nlive: int, precision: float, seed: int) -> Self:
        ln_z, ln_z_err, clusters, evaluations = _read_stats(Path(f"{root}.stats"))
        table = np.loadtxt(f"{root}_dead-birth.txt", ndmin=2)
        run = NestedSamples(table[:, :-2], logL=table[:, -2], logL_birth=table[:, -1])
        # anesthetic draws the volumes from numpy's global generator.
        np.random.seed(seed)  # noqa: NPY002
        again = run.logZ(_VOLUME_DRAWS).to_numpy()
        error = max(ln_z_err, float(again.std()))
        # Both count the same points, but PolyChord adds noise when it splits a volume.
        if not abs(again.mean() - ln_z) < (3 if clusters > 1 else 1) * error:
            raise WzgridError(
                f"PolyChord gives ln Z = {ln_z:.2f} +- {ln_z_err:.2f}, but anesthetic finds "
                f"{again.mean():.2f} from the dead points in {root.parent}. "
                "Raise polychord.nlive or polychord.repeats."
            )
        weights = run.get_weights() / run.get_weights().sum()
        # PolyChord also ends, with only a warning, when it fails to find new points.
        if (live := weights[-nlive:].sum()) > max(5 * precision, 0.05):
            raise WzgridError(
                f"PolyChord stopped early, with {live:.0%} of the evidence in its live points. "
                "Run again to go on, with fewer MPI ranks than polychord.nlive."
            )
        keep = weights > _NEGLIGIBLE * weights.max()
        rows = run.to_numpy()[keep, : table.shape[1] - 2]
        weights = weights[keep] / weights[keep].sum()
        return cls(ln_z, error, float(again.mean()), rows, weights, evaluations)


def _read_stats(path: Path) -> tuple[float, float, int, int]:
    def line(pattern: str) -> str:
        return re.findall(rf"^\s*{pattern}(.*)$", path.read_text(), re.MULTILINE)[0]

    ln_z, error = map(float, line(r"log\(Z\)\s*=").split("+/-"))
    # A count for each block, eight characters wide; Fortran prints stars for a larger one.
    counts = re.findall(".{8}", line("nlike: {6}").replace("*", "9"))
    return ln_z, error, int(line("ncluster:").split("/")[1]), sum(map(int, counts))
