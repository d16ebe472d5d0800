"""A triangle of marginal densities, for one posterior or several."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import floor, log10
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.ticker import MaxNLocator

from wzgrid.analysis.corners import Corner
from wzgrid.core.arrays import Range
from wzgrid.cosmology.parameters import Parameter
from wzgrid.figures.lettering import text_width
from wzgrid.figures.sheet import Sheet
from wzgrid.figures.style import reference_line, symbol
from wzgrid.figures.view import View

_OPACITIES = (0.22, 0.55)
_ROOMY, _LEVEL = 1.0, 1.3
"""The widths of a panel, in inches, that have room for units and for level tick labels."""
_FAINT = 0.005
"""The density, over its peak's, at which an axis may end."""


@dataclass(frozen=True)
class Layer:
    corner: Corner
    colour: Any
    filled: bool = True
    outlined: bool = False


def _ticks(limits: Range, width: float, outer: bool = False) -> list[float]:
    """Away from the ends, where they would meet the next panel's."""
    margin = 0.08 * (limits[1] - limits[0])
    low, high = limits[0] + margin * (not outer), limits[1] - margin
    locator = MaxNLocator(4, steps=[1, 2, 5, 10], min_n_ticks=2 + (width > _LEVEL))
    found = locator.tick_values(low, high)
    step, ticks = found[1] - found[0], [tick for tick in found if low <= tick <= high]
    widest = text_width(f"{tick:.{max(-floor(log10(step) + 1e-6), 0)}f}" for tick in ticks)
    if width > _LEVEL and step / (limits[1] - limits[0]) * width < widest + 0.04:
        return [tick for tick in ticks if round(tick / step) % 2 == 0]
    return ticks


def _limits(parameter: Parameter, corners: list[Corner]) -> Range:
    """Wide enough for every posterior, and for LCDM."""
    name = parameter.name
    spans = (c.grids[name][c.curves[name] > _FAINT] for c in corners if name in c.grids)
    ends = [end for span in spans for end in span[[0, -1]]]
    if (at := parameter.in_lcdm) is not None and not min(ends) <= at <= max(ends):
        ends += [at - 0.05 * np.ptp(ends), at + 0.05 * np.ptp(ends)]
    return min(ends), max(ends)


def _densities(axes: Axes, x: str, y: str, layer: Layer) -> None:
    corner, colour = layer.corner, layer.colour
    if x == y and x in corner.grids:
        line = ":" if x in corner.set_by_prior else "-"
        axes.plot(corner.grids[x], corner.curves[x], line, color=colour)
    elif joint := corner.joints.get(f"{x} {y}"):
        grid, levels = (*joint.mesh, joint.density), np.unique(joint.levels)
        if layer.filled:
            fills = [to_rgba(colour, opacity) for opacity in _OPACITIES]
            axes.contourf(*grid, [*levels, 2], colors=fills)
        if layer.outlined:
            axes.contour(*grid, levels, colors=[colour], linewidths=[0.5, 0.9], zorder=1.8)


def _label(parameter: Parameter, width: float) -> str:
    return symbol(parameter) + f" [{parameter.unit}]" * bool(parameter.unit and width > _ROOMY)


def triangle(view: View, heading: str, parameters: list[Parameter], layers: list[Layer]) -> Sheet:
    """Later layers lie on top."""
    count, corners = len(parameters), [layer.corner for layer in layers]
    if not count:
        return Sheet.notice(heading, "Every parameter is fixed.")
    width = min(6.2 / count, 2.7 / count**0.5)
    size, below = (width, 0.85 * width), 0.62 if width < _LEVEL else 0.45
    sheet = Sheet(heading, (count, count), size, (0.04, 0.04), top=0.05, bottom=below)
    limits = {p: view.limits(p.name, _limits(p, corners)) for p in parameters}
    labels = {parameter: _label(parameter, width) for parameter in parameters}
    for (column, x), (row, y) in combinations_with_replacement(enumerate(parameters), 2):
        bottom, side = row == count - 1, column == 0 < row
        axes = sheet.axes(row * count + column, labels[x] * bottom, labels[y] * side)
        for layer in layers:
            _densities(axes, x.name, y.name, layer)
        if x.in_lcdm is not None:
            reference_line(axes, x.in_lcdm, vertical=True)
        if y.in_lcdm is not None and x != y:
            reference_line(axes, y.in_lcdm)
        # Ticks are most of an empty panel's cost, so only the outer panels have them.
        axes.xaxis.set_visible(bottom)
        axes.yaxis.set_visible(side)
        if bottom:
            axes.set_xticks(_ticks(limits[x], width, outer=column == 0))
        if bottom and width < _LEVEL:
            axes.xaxis.set_tick_params(labelrotation=45)
            axes.xaxis.set_label_coords(0.5, -0.38 / size[1])
        if side:
            axes.set_yticks(_ticks(limits[y], width))
        axes.set_xlim(limits[x])
        axes.set_ylim((0, 1.1) if x == y else limits[y])
    if any(corner.set_by_prior for corner in corners):
        sheet.notes.append("A dotted curve is set by the prior, not by the data.")
    return sheet
