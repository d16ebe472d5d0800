"""The dark energy density, with the diagnostic Om(z) and the deceleration q(z) beside it."""

import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator

from wzgrid.analysis.planes import AVERAGE_WITHOUT_LCDM
from wzgrid.core.arrays import Range
from wzgrid.cosmology.model import REFERENCE
from wzgrid.figures.sheet import Sheet
from wzgrid.figures.style import REDSHIFT, ink, shade_band
from wzgrid.figures.view import View, where

DENSITY_LABEL = r"$\rho_\mathrm{DE}(z)\,/\,\rho_\mathrm{DE}(0)$"
_QUANTITIES = {
    "rho": DENSITY_LABEL,
    "om": "$Om(z)$",
    "q": "$q(z)$",
}
_LOGARITHMIC_ABOVE = 5
_FLARE = 0.02
"""In this share of the redshifts a node near z = 0 flares the 95% band, which sets no scale."""


def _extent(bands: list[pd.DataFrame], name: str) -> Range:
    rows = pd.concat(bands)
    wide = rows[[f"{name}_q025", f"{name}_q975"]][rows["z"] > _FLARE * rows["z"].max()]
    values = np.append(wide, rows[[f"{name}_q16", f"{name}_q84"]])
    values = values[np.isfinite(values)]
    return values.min(), values.max()


def draw(view: View) -> Sheet:
    bands = view.table("bands")
    models = [view.model, *[AVERAGE_WITHOUT_LCDM] * (len(view.others) > 1)]
    shown = {model: band for model in models if len(band := where(bands, model=model))}
    if not shown:
        return view.failed_cell()
    lcdm = where(bands, model=REFERENCE)
    sheet = Sheet(view.data_label, (len(shown), len(_QUANTITIES)), (1.7, 1.5), (0.6, 0.35))
    for column, (name, ylabel) in enumerate(_QUANTITIES.items()):
        low, high = _extent([*shown.values(), lcdm], name)
        logarithmic = name == "rho" and high > _LOGARITHMIC_ABOVE and low >= 0
        margin = 0.05 * (high - low) or 0.1
        limits = (low / 1.1, high * 1.1) if logarithmic else (low - margin, high + margin)
        limits = view.limits(name, limits)
        for row, (model, band) in enumerate(shown.items()):
            last, title = row == len(shown) - 1, view.model_title(model) * (column == 1)
            axes = sheet.axes(row * len(_QUANTITIES) + column, REDSHIFT * last, ylabel, title)
            shade_band(axes, band, f"{name}_")
            axes.plot(lcdm["z"], lcdm[f"{name}_q50"], "--", color=ink(), lw=0.7, label="ΛCDM")
            if logarithmic and limits[0] > 0:
                axes.set_yscale("log")
                few_decades = limits[1] / limits[0] < 1000
                axes.yaxis.set_major_locator(LogLocator(subs=(1, 3) if few_decades else (1,)))
                axes.yaxis.set_major_formatter("{x:g}")
                axes.minorticks_off()
            axes.set(xlim=view.z_limits, ylim=limits)
            axes.tick_params(labelbottom=last)
    sheet.legend()
    return sheet
