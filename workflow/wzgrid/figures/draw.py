"""Draw one figure in a study's style."""

from contextlib import AbstractContextManager
from importlib import import_module

import matplotlib.style
from matplotlib.rcsetup import cycler

from wzgrid.figures.appearance import read_style
from wzgrid.figures.kinds import KINDS, combinations_of, figure_stem, grid_model
from wzgrid.figures.sheet import Sheet
from wzgrid.figures.style import RC
from wzgrid.figures.view import View
from wzgrid.study.grid import Study


def styled(study: Study) -> AbstractContextManager[None]:
    """From matplotlib's defaults, so that no matplotlibrc changes a figure unseen."""
    path, colours = (study.config["figures"][key] for key in ("style", "colours"))
    own = read_style(path) if path else {}
    own |= {"axes.prop_cycle": cycler(color=colours)} if colours else {}
    return matplotlib.style.context([RC, own], after_reset=True)


def compose(study: Study, name: str, model: str = "", combination: str = "") -> Sheet:
    shown = combinations_of(study, name, combination)
    view = View(study, KINDS[name], model or grid_model(study), shown)
    # By name, so that an edit to one kind's module redraws no other kind.
    sheet = import_module(f"wzgrid.figures.{name}").draw(view)
    sheet.warnings += view.warnings
    return sheet.finish()


def save(study: Study, name: str, model: str = "", combination: str = "") -> None:
    with styled(study):
        sheet = compose(study, name, model, combination)
        for suffix in ("pdf", "png"):
            sheet.save(f"{figure_stem(study, name, model, combination)}.{suffix}")
