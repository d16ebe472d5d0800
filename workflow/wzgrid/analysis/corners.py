"""The marginal densities that corner plots draw, found by GetDist."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from wzgrid.analysis.chains import getdist_samples
from wzgrid.analysis.constraints import Kind, constraints
from wzgrid.core.arrays import Array
from wzgrid.core.files import StrPath
from wzgrid.core.records import read_record, write_record
from wzgrid.cosmology.basis import BASE
from wzgrid.cosmology.parameters import Parameter, Role
from wzgrid.inference.cell import Cell
from wzgrid.inference.results import Checked, Results
from wzgrid.study.grid import Study

MAX_PARAMETERS = 8
"""Of a model's own, in a corner plot."""
SHARED = (BASE["omegam"].name, BASE["H0"].name)
# In standard deviations. The automatic 1D bandwidth collapses on a flat posterior, and a kernel
# of half this width shows the noise of the weights as a second peak.
_SMOOTHING = {"smooth_scale_1D": 0.3, "smooth_scale_2D": 0.3}
# Above this correlation GetDist would take up to a hundred times the bins.
_GRIDS = {"fine_bins": 256, "fine_bins_2D": 80, "max_corr_2D": 0.85}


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
    set_by_prior: list[str]


@dataclass(frozen=True)
class Corners:
    models: dict[str, Corner]

    @classmethod
    def read(cls, path: StrPath) -> Self:
        return read_record(path, cls, Corner, Joint)


def varying(cell: Cell) -> list[Parameter]:
    return [parameter for parameter in cell.shown if np.ptp(cell.samples[parameter.name]) > 0]


def own_parameters(cell: Cell) -> tuple[list[Parameter], list[Parameter]]:
    """Those of the dark energy and those of the extensions, in the model's order."""
    model, free = cell.prior.dark_energy, varying(cell)
    dark_energy = [p for p in (*model.parameters, *model.derived) if p in free]
    return dark_energy, [p for p in free if p.role == Role.EXTENSION]


def thinned_out(parameters: list[Parameter], most: int) -> list[Parameter]:
    """All of them, or else sampled ones spread evenly from the first to the last."""
    if len(parameters) <= most:
        return parameters
    pool = [parameter for parameter in parameters if parameter.sampled] or parameters
    picks = np.linspace(0, len(pool) - 1, min(len(pool), most)).round().astype(int)
    return [pool[pick] for pick in picks]


def corner_parameters(cell: Cell) -> list[Parameter]:
    dark_energy, extensions = own_parameters(cell)
    shared = [p for name in SHARED for p in varying(cell) if p.name == name]
    return [*thinned_out(dark_energy, MAX_PARAMETERS - len(extensions)), *extensions, *shared]


def set_by_prior(cell: Cell) -> list[str]:
    columns = {p.name: cell.samples[p.name].astype(float) for p in cell.shown}
    found = constraints(cell.prior, columns, cell.weights)
    return [name for name, constraint in found.items() if constraint.kind == Kind.PRIOR]


def credible_levels(density: Array) -> Array:
    """GetDist's own are wrong when a level falls on a prior edge, as for loose nodes it can."""
    rows, columns = (np.r_[0.5, np.ones(size - 2), 0.5] for size in density.shape)
    mass = np.maximum(density, 0) * np.outer(rows, columns)
    return np.quantile(density, [0.05, 0.32], weights=mass, method="inverted_cdf")


def corner_of(cell: Cell, names: list[str]) -> Corner:
    """Of those among these parameters that vary in the cell."""
    parameters = [p for name in names for p in varying(cell) if p.name == name]
    if not parameters:
        return Corner({}, {}, {}, [])
    found = Corner({}, {}, {}, [name for name in set_by_prior(cell) if name in names])
    samples = getdist_samples(cell, parameters, **_SMOOTHING, **_GRIDS)
    for parameter in parameters:
        curve = samples.get1DDensity(parameter.name)
        found.grids[parameter.name], found.curves[parameter.name] = curve.x, curve.P
    for x, y in combinations(found.grids, 2):
        joint = samples.get2DDensity(x, y)
        density = joint.P.astype("f4")
        found.joints[f"{x} {y}"] = Joint(joint.x, joint.y, density, credible_levels(density))
    return found


def corners_path(study: Study, combination: str) -> str:
    return study.layout.path(f"tables/corners/{combination}.h5")


def tabulate_corners(study: Study, combination: str) -> None:
    results, found = Results(study), {}
    for model in study.models:
        if isinstance(outcome := results.outcome(model, combination), Checked):
            cell = outcome.read()
            found[str(model)] = corner_of(cell, [p.name for p in corner_parameters(cell)])
    write_record(corners_path(study, combination), Corners(found))
