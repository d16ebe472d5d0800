"""A panel for every combination of data."""

from matplotlib.axes import Axes

from wzgrid.analysis.planes import Reconstruction
from wzgrid.analysis.tables import FAILED
from wzgrid.figures.lettering import SMALL, wrapped
from wzgrid.figures.sheet import LINE, Sheet, grid_shape
from wzgrid.figures.style import REDSHIFT, WARNING, plain
from wzgrid.figures.view import View


def plane_grid(
    view: View, subject: str, ylabel: str, right: float = 0.15
) -> tuple[Sheet, list[tuple[Axes, Reconstruction]]]:
    """The sheet, and each panel whose cell has a result."""
    combinations = view.combinations
    shape = _, columns = grid_shape(len(combinations))
    width = min(max(5.9 / columns - 0.12, 1.35), 2.9)
    titles = [wrapped(view.short_label(combination), width / SMALL) for combination in combinations]
    room = SMALL * LINE * max(map(len, titles)) + 0.12
    heading = f"{view.model_name(view.model)}: {subject}\n{view.key}"
    sheet = Sheet(heading, shape, (width, 0.7 * width), (0.14, room), right=right, top=room)
    panels = []
    for index, (combination, title) in enumerate(zip(combinations, titles, strict=True)):
        first, last = index % columns == 0, index + columns >= len(combinations)
        axes = sheet.axes(index, REDSHIFT * last, ylabel * first)
        axes.set_title(plain("\n".join(title)), size="small")
        axes.tick_params(labelleft=first, labelbottom=last)
        axes.locator_params(nbins=4)
        axes.set_xlim(view.z_limits)
        if combination in view.finished:
            panels.append((axes, view.planes.posteriors[combination][view.model]))
        else:
            axes.text(0.5, 0.5, FAILED, color=WARNING, ha="center", transform=axes.transAxes)
    return sheet, panels
