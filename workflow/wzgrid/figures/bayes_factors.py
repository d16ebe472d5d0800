"""ln B of every cell, coloured by the Jeffreys scale."""

from math import ceil

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm

from wzgrid.analysis.tables import FAILED
from wzgrid.core.arrays import Array
from wzgrid.cosmology.model import REFERENCE
from wzgrid.figures.lettering import folded, text_width
from wzgrid.figures.sheet import Sheet, column_room, name_columns
from wzgrid.figures.style import LN_BAYES, name_rows, plain, signed
from wzgrid.figures.view import View

_JEFFREYS = (-5, -2.5, -1, 1, 2.5, 5)
_STEPS = BoundaryNorm(_JEFFREYS, 256, extend="both")
_COLOURS = colormaps["RdBu_r"].with_extremes(bad="0.8")
_MAX_ROWS, _MAX_COLUMNS, _COLUMN = 32, 12, 0.62


def _fill(axes: Axes, values: Array, graded: Array) -> None:
    edges = (np.arange(size + 1) - 0.5 for size in values.shape[::-1])
    axes.pcolormesh(*edges, graded, cmap=_COLOURS, norm=_STEPS, ec="white", lw=0.5)
    for (row, column), value in np.ndenumerate(values):
        colour = "white" if abs(graded[row, column]) >= _JEFFREYS[-2] else "black"
        text = signed(value, 2 if abs(value) < 100 else 0) if np.isfinite(value) else FAILED
        axes.text(column, row, text, color=colour, ha="center", va="center_baseline", size="small")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def draw(view: View) -> Sheet:
    table, models = view.evidences, view.others or [REFERENCE]
    grid = table.pivot(index="combination", columns="model", values="ln_bayes")
    values = grid.loc[view.combinations, models].to_numpy(float)
    # Data that no model fits get no verdict.
    graded = np.where([[bool(view.mark(c))] for c in view.combinations], np.nan, values)
    names = [plain(folded(view.short_label(name), 3.2)) for name in view.combinations]
    heads = [view.model_title(model) for model in models]
    if len(heads) > max(len(names), _MAX_COLUMNS):
        names, heads, values, graded = heads, names, values.T, graded.T
    # A long list continues in blocks side by side.
    blocks = ceil(np.sqrt(len(names) / _MAX_ROWS))
    rows, left = ceil(len(names) / blocks), text_width(names) + 0.25
    height = 0.06 + 0.14 * max(name.count("\n") + 1 for name in names)
    size = max(_COLUMN * len(heads), 2.0), max(height * rows, 1.3)
    width, error = size[0] / len(heads), table["ln_bayes_err"].fillna(0).max()
    heading = f"Positive values favour the model. Errors ≤ {error:.3f}\n{view.key}"
    bottom = 0.3 + column_room(heads, width)
    sheet = Sheet(
        heading, (1, blocks), size, (left, 0), left=left, right=0.8, top=0.05, bottom=bottom
    )
    for block in range(blocks):
        axes, part = sheet.axes(block), slice(block * rows, (block + 1) * rows)
        _fill(axes, values[part], graded[part])
        name_rows(axes, names[part])
        name_columns(axes, heads, width)
        axes.set_ylim(rows - 0.5, -0.5)
    sheet.colourbar(ScalarMappable(_STEPS, _COLOURS), LN_BAYES)
    return sheet
