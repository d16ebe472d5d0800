"""Tables and covariances as people save them. Every complaint names the file and the line."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NoReturn, TextIO

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError
from wzgrid.core.files import StrPath

MAX_ROWS = 25_000
MAX_TABLE_BYTES = 100_000_000
_MAX_BYTES_PER_NUMBER = 64
_COMMENT = re.compile(r'(?:^"?|(?<=\s)|,(?=# ))#(?![A-Z/0]+[!?]|N/A).*', re.MULTILINE)
"""Not a spreadsheet's #DIV/0! or #N/A, which must be reported."""
_DECIMAL = re.compile(r"\d[.,]\d")


def _open(path: StrPath, limit: int) -> TextIO:
    if not Path(path).is_file():
        raise WzgridError(f"{path} does not exist.")
    if Path(path).stat().st_size > limit:
        raise WzgridError(f"{path} is too large: the limit here is {limit:,} bytes.")
    return open(path, encoding="utf-8-sig", errors="replace")


def _fail(path: StrPath, line: int, problem: str) -> NoReturn:
    raise WzgridError(f"{path}, line {line}: {problem}.")


def _separator(line: str) -> str:
    return next((mark for mark in ";\t," if mark in line.strip()), " ")


def _split(line: str) -> list[str]:
    """The cells of a line. Empty ones count between commas or semicolons, but not at the end."""
    separator = _separator(line)
    reader = csv.reader([line.strip()], delimiter=separator, skipinitialspace=True)
    cells = [cell.strip() for cell in next(reader, [])]
    while cells and not cells[-1]:
        cells.pop()
    if separator == "\t" and any(_number(part) is not None for part in _parts(cells)):
        return line.replace('"', "").split()
    return cells


def _parts(cells: list[str]) -> list[str]:
    """The words of the cells that hold several: tabs and spaces may be mixed on one line."""
    return [part for cell in cells if " " in cell for part in cell.split() if "." in part]


def _number(cell: str) -> float | None:
    # A comma inside a cell is a decimal one: no column here reaches the thousands.
    text = cell.replace("\N{MINUS SIGN}", "-").replace(",", ".").lower().replace("d", "e")
    try:
        return None if "_" in text else float(text)
    except ValueError:
        return None


def _is_prose(cells: list[str]) -> bool:
    """A title or a header, as opposed to a row of data with a mistake in it."""
    numbers = [cell for cell in cells if _number(cell) is not None]
    decimals = [cell for cell in numbers if not cell.isdigit()]
    return not numbers or (
        _number(cells[0]) is None and len(decimals) < 2 and 2 * len(numbers) <= len(cells)
    )


def _plain(name: str) -> str:
    """A column name without case, punctuation or a unit in brackets after it."""
    return re.sub(r"[^a-z0-9]", "", re.sub(r"(?<=.)[\[(].*", "", name.lower()))


@dataclass(frozen=True)
class Table:
    path: StrPath
    lines: list[int]
    cells: dict[str, list[str]]

    def require(self, holds: Array, problem: str, column: str) -> None:
        for row in np.flatnonzero(~holds)[:1]:
            _fail(self.path, self.lines[row], problem.format(repr(self.cells[column][row])))

    def numbers(self, column: str) -> Array:
        values = np.array([_number(cell) for cell in self.cells[column]], dtype=float)
        self.require(np.isfinite(values), column + " is {}, not a finite number", column)
        return values


def read_table(
    path: StrPath, names: dict[str, tuple[str, ...]], required: int, positional: bool
) -> Table:
    """Read the columns in `names`, each known by its spellings, the preferred one first.

    The first `required` of them must be there. With `positional`, a file without a header
    has its columns in the order of `names`.
    """
    with _open(path, MAX_TABLE_BYTES) as stream:
        text = stream.read()
    if "\0" in text:
        raise WzgridError(f"{path} is not UTF-8 text: save it as CSV or plain text in UTF-8.")
    above: list[str] = []
    rows: dict[int, list[str]] = {}
    for number, line in enumerate(text.split("\n"), start=1):
        cells = _split(_COMMENT.sub("", line))
        if cells and (rows or not _is_prose(cells)):
            rows[number] = cells
            if len(rows) > MAX_ROWS:
                raise WzgridError(f"{path} has too many rows: the limit is {MAX_ROWS:,}.")
        elif not rows:
            above.append(line)
    if not rows:
        raise WzgridError(f"{path} has no rows of numbers.")
    first, width = next((number, len(row)) for number, row in rows.items())
    for number, row in rows.items():
        if len(row) != width:
            _fail(path, number, f"{len(row)} columns, where line {first} has {width}")
    columns = _header(path, above, width, names)
    if not columns.keys() >= set(list(names)[:required]):
        in_order = all(list(names).index(name) == at for name, at in columns.items())
        # Two names that mean nothing to us may stand for either column.
        unclear = 0 < len(columns) < width - 1
        if unclear or not (positional and in_order and required <= width <= len(names)):
            wanted = ", ".join(list(names)[:required])
            _fail(path, first, f"{width} columns, and no header of that width that names {wanted}")
        columns = dict(zip(names, range(width), strict=False))
    cells_by_name = {name: [row[at] for row in rows.values()] for name, at in columns.items()}
    return Table(path, list(rows), cells_by_name)


