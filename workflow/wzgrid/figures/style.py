"""The look that all figures share. A user's style file goes on top of it."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps, rcParams
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.mathtext import MathTextParser
from matplotlib.rcsetup import cycler

from wzgrid.cosmology.parameters import Parameter
from wzgrid.figures.lettering import FONT_SIZE, legible

# Okabe and Ito's colours, which survive colour blindness.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#777777"]
RC: Any = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "mathtext.fontset": "stix",
    "font.size": FONT_SIZE,
    "axes.prop_cycle": cycler(color=_COLOURS),
    "axes.titlesize": "medium",
    "axes.titlepad": 4,
    # A set position spares matplotlib from measuring every tick to place a title.
    "axes.titley": 1.0,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    # Cubehelix is linear in grey.
    "image.cmap": "cubehelix",
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "legend.fontsize": "small",
    "legend.frameon": False,
    "legend.handlelength": 1.8,
    "legend.columnspacing": 1.2,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
    "text.hinting": "no_hinting",
} | {
    f"{axis}tick.{key}": value
    for axis in "xy"
    for key, value in {
        "direction": "in",
        "labelsize": "small",
        "major.size": 2.5,
        "major.width": 0.6,
    }.items()
}
MAIN, ACCENT, MUTED, WARNING = "C0", "C1", "0.6", "#D55E00"
REDSHIFT = "Redshift $z$"
LN_BAYES = r"$\ln B$ against $\Lambda$CDM"
_MARKERS = "osD^vP*"


def plain(text: str) -> str:
    """A user's text, safe from mathtext."""
    return text.replace("$", r"\$")


def ink() -> Any:
    """The colour of data points and outlines: black, unless a style's page is dark."""
    return rcParams["text.color"]


def symbol(parameter: Parameter) -> str:
    """Its LaTeX, or its name if mathtext cannot set that."""
    if not legible(parameter.latex):
        return parameter.name
    try:
        MathTextParser("path").parse(label := f"${parameter.latex}$")
    except (ValueError, RecursionError):
        return parameter.name
    return label


def signed(value: float, digits: int = 2) -> str:
    return f"{value:+z.{digits}f}".replace("-", "−")


def series(index: int, count: int) -> dict[str, Any]:
    """The colour and marker of one of `count` things in a panel."""
    few = count <= len(rcParams["axes.prop_cycle"])
    colour = f"C{index}" if few else colormaps["turbo"]((index + 0.5) / count)
    return {"color": colour, "marker": _MARKERS[index % len(_MARKERS)]}


def reference_line(axes: Axes, at: float, vertical: bool = False) -> None:
    page = axes.get_facecolor()
    colour = "black" if np.mean(to_rgb(page)) > 0.5 else "white"
    line = axes.axvline if vertical else axes.axhline
    line(at, color=colour, gapcolor=page, lw=0.6, ls=(0, (4, 3)), zorder=1.5)


def shade_band(axes: Axes, band: pd.DataFrame, prefix: str = "", subject: str = "") -> None:
    """The median with its central 68% and 95% intervals."""
    z = band["z"].to_numpy()
    for low, high, alpha, label in (("q025", "q975", 0.18, "95%"), ("q16", "q84", 0.35, "68%")):
        limits = band[[prefix + low, prefix + high]].to_numpy().T
        axes.fill_between(z, *limits, color=MAIN, alpha=alpha, linewidth=0, label=subject + label)
    axes.plot(z, band[prefix + "q50"], color=MAIN, label=subject + "median")


def name_rows(axes: Axes, labels: list[str]) -> None:
    """Label rows 0, 1, ... from the top down."""
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def stripe_rows(axes: Axes, count: int) -> None:
    for row in range(1, count, 2):
        axes.axhspan(row - 0.5, row + 0.5, color=MUTED, alpha=0.15, linewidth=0, zorder=0)


def dodged(index: int, count: int) -> float:
    """The offset that keeps `count` markers of one row apart."""
    return 0.7 * ((index + 0.5) / count - 0.5)
