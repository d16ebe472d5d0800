"""One cell's own parameters, with the matter fraction and H0."""

from wzgrid.analysis.corners import corner_of, corner_parameters, own_parameters
from wzgrid.figures.sheet import Sheet
from wzgrid.figures.style import MAIN
from wzgrid.figures.triangle import Layer, triangle
from wzgrid.figures.view import View


def draw(view: View) -> Sheet:
    if not view.finished:
        return view.failed_cell()
    cell, heading = view.cell(view.combination), view.cell_label
    parameters, (dark_energy, _) = corner_parameters(cell), own_parameters(cell)
    if (shown := len({*parameters} & {*dark_energy})) < len(dark_energy):
        heading += f" ({shown} of its {len(dark_energy)} dark energy parameters)"
    corner = corner_of(cell, [parameter.name for parameter in parameters])
    return triangle(view, heading, parameters, [Layer(corner, MAIN)])
