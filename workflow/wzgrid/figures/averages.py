"""w(z) averaged over the models, without and with LCDM."""

from wzgrid.analysis.planes import AVERAGE, AVERAGE_WITHOUT_LCDM
from wzgrid.figures.shading import prior_plane, side_by_side
from wzgrid.figures.sheet import Sheet
from wzgrid.figures.view import View


def draw(view: View) -> Sheet:
    posteriors, panels = view.planes.posteriors[view.combination], {}
    if AVERAGE_WITHOUT_LCDM in posteriors:
        panels["Prior without ΛCDM"] = prior_plane(view, AVERAGE_WITHOUT_LCDM)
    for average in (AVERAGE_WITHOUT_LCDM, AVERAGE):
        if average in posteriors:
            panels[view.model_title(average)] = posteriors[average]
    if not panels and not all(map(view.study.has_w, view.others)):
        return Sheet.notice(view.data_label, "An average needs models whose w does not diverge.")
    if not panels:
        return Sheet.notice(view.data_label, "An average needs a result for every model.")
    sheet = side_by_side(view, view.data_label, panels)
    if without := [view.model_name(m) for m in view.others if not view.study.has_w(m)]:
        sheet.notes.append(f"Without {', '.join(without)}, whose w diverges.")
    return sheet
