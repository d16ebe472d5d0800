"""Read a symmetric matrix: text, a workbook, a FITS image, .npy, or .npz as SNANA packs it."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from wzgrid.core.arrays import Array
from wzgrid.core.arrays import blocks as slices
from wzgrid.core.errors import WzgridError
from wzgrid.data.user.delimited import is_title, to_numbers
from wzgrid.data.user.entry import MOST_ASYMMETRY
from wzgrid.data.user.formats import fits_image, is_bordered, workbook_lines
from wzgrid.data.user.text import COMMENT, MAX_TABLE_BYTES, Format, at_line, blocks, require_size

_MAX_BYTES_PER_NUMBER = 64
_TILE = 256


@dataclass(frozen=True)
class MatrixFile:
    path: str
    size: int
    values: Array
    """Flat, with the size before the entries if the file has it there."""
    is_inverse: bool = False
    """Whether it has DES's layout or Union3's, both of which hold an inverse covariance."""

    @property
    def matrix(self) -> Array:
        return self.values[-(self.size**2) :].reshape(self.size, self.size)

    def fault(self, row: int, column: int, problem: str) -> WzgridError:
        lead = len(self.values) - self.size**2
        return _fault(self.path, self.size, lead + row * self.size + column, problem)

    def require_symmetric(self) -> None:
        matrix, scale = self.matrix, np.sqrt(np.abs(np.diag(self.matrix)))
        for rows in slices(self.size, _TILE):
            for columns in slices(min(rows.stop, self.size), _TILE):
                gap = np.abs(matrix[rows, columns] - matrix[columns, rows].T)
                lopsided = gap > MOST_ASYMMETRY * np.outer(scale[rows], scale[columns])
                if lopsided.any():
                    low, high = np.sort(np.argwhere(lopsided)[0] + (rows.start, columns.start))
                    problem = f"the covariance is not symmetric at row {high + 1}, column {low + 1}"
                    raise self.fault(high, low, problem)


def read_matrix(path: str, size: int) -> MatrixFile:
    """Read the matrix of `size` rows of data: square, flattened after its size, or packed."""
    if _is_array(path):
        values, is_inverse = _from_array(path, size)
        count = len(values)
    else:
        (values, count), is_inverse = _parse(path, size), False
    for part in slices(len(values), _TILE**2):
        if not (finite := np.isfinite(values[part])).all():
            raise _fault(path, size, part.start + finite.argmin(), "{} is not a finite number")
    lead = count - size**2
    if not (0 <= lead <= 2 and (values[:lead] == size).all()):
        problem = f"the file has {count} numbers, but {size} rows of data need {size} x {size}"
        raise _fault(path, size, min(size**2, count - 1), problem)
    return MatrixFile(path, size, values, is_inverse)


def _limit(size: int) -> int:
    return max(MAX_TABLE_BYTES, _MAX_BYTES_PER_NUMBER * size**2)


def _is_array(path: str) -> bool:
    return Format.of(path) in (Format.FITS, Format.NUMPY)


def _from_array(path: str, size: int) -> tuple[Array, bool]:
    """Give the entries, flat, and whether their layout is that of an inverse."""
    if Format.of(path) == Format.FITS:
        stored = fits_image(path, _limit(size))
        if is_bordered(stored) and len(stored) == size + 1:
            return stored[1:, 1:].flatten(), True
    else:
        stored = _load(path, _limit(size))
        is_triangle = stored.shape == (size * (size + 1) // 2,) and size > 1
        if is_triangle and path.lower().endswith(".npz"):
            return _unpacked(stored, size), True
    return np.array(stored, float, order="C").ravel(), False


def _load(path: str, limit: int) -> Array:
    try:
        require_size(path, Path(path).stat().st_size, limit)
        stored = np.load(path, mmap_mode="r")
        if not isinstance(stored, np.ndarray):
            with stored as archive:
                require_size(path, sum(part.file_size for part in archive.zip.infolist()), limit)
                if "cov" not in archive and len(archive) != 1:
                    held = ", ".join(archive)
                    raise WzgridError(f"{path} holds {held}: the matrix must be named cov.")
                stored = np.asarray(archive["cov" if "cov" in archive else archive.files[0]])
        if stored.dtype.kind not in "fiu":
            raise ValueError(stored.dtype)
    except (OSError, ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise WzgridError(f"{path} is not a whole NumPy array of numbers.") from error
    return stored


def _unpacked(upper: Array, size: int) -> Array:
    """Fill a matrix from its upper triangle, row by row."""
    matrix, start = np.empty((size, size)), 0
    for row in range(size):
        matrix[row, row:] = matrix[row:, row] = upper[start : start + size - row]
        start += size - row
    return matrix.ravel()


def _body(path: str, size: int) -> Iterator[tuple[int, str]]:
    """Give numbered blocks from the first line of numbers on, separated by blanks alone."""
    started = False
    in_workbook = Format.of(path) == Format.WORKBOOK
    texts = [(1, "\n".join(workbook_lines(path)))] if in_workbook else blocks(path, _limit(size))
    for line, block in texts:
        block = (COMMENT.sub("", block) if "#" in block else block).replace('"', "")
        decimal_commas = ";" in block or ("\t" in block and not re.search(r"\d\.\d", block))
        block = block.replace(",", "." if decimal_commas else " ").replace(";", " ")
        for match in () if started else re.finditer(r"^.*\d.*$", block, re.MULTILINE):
            if started := not is_title(match[0].split(maxsplit=_TILE)[:_TILE], []):
                line, block = line + block.count("\n", 0, match.start()), block[match.start() :]
                break
        if started and not block.isspace() and block:
            yield line, block


def _parse(path: str, size: int) -> tuple[Array, int]:
    """Read as many numbers as a matrix of this size can have, and count all in the file."""
    values, count = np.empty(size**2 + 2), 0
    for _, block in _body(path, size):
        column = io.StringIO(block.replace(" ", "\n").replace("\t", "\n"))
        try:
            numbers = pd.read_csv(column, header=None, dtype=float)[0].to_numpy()
        except ValueError:  # Fortran's exponents, or a mistake.
            numbers = to_numbers(block.split())
        room = values[count : count + len(numbers)]
        room[:] = numbers[: len(room)]
        count += len(numbers)
    if not count:
        raise WzgridError(f"{path} has no numbers: save it as CSV or plain text in UTF-8.")
    return values[:count], count


def _fault(path: str, size: int, index: int, problem: str) -> WzgridError:
    """Make an error at the line of the file's number `index`, for which `problem` may have {}."""
    left = index
    for first, block in () if _is_array(path) else _body(path, size):
        for line, text in enumerate(block.split("\n"), first):
            if left < len(words := text.split()):
                return WzgridError(at_line(path, line, problem.format(repr(words[left]))))
            left -= len(words)
    return WzgridError(f"{path}: {problem.format(f'entry {index}')}.")
