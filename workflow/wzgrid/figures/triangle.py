"""A triangle of marginal densities, for one posterior or several."""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.ticker import MaxNLocator

from wzgrid.analysis.corners import Corner
from wzgrid.core.arrays import Range
from wzgrid.cosmology.parameters import Parameter
from wzgrid.figures.sheet import Sheet
from wzgrid.figures.style import reference_line, symbol
from wzgrid.figures.view import View

_OPACITIES = (0.25, 0.65)
_FAINT = 0.005
"""The density, over its peak's, at which an axis may end."""


def _ticks(limits: Range) -> list[float]:
    """Away from the ends, where they would meet the next panel's."""
    margin = 0.08 * (limits[1] - limits[0])
    low, high = limits[0] + margin, limits[1] - margin
    found = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high)
    return [tick for tick in found if low <= tick <= high]


def _limits(parameter: Parameter, corners: list[Corner]) -> Range:
    """Wide enough for every posterior, and for LCDM."""
    name = parameter.name
    spans = (c.grids[name][c.curves[name] > _FAINT] for c in corners if name in c.grids)
    ends = [end for span in spans for end in span[[0, -1]]]
    if (at := parameter.in_lcdm) is not None and not min(ends) <= at <= max(ends):
        ends += [at - 0.05 * np.ptp(ends), at + 0.05 * np.ptp(ends)]
    return min(ends), max(ends)


def _densities(axes: Axes, x: str, y: str, corner: Corner, colour: Any, filled: bool) -> None:
    if x == y and x in corner.grids:
        line = ":" if x in corner.set_by_prior else "-"
        axes.plot(corner.grids[x], corner.curves[x], line, color=colour)
    elif joint := corner.joints.get(f"{x} {y}"):
        grid, levels = (joint.x, joint.y, joint.density), np.unique(joint.levels)
        if filled:
            fills = [to_rgba(colour, opacity) for opacity in _OPACITIES]
            axes.contourf(*grid, [*levels, 2], colors=fills)
        else:
            axes.contour(*grid, levels, colors=[colour], linewidths=[0.5, 1.0])


def triangle(
    view: View, heading: str, parameters: list[Parameter], layers: list[tuple[Corner, Any, bool]]
) -> Sheet:
    """Each layer has its colour, and is filled or not. Later ones lie on top."""
    count, corners = len(parameters), [corner for corner, _, _ in layers]
    if not count:
        return Sheet.notice(heading, "Every parameter is fixed.")
    width = min(6.2 / count, 2.7 / count**0.5)
    size = width, 0.85 * width
    sheet = Sheet(heading, (count, count), size, (0.04, 0.04), top=0.05, bottom=0.62)
    limits = {p: view.limits(p.name, _limits(p, corners)) for p in parameters}
    labels = {parameter: symbol(parameter) for parameter in parameters}
    for (column, x), (row, y) in combinations_with_replacement(enumerate(parameters), 2):
        bottom, side = row == count - 1, column == 0 < row
        axes = sheet.axes(row * count + column, labels[x] * bottom, labels[y] * side)
        for layer in layers:
            _densities(axes, x.name, y.name, *layer)
        if x.in_lcdm is not None:
            reference_line(axes, x.in_lcdm, vertical=True)
        if y.in_lcdm is not None and x != y:
            reference_line(axes, y.in_lcdm)
        # Ticks are most of an empty panel's cost, so only the outer panels have them.
        axes.xaxis.set_visible(bottom)
        axes.yaxis.set_visible(side)
        if bottom:
            axes.set_xticks(_ticks(limits[x]))
            axes.xaxis.set_tick_params(labelrotation=45)
            axes.xaxis.set_label_coords(0.5, -0.38 / size[1])
        if side:
            axes.set_yticks(_ticks(limits[y]))
        axes.set_xlim(limits[x])
        axes.set_ylim((0, 1.1) if x == y else limits[y])
    if any(corner.set_by_prior for corner in corners):
        sheet.notes.append("A dotted curve is set by the prior, not by the data.")
    return sheet
