"""Bayes factors over the grid, and against the number of nodes."""

from math import ceil

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm

from wzgrid.cosmology.model import REFERENCE
from wzgrid.figures.sheet import Sheet, text_width, wrapped
from wzgrid.figures.style import (
    ACCENT,
    BLUE,
    LN_BAYES,
    model_labels,
    name_rows,
    plain,
    reference_line,
    signed,
)
from wzgrid.figures.view import View
from wzgrid.models import internal_nodes

_JEFFREYS = (-5, -2.5, -1, 1, 2.5, 5)
_MAX_ROWS = 32


def bayes_factors(view: View) -> Sheet:
    table, combinations = view.table("evidences"), view.outline["combinations"]
    models = view.extensions or [REFERENCE]
    cells = zip(table.text("combination"), table.text("model"), strict=True)
    by_cell = dict(zip(cells, table["ln_bayes"], strict=True))
    values = np.array([[by_cell[name, model] for model in models] for name in combinations])
    labels = ["\n".join(wrapped(view.short_label(name), 3.2)) for name in combinations]
    # A long list continues in blocks side by side.
    blocks = ceil(np.sqrt(len(combinations) / _MAX_ROWS))
    rows, left = ceil(len(combinations) / blocks), text_width(labels) + 0.25
    height = 0.06 + 0.14 * max(label.count("\n") + 1 for label in labels)
    size = max(0.62 * len(models), 2.0), max(height * rows, 1.3)
    heading = f"Positive values favour the model. Errors ≤ {table['ln_bayes_err'].max():.3f}\n"
    heading += view.key
    sheet = Sheet(heading, view.origin, (1, blocks), size, (left, 0), left, 0.8, 0.05)
    shades, norm = colormaps["RdBu_r"], BoundaryNorm(_JEFFREYS, 256, extend="both")
    for block in range(blocks):
        part = slice(block * rows, (block + 1) * rows)
        axes = sheet.axes(block, "Model")
        edges = (np.arange(size + 1) - 0.5 for size in values[part].shape[::-1])
        mesh = axes.pcolormesh(*edges, values[part], cmap=shades, norm=norm, ec="white", lw=0.5)
        for (row, column), value in np.ndenumerate(values[part]):
            colour = "white" if abs(value) >= _JEFFREYS[-2] else "black"
            text = signed(value, 2 if abs(value) < 100 else 0)
            axes.text(column, row, text, color=colour, ha="center", va="center_baseline", size=8)
        name_rows(axes, [plain(label) for label in labels[part]])
        axes.set_ylim(rows - 0.5, -0.5)
        axes.set_xticks(range(len(models)), model_labels(models))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    sheet.colourbar(mesh, LN_BAYES)
    return sheet


def _amplitudes(model: str) -> int:
    nodes = internal_nodes(model)
    return {REFERENCE: 0, "wCDM": 1, "CPL": 2}[model] if nodes is None else nodes + 2


def evidence_by_nodes(view: View) -> Sheet:
    table = view.table("evidences")
    sheet = Sheet(view.data_label, view.origin, (1, 2), top=0.1)
    ladder = sorted((model for model in table.text("model") if model != "CPL"), key=_amplitudes)
    counts = [_amplitudes(model) for model in ladder]
    rows = [table.where(model=model) for model in ladder]
    measures = {"ln_bayes": LN_BAYES, "delta_chi2": r"Best-fit $\Delta\chi^2$"}
    for index, (column, label) in enumerate(measures.items()):
        axes = sheet.axes(index, "Nodes, the two ends included", label)
        values = [row.number(column) for row in rows]
        errors = None if index else [row.number("ln_bayes_err") for row in rows]
        axes.errorbar(counts, values, errors, fmt="o-", color=BLUE)
        marks = list(zip(model_labels(ladder), counts, values, strict=True))
        for name, count, value in marks if max(counts) <= 7 else marks[-1:]:
            axes.annotate(name, (count, value), (3, 6), textcoords="offset points", size=7)
        if cpl := table.where(model="CPL"):
            axes.plot(_amplitudes("CPL"), cpl[column], "D", color=ACCENT, label="CPL")
            axes.legend(frameon=True)
        reference_line(axes, 0)
        axes.locator_params("x", integer=True, nbins=8)
        axes.set_xlim(-0.4, 1.18 * max(*counts, 2))
        axes.margins(y=0.15)
    return sheet
