"""A page of panels, laid out in inches: matplotlib's layout engines would draw it twice more."""

import textwrap
from collections.abc import Iterable
from math import ceil, sqrt
from pathlib import Path
from typing import Any, Self

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wzgrid.core.files import replacing
from wzgrid.figures.style import ACCENT, plain

LINE = 0.16
"""The height of a line of text."""
LETTER = 0.062
"""A safe mean width of a character."""
_DPI, _MAX_PIXELS = 200, 6000


def wrapped(text: str, inches: float) -> list[str]:
    width = max(int(inches / LETTER), 8)
    return [line for part in text.split("\n") for line in textwrap.wrap(part, width)]


def text_width(labels: Iterable[str]) -> float:
    return LETTER * max(len(line) for label in labels for line in label.split("\n"))


def grid_shape(panels: int) -> tuple[int, int]:
    """Rows and columns, near a square; full rows keep a study's optional data aligned."""
    least = ceil(sqrt(panels))
    columns = next((n for n in range(least, 3 * least // 2 + 1) if panels % n == 0), least)
    return ceil(panels / columns), columns


class Sheet:
    def __init__(
        self,
        heading: str,
        warning: str,
        shape: tuple[int, int] = (1, 1),
        panel: tuple[float, float] = (2.8, 2.0),
        gap: tuple[float, float] = (0.65, 0.65),
        left: float = 0.6,
        right: float = 0.15,
        top: float = 0.25,
        legend_rows: int = 0,
        bottom: float = 0.45,
    ) -> None:
        """`heading` and `warning` are plain text. `top` is the room for the panels' titles."""
        self.shape, self._panel, self._gap, self._left = shape, panel, gap, left
        self._span = shape[1] * (panel[0] + gap[0]) - gap[0]
        self._tall = shape[0] * (panel[1] + gap[1]) - gap[1]
        self._bottom = bottom + legend_rows * (LINE + 0.03)
        self._width = left + self._span + right
        lines = [
            (line, colour)
            for text, colour in ((heading, "black"), (warning, ACCENT))
            for line in wrapped(text, self._width - 0.2)
        ]
        self._height = self._bottom + self._tall + top + LINE * len(lines) + 0.08
        self.figure = Figure(figsize=(self._width, self._height))
        for number, (line, colour) in enumerate(lines, start=1):
            y = 1 - (LINE * number + 0.02) / self._height
            self.figure.text(0.5, y, plain(line), color=colour, ha="center")

    def _add(self, x: float, y: float, width: float, height: float) -> Axes:
        across, up = self._width, self._height
        return self.figure.add_axes((x / across, y / up, width / across, height / up))

    def axes(self, index: int = 0, xlabel: str = "", ylabel: str = "", title: str = "") -> Axes:
        """The panel at this place in reading order."""
        row, column = divmod(index, self.shape[1])
        (width, height), (across, up) = self._panel, self._gap
        y = self._bottom + (self.shape[0] - 1 - row) * (height + up)
        axes = self._add(self._left + column * (width + across), y, width, height)
        # Set positions, which also spare matplotlib from measuring the ticks.
        axes.xaxis.set_label_coords(0.5, -0.21 / height)
        axes.yaxis.set_label_coords(-0.38 / width, 0.5)
        axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
        axes.set(xlabel=xlabel, ylabel=ylabel, title=title)
        return axes

    def notice(self, text: str) -> Self:
        """For a figure that has nothing to show, the reason."""
        self.figure.text(0.5, 0.45, text, ha="center", color="0.3")
        return self

    def colourbar(self, mappable: Any, label: str, **options: Any) -> None:
        height = min(self._tall, 2.6)
        y = self._bottom + (self._tall - height) / 2
        axes = self._add(self._left + self._span + 0.1, y, 0.1, height)
        self.figure.colorbar(mappable, axes, label=label, **options)

    def legend(self, columns: int = 8) -> None:
        """Everything labelled in any panel, once, under them all."""
        entries: dict[str, Any] = {}
        for axes in self.figure.axes:
            handles, labels = axes.get_legend_handles_labels()
            entries |= dict(zip(labels, handles, strict=True))
        options: dict[str, Any] = {"loc": "lower center", "ncols": columns, "borderaxespad": 0.1}
        self.figure.legend(list(entries.values()), list(entries), **options)

    def save(self, path: str) -> None:
        kind = Path(path).suffix[1:]
        dpi = min(_DPI, _MAX_PIXELS / max(self._width, self._height))
        # Without a date, the same numbers give the same file.
        options: dict[str, Any] = {
            "pdf": {"metadata": {"CreationDate": None}},
            "png": {"pil_kwargs": {"compress_level": 3}},
        }
        with replacing(path) as scratch:
            self.figure.savefig(scratch, format=kind, dpi=dpi, **options[kind])
