"""How well each pair of data sets agrees, within each model."""

import numpy as np

from wzgrid.analysis.tables import NO_FIT, read_table
from wzgrid.figures.lettering import folded, text_width
from wzgrid.figures.sheet import Sheet
from wzgrid.figures.style import dodged, name_rows, plain, reference_line, series, stripe_rows
from wzgrid.figures.view import NO_FIT_MARK, View, where

_MEASURES = {
    "ln_r": r"$\ln R$",
    "ln_suspiciousness": r"Suspiciousness $\ln S$",
    "sigma": r"Tension [$\sigma$]",
}


def draw(view: View) -> Sheet:
    table = read_table(view.study, "tension")
    if table.empty:
        return Sheet.notice("Tension", "No pair of data sets to compare.")
    keys = list(zip(table["first"], table["second"], strict=True))
    pairs, models = list(dict.fromkeys(keys)), table["model"].unique()
    table = table.assign(row=[*map(pairs.index, keys)])
    unfitted = set(table["row"][[NO_FIT in str(warning) for warning in table["warning"]]])
    names = ("\nvs ".join(view.label(side) for side in pair) for pair in pairs)
    labels = [folded(x + f" {NO_FIT_MARK}" * (row in unfitted), 1.8) for row, x in enumerate(names)]
    height = max(0.08 * len(models), *(0.15 * label.count("\n") + 0.3 for label in labels))
    size, left = (1.6, height * len(pairs)), text_width(labels) + 0.2
    sheet = Sheet("", (1, 3), size, (0.15, 0), left=left, top=0.05)
    for index, (column, xlabel) in enumerate(_MEASURES.items()):
        axes = sheet.axes(index, xlabel)
        for number, model in enumerate(models):
            own, style = where(table, model=model), series(number, len(models))
            y = own["row"] + dodged(number, len(models))
            errors = None if column == "sigma" else own[f"{column}_err"]
            axes.errorbar(
                own[column], y, xerr=errors, ls="", label=view.model_title(model), **style
            )
        stripe_rows(axes, len(pairs))
        reference_line(axes, 0, vertical=True)
        name_rows(axes, [plain(label) * (not index) for label in labels])
    sheet.warnings.append(view.origin(side for pair in pairs for side in pair))
    sheet.warnings += [f"{NO_FIT_MARK} No model fits these data together."] * bool(unfitted)
    if np.isnan(table["ln_r"]).any():
        sheet.warnings.append("Missing points rest on a cell that failed: see tension.csv.")
    if (table["sigma"].isna() & table["ln_r"].notna()).any():
        sheet.notes.append("There is no σ where the shared dimensionality is too small or noisy.")
    sheet.legend()
    return sheet
