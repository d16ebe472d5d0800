"""The format of a user's file, the limits on its size, and its text."""

import gzip
import re
import zlib
from collections.abc import Iterator
from enum import Enum
from pathlib import Path

from wzgrid.core.errors import WzgridError

MAX_TABLE_BYTES, MAX_ROWS, MAX_COLUMNS = 100_000_000, 25_000, 1000
COMMENT = re.compile(r'(?:^"?|(?<=\s)|,(?=# ))#(?![A-Z/0]+[!?]|N/A).*', re.MULTILINE)
"""Not a spreadsheet's #DIV/0! or #N/A, which must be reported."""
_BLOCK = 1 << 22


class Format(Enum):
    """What a file's name says that it is, by these endings, with or without .gz."""

    FITS = (".fits", ".fit", ".fts")
    WORKBOOK = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
    NUMPY = (".npy", ".npz")
    LATEX = (".tex",)
    TEXT = ("",)

    @classmethod
    def of(cls, path: str) -> "Format":
        return next(kind for kind in cls if path.lower().removesuffix(".gz").endswith(kind.value))

    @property
    def is_text(self) -> bool:
        return self in (Format.LATEX, Format.TEXT)


def at_line(path: str, line: int, problem: str) -> str:
    return f"{path}, {'line' if Format.of(path).is_text else 'row'} {line}: {problem}."


def require_shape(path: str, rows: int, columns: int = 1, most_rows: int = MAX_ROWS) -> None:
    if rows > most_rows:
        raise WzgridError(f"{path} has too many rows: the limit is {most_rows:,}.")
    if columns > MAX_COLUMNS:
        raise WzgridError(f"{path} has too many columns: the limit is {MAX_COLUMNS:,}.")


def require_size(path: str, size: int, limit: int) -> None:
    if size > limit:
        raise WzgridError(f"{path} is too large: the limit here is {limit:,} bytes.")


def blocks(path: str, limit: int = MAX_TABLE_BYTES) -> Iterator[tuple[int, str]]:
    """Read whole lines, a few megabytes at a time, each block with the number of its first line."""
    opener = gzip.open if path.lower().endswith(".gz") else open
    line, size = 1, 0
    try:
        require_size(path, Path(path).stat().st_size, limit)
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as stream:
            while block := stream.read(_BLOCK) + stream.readline(limit):
                require_size(path, size := size + len(block), limit)
                if "\0" in block:
                    raise WzgridError(
                        f"{path} is not UTF-8 text: save it as CSV or plain text in UTF-8. The "
                        "name of a FITS file or a workbook must end as such, in .fits or .xlsx."
                    )
                yield line, block.replace("\N{NO-BREAK SPACE}", " ")
                line += block.count("\n")
    except (OSError, EOFError, zlib.error) as error:
        raise WzgridError(f"{path} cannot be read: {error}.") from error
