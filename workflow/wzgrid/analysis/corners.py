"""The marginal densities that corner plots draw, found by GetDist."""

from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, Self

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
_THIN = 0.85
"""Above this correlation GetDist needs up to a hundred times the bins, so the pair is sheared."""
_GRIDS = {"fine_bins": 256, "fine_bins_2D": 80, "max_corr_2D": _THIN}


@dataclass(frozen=True)
class Joint:
    x: Array
    y: Array
    density: Array
    """(y, x), with a peak of one."""
    levels: Array
    """The densities that enclose 95% and 68%."""
    shear: Array = field(default_factory=lambda: np.zeros(2))
    """The grid is of x - shear[0] y and y - shear[1] x. At most one is not zero."""

    @property
    def mesh(self) -> tuple[Array, Array]:
        """The two parameters at each point of `density`."""
        x, y = np.meshgrid(self.x, self.y)
        return x + self.shear[0] * y, y + self.shear[1] * x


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


def credible_levels(density: Array, mass: Array) -> Array:
    """From the samples' weight at each point of the grid, so that smoothing widens no region."""
    return np.quantile(density, [0.05, 0.32], weights=mass, method="inverted_cdf")


def _shear(samples: Any, x: str, y: str) -> Array:
    """The slopes that take a thin ridge out of x or of y, whichever is off the prior's edge."""
    covariance = samples.cov([x, y])
    if covariance[0, 1] ** 2 < _THIN**2 * covariance[0, 0] * covariance[1, 1]:
        return np.zeros(2)
    at_edge = samples.paramNames.parWithName(y).has_limits
    return covariance[0, 1] / np.diag(covariance)[::-1] * [at_edge, not at_edge]


def _joint(samples: Any, x: str, y: str) -> Joint:
    shear, names, columns = _shear(samples, x, y), [x, y], np.array([samples[x], samples[y]])
    columns -= shear[:, None] * columns[::-1]
    for axis in np.flatnonzero(shear):
        names[axis] = f"{x}-{y}"
        samples.addDerived(columns[axis], names[axis])
    found = samples.get2DDensity(*names)
    column, row = (
        np.rint((values - grid[0]) / (grid[1] - grid[0])).clip(0, len(grid) - 1).astype(int)
        for values, grid in zip(columns, (found.x, found.y), strict=True)
    )
    density = found.P.astype("f4")
    mass = np.bincount(row * len(found.x) + column, samples.weights, density.size)
    return Joint(found.x, found.y, density, credible_levels(density.ravel(), mass), shear)


def corner_of(cell: Cell, names: list[str]) -> Corner:
    """Of those among these parameters that vary in the cell."""
    free = {parameter.name: parameter for parameter in varying(cell)}
    if not (parameters := [free[name] for name in names if name in free]):
        return Corner({}, {}, {}, [])
    found = Corner({}, {}, {}, [name for name in set_by_prior(cell) if name in names])
    samples = getdist_samples(cell, parameters, **_SMOOTHING, **_GRIDS)
    for parameter in parameters:
        curve = samples.get1DDensity(parameter.name)
        found.grids[parameter.name], found.curves[parameter.name] = curve.x, curve.P
    for x, y in combinations(found.grids, 2):
        found.joints[f"{x} {y}"] = _joint(samples, x, y)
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