def _header(
    path: StrPath, above: list[str], width: int, names: dict[str, tuple[str, ...]]
) -> dict[str, int]:
    """The columns named by the line above the data that is as wide and names the most."""
    found: dict[str, int] = {}
    for number, line in enumerate(above, start=1):
        cells = _split(_COMMENT.sub("", line))
        # A damaged first row must not pass for a title or a line of units.
        if cells and len(_DECIMAL.findall(line)) >= (1 if found else 2):
            _fail(path, number, f"{line.strip()!r} is not a row of numbers")
        # DESI's files spell a header as: # [z] [value at z] [quantity]
        bare = re.sub(r"^\[.*]$", _quote_brackets, line.strip().lstrip("# "))
        for words in (
            cells,
            _split(bare),
            bare.split(),
            re.sub(r" [\[(].*?[])]", "", bare).split(),
        ):
            if len(words) == width and len(matches := _match(words, names)) >= len(found):
                found = matches
    return found


def _quote_brackets(match: re.Match[str]) -> str:
    return re.sub(r"[][]", '"', match[0])


def _match(words: list[str], names: dict[str, tuple[str, ...]]) -> dict[str, int]:
    plain = [_plain(word) for word in words]
    hits = {name: [s for s in spellings if s in plain] for name, spellings in names.items()}
    return {name: plain.index(spelled[0]) for name, spelled in hits.items() if spelled}


def _body(stream: TextIO) -> Iterator[tuple[int, str]]:
    """Numbered lines, from the first one that holds numbers."""
    numbered = enumerate(stream, start=1)
    for number, line in numbered:
        cells = _split(_COMMENT.sub("", line))
        if cells and not _is_prose(cells):
            return chain([(number, line)], numbered)
    return iter(())


def _tokens(text: str) -> list[str]:
    text = _COMMENT.sub("", text).replace('"', "").replace("\N{MINUS SIGN}", "-")
    decimal_commas = ";" in text or ("\t" in text and "." not in text)
    return text.replace(",", "." if decimal_commas else " ").replace(";", " ").split()


def _read_numbers(path: StrPath, limit: int) -> Array:
    chunks = []
    with _open(path, limit) as stream:
        body = _body(stream)
        while lines := list(islice(body, 256)):
            tokens = _tokens("".join(line for _, line in lines))
            try:
                chunks.append(np.array(tokens, dtype=float))
            except ValueError:
                chunks.append(np.array([_number(token) for token in tokens], dtype=float))
    if not chunks:
        raise WzgridError(f"{path} has no numbers: save it as CSV or plain text in UTF-8.")
    return np.concatenate(chunks)


def _fail_at_number(path: StrPath, index: int, problem: str) -> NoReturn:
    if Path(path).suffix == ".npy":
        raise WzgridError(f"{path}: {problem.format(f'entry {index}')}.")
    with open(path, encoding="utf-8-sig", errors="replace") as stream:
        for number, line in _body(stream):
            tokens = _tokens(line)
            if index < len(tokens):
                _fail(path, number, problem.format(repr(tokens[index])))
            index -= len(tokens)
    raise WzgridError(f"{path}: {problem.format('an entry')}.")


def read_covariance(path: StrPath, size: int, keep: Array | None = None) -> Array:
    """The lower Cholesky factor of a covariance, for the rows in `keep`.

    The file is square, or flattened after its size, or a NumPy .npy file.
    """
    if Path(path).suffix == ".npy":
        try:
            values = np.load(path, mmap_mode="r").astype(float).ravel()
        except (ValueError, EOFError) as error:
            raise WzgridError(f"{path} is not a whole NumPy array of numbers.") from error
    else:
        values = _read_numbers(path, max(MAX_TABLE_BYTES, _MAX_BYTES_PER_NUMBER * size**2))
    for index in np.flatnonzero(~np.isfinite(values))[:1]:
        _fail_at_number(path, index, "{} is not a finite number")
    lead = len(values) - size**2
    if not (0 <= lead <= 2 and (values[:lead] == size).all()):
        problem = (
            f"the file has {len(values)} numbers, but {size} rows of data need {size} x {size}"
        )
        _fail_at_number(path, min(size**2, len(values) - 1), problem)
    matrix = values[lead:].reshape(size, size)
    scale = np.sqrt(np.abs(np.diag(matrix)))
    for row in range(size):
        lopsided = np.abs(matrix[row, :row] - matrix[:row, row]) > 1e-3 * scale[row] * scale[:row]
        for column in np.flatnonzero(lopsided)[:1]:
            problem = f"the covariance is not symmetric at row {row + 1}, column {column + 1}"
            _fail_at_number(path, lead + row * size + column, problem)
    rows = np.arange(size) if keep is None else np.flatnonzero(keep)
    if len(rows) < size:
        matrix = matrix[np.ix_(rows, rows)]
    from scipy.linalg.lapack import dpotrf

    factor, failed = dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        row = rows[failed - 1]
        problem = f"the covariance is not positive definite from row {row + 1} on"
        _fail_at_number(path, lead + row * (size + 1), problem)
    return factor
