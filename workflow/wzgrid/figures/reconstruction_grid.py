"""One model's w(z) on every combination of data."""

from math import isfinite

from wzgrid.figures.grids import plane_grid
from wzgrid.figures.shading import COLOURBAR_ROOM, explain_shading, shade, w_range
from wzgrid.figures.sheet import Sheet
from wzgrid.figures.view import View

_BOX = {"facecolor": "white", "alpha": 0.85, "linewidth": 0, "pad": 1}


def draw(view: View) -> Sheet:
    subject = "w(z), and the nats gained over the prior (over a flat plane)"
    sheet, panels = plane_grid(view, subject, "$w(z)$", COLOURBAR_ROOM)
    planes = [plane for _, plane in panels]
    limits = w_range(view, planes)
    for axes in sheet.figure.axes:
        axes.set_ylim(limits)
    for axes, plane in panels:
        shade(axes, view, plane, limits)
        if plane.divergences and isfinite(flat := plane.divergences["kl_flat"]):
            gain, at = f"{plane.kl:.2f} ({flat:.2f})", axes.transAxes
            axes.text(
                0.45, 0.96, gain, ha="center", va="top", transform=at, size="small", bbox=_BOX
            )
    explain_shading(sheet, planes, limits)
    return sheet
