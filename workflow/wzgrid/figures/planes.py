"""P(w|z) shaded in sigma: single models and model averages."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize

from wzgrid.analysis.planes import AVERAGE, AVERAGE_WITHOUT_LCDM, Reconstruction
from wzgrid.analysis.tables import model_label
from wzgrid.figures.sheet import Sheet
from wzgrid.figures.style import REDSHIFT, reference_line, signed
from wzgrid.figures.view import View

_FADES_AT = 3
# Cubehelix is linear in grey. Its darkest part is left out, so that black lines show.
_SHADES = ScalarMappable(
    Normalize(0, _FADES_AT), ListedColormap(colormaps["cubehelix"](np.linspace(0.3, 1, 128)))
)
COLOURBAR_ROOM = 0.7


def w_range(view: View, shown: list[Reconstruction]) -> tuple[float, float]:
    """The nodes' prior range, widened to hold the 2 sigma lines of all that is shown."""
    edges = view.planes.w_edges
    inside = np.any([(plane.sigma < 2.2).any(axis=0) for plane in shown], axis=0)
    reach = [*view.settings["w_range"], *edges[:-1][inside], *edges[1:][inside], -1.1, -0.9]
    # Rounded outwards, so that a prior ending at -0.01 has a tick at 0.
    return np.floor(10 * min(reach) + 1e-6) / 10, np.ceil(10 * max(reach) - 1e-6) / 10


def shade(axes: Axes, view: View, plane: Reconstruction, limits: tuple[float, float]) -> None:
    z, edges = view.planes.z, view.planes.w_edges
    sigma = plane.sigma.T.astype(np.float32)
    half = (z[1] - z[0]) / 2
    axes.imshow(
        _SHADES.to_rgba(sigma, bytes=True),
        extent=(z[0] - half, z[-1] + half, edges[0], edges[-1]),
        origin="lower",
        aspect="auto",
        interpolation="bilinear",
    )
    if levels := [level for level in (1, 2) if level > sigma.min()]:
        axes.contour(z, (edges[1:] + edges[:-1]) / 2, sigma, levels, colors="k", linewidths=0.6)
    if plane.point_mass:
        label = f"ΛCDM: {_percent(plane.point_mass)} at $w = -1$"
        axes.axhline(-1, color="black", linewidth=2, label=label)
        axes.legend(loc="upper left", frameon=True, edgecolor="none", borderaxespad=0.3)
    else:
        reference_line(axes, -1)
    axes.set(xlim=(z[0], z[-1]), ylim=limits)


def _percent(share: float) -> str:
    return f"{100 * share:.2g}%" if share < 0.1 else f"{100 * share:.{3 + (share > 0.999)}g}%"


def sigma_bar(sheet: Sheet) -> None:
    sheet.colourbar(_SHADES, "Credible level", ticks=range(_FADES_AT + 1), format="{x:.0f}σ")


def _side_by_side(view: View, heading: str, panels: dict[str, Reconstruction]) -> Sheet:
    """The first of several panels is a prior. It has its own scale if it is wider."""
    count, planes = len(panels), list(panels.values())
    wide, narrow = w_range(view, planes), w_range(view, planes[1:] or planes)
    gap = 0.15 if wide == narrow else 0.38
    size = min((5.8 - gap * (count - 1)) / count, 2.8), 2.0
    sheet = Sheet(heading, view.origin, (1, count), size, (gap, 0), right=COLOURBAR_ROOM)
    for index, (title, plane) in enumerate(panels.items()):
        axes = sheet.axes(index, REDSHIFT, "" if index else "$w(z)$", title)
        axes.tick_params(labelleft=not index or wide != narrow)
        shade(axes, view, plane, narrow if index else wide)
    sigma_bar(sheet)
    return sheet


def _prior(view: View, model: str) -> Reconstruction:
    return view.planes.priors[view.planes.bases[view.combination]][model]


def reconstruction(view: View) -> Sheet:
    row = view.table("evidences").where(model=view.model)
    error = max(row.number("ln_bayes_err"), 0.01)
    bayes = rf"$\ln B$ = {signed(row.number('ln_bayes'))} ± {error:.2f}"
    panels = {
        "Prior": _prior(view, view.model),
        f"Posterior, {bayes}": view.planes.posteriors[view.combination][view.model],
    }
    return _side_by_side(view, f"{model_label(view.model)}: {view.data_label}", panels)


def averages(view: View) -> Sheet:
    posteriors = view.planes.posteriors[view.combination]
    panels = {}
    if AVERAGE_WITHOUT_LCDM in posteriors:
        panels["Prior without ΛCDM"] = _prior(view, AVERAGE_WITHOUT_LCDM)
        panels[model_label(AVERAGE_WITHOUT_LCDM)] = posteriors[AVERAGE_WITHOUT_LCDM]
    panels[model_label(AVERAGE)] = posteriors[AVERAGE]
    return _side_by_side(view, view.data_label, panels)
