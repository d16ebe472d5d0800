"""P(w|z) shaded in sigma, for single models and model averages."""

import numpy as np
from matplotlib import colormaps, rcParams
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize

from wzgrid.analysis.planes import Reconstruction
from wzgrid.core.arrays import Array, Range
from wzgrid.figures.sheet import Sheet
from wzgrid.figures.style import REDSHIFT, reference_line
from wzgrid.figures.view import View

COLOURBAR_ROOM = 0.7
_FADES_AT, _FRAMED = 3, 2.2
_DARKEST = 0.3
"""The part of the colour map below this is left out, so that black lines show."""
_WIDEST = (-6.0, 4.0)
"""A density's w can be unbounded, and would flatten all the rest."""
_NOTABLE_LOSS = 0.05
_READABLE, _NARROWEST = 0.15, 1e-5
"""A posterior that fills less of the prior's axis is drawn again, unless w is held fixed."""


def _shades() -> ScalarMappable:
    colours = colormaps[rcParams["image.cmap"]](np.linspace(_DARKEST, 1, 128))
    return ScalarMappable(Normalize(0, _FADES_AT), ListedColormap(colours))


def _centres(plane: Reconstruction) -> Array:
    return (plane.w_edges[1:] + plane.w_edges[:-1]) / 2


def _reach(planes: list[Reconstruction], sigma: float) -> list[float]:
    return [w for plane in planes for w in _centres(plane)[(plane.sigma < sigma).any(axis=0)]]


def _rounded(reach: list[float]) -> Range:
    """Outwards, so that a prior ending at -0.01 has a tick at 0."""
    low, high = np.clip([min(reach), max(reach)], *_WIDEST)
    if high - low < _NARROWEST:
        return low - 0.1, high + 0.1
    step = min(10 ** np.floor(np.log10((high - low) / 3)), 0.1)
    return step * np.floor(low / step + 1e-5), step * np.ceil(high / step - 1e-5)


def w_range(view: View, planes: list[Reconstruction]) -> Range:
    """Wide enough for the 2 sigma lines of all these, and for w = -1 with a margin."""
    reach = [-1.0, *_reach(planes, _FRAMED)]
    margin = 0.05 * np.ptp(np.clip(reach, *_WIDEST))
    return view.limits("w", _rounded([*reach, -1 - margin, -1 + margin]))


def _close_up(plane: Reconstruction, limits: Range) -> Range | None:
    """A range of its own, for a band too narrow to read within these limits."""
    reach = _reach([plane], _FADES_AT)
    narrow = reach and _NARROWEST < np.ptp(reach) < _READABLE * (limits[1] - limits[0])
    return _rounded(reach) if narrow else None


def _percent(share: float) -> str:
    return f"{100 * share:.2g}%" if share < 0.1 else f"{100 * share:.{3 + (share > 0.999)}g}%"


def shade(axes: Axes, view: View, plane: Reconstruction, limits: Range) -> None:
    z, edges, shades = view.planes.z, plane.w_edges, _shades()
    sigma, half = plane.sigma.T.astype(np.float32), (z[1] - z[0]) / 2
    axes.set_facecolor(shades.to_rgba(np.array(_FADES_AT)))  # type: ignore[arg-type]
    axes.imshow(
        shades.to_rgba(sigma, bytes=True),
        extent=(z[0] - half, z[-1] + half, edges[0], edges[-1]),
        origin="lower",
        aspect="auto",
        interpolation="bilinear",
    )
    if levels := [level for level in (1, 2) if level > sigma.min()]:
        axes.contour(z, _centres(plane), sigma, levels, colors="k", linewidths=0.6)
    if plane.point_mass:
        label = f"{_percent(plane.point_mass)} at $w = -1$"
        axes.axhline(-1, color="black", linewidth=2, label=label)
        axes.legend(loc="upper left", frameon=True, edgecolor="none", borderaxespad=0.3)
    else:
        reference_line(axes, -1)
    axes.set(xlim=view.z_limits, ylim=limits)


def _beyond(plane: Reconstruction, limits: Range) -> float:
    """The most probability that lies off the axis at any redshift."""
    off = (_centres(plane) < limits[0]) | (_centres(plane) > limits[1])
    return float((plane.outside + plane.density @ (off * np.diff(plane.w_edges))).max())


def explain_shading(sheet: Sheet, planes: list[Reconstruction], limits: Range) -> None:
    sheet.colourbar(_shades(), "Credible level", ticks=range(_FADES_AT + 1), format="{x:.0f}σ")
    if (lost := max((_beyond(plane, limits) for plane in planes), default=0)) > _NOTABLE_LOSS:
        sheet.notes.append(f"Up to {lost:.0%} of the probability at one redshift is off the axis.")


def prior_plane(view: View, model: str) -> Reconstruction:
    return view.planes.priors[view.planes.bases[view.combination]][model]


def side_by_side(view: View, heading: str, panels: dict[str, Reconstruction]) -> Sheet:
    """By their titles, on one scale. The second, after the prior, is enlarged if it needs it."""
    planes = [*panels.values()]
    limits = w_range(view, planes)
    shown = [(title, plane, limits) for title, plane in panels.items()]
    if close := len(planes) > 1 and _close_up(planes[1], limits):
        shown.insert(2, ("The same, enlarged", planes[1], close))
    count, gap = len(shown), 0.42 if close else 0.15
    size = min((5.8 - gap * (count - 1)) / count, 2.8), 2.0
    sheet = Sheet(heading, (1, count), size, (gap, 0), right=COLOURBAR_ROOM)
    for index, (title, plane, own_limits) in enumerate(shown):
        axes = sheet.axes(index, REDSHIFT, "" if index else "$w(z)$", title)
        axes.tick_params(labelleft=bool(close) or not index)
        shade(axes, view, plane, own_limits)
    explain_shading(sheet, planes, limits)
    return sheet
