"""How wide plain text is in the current fonts, without drawing it."""

import textwrap
from collections.abc import Iterable
from functools import cache

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties, findfont, get_font

FONT_SIZE = 9
"""Layouts are in inches at this size, and grow with a style's."""
SMALL = 0.85
"""Tick labels and legends, over that size."""
_GLUE = "\N{NO-BREAK SPACE}"
_FIXED_POINT, _POINTS_PER_INCH = 2**16, 72


@cache
def _advance(letter: str, path: str) -> float | None:
    font = get_font(path)
    if not font.get_char_index(ord(letter)):
        return None
    font.set_size(FONT_SIZE, _POINTS_PER_INCH)
    return font.load_char(ord(letter)).linearHoriAdvance / _FIXED_POINT / _POINTS_PER_INCH


def _advances(text: str) -> list[float | None]:
    """In inches, from the first font that has each letter; None if none has."""
    paths = [findfont(FontProperties(family=[family])) for family in rcParams["font.family"]]
    found = ((_advance(letter, path) for path in paths) for letter in text)
    return [next((width for width in widths if width is not None), None) for widths in found]


def legible(text: str) -> bool:
    return None not in _advances(text)


def text_width(labels: Iterable[str]) -> float:
    """Of the longest line."""
    lines = (line for label in labels for line in label.split("\n"))
    return max((sum(filter(None, _advances(line))) for line in lines), default=0)


def _wrapped_line(line: str, inches: float) -> list[str]:
    # A sum of data sets breaks before a plus.
    line, letters = line.replace("+ ", f"+{_GLUE}"), max(len(line), 1)
    while (width := text_width(lines := textwrap.wrap(line, letters))) > inches and letters > 1:
        letters = max(min(letters - 1, round(letters * inches / width) + 2), 1)
    return [line.replace(_GLUE, " ") for line in lines]


def wrapped(text: str, inches: float) -> list[str]:
    return [line for part in text.split("\n") for line in _wrapped_line(part, inches)]


def folded(text: str, inches: float) -> str:
    return "\n".join(wrapped(text, inches))


def text_scale() -> float:
    """How much larger than the built-in look a style's largest lettering is."""
    usual = {"font.size": 1, "axes.labelsize": 1, "axes.titlesize": 1}
    usual |= dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize"), SMALL)  # type: ignore[arg-type]
    sizes = (FontProperties(size=rcParams[key]).get_size() / x for key, x in usual.items())  # type: ignore[index]
    return max(sizes) / FONT_SIZE
