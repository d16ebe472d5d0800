"""What follows from w(z): phantom crossing, the dark energy density and distances."""

from math import ceil

import numpy as np

from wzgrid.analysis.planes import AVERAGE, AVERAGE_WITHOUT_LCDM
from wzgrid.analysis.tables import model_label
from wzgrid.cosmology.model import REFERENCE
from wzgrid.figures.sheet import LINE, Sheet, grid_shape, text_width, wrapped
from wzgrid.figures.style import (
    ACCENT,
    REDSHIFT,
    model_labels,
    name_rows,
    plain,
    reference_line,
    series,
    shade_band,
)
from wzgrid.figures.view import View

_AVERAGES = {AVERAGE_WITHOUT_LCDM: "-", AVERAGE: "--"}
_QUANTITIES = {
    "DM_over_rs": r"$D_\mathrm{M}/r_\mathrm{d}$",
    "DH_over_rs": r"$D_\mathrm{H}/r_\mathrm{d}$",
    "DV_over_rs": r"$D_\mathrm{V}/r_\mathrm{d}$",
    "H": "$H$",
    "mu": r"$\mu$",
}


def phantom(view: View) -> Sheet:
    bands, crossings = view.table("bands"), view.table("crossing")
    models, count = crossings.text("model"), len(view.extensions)
    size = 2.3, max(2.0, LINE * len(models))
    rows = ceil(len(models) / 5)
    sheet = Sheet(view.data_label, view.origin, (1, 2), size, (1.4, 0), right=0.5, legend_rows=rows)
    curves = sheet.axes(0, REDSHIFT, "$P(w < -1)$")
    intervals = sheet.axes(1, "Redshift of the first crossing of $w = -1$")
    for index, model in enumerate(models):
        band, row = bands.where(model=model), crossings.where(model=model)
        colour = "black" if model in _AVERAGES else series(index, count)["color"]
        line, width = _AVERAGES.get(model, "-"), 1.5 if model in _AVERAGES else 0.9
        label = model_label(model)
        curves.plot(band["z"], band["p_phantom"], line, color=colour, lw=width, label=label)
        for low, high, width in (("z_q025", "z_q975", 0.8), ("z_q16", "z_q84", 2.5)):
            ends = [row.number(low), row.number(high)]
            intervals.plot(ends, [index] * 2, color=colour, lw=width, solid_capstyle="butt")
        intervals.plot(row["z_q50"], index, "o", color=colour, markerfacecolor="white")
        beside = intervals.get_yaxis_transform()
        probability = f"{row.number('p_cross'):.2f}"
        intervals.text(1.03, index, probability, transform=beside, va="center", size=8)
    intervals.text(1.0, 1.02, r"$P_\mathrm{cross}$", transform=intervals.transAxes)
    name_rows(intervals, model_labels(models))
    curves.set(xlim=(0, band["z"][-1]), ylim=(0, 1))
    intervals.set_xlim(curves.get_xlim())
    sheet.legend(5)
    return sheet


def density(view: View) -> Sheet:
    bands = view.table("bands")
    shown = {model: bands.where(model=model) for model in (view.model, AVERAGE_WITHOUT_LCDM)}
    shown = {model: band for model, band in shown.items() if band}
    low = min(band["rho_q025"].min() for band in shown.values())
    high = max(band["rho_q975"].max() for band in shown.values())
    sheet = Sheet(view.data_label, view.origin, (1, len(shown)), (3, 2), (0.15, 0), legend_rows=1)
    ylabel = r"$\rho_\mathrm{DE}(z)\,/\,\rho_\mathrm{DE}(0)$"
    for index, (model, band) in enumerate(shown.items()):
        axes = sheet.axes(index, REDSHIFT, ylabel * (not index), model_label(model))
        z = shade_band(axes, band, "rho_")
        reference_line(axes, 1)
        axes.locator_params("y", nbins=8)
        if high > 5:
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
        axes.set(xlim=(0, z[-1]), ylim=(low / 1.1 if high > 5 else 0, high * 1.1))
        axes.tick_params(which="both", labelleft=not index)
    sheet.legend()
    return sheet


def residuals(view: View) -> Sheet:
    points, bands = view.table("residuals"), view.table("residual_bands")
    quantities = [name for name in _QUANTITIES if points.where(quantity=name)]
    if not quantities:
        sheet = Sheet(view.data_label, view.origin, panel=(2.8, 0.3))
        return sheet.notice("These data hold no distances or expansion rates.")
    names, shape = points.distinct("dataset"), grid_shape(len(quantities))
    labels = {n: "\n".join(wrapped(view.outline["datasets"][n]["label"], 2.8)) for n in names}
    columns = max(int(3.4 * min(shape[1], 2) / (text_width([*labels.values(), 28 * " "]) + 0.4)), 1)
    rows = ceil((len(names) + 4) / columns) + sum(label.count("\n") for label in labels.values())
    size = min(2.8, 6.9 / shape[1] - 0.65), 1.7
    sheet = Sheet(view.data_label, view.origin, shape, size, (0.65, 0.5), top=0.1, legend_rows=rows)
    for index, quantity in enumerate(quantities):
        symbol = _QUANTITIES[quantity]
        ylabel = (
            rf"$\Delta${symbol} [mag]" if quantity == "mu" else f"Fractional change in {symbol}"
        )
        axes = sheet.axes(index, REDSHIFT, ylabel)
        if band := bands.where(quantity=quantity, model=AVERAGE_WITHOUT_LCDM):
            shade_band(axes, band, subject="Average without ΛCDM, ")
        if band := bands.where(quantity=quantity, model=REFERENCE):
            edges = np.r_[band["q16"], np.nan, band["q84"]]
            z = np.r_[band["z"], np.nan, band["z"]]
            axes.plot(z, edges, ":", color=ACCENT, label="ΛCDM, 68%")
        for number, name in enumerate(names):
            if data := points.where(quantity=quantity, dataset=name):
                # The leading space keeps matplotlib from hiding a label that starts with _.
                style = series(number, len(names))
                style.update(color="black", ls="", lw=0.7, ms=3)
                label = " " + plain(labels[name])
                axes.errorbar(data["z"], data["residual"], data["error"], label=label, **style)
        reference_line(axes, 0)
        axes.set_xlim(left=0)
    sheet.legend(columns)
    return sheet
