"""Bayes factors, model probabilities and the averages' bands under other priors."""

from wzgrid.analysis.planes import AVERAGE, AVERAGE_WITHOUT_LCDM
from wzgrid.analysis.sensitivity import IMPOSSIBLE
from wzgrid.analysis.tables import FAILED
from wzgrid.figures.lettering import text_width
from wzgrid.figures.sheet import Sheet
from wzgrid.figures.style import (
    LN_BAYES,
    REDSHIFT,
    dodged,
    name_rows,
    plain,
    reference_line,
    series,
    stripe_rows,
)
from wzgrid.figures.view import View, where

# LCDM's point mass often fills the whole of the narrower interval.
_INTERVALS = {AVERAGE_WITHOUT_LCDM: ("68%", "q16", "q84"), AVERAGE: ("95%", "q025", "q975")}


def draw(view: View) -> Sheet:
    table, bands = view.table("sensitivity"), view.table("sensitivity_bands")
    variations = list(dict.fromkeys([*table["variation"], *bands["variation"]]))
    models = {model: row for row, model in enumerate(view.study.models)}
    labels = [view.model_title(model) for model in models]
    size, left = (2.8, max(1.7, 0.3 * len(view.others))), max(text_width(labels) + 0.15, 0.6)
    sheet = Sheet(view.data_label, (2, 2), size, (left + 0.05, 0.72), left=left)
    factors, shares = sheet.axes(0, LN_BAYES), sheet.axes(1, "Posterior probability of the model")
    averages = {
        model: sheet.axes(index, REDSHIFT, "$w(z)$", f"{view.model_title(model)}: central {share}")
        for index, (model, (share, _, _)) in enumerate(_INTERVALS.items(), start=2)
    }
    for number, variation in enumerate(variations):
        style, own = series(number, len(variations)), where(table, variation=variation)
        y = own["model"].map(models) + dodged(number, len(variations))
        # A model that a variation leaves alone has not been shown to stay put.
        varied = own["ln_bayes"].mask((own["method"] == "unchanged") & (number > 0))
        factors.errorbar(varied, y, xerr=own["ln_bayes_err"], ls="", ms=3, **style)
        shares.plot(own["probability"], y, ls="", ms=3, label=plain(variation), **style)
        for model, axes in averages.items():
            band = where(bands, variation=variation, model=model)
            z, low, high = (
                band[column].to_numpy(float) for column in ("z", *_INTERVALS[model][1:])
            )
            if number:
                axes.plot(z, low, z, high, color=style["color"], linewidth=0.9)
            else:
                axes.fill_between(z, low, high, color=style["color"], alpha=0.3, linewidth=0)
    for axes in (factors, shares):
        name_rows(axes, labels)
        stripe_rows(axes, len(models))
        reference_line(axes, 0, vertical=True)
    for axes in averages.values():
        reference_line(axes, -1)
        axes.set(xlim=view.z_limits, ylim=view.limits("w", axes.get_ylim()))
    if failed := [*table["variation"][table["method"].isin([FAILED, IMPOSSIBLE])].unique()]:
        sheet.warnings.append(
            f"Points are missing under: {'; '.join(failed)}. See sensitivity.csv."
        )
    sheet.legend()
    return sheet
