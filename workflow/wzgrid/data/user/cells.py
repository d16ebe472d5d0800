"""Split the lines of a table into cells, and set apart the lines that stand above its rows."""

import csv
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError
from wzgrid.data.user.text import COMMENT, at_line, require_shape

_MAX_TITLES = 1000
BLANKS = " "
"""The separator that stands for any run of spaces and tabs."""
_AS_PYTHON = str.maketrans("\N{MINUS SIGN},dD", "-.ee")
_TOTALS = r"(?i)(grand )?(totals?|sum|average):?"
_QUOTED = re.compile(r'"[^"]*"')
_SPACED_NUMBERS = r"(?:^|\t) *[^\t ]+ +[-+]?\d+\.\d+ *(?:\t|$)|(?:^|\t) *[-+]?\d[\d.eE+-]* +[\w-]"
"""A cell between tabs that is really two."""


class Line(NamedTuple):
    number: int
    text: str


def to_numbers(cells: Iterable[str]) -> Array:
    """Parse cells, with NaN for what is no number. A comma inside a cell is a decimal one."""
    texts = pd.Series([cell.translate(_AS_PYTHON) for cell in cells], dtype=object)
    return pd.to_numeric(texts, errors="coerce").to_numpy(float)


def mostly_numbers(cells: pd.Series) -> bool:
    filled = cells[cells != ""]
    return 2 * np.isfinite(to_numbers(filled)).sum() > len(filled)


def _split(line: str, separator: str) -> list[str]:
    text = " ".join(line.split()) if separator == BLANKS else line
    reader = csv.reader(
        [text[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True
    )
    return [cell.strip() for cell in next(reader, [])]


def _filled_width(cells: list[str]) -> int:
    return next((width for width in range(len(cells), 0, -1) if cells[width - 1]), 0)


def split_line(line: str, separator: str) -> list[str]:
    """Split a line into cells, without the empty ones at its end."""
    cells = _split(line, separator)
    return cells[: _filled_width(cells)]


def is_title(cells: list[str], like: list[str]) -> bool:
    """Tell a title from a row of data `like` another, even from a row with a mistake in it."""
    numeric = ~np.isnan(to_numbers(cells))
    decimals = sum(not cell.isdigit() for cell in np.array(cells, object)[numeric])
    aligned = len(cells) == len(like) and (numeric & ~np.isnan(to_numbers(like))).sum() >= 2
    return not (numeric[:1].any() or decimals >= 2 or aligned or 2 * numeric.sum() > len(cells))


def read_cells(path: str, lines: Iterable[tuple[int, str]]) -> tuple[pd.DataFrame, list[str]]:
    """Give the rows, indexed by their lines in the file, and the titles and comments above them."""
    leading: list[tuple[int, str]] = []
    bare: list[Line] = []
    for number, line in lines:
        if line.strip(' \t,;"') and len(bare) <= _MAX_TITLES:
            leading.append((len(bare), line))
        if (text := COMMENT.sub("", line).strip()).strip(' \t,;"'):
            bare.append(Line(number, text))
            require_shape(path, len(bare) - _MAX_TITLES, 1)
    separator = _separator(bare[len(bare) // 2 :])
    last = split_line(bare[-1].text, separator) if bare else []
    starts = (at for at, row in enumerate(bare[:_MAX_TITLES]) if _is_row(row.text, separator, last))
    if (first := next(starts, None)) is None:
        raise WzgridError(f"{path} has no rows of numbers.")
    above, rows = [line for at, line in leading if at <= first][:-1][-_MAX_TITLES:], bare[first:]
    if any(re.fullmatch(_TOTALS, cell) for cell in last) and len(rows) > 1:
        raise WzgridError(at_line(path, rows[-1].number, "this seems to be a row of totals"))
    if separator == "\t":
        rows, separator = _tabs(rows, above)
    return _rectangle(path, rows, separator), above


def _is_row(line: str, separator: str, like: list[str]) -> bool:
    """Tell a row of data, even one that is separated unlike the rest."""
    ways = [(split_line(line, separator), like), (re.split(r'[\s;|"±]+|,(?!\d+\s)', line), [])]
    return not all(is_title(cells, other) for cells, other in ways)


def _unquoted(rows: list[Line]) -> list[str]:
    return [_QUOTED.sub("q", row.text) for row in rows]


def _separator(rows: list[Line]) -> str:
    texts = _unquoted(rows)
    usual = (mark for mark in ";|\t," if 2 * sum(mark in text for text in texts) > len(rows))
    return next(usual, BLANKS)


def _tabs(rows: list[Line], above: list[str]) -> tuple[list[Line], str]:
    """Close up runs of tabs, which only align columns unless a header has a name for every tab."""
    texts = _unquoted(rows)
    if any("\t" not in text or re.search(_SPACED_NUMBERS, text) for text in texts):
        return rows, BLANKS
    width = max(text.count("\t") for text in texts) + 1
    if any(sum(map(bool, split_line(line, "\t"))) >= width for line in above):
        return rows, "\t"
    return [Line(number, re.sub(r"\t\s*\t", "\t", text)) for number, text in rows], "\t"


def _rectangle(path: str, rows: list[Line], separator: str) -> pd.DataFrame:
    split = []
    for number, text in rows:
        if text.count('"') % 2:
            raise WzgridError(at_line(path, number, "a quotation mark is not closed"))
        split.append(_split(text, separator))
        require_shape(path, len(rows), len(split[-1]))
    cells = pd.DataFrame(split, [row.number for row in rows], dtype=object).fillna("")
    # Cells at the end of a row may be empty, if their separators or quotes are there.
    if len(set(map(len, split))) == 1:
        return cells
    widths = np.array([_filled_width(row) for row in split])
    if separator == BLANKS and np.ptp(widths):
        widths = widths.clip(max=_remarks_start(cells) + 1)
    if np.ptp(widths):
        odd = np.argmax(widths != widths[0])
        problem = f"{widths[odd]} columns, where line {rows[0].number} has {widths[0]}"
        raise WzgridError(at_line(path, rows[odd].number, problem))
    return cells.iloc[:, : widths[0]]


def _remarks_start(cells: pd.DataFrame) -> int:
    """Find the column where a reference of several words begins in every row, after the numbers."""
    numbers = 0
    for column in cells:
        words = cells[column]
        if numbers >= 2 and (words != "").all() and np.isnan(to_numbers(words)).all():
            return column
        numbers += mostly_numbers(words)
    return cells.shape[1]
