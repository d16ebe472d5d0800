"""ln B and the best fit up the ladder of nodes, with the other models beside it."""

import numpy as np

from wzgrid.analysis.tables import RESTARTS_AGREE
from wzgrid.cosmology.dark_energy.constant import Constant, CosmologicalConstant
from wzgrid.cosmology.prior import Prior
from wzgrid.figures.sheet import Sheet, column_room, name_columns
from wzgrid.figures.style import ACCENT, LN_BAYES, MAIN, MUTED, reference_line
from wzgrid.figures.view import View

_MEASURES = {"ln_bayes": LN_BAYES, "delta_chi2": r"Best-fit $\Delta\chi^2$"}


def _rung(prior: Prior) -> int | None:
    """How many nodes a model has, the two ends included; None off the ladder."""
    model = prior.dark_energy
    if prior.extensions:
        return None
    if isinstance(model, CosmologicalConstant | Constant):
        return len(model.parameters)
    return None if model.nodes is None else model.nodes + 2


def draw(view: View) -> Sheet:
    study = view.study
    rungs = {model: _rung(study.prior(model, view.combination)) for model in study.models}
    ladder = sorted((m for m in rungs if rungs[m] is not None), key=lambda m: rungs[m] or 0)
    models = [*ladder, *(model for model in rungs if model not in ladder)]
    table, x = view.evidences.set_index("model").loc[models], np.arange(len(models))
    labels = [view.model_title(model) for model in models]
    width = max(min(0.6 * len(models), 6.2), 0.15 * len(models), 2.8)
    bottom = 0.3 + column_room(labels, width / len(models))
    sheet = Sheet(view.data_label, (2, 1), (width, 1.5), (0, 0.1), top=0.1, bottom=bottom)
    spread = table["chi2_spread"].to_numpy()
    for index, (column, label) in enumerate(_MEASURES.items()):
        axes, values = sheet.axes(index, "", label), table[column].to_numpy()
        bound = (spread > RESTARTS_AGREE) & bool(index)
        axes.plot(x[: len(ladder)], values[: len(ladder)], color=MAIN)
        for part, colour in ((x < len(ladder), MAIN), (x >= len(ladder), ACCENT)):
            exact = part & ~bound
            errors = None if index else table["ln_bayes_err"].to_numpy()[exact]
            axes.errorbar(x[exact], values[exact], errors, fmt="o", color=colour)
            axes.plot(x[part & bound], values[part & bound], "v", color=colour, ms=6, mfc="white")
        if len(models) > len(ladder):
            axes.axvline(len(ladder) - 0.5, color=MUTED, linewidth=0.6)
        reference_line(axes, 0)
        name_columns(axes, labels, width / len(models))
        axes.tick_params(labelbottom=bool(index))
        axes.margins(y=0.12)
    if (spread > RESTARTS_AGREE).any():
        sheet.notes.append("Open triangles are upper bounds: restarts of the fit disagree.")
    return sheet
