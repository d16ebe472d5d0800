"""The density and H(z) of a model that w alone does not describe, and a coupling's two w."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from wzgrid.analysis.quantiles import QUANTILES
from wzgrid.cosmology.model import REFERENCE
from wzgrid.figures.density import DENSITY_LABEL
from wzgrid.figures.sheet import Sheet
from wzgrid.figures.style import ACCENT, MUTED, REDSHIFT, ink, reference_line, shade_band
from wzgrid.figures.view import View, where

_W_REACH = 1.5
"""How far from -1 the axis may go, since an apparent w runs to a pole."""


def _over_scale_factor(band: pd.DataFrame) -> pd.DataFrame:
    return band.assign(**{f"e_{q}": band[f"e_{q}"] / (1 + band["z"]) for q in QUANTILES})


def _both_ws(axes: Axes, view: View, band: pd.DataFrame) -> None:
    reference_line(axes, -1)
    shade_band(axes, band, "apparent_")
    axes.fill_between(band["z"], band["q16"], band["q84"], color=ACCENT, alpha=0.35, linewidth=0)
    axes.plot(band["z"], band["q50"], color=ACCENT, label="true $w$, with 68%")
    shown = band[["apparent_q025", "apparent_q975", "q16", "q84"]].to_numpy()
    low, high = np.clip([np.nanmin(shown), np.nanmax(shown)], -1 - _W_REACH, -1 + _W_REACH)
    axes.set_ylim(view.limits("w", (min(low, -1) - 0.05, max(high, -1) + 0.05)))


def draw(view: View) -> Sheet:
    bands = view.table("bands")
    if (band := where(bands, model=view.model)).empty:
        return view.failed_cell()
    band, lcdm = _over_scale_factor(band), _over_scale_factor(where(bands, model=REFERENCE))
    coupled = "apparent_q50" in band and band["apparent_q50"].notna().any()
    size = (1.7, 1.6) if coupled else (2.5, 1.8)
    sheet = Sheet(view.cell_label, (1, 3 if coupled else 2), size, (0.6, 0))
    labels = {"rho": DENSITY_LABEL, "e": r"$H(z)\,/\,[H_0\,(1 + z)]$"}
    for index, (name, ylabel) in enumerate(labels.items()):
        axes = sheet.axes(index, REDSHIFT, ylabel)
        shade_band(axes, band, f"{name}_")
        axes.plot(lcdm["z"], lcdm[f"{name}_q50"], "--", color=ink(), lw=0.7, label="ΛCDM")
        if name == "rho" and band["rho_q025"].min() < 0:
            axes.axhline(0, color=MUTED, lw=0.6)
        axes.set_ylim(view.limits(name, axes.get_ylim()))
    if coupled:
        _both_ws(sheet.axes(2, REDSHIFT, "Apparent $w(z)$"), view, band)
    for axes in sheet.figure.axes:
        axes.set_xlim(view.z_limits)
    sheet.legend()
    return sheet
