"""One model's 68% and 95% regions, with the combinations overlaid."""

from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from wzgrid.analysis.corners import SHARED, corner_of, own_parameters, set_by_prior, varying
from wzgrid.cosmology.basis import BASE, DERIVED
from wzgrid.cosmology.parameters import Parameter
from wzgrid.figures.sheet import Sheet
from wzgrid.figures.style import plain, series
from wzgrid.figures.triangle import Layer, triangle
from wzgrid.figures.view import FAILURE, View
from wzgrid.inference.cell import Cell

_ALL_UP_TO, _OTHERWISE = 3, 2
"""How many dark energy parameters are drawn."""
_MOST_FILLED = 3
_HUBBLE, _RULER = BASE["H0"].name, DERIVED["hrd"].name


def _parameters(cells: list[Cell]) -> list[Parameter]:
    """Where the data measure H0 r_d and never H0, that product takes its place."""
    dark_energy, extensions = own_parameters(cells[0])
    first = dark_energy[: _ALL_UP_TO if len(dark_energy) <= _ALL_UP_TO else _OTHERWISE]
    free, shared = {p.name: p for cell in cells for p in varying(cell)}, [*SHARED]
    if all(_HUBBLE in set_by_prior(cell) for cell in cells) and any(
        _RULER not in set_by_prior(cell) for cell in cells
    ):
        shared[shared.index(_HUBBLE)] = _RULER
    return [*first, *extensions, *(free[name] for name in shared if name in free)]


def draw(view: View) -> Sheet:
    heading, total = view.model_name(view.model), len(view.study.combinations)
    if not view.finished:
        return Sheet.notice(heading, f"Every cell {FAILURE}")
    if len(view.combinations) < total:
        heading += f", on {len(view.combinations)} of the {total} combinations"
    cells = {combination: view.cell(combination) for combination in view.finished}
    parameters, layers, entries = _parameters([*cells.values()]), [], {}
    # The fullest data give the smallest regions, and so go on top.
    order = sorted(cells, key=lambda combination: len(combination.names))
    for combination in order:
        colour = series(view.combinations.index(combination), len(view.combinations))["color"]
        filled = len(order) <= _MOST_FILLED or combination == order[-1]
        corner = corner_of(cells[combination], [p.name for p in parameters])
        layers.append(Layer(corner, colour, filled, outlined=len(order) > 1))
        handle = Patch(color=colour, alpha=0.65, lw=0) if filled else Line2D([], [], color=colour)
        entries[plain(view.short_label(combination))] = handle
    sheet = triangle(view, f"{heading}\n{view.key}", parameters, layers)
    failed = [view.short_label(c) for c in view.combinations if c not in cells]
    sheet.warnings += [f"{'; '.join(failed)} {FAILURE}"] * bool(failed)
    sheet.legend(entries)
    return sheet
