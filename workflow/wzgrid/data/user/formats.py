"""Read FITS files and AAS tables with astropy, and workbooks with calamine.

Each library is imported late, so that a plain text file does not wait for it.
"""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError
from wzgrid.data.user.text import MAX_TABLE_BYTES, require_shape, require_size

AAS_TABLE = re.compile(r"^Byte-by-byte Description", re.IGNORECASE | re.MULTILINE)
T = TypeVar("T")


@contextmanager
def _reading(path: str, kind: str, limit: int = MAX_TABLE_BYTES) -> Iterator[None]:
    """Name the file in whatever a library raises, and keep its warnings off the screen."""
    try:
        require_size(path, Path(path).stat().st_size, limit)
        with warnings.catch_warnings(action="ignore"):
            yield
    except WzgridError:
        raise
    except Exception as error:
        raise WzgridError(f"{path} cannot be read as {kind}: {error}") from error


def only_table(path: str, tables: Sequence[tuple[str, T]], sheet: str | int | None) -> T:
    """Pick the table that `sheet` names or counts from 1. It may be None if there is only one."""
    if not tables:
        raise WzgridError(f"{path} has no table of numbers.")
    found = [
        table
        for number, (name, table) in enumerate(tables, 1)
        if sheet is None or sheet == number or str(sheet).lower() == name.lower()
    ]
    if len(found) != 1:
        held = ", ".join(f"{n} {name}".strip() for n, (name, _) in enumerate(tables, 1))
        raise WzgridError(
            f"{path} holds these tables: {held}. A covariance needs a file to itself. For a table "
            "of measurements, say which it is, by name or number:\n    sheet: 1"
        )
    return found[0]


def as_line(cells: Iterable[str]) -> str:
    """Join a row's cells with semicolons, as a spreadsheet would save them."""
    texts, line = [" ".join(cell.split()) for cell in cells], io.StringIO()
    if sum(map(bool, texts)) > 1:  # A name such as #2 must not turn its row into a comment.
        texts = [text.replace("#", "\N{FULLWIDTH NUMBER SIGN}") for text in texts]
    csv.writer(line, delimiter=";").writerow(texts)
    return line.getvalue().strip()


def workbook_lines(path: str, sheet: str | int | None = None) -> list[str]:
    """Read a sheet's rows as lines of text. Sheets without a digit do not count."""
    from python_calamine import CalamineWorkbook

    sheets = []
    with _reading(path, "a workbook"), CalamineWorkbook.from_path(path) as book:
        for name in book.sheet_names:
            rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            lines = [as_line(str(cell).removesuffix(".0") for cell in row) for row in rows]
            if any(re.search(r'(^|;)"?[-+]?[\d.,]+(e-?\d+)?(;|$| ?±)', line) for line in lines):
                sheets.append((name, lines))
    return only_table(path, sheets, sheet)


def _as_text(path: str, table: Any) -> tuple[pd.DataFrame, list[str]]:
    """Turn an astropy table into cells of text, and names that carry their units."""
    require_shape(path, len(table), len(table.columns))
    cells, rows = {}, range(1, len(table) + 1)
    for column in table.itercols():
        if column.ndim == 1:
            unit = "" if column.unit is None else str(column.unit)
            text = np.where(np.ma.getmaskarray(column), "", np.asarray(column).astype(str))
            cells[f"{column.name} [{unit}]" if unit else column.name] = np.char.strip(text)
    return pd.DataFrame(dict(enumerate(cells.values())), rows, dtype=object), list(cells)


def aas_table(path: str, text: str) -> tuple[pd.DataFrame, list[str]]:
    """Read a machine-readable table of the AAS journals, indexed by its lines."""
    from astropy.table import Table

    lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    with _reading(path, "an AAS machine-readable table"):
        table = Table.read([*lines.values()], format="ascii.mrt", guess=False)
    cells, names = _as_text(path, table)
    return cells.set_axis([*lines][len(lines) - len(cells) :]), names


def fits_table(path: str, sheet: str | int | None) -> tuple[pd.DataFrame, list[str]]:
    """Read a FITS table, or the border of a `bordered_image`, indexed by its rows from 1."""
    from astropy.io import fits
    from astropy.table import Table

    if (image := bordered_image(path)) is not None:
        return _as_text(path, Table({"z": image[0, 1:], "mu": image[1:, 0]}))
    with _reading(path, "FITS"), fits.open(path) as hdus:
        tables = [(h.name, h) for h in hdus if isinstance(h, fits.BinTableHDU | fits.TableHDU)]
        hdu = only_table(path, tables, sheet)
        require_size(path, hdu.size, MAX_TABLE_BYTES)
        return _as_text(path, Table.read(hdu))


def fits_image(path: str, limit: int = MAX_TABLE_BYTES) -> Array:
    """Read the one image of a FITS file."""
    from astropy.io import fits

    with _reading(path, "FITS", limit), fits.open(path) as hdus:
        hdu = only_table(path, [(h.name, h) for h in hdus if h.is_image and h.size], None)
        require_size(path, hdu.size, limit)
        return np.array(hdu.data, float)


def is_bordered(image: Array) -> bool:
    """Tell Union3's layout: a zero, then z along row 0 and mu down column 0.

    The rest is the inverse covariance (Rubin et al. 2023, arXiv:2311.12098).
    """
    return image.ndim == 2 and image.shape[0] == image.shape[1] and image[0, 0] == 0


def bordered_image(path: str) -> Array | None:
    """Read a FITS file that holds nothing but an image in Union3's layout."""
    from astropy.io import fits

    with _reading(path, "FITS"), fits.open(path) as hdus:
        if not all(hdu.is_image for hdu in hdus):
            return None
    image = fits_image(path)
    return image if is_bordered(image) else None
