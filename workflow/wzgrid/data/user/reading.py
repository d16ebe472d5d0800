"""Read a user's table, in any format, as cells of text and the names of their columns."""

import io
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from wzgrid.core.errors import WzgridError
from wzgrid.data.user.cells import read_cells
from wzgrid.data.user.entry import Entry
from wzgrid.data.user.formats import AAS_TABLE, aas_table, fits_table, workbook_lines
from wzgrid.data.user.header import header_of
from wzgrid.data.user.latex import LATEX_TABLE, latex_lines
from wzgrid.data.user.names import ERROR, Vocabulary, plain
from wzgrid.data.user.text import Format, blocks

_WITH_ERROR = r"^\s*([-+−]?[\d.,][\d.,eE+-]*)\s*(?:±|\+/-)\s*([\d.,][\d.,eE+-]*)\s*$"


def read_table(entry: Entry, vocabulary: Vocabulary) -> tuple[pd.DataFrame, list[str]]:
    """Give the cells, indexed by line, and the names, of which there are none without a header."""
    cells, names = _cells_and_names(entry, vocabulary)
    if cells.empty:
        raise WzgridError(f"{entry.table} has no rows of numbers.")
    return _with_errors_apart(cells.set_axis(range(cells.shape[1]), axis=1), names)


def _cells_and_names(entry: Entry, vocabulary: Vocabulary) -> tuple[pd.DataFrame, list[str]]:
    path, kind = entry.table, Format.of(entry.table)
    if kind == Format.FITS:
        cells = fits_table(path, entry.sheet)
        return cells, list(cells.columns)
    lines: Iterable[tuple[int, str]]
    if kind == Format.WORKBOOK:
        lines = enumerate(workbook_lines(path, entry.sheet), 1)
    else:
        text = "".join(block for _, block in blocks(path))
        if AAS_TABLE.search(text):
            cells = aas_table(path, text)
            return cells, list(cells.columns)
        if kind == Format.LATEX or LATEX_TABLE.search(text):
            lines = latex_lines(path, text, entry.sheet)
        else:
            lines = enumerate((line.rstrip("\n") for line in io.StringIO(text)), 1)
    cells, above = read_cells(path, lines)
    wanted = {plain(name) for name in entry.columns.values() if isinstance(name, str)}
    # A header may or may not name the empty columns at the end.
    filled = cells.iloc[:, : np.flatnonzero((cells != "").any())[-1] + 1]
    names = header_of(path, filled, above, vocabulary, wanted)
    if not names and filled.shape != cells.shape:
        names = header_of(path, cells, above, vocabulary, wanted)[: filled.shape[1]]
    return filled, names


def _with_errors_apart(cells: pd.DataFrame, names: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """Move the errors of a column such as `69 ± 12` to one of their own, after all the others."""
    for at in list(cells):
        joined = "".join(cells[at])
        if "±" not in joined and "+/-" not in joined:
            continue
        values, errors = (part for _, part in cells[at].str.extract(_WITH_ERROR).items())
        if values.notna().any():
            cells[cells.shape[1]] = errors.fillna("")
            cells[at] = values.fillna(cells[at])
            if names:
                names[at], _, error = (part.strip() for part in names[at].partition("±"))
                is_plain = not error or re.fullmatch(ERROR, plain(error))
                names.append(f"{names[at]} error" if is_plain else error)
    return cells, names
