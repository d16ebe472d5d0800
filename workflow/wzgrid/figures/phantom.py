"""P(w < -1) against z, and where w first crosses -1, each beside what the prior gives."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from wzgrid.analysis.planes import AVERAGE, AVERAGE_WITHOUT_LCDM
from wzgrid.figures.lettering import text_width
from wzgrid.figures.sheet import LINE, Sheet
from wzgrid.figures.style import MUTED, REDSHIFT, ink, name_rows, series
from wzgrid.figures.view import View, where

_AVERAGES = {AVERAGE_WITHOUT_LCDM: "-", AVERAGE: "--"}
_MOST_COLOURED = 8


def _crossing(axes: Axes, index: int, row: pd.Series, colour: Any) -> None:
    text: Any = {"transform": axes.get_yaxis_transform(), "va": "center", "size": "small"}
    if row["set_by_prior"]:
        axes.text(0.5, index, "set by the prior", color=MUTED, ha="center", **text)
        text["color"] = MUTED
    else:
        for ends, width in ((["z_q025", "z_q975"], 0.8), (["z_q16", "z_q84"], 2.5)):
            axes.plot([*row[ends]], [index] * 2, color=colour, lw=width, solid_capstyle="butt")
        axes.plot(row["z_q50"], index, "o", color=colour, markerfacecolor="white")
    axes.text(1.03, index, f"{row['p_cross']:.2f} ({row['prior_p_cross']:.2f})", **text)


def draw(view: View) -> Sheet:
    bands, crossings = view.table("bands"), view.table("crossing")
    by_model = {model: where(bands, model=model) for model in crossings["model"]}
    free = {model: band for model, band in by_model.items() if (band["p_lcdm"] < 1).any()}
    if len(view.others) == 1:
        free.pop(AVERAGE_WITHOUT_LCDM, None)
    if not free:
        return Sheet.notice(view.data_label, "No model with a result lets w leave −1.")
    labels, count = [*map(view.model_title, free)], len(free.keys() - _AVERAGES)
    size, gap = (2.3, max(2.0, LINE * len(free))), (text_width(labels) + 0.15, 0)
    sheet = Sheet(view.data_label, (1, 2), size, gap, right=0.8)
    curves = sheet.axes(0, REDSHIFT, "$P(w < -1)$")
    intervals = sheet.axes(1, "Redshift of the first crossing of $w = -1$")
    entries = {"The prior's own": Line2D([], [], color=ink(), ls=":", lw=0.8)}
    for index, (model, band) in enumerate(free.items()):
        named = model in _AVERAGES or count <= _MOST_COLOURED
        colour = ink() if model in _AVERAGES else series(index, count)["color"] if named else MUTED
        line, width = _AVERAGES.get(model, "-"), 1.5 if model in _AVERAGES else 0.9
        found = band["p_phantom"].mask(band["one_sided"] == 1)
        (curve,) = curves.plot(band["z"], found, line, color=colour, lw=width)
        entries[view.model_title(model) if named else "Each model"] = curve
        if named:
            curves.plot(band["z"], band["prior_p_phantom"], ":", color=colour, lw=0.8)
        _crossing(intervals, index, where(crossings, model=model).iloc[0], colour)
    if any(band["one_sided"].any() for band in free.values()):
        sheet.notes.append("No posterior is drawn where its prior keeps w off −1, or on one side.")
    intervals.text(1.0, 1.02, r"$P_\mathrm{cross}$ (prior)", transform=intervals.transAxes)
    name_rows(intervals, labels)
    curves.set(xlim=view.z_limits, ylim=(-0.02, 1.02))
    intervals.set_xlim(view.z_limits)
    sheet.legend(entries)
    return sheet
