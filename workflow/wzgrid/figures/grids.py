"""One model over every combination of data: its reconstruction, and what the data taught."""

from matplotlib.axes import Axes

from wzgrid.analysis.tables import model_label
from wzgrid.figures.planes import COLOURBAR_ROOM, shade, sigma_bar, w_range
from wzgrid.figures.sheet import LINE, Sheet, grid_shape, wrapped
from wzgrid.figures.style import ACCENT, BLUE, REDSHIFT, plain
from wzgrid.figures.view import View


def _grid(
    view: View, subject: str, ylabel: str, right: float, legend_rows: int = 0
) -> tuple[Sheet, dict[str, Axes]]:
    combinations = view.outline["combinations"]
    shape = rows, columns = grid_shape(len(combinations))
    width = min(max(5.9 / columns - 0.12, 1.35), 2.9)
    titles = [wrapped(view.short_label(combination), width) for combination in combinations]
    room = LINE * max(map(len, titles)) + 0.08
    heading = f"{model_label(view.model)}: {subject}\n{view.key}"
    size, gap = (width, 0.7 * width), (0.14, room)
    sheet = Sheet(heading, view.origin, shape, size, gap, 0.6, right, room, legend_rows)
    panels = {}
    for index, (combination, title) in enumerate(zip(combinations, titles, strict=True)):
        first, last = index % columns == 0, index + columns >= len(combinations)
        axes = sheet.axes(index, REDSHIFT * last, ylabel * first, plain("\n".join(title)))
        axes.tick_params(labelleft=first, labelbottom=last)
        axes.locator_params(nbins=4)
        panels[combination] = axes
    return sheet, panels


def reconstruction_grid(view: View) -> Sheet:
    subject = "w(z), with its KL divergence in nats from the prior (and from a flat plane)"
    sheet, panels = _grid(view, subject, "$w(z)$", COLOURBAR_ROOM)
    planes = {name: view.planes.posteriors[name][view.model] for name in panels}
    limits, divergences = w_range(view, list(planes.values())), view.table("kl")
    for combination, axes in panels.items():
        shade(axes, view, planes[combination], limits)
        row = divergences.where(model=view.model, combination=combination)
        gain = f"{row.number('kl_prior'):.2f} ({row.number('kl_flat'):.2f})"
        box = {"facecolor": "white", "alpha": 0.85, "linewidth": 0, "pad": 1}
        axes.text(
            0.45, 0.96, gain, ha="center", va="top", transform=axes.transAxes, fontsize=8, bbox=box
        )
    sigma_bar(sheet)
    return sheet


def kl_grid(view: View) -> Sheet:
    ylabel = r"$D_{\mathrm{KL}}(z)$ [nats]"
    sheet, panels = _grid(view, "information on w at each redshift", ylabel, 0.15, legend_rows=1)
    bands = view.table("bands").where(model=view.model)
    highest = max(bands["kl_prior"].max(), bands["kl_flat"].max(), 0.1)
    for combination, axes in panels.items():
        band = bands.where(combination=combination)
        axes.plot(band["z"], band["kl_prior"], color=BLUE, label="From the prior")
        axes.plot(band["z"], band["kl_flat"], "--", color=ACCENT, label="From a flat plane")
        axes.set(xlim=(0, band["z"][-1]), ylim=(0, 1.08 * highest))
    sheet.legend()
    return sheet
