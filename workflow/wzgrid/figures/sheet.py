"""A page of panels, laid out in inches: matplotlib's layout engines would draw it twice more."""

from math import ceil, sqrt
from pathlib import Path
from typing import Any, Self

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter, StrMethodFormatter

from wzgrid.core.files import replacing
from wzgrid.figures.lettering import SMALL, folded, text_scale, text_width, wrapped
from wzgrid.figures.style import WARNING, plain

LINE = 0.16
"""The height of a line of text."""
_LEAST_WIDTH, _HANDLE = 3.3, 0.45
_LABEL_OFFSET, _TICK_ROOM = 0.38, 0.29
"""From a y axis to its label, and the part of that which its numbers may fill."""
_MAX_PIXELS = 6000
# Without a date, the same numbers give the same file.
_FORMATS: dict[str, Any] = {
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"pil_kwargs": {"compress_level": 2}},
}


def grid_shape(panels: int) -> tuple[int, int]:
    """Rows and columns, near a square; full rows keep a study's optional data aligned."""
    least = ceil(sqrt(panels))
    columns = next((n for n in range(least, 3 * least // 2 + 1) if panels % n == 0), least)
    return ceil(panels / columns), columns


def column_room(labels: list[str], width: float) -> float:
    """The height that `name_columns` adds under columns of this width."""
    needed = text_width(labels) * SMALL
    return 0.0 if needed < 0.92 * width else needed


def name_columns(axes: Axes, labels: list[str], width: float) -> None:
    """Label columns 0, 1, ..., upright if they would meet."""
    axes.set_xticks(range(len(labels)), labels, rotation=90 if column_room(labels, width) else 0)
    axes.set_xlim(-0.5, len(labels) - 0.5)


def _tick_width(axes: Axes) -> float:
    axis, (low, high) = axes.yaxis, sorted(axes.get_ylim())
    formatter = axis.get_major_formatter()
    if not (axis.get_visible() and axis.get_tick_params()["labelleft"]):
        return 0
    if not isinstance(formatter, ScalarFormatter | StrMethodFormatter):
        return 0
    ticks = [tick for tick in axis.get_majorticklocs() if low <= tick <= high]
    return SMALL * text_width(formatter.format_ticks(ticks))


class Sheet:
    def __init__(
        self,
        heading: str,
        shape: tuple[int, int] = (1, 1),
        panel: tuple[float, float] = (2.8, 2.0),
        gap: tuple[float, float] = (0.65, 0.65),
        *,
        left: float = 0.6,
        right: float = 0.15,
        top: float = 0.25,
        bottom: float = 0.45,
    ) -> None:
        """`heading` is plain text. `top` is the room for the panels' titles."""
        self.shape, self._panel, self._gap = shape, panel, gap
        self._span = shape[1] * (panel[0] + gap[0]) - gap[0]
        self._tall = shape[0] * (panel[1] + gap[1]) - gap[1]
        self._width = max(left + self._span + right, _LEAST_WIDTH)
        self._left = (self._width + left - self._span - right) / 2
        self._top, self._bottom = top, bottom
        self._boxes: dict[Axes, tuple[float, float, float, float]] = {}
        self._panels: list[Axes] = []
        self.notes, self.warnings = [heading], list[str]()
        """Lines of plain text above the panels."""
        self.figure = Figure()
        self.figure.set_layout_engine("none")

    @classmethod
    def notice(cls, heading: str, reason: str) -> Self:
        """For a figure that has nothing to show."""
        return cls(f"{heading}\n\n{reason}", panel=(4.5, 0), top=0, bottom=0.05)

    def _add(self, *box: float) -> Axes:
        axes = self.figure.add_axes((0, 0, 1, 1))
        self._boxes[axes] = box  # type: ignore[assignment]
        return axes

    def axes(self, index: int = 0, xlabel: str = "", ylabel: str = "", title: str = "") -> Axes:
        """The panel at this place in reading order."""
        row, column = divmod(index, self.shape[1])
        (width, height), (across, up) = self._panel, self._gap
        y = (self.shape[0] - 1 - row) * (height + up)
        axes = self._add(column * (width + across), y, width, height)
        # Set positions, which also spare matplotlib from measuring the ticks.
        axes.xaxis.set_label_coords(0.5, -0.21 / height)
        self._panels.append(axes)
        axes.locator_params(nbins=5, steps=[1, 2, 5, 10], min_n_ticks=3)
        axes.set_xlabel(xlabel)
        axes.set_ylabel(ylabel)
        axes.set_title(title)
        return axes

    def colourbar(self, mappable: Any, label: str, **options: Any) -> None:
        height = min(self._tall, 2.6)
        axes = self._add(self._span + 0.1, (self._tall - height) / 2, 0.1, height)
        self.figure.colorbar(mappable, axes, label=label, **options)

    def legend(self, entries: dict[str, Any] | None = None) -> None:
        """Under the panels: these handles by their labels, or all that any panel has labelled."""
        if entries is None:
            found = (axes.get_legend_handles_labels() for axes in self.figure.axes)
            entries = {label: one for pair in found for one, label in zip(*pair, strict=True)}
        if not entries:
            return
        labels = [folded(label.strip(), self._width - _HANDLE) for label in entries]
        columns = max(int(self._width / (SMALL * text_width(labels) + _HANDLE)), 1)
        rows = ceil(len(labels) / columns)
        self._bottom += (rows + sum(label.count("\n") for label in labels)) * LINE + 0.05
        self.figure.legend(
            list(entries.values()),
            # The space keeps matplotlib 3.9 from hiding a label that starts with _.
            [" " * label.startswith("_") + label for label in labels],
            loc="lower center",
            ncols=ceil(len(labels) / rows),
            borderaxespad=0.1,
        )

    def _make_room(self) -> None:
        """Move each column right by as much as its numbers on the y axis need."""
        extras: dict[float, float] = {}
        for axes in self._panels:
            x = self._boxes[axes][0]
            extras[x] = max(extras.get(x, 0), _tick_width(axes) - _TICK_ROOM)
        for axes in self._panels:
            x, _, across, _ = self._boxes[axes]
            axes.yaxis.set_label_coords(-(_LABEL_OFFSET + extras[x]) / across, 0.5)
        for axes, (x, y, across, up) in self._boxes.items():
            shift = sum(extra for at, extra in extras.items() if at <= x)
            self._boxes[axes] = x + shift, y, across, up
        self._width += sum(extras.values())

    def finish(self) -> Self:
        """Size the page, now that all its text is known, and put everything in its place."""
        self._make_room()
        lines = [
            (line, colour)
            for texts, colour in ((self.notes, rcParams["text.color"]), (self.warnings, WARNING))
            for line in wrapped("\n".join(texts), self._width - 0.2)
        ]
        width = self._width
        height = self._bottom + self._tall + self._top + LINE * len(lines) + 0.08
        scale = text_scale()
        self.figure.set_size_inches(width * scale, height * scale)
        for number, (line, colour) in enumerate(lines, start=1):
            y = 1 - (LINE * number + 0.02) / height
            self.figure.text(0.5, y, plain(line), color=colour, ha="center")
        for axes, (x, y, across, up) in self._boxes.items():
            corner = (self._left + x) / width, (self._bottom + y) / height
            axes.set_position((*corner, across / width, up / height))
        return self

    def save(self, path: str) -> None:
        kind, wanted = Path(path).suffix[1:], rcParams["savefig.dpi"]
        dpi = self.figure.dpi if wanted == "figure" else wanted
        dpi = min(dpi, _MAX_PIXELS / self.figure.get_size_inches().max())
        with replacing(path) as scratch:
            self.figure.savefig(scratch, format=kind, dpi=dpi, **_FORMATS[kind])
