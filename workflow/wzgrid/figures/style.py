"""The look that all figures share."""

from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes

from wzgrid.analysis.tables import model_label
from wzgrid.core.arrays import Array
from wzgrid.figures.view import Table

RC: Any = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "mathtext.fontset": "stix",
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlepad": 4,
    # A set position spares matplotlib from measuring every tick to place a title.
    "axes.titley": 1.0,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "legend.handlelength": 1.8,
    "legend.columnspacing": 1.2,
    "pdf.fonttype": 42,
    "text.hinting": "no_hinting",
} | {
    f"{axis}tick.{key}": value
    for axis in "xy"
    for key, value in {
        "direction": "in",
        "labelsize": 8,
        "major.size": 2.5,
        "major.width": 0.6,
    }.items()
}
# Okabe and Ito's colours, which survive colour blindness.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#777777"]
BLUE, ACCENT = COLOURS[0], COLOURS[5]
REDSHIFT = "Redshift $z$"
LN_BAYES = r"$\ln B$ against $\Lambda$CDM"


def plain(text: str) -> str:
    """A user's text, safe from mathtext."""
    return text.replace("$", r"\$")


def signed(value: float, digits: int = 2) -> str:
    return f"{value:+z.{digits}f}".replace("-", "−")


def series(index: int, count: int) -> dict[str, Any]:
    """The colour and marker of one of `count` things in a panel."""
    few = count <= len(COLOURS)
    colour = COLOURS[index] if few else colormaps["turbo"]((index + 0.5) / count)
    return {"color": colour, "marker": "osD^vP*"[index % 7]}


def reference_line(axes: Axes, at: float, vertical: bool = False) -> None:
    line = axes.axvline if vertical else axes.axhline
    line(at, color="0.2", gapcolor="white", linewidth=0.6, linestyle=(0, (4, 3)), zorder=1.5)


def shade_band(axes: Axes, band: Table, prefix: str = "", subject: str = "") -> Array:
    """The median with its central 68% and 95% intervals. Returns the redshifts."""
    z = band["z"]
    for low, high, alpha, label in (("q025", "q975", 0.18, "95%"), ("q16", "q84", 0.35, "68%")):
        limits = band[prefix + low], band[prefix + high]
        axes.fill_between(z, *limits, color=BLUE, alpha=alpha, linewidth=0, label=subject + label)
    axes.plot(z, band[prefix + "q50"], color=BLUE, label=subject + "median")
    return z


def name_rows(axes: Axes, labels: list[str]) -> None:
    """Label rows 0, 1, ... from the top down."""
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def stripe_rows(axes: Axes, count: int) -> None:
    for row in range(1, count, 2):
        axes.axhspan(row - 0.5, row + 0.5, color="0.94", linewidth=0, zorder=0)


def dodged(index: int, count: int) -> float:
    """The offset that keeps `count` markers of one row apart."""
    return 0.7 * ((index + 0.5) / count - 0.5)


def model_labels(models: list[str]) -> list[str]:
    return [model_label(model) for model in models]
