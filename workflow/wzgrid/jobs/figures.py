"""The jobs that draw figures."""

import gc
import logging
from importlib import import_module
from io import BytesIO

from wzgrid.analysis import corners
from wzgrid.figures.draw import compose, save, styled
from wzgrid.figures.kinds import KINDS
from wzgrid.study.grid import Study

logging.getLogger("fontTools").setLevel(logging.ERROR)
tabulate_corners = corners.tabulate_corners


def warm_up(study: Study) -> None:
    """Load what every figure needs, by drawing the one that reads no result."""
    for module in ("getdist", *(f"wzgrid.figures.{name}" for name in KINDS)):
        import_module(module)
    with styled(study):
        figure = compose(study, "nodes").figure
        for suffix in ("pdf", "png"):
            figure.savefig(BytesIO(), format=suffix, dpi=20)


def draw(study: Study, kind: str, model: str, combination: str) -> None:
    # The job's process ends with it, so looking for garbage would only cost time.
    gc.disable()
    save(study, kind, model, combination)
