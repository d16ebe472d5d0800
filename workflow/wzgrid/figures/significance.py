"""The figures of the named targets: tension, false alarms and sensitivity to the prior."""

from math import ceil

import numpy as np
from matplotlib.axes import Axes

from wzgrid.analysis.planes import AVERAGE, AVERAGE_WITHOUT_LCDM
from wzgrid.analysis.tables import combination_label, model_label, with_error
from wzgrid.core.arrays import Array
from wzgrid.figures.sheet import Sheet, grid_shape, text_width, wrapped
from wzgrid.figures.style import (
    ACCENT,
    LN_BAYES,
    REDSHIFT,
    dodged,
    model_labels,
    name_rows,
    plain,
    reference_line,
    series,
    stripe_rows,
)
from wzgrid.figures.view import Table, View

_TENSIONS = {
    "ln_r": r"$\ln R$",
    "ln_suspiciousness": r"Suspiciousness $\ln S$",
    "sigma": r"Tension [$\sigma$]",
}
# LCDM's point mass often fills the whole of the narrower interval.
_INTERVALS = {AVERAGE_WITHOUT_LCDM: ("68%", "q16", "q84"), AVERAGE: ("95%", "q025", "q975")}


def tension(view: View) -> Sheet:
    table = view.table("tension")
    if not table:
        return Sheet("", view.origin, panel=(2.8, 0.3)).notice("No pair of data sets to compare.")
    pairs = list(dict.fromkeys(zip(table.text("first"), table.text("second"), strict=True)))
    models = table.distinct("model")
    names = ("\nvs ".join(combination_label(view.outline, side) for side in pair) for pair in pairs)
    labels = ["\n".join(wrapped(name, 1.8)) for name in names]
    height = max(0.08 * len(models), *(0.15 * label.count("\n") + 0.3 for label in labels))
    size, left, rows = (1.6, height * len(pairs)), text_width(labels) + 0.2, ceil(len(models) / 7)
    sheet = Sheet("", view.origin, (1, 3), size, (0.15, 0), left, top=0.05, legend_rows=rows)
    for index, (column, xlabel) in enumerate(_TENSIONS.items()):
        axes = sheet.axes(index, xlabel)
        for number, model in enumerate(models):
            own = table.where(model=model)
            places = map(pairs.index, zip(own.text("first"), own.text("second"), strict=True))
            y = np.array(list(places)) + dodged(number, len(models))
            errors = None if column == "sigma" else own[f"{column}_err"]
            style = series(number, len(models))
            axes.errorbar(own[column], y, xerr=errors, ls="", label=model_label(model), **style)
        stripe_rows(axes, len(pairs))
        reference_line(axes, 0, vertical=True)
        name_rows(axes, [plain(label) * (not index) for label in labels])
    sheet.legend(7)
    return sheet


def _null(axes: Axes, mocks: Array, row: Table, column: str) -> None:
    observed = row.number(column)
    axes.hist(mocks, 30, histtype="stepfilled", color="0.75", label="ΛCDM mocks")
    axes.axvline(observed, color=ACCENT, linewidth=1.5, label="Observed")
    p_value = f"$p$ = {with_error(row.number('p_value'), row.number('p_value_err'))}"
    axes.set_title(f"{axes.get_title()}\n{p_value}")


def false_alarm(view: View) -> Sheet:
    alarms, mocks = view.table("false_alarm"), view.table("mocks")
    deviation = view.table("false_alarm_deviation")
    panels = [(alarms, model, "ln_bayes", LN_BAYES) for model in alarms.text("model")]
    excursion = r"$\mathrm{max}_z\,|\bar w + 1|\,/\,\sigma_w$"
    panels += [(deviation, model, "max_deviation", excursion) for model in deviation.text("model")]
    panels = [panel for panel in panels if panel[1] != view.outline["models"][0]]
    shape = grid_shape(len(panels))
    size = min(max(6.9 / shape[1] - 0.5, 1.5), 2.8), 1.2
    heading = f"{view.data_label}, against {alarms['n_mocks'].max():.0f} simulations of ΛCDM"
    sheet = Sheet(heading, view.origin, shape, size, (0.45, 0.85), top=0.42, legend_rows=1)
    for index, (table, model, column, xlabel) in enumerate(panels):
        axes = sheet.axes(index, xlabel, "Mocks" * (index % shape[1] == 0), model_label(model))
        _null(axes, mocks.where(model=model)[column], table.where(model=model), column)
    sheet.legend()
    return sheet


def sensitivity(view: View) -> Sheet:
    table, bands = view.table("sensitivity"), view.table("sensitivity_bands")
    variations = list(dict.fromkeys([*table.text("variation"), *bands.text("variation")]))
    columns = max(int(6.8 / (text_width(variations) + 0.4)), 1)
    size, rows = (2.8, max(1.7, 0.3 * len(view.extensions))), ceil(len(variations) / columns)
    sheet = Sheet(view.data_label, view.origin, (2, 2), size, (0.65, 0.72), legend_rows=rows)
    models = view.outline["models"]
    factors, shares = sheet.axes(0, LN_BAYES), sheet.axes(1, "Posterior probability of the model")
    averages = {
        model: sheet.axes(index, REDSHIFT, "$w(z)$", f"{model_label(model)}: central {share}")
        for index, (model, (share, _, _)) in enumerate(_INTERVALS.items(), start=2)
    }
    for number, variation in enumerate(variations):
        style = series(number, len(variations))
        own = table.where(variation=variation)
        y = np.array([models.index(model) for model in own.text("model")])
        y = y + dodged(number, len(variations))
        factors.errorbar(own["ln_bayes"], y, xerr=own["ln_bayes_err"], ls="", ms=3, **style)
        shares.plot(own["probability"], y, ls="", ms=3, label=plain(variation), **style)
        for model, axes in averages.items():
            band = bands.where(variation=variation, model=model)
            z, colour = band["z"], style["color"]
            low, high = (band[column] for column in _INTERVALS[model][1:])
            if number:
                axes.plot(z, low, z, high, color=colour, linewidth=0.9)
            else:
                axes.fill_between(z, low, high, color=colour, alpha=0.3, linewidth=0)
    for axes in (factors, shares):
        name_rows(axes, model_labels(models))
        stripe_rows(axes, len(models))
        reference_line(axes, 0, vertical=True)
    for axes in averages.values():
        reference_line(axes, -1)
        axes.margins(x=0)
    sheet.legend(columns)
    return sheet
