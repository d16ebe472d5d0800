"""The marginal densities that corner plots draw, found by GetDist.

One job finds them for every model, because GetDist takes longer to import than to run.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.core.files import StrPath
from wzgrid.core.records import read_record, write_record
from wzgrid.inference.cell import Cell

MAX_PARAMETERS = 8
# The automatic 1D bandwidth collapses on a flat posterior.
_SETTINGS = {"fine_bins_2D": 96, "fine_bins": 256, "smooth_scale_1D": 0.15}


@dataclass(frozen=True)
class Joint:
    x: Array
    y: Array
    density: Array
    """(y, x), with a peak of one."""
    levels: Array
    """The densities that enclose 95% and 68%."""


@dataclass(frozen=True)
class Corner:
    grids: dict[str, Array]
    curves: dict[str, Array]
    """Each parameter's density on its grid, with a peak of one."""
    joints: dict[str, Joint]
    """By the names of x and y, with a space between."""
    left_out: int


@dataclass(frozen=True)
class Corners:
    models: dict[str, Corner]

    @classmethod
    def read(cls, path: StrPath) -> Self:
        return read_record(path, cls, Corner, Joint)


def _free_ranges(cell: Cell) -> dict[str, tuple[float, float]]:
    """The free dark energy parameters, with redshifts in place of the sampled u1, u2, ..."""
    prior = cell.prior
    free = {name: prior.ranges[name] for name in prior.dark_energy_names if name in prior.ranges}
    return {
        name.replace("u", "z"): prior.z_range if name.startswith("u") else limits
        for name, limits in free.items()
    }


def _shown(names: list[str]) -> list[str]:
    """All of them, or else amplitudes spread evenly from the first node to the last."""
    if len(names) <= MAX_PARAMETERS:
        return names
    pool = [name for name in names if name.startswith("w")] or names
    picks = np.linspace(0, len(pool) - 1, min(len(pool), MAX_PARAMETERS)).round().astype(int)
    return [pool[pick] for pick in picks]


def _levels(density: Array) -> Array:
    """GetDist's own are wrong when a level falls on a prior edge, as for loose nodes it can."""
    rows, columns = (np.r_[0.5, np.ones(size - 2), 0.5] for size in density.shape)
    mass = np.maximum(density, 0) * np.outer(rows, columns)
    return np.quantile(density, [0.05, 0.32], weights=mass, method="inverted_cdf")


def _corner(cell: Cell) -> Corner:
    from getdist import MCSamples  # Late, because the figure reads this module's records.

    ranges = _free_ranges(cell)
    names = _shown(list(ranges))
    found = Corner({}, {}, {}, len(ranges) - len(names))
    if not names:
        return found
    points = cell.points()
    samples = MCSamples(
        samples=np.column_stack([points[name] for name in names]),
        weights=cell.weights,
        names=names,
        ranges={name: ranges[name] for name in names},
        sampler="uncorrelated",
        settings=_SETTINGS,
    )
    for name in names:
        curve = samples.get1DDensity(name)
        found.grids[name], found.curves[name] = curve.x, curve.P
    for x, y in combinations(names, 2):
        joint = samples.get2DDensity(x, y)
        found.joints[f"{x} {y}"] = Joint(joint.x, joint.y, joint.P.astype("f4"), _levels(joint.P))
    return found


def tabulate_corners(cells: list[str], corners: str) -> None:
    write_record(corners, Corners({cell.model: _corner(cell) for cell in map(Cell.read, cells)}))
