"""The job that draws one figure."""

import logging
from importlib import import_module
from typing import Any

import matplotlib

from wzgrid.figures.kinds import KINDS
from wzgrid.figures.sheet import Sheet
from wzgrid.figures.style import RC
from wzgrid.figures.view import View


def compose(kind: str, view: View) -> Sheet:
    return getattr(import_module(f"wzgrid.figures.{KINDS[kind].module}"), kind)(view)


def draw(
    kind: str,
    settings: dict[str, Any],
    tables: list[str],
    figures: list[str],
    model: str = "",
    combination: str = "",
) -> None:
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    with matplotlib.rc_context(RC):
        sheet = compose(kind, View(settings, tables, model, combination))
        for path in figures:
            sheet.save(path)
