"""A text table as cells, which pandas splits, and the lines that stand above them."""

import csv
import io
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError
from wzgrid.data.user.text import COMMENT, at_line, blocks

MAX_ROWS, MAX_COLUMNS = 25_000, 1000
_MAX_TITLES = 1000
BLANKS = " "
"""The separator that stands for any run of spaces and tabs."""
_AS_PYTHON = str.maketrans("\N{MINUS SIGN},dD", "-.ee")
_TOTALS = r"(?i)(grand )?(totals?|sum|average):?"
_QUOTED = r'"[^"]*"'
_SPACED_NUMBERS = r"(?:^|\t) *[^\t ]+ +[-+]?\d+\.\d+ *(?:\t|$)|(?:^|\t) *[-+]?\d[\d.eE+-]* +[\w-]"
"""A cell between tabs that is really two."""


def to_numbers(cells: Iterable[str]) -> Array:
    """NaN for what is none. A comma that is still inside a cell is a decimal one."""
    texts = pd.Series([cell.translate(_AS_PYTHON) for cell in cells], dtype=object)
    return pd.to_numeric(texts, errors="coerce").to_numpy(float)


def mostly_numbers(cells: pd.Series) -> bool:
    filled = cells[cells != ""]
    return 2 * np.isfinite(to_numbers(filled)).sum() > len(filled)


def split_line(line: str, separator: str) -> list[str]:
    """One line's cells, without the empty ones at its end."""
    text = " ".join(line.split()) if separator == BLANKS else line
    reader = csv.reader(
        [text[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True
    )
    cells = [cell.strip() for cell in next(reader, [])]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def is_title(cells: list[str], like: list[str]) -> bool:
    """As opposed to a row of data like the other, even one with a mistake in it."""
    numeric = ~np.isnan(to_numbers(cells))
    decimals = sum(not cell.isdigit() for cell in np.array(cells, object)[numeric])
    aligned = len(cells) == len(like) and (numeric & ~np.isnan(to_numbers(like))).sum() >= 2
    return not (numeric[:1].any() or decimals >= 2 or aligned or 2 * numeric.sum() > len(cells))


def read_cells(path: str) -> tuple[pd.DataFrame, list[str]]:
    """The rows, indexed by their lines in the file, and the titles and comments above them."""
    whole, bare = _lines(path)
    separator = _separator(bare.iloc[len(bare) // 2 :])
    last = split_line(bare.iloc[-1], separator) if len(bare) else []
    leading = bare.iloc[:_MAX_TITLES].items()
    first = next((line for line, text in leading if _is_row(text, separator, last)), 0)
    if not first:
        raise WzgridError(f"{path} has no rows of numbers.")
    above, rows = whole[whole.index < first].tolist()[-_MAX_TITLES:], bare.loc[first:]
    if len(rows) > MAX_ROWS:
        raise _too_long(path)
    if any(re.fullmatch(_TOTALS, cell) for cell in last) and len(rows) > 1:
        raise WzgridError(at_line(path, rows.index[-1], "this seems to be a row of totals"))
    if separator == "\t":
        rows, separator = _tabs(rows, above)
    return _rectangle(path, rows, separator), above


def _is_row(line: str, separator: str, like: list[str]) -> bool:
    """Even one that is separated unlike the rest, which must not pass for a title."""
    ways = [(split_line(line, separator), like), (re.split(r'[\s;|"]+|,(?!\d+\s)', line), [])]
    return not all(is_title(cells, other) for cells, other in ways)


def _too_long(path: str) -> WzgridError:
    return WzgridError(f"{path} has too many rows: the limit is {MAX_ROWS:,}.")


def _lines(path: str) -> tuple[pd.Series, pd.Series]:
    """By number: the lines that are not blank, and those with more than a comment, without it."""
    whole: dict[int, str] = {}
    bare: dict[int, str] = {}
    for first, block in blocks(path):
        for number, line in enumerate(block.split("\n"), first):
            if line.strip(' \t,;"') and len(bare) <= _MAX_TITLES:
                whole[number] = line
            if (text := COMMENT.sub("", line).strip()).strip(' \t,;"'):
                bare[number] = text
            if len(bare) > MAX_ROWS + _MAX_TITLES:
                raise _too_long(path)
    return pd.Series(whole, dtype=object), pd.Series(bare, dtype=object)


def _count(rows: pd.Series, pattern: str) -> pd.Series:
    return rows.str.replace(_QUOTED, "q", regex=True).str.count(pattern)


def _separator(rows: pd.Series) -> str:
    usual = (mark for mark in ";|\t," if 2 * (_count(rows, re.escape(mark)) > 0).sum() > len(rows))
    return next(usual, BLANKS)


def _tabs(rows: pd.Series, above: list[str]) -> tuple[pd.Series, str]:
    """A run of tabs only aligns the columns, unless a header has a name for every tab."""
    if _count(rows, _SPACED_NUMBERS).any() or not _count(rows, "\t").all():
        return rows, BLANKS
    width = _count(rows, "\t").max() + 1
    if any(sum(map(bool, split_line(line, "\t"))) >= width for line in above):
        return rows, "\t"
    return rows.str.replace(r"\t\s*\t", "\t", regex=True), "\t"


def _rectangle(path: str, rows: pd.Series, separator: str) -> pd.DataFrame:
    for line in rows.index[rows.str.count('"') % 2 == 1][:1]:
        raise WzgridError(at_line(path, line, "a quotation mark is not closed"))
    pattern = r"\s+" if separator == BLANKS else re.escape(separator)
    if (most := rows.str.count(pattern).max() + 1) > MAX_COLUMNS:
        raise WzgridError(f"{path} has too many columns: the limit is {MAX_COLUMNS:,}.")
    try:
        cells = pd.read_csv(
            io.StringIO("\n".join(rows)),
            sep=r"\s+" if separator == BLANKS else separator,
            names=range(most),
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
        ).set_axis(rows.index)
    except ValueError as error:
        raise WzgridError(f"{path} is not a table: check its quotation marks.") from error
    if separator != BLANKS:
        cells = cells.map(str.strip)
    widths = ((cells != "") * (cells.columns + 1)).max(axis=1)
    if separator == BLANKS and widths.nunique() > 1:
        widths = widths.clip(upper=_remarks_start(cells) + 1)
    # Cells at the end of a row may be empty, if their separators are there.
    if separator == BLANKS or _count(rows, pattern).nunique() > 1:
        usual = widths.iloc[0]
        for line in widths.index[widths != usual][:1]:
            problem = f"{widths[line]} columns, where line {rows.index[0]} has {usual}"
            raise WzgridError(at_line(path, line, problem))
    return cells.iloc[:, : widths.max()]


def _remarks_start(cells: pd.DataFrame) -> int:
    """The column where a reference of several words begins in every row, after the numbers."""
    numbers = 0
    for column in cells:
        words = cells[column]
        if numbers >= 2 and (words != "").all() and np.isnan(to_numbers(words)).all():
            return column
        numbers += mostly_numbers(words)
    return cells.shape[1]
