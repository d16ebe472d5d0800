"""What each combination of data taught about one model's w, at each redshift."""

import numpy as np

from wzgrid.figures.grids import plane_grid
from wzgrid.figures.sheet import Sheet
from wzgrid.figures.style import ACCENT, MAIN
from wzgrid.figures.view import View

_CURVES = {
    "kl_prior": ("-", MAIN, "From the prior"),
    "kl_flat": ("--", ACCENT, "From a flat plane"),
}


def draw(view: View) -> Sheet:
    ylabel = r"$D_{\mathrm{KL}}(z)$ [nats]"
    sheet, panels = plane_grid(view, "information on w at each redshift", ylabel)
    highest = 0.1
    for axes, plane in panels:
        assert plane.by_z
        for name, (line, colour, label) in _CURVES.items():
            values = plane.by_z[name]
            axes.plot(view.planes.z, values, line, color=colour, label=label)
            highest = values[np.isfinite(values)].max(initial=highest)
    for axes in sheet.figure.axes:
        axes.set_ylim(0, 1.08 * highest)
    sheet.legend()
    return sheet
