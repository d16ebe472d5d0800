"""The data less LCDM's best fit, with the posterior's band."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.markers import CARETDOWN, CARETUP

from wzgrid.analysis.planes import AVERAGE_WITHOUT_LCDM
from wzgrid.analysis.tables import OK
from wzgrid.core.arrays import Range
from wzgrid.cosmology.model import REFERENCE
from wzgrid.figures.lettering import folded
from wzgrid.figures.sheet import Sheet, grid_shape
from wzgrid.figures.style import ACCENT, REDSHIFT, ink, plain, reference_line, series, shade_band
from wzgrid.figures.view import View, where

_SYMBOLS = {
    "DM_over_rs": r"$D_\mathrm{M}/r_\mathrm{d}$",
    "DA_over_rs": r"$D_\mathrm{A}/r_\mathrm{d}$",
    "DH_over_rs": r"$D_\mathrm{H}/r_\mathrm{d}$",
    "DV_over_rs": r"$D_\mathrm{V}/r_\mathrm{d}$",
    "F_AP": r"$F_\mathrm{AP}$",
    "theta_BAO": r"$\theta_\mathrm{BAO}$",
    "DL": r"$D_\mathrm{L}$",
    "DA": r"$D_\mathrm{A}$",
    "H": "$H$",
    "H_rs": r"$H r_\mathrm{d}$",
    "f_sigma8": r"$f\sigma_8$",
}
_LOOSE = 3
"""A point whose error is this many times the median does not set the scale."""


def _ylabel(quantity: str) -> str:
    if quantity == "mu":
        return r"$\Delta\mu$ [mag]"
    return f"Fractional change in {_SYMBOLS.get(quantity, quantity)}"


def _scale(points: pd.DataFrame, bands: pd.DataFrame) -> Range:
    firm = points[points["error"] <= _LOOSE * points["error"].median()]
    ends = [firm["residual"] - firm["error"], firm["residual"] + firm["error"]]
    reach = np.concatenate([[0], *ends, bands["q16"], bands["q84"]])
    return reach.min() - 0.1 * np.ptp(reach), reach.max() + 0.1 * np.ptp(reach)


def _point_beyond(axes: Axes, points: pd.DataFrame, limits: Range) -> None:
    """An arrow at the edge for each point that is off the scale."""
    low, high = limits
    for off, y, marker in (
        (points["residual"] < low, low, CARETDOWN),
        (points["residual"] > high, high, CARETUP),
    ):
        if off.any():
            z, style = points["z"][off], {"color": ink(), "ls": "", "ms": 5, "clip_on": False}
            axes.plot(z, [y] * len(z), marker=marker, label="Off the scale", **style)


def _why_empty(view: View) -> str:
    if view.combination not in view.study.picked("figures"):
        return "Residuals are found only for the combinations under figures.combinations."
    if where(view.evidences, model=REFERENCE, status=OK).empty:
        return "Residuals need ΛCDM's best fit."
    return "These data hold no distances, expansion rates or growth rates."


def draw(view: View) -> Sheet:
    points, bands = view.table("residuals"), view.table("residual_bands")
    if points.empty:
        return Sheet.notice(view.data_label, _why_empty(view))
    quantities = sorted(points["quantity"].unique(), key=str.lower)
    names, shape = [*points["dataset"].unique()], grid_shape(len(quantities))
    size = min(2.8, max(6.9 / shape[1] - 0.65, 1.6)), 1.7
    sheet = Sheet(view.data_label, shape, size, (0.65, 0.5), top=0.1)
    for index, quantity in enumerate(quantities):
        axes = sheet.axes(index, REDSHIFT, _ylabel(quantity))
        own, curves = where(points, quantity=quantity), where(bands, quantity=quantity)
        if len(band := where(curves, model=AVERAGE_WITHOUT_LCDM)):
            shade_band(axes, band, subject="Average without ΛCDM, ")
        band = where(curves, model=REFERENCE)
        edges, z = np.r_[band["q16"], np.nan, band["q84"]], np.r_[band["z"], np.nan, band["z"]]
        axes.plot(z, edges, ":", color=ACCENT, label="ΛCDM, 68%")
        for name, data in own.groupby("dataset", sort=False):
            style = series(names.index(name), len(names))
            style.update(color=ink(), lw=0.7, ms=3)
            # The space keeps matplotlib from hiding a label that starts with _.
            label = " " + plain(folded(view.label(str(name)), 2.8))
            axes.errorbar(data["z"], data["residual"], data["error"], ls="", label=label, **style)
        reference_line(axes, 0)
        limits = _scale(own, curves)
        _point_beyond(axes, own, limits)
        axes.set(xlim=view.limits("z", (0, axes.get_xlim()[1])), ylim=limits)
    sheet.legend()
    return sheet
