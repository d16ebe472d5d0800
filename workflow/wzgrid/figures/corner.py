"""The corner plot of a model's dark energy parameters, from GetDist's densities."""

import re
from itertools import combinations_with_replacement

from matplotlib.ticker import MaxNLocator

from wzgrid.analysis.corners import Corners
from wzgrid.analysis.tables import model_label
from wzgrid.core.arrays import Array
from wzgrid.figures.sheet import Sheet
from wzgrid.figures.style import BLUE, reference_line
from wzgrid.figures.view import View

_FILLS = ["#b9d7ea", "#4b9bc9"]


def _symbol(name: str) -> str:
    return "$" + re.sub(r"(?<=^[wz])(.+)", r"_{\1}", name) + "$"


def _ticks(grid: Array) -> list[float]:
    """Away from the ends, where they would meet the next panel's."""
    margin = 0.1 * (grid[-1] - grid[0])
    low, high = grid[0] + margin, grid[-1] - margin
    found = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high)
    return [tick for tick in found if low <= tick <= high]


def _in_lcdm(name: str) -> float | None:
    return None if name.startswith("z") else 0.0 if name == "wa" else -1.0


def corner(view: View) -> Sheet:
    found = Corners.read(view.path(view.combination)).models[view.model]
    count = max(len(found.grids), 1)
    heading = f"{model_label(view.model)}: {view.data_label}"
    if found.left_out:
        heading += f" ({count} of its {count + found.left_out} parameters)"
    width = min(6.1 / count, 2.7 / count**0.6)
    size = width, 0.78 * width
    sheet = Sheet(heading, view.origin, (count, count), size, (0.04, 0.04), top=0.05, bottom=0.6)
    if not found.grids:
        return sheet.notice("Every dark energy parameter is fixed.")
    ticks = {name: _ticks(grid) for name, grid in found.grids.items()}
    for (column, x), (row, y) in combinations_with_replacement(enumerate(found.grids), 2):
        bottom, side = row == count - 1, column == 0 < row
        axes = sheet.axes(row * count + column, _symbol(x) * bottom, _symbol(y) * side)
        if x == y:
            axes.plot(found.grids[x], found.curves[x], color=BLUE)
            axes.set_ylim(0, 1.1)
        else:
            joint = found.joints[f"{x} {y}"]
            axes.contourf(joint.x, joint.y, joint.density, [*joint.levels, 2], colors=_FILLS)
            axes.set_ylim(*found.grids[y][[0, -1]])
            if (at := _in_lcdm(y)) is not None:
                reference_line(axes, at)
        if (at := _in_lcdm(x)) is not None:
            reference_line(axes, at, vertical=True)
        # Ticks are most of an empty panel's cost, so only the outer panels have them.
        axes.xaxis.set_visible(bottom)
        axes.xaxis.set_tick_params(labelrotation=45)
        axes.xaxis.set_label_coords(0.5, -0.36 / size[1])
        axes.yaxis.set_visible(side)
        axes.set(xticks=ticks[x] * bottom, yticks=ticks[y] * side, xlim=found.grids[x][[0, -1]])
    return sheet
