"""w(z) averaged over the models, without and with LCDM."""

from wzgrid.analysis.planes import AVERAGE, AVERAGE_WITHOUT_LCDM
from wzgrid.analysis.tables import model_label
from wzgrid.figures.shading import prior_plane, side_by_side
from wzgrid.figures.sheet import Sheet
from wzgrid.figures.view import View


def draw(view: View) -> Sheet:
    posteriors, panels = view.planes.posteriors[view.combination], {}
    if AVERAGE_WITHOUT_LCDM in posteriors:
        panels["Prior without ΛCDM"] = prior_plane(view, AVERAGE_WITHOUT_LCDM)
    for average in (AVERAGE_WITHOUT_LCDM, AVERAGE):
        if average in posteriors:
            panels[model_label(average)] = posteriors[average]
    if not panels:
        return Sheet.notice(view.data_label, "An average needs a result for every model.")
    return side_by_side(view, view.data_label, panels)
