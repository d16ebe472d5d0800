"""What simulations of LCDM give, with the observed values marked."""

from wzgrid.analysis.tables import with_error
from wzgrid.cosmology.model import REFERENCE
from wzgrid.figures.sheet import Sheet, grid_shape
from wzgrid.figures.style import ACCENT, LN_BAYES
from wzgrid.figures.view import View, where

_STATISTICS = {
    "false_alarm": ("ln_bayes", LN_BAYES),
    "false_alarm_deviation": ("max_deviation", r"$\mathrm{max}_z\,|\bar w + 1|\,/\,\sigma_w$"),
}


def draw(view: View) -> Sheet:
    panels = [
        (row, column, xlabel)
        for name, (column, xlabel) in _STATISTICS.items()
        for row in view.table(name).dropna(subset="p_value").to_dict("records")
        if row["model"] != REFERENCE
    ]
    if not panels:
        return Sheet.notice(view.data_label, "No model has a false-alarm rate.")
    shape, mocks = grid_shape(len(panels)), view.table("mocks")
    size = min(max(6.9 / shape[1] - 0.5, 1.5), 2.8), 1.2
    count = max(row["n_mocks"] for row, _, _ in panels)
    heading = f"{view.data_label}, against {count:.0f} simulations of ΛCDM"
    sheet = Sheet(heading, shape, size, (0.45, 0.85), top=0.42)
    for index, (row, column, xlabel) in enumerate(panels):
        chance = with_error(row["p_value"], row["p_value_err"])
        title = f"{view.model_title(row['model'])}\n$p$ = {chance}"
        axes = sheet.axes(index, xlabel, "Mocks" * (index % shape[1] == 0), title)
        simulated = where(mocks, model=row["model"])[column].dropna()
        axes.hist(simulated, 30, histtype="stepfilled", color="0.75", label="ΛCDM mocks")
        axes.axvline(row[column], color=ACCENT, linewidth=1.5, label="Observed")
    sheet.legend()
    return sheet
