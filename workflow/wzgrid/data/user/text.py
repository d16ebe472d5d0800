"""A user's file as text, within a limit on its size."""

import gzip
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from wzgrid.core.errors import WzgridError

MAX_TABLE_BYTES = 100_000_000
COMMENT = re.compile(r'(?:^"?|(?<=\s)|,(?=# ))#(?![A-Z/0]+[!?]|N/A).*', re.MULTILINE)
"""Not a spreadsheet's #DIV/0! or #N/A, which must be reported."""
_BLOCK = 1 << 22


def at_line(path: str, line: int, problem: str) -> str:
    return f"{path}, line {line}: {problem}."


def require_size(path: str, size: int, limit: int) -> None:
    if size > limit:
        raise WzgridError(f"{path} is too large: the limit here is {limit:,} bytes.")


def blocks(path: str, limit: int = MAX_TABLE_BYTES) -> Iterator[tuple[int, str]]:
    """Whole lines, a few megabytes at a time, each block with the number of its first line."""
    opener = gzip.open if path.lower().endswith(".gz") else open
    line, size = 1, 0
    try:
        require_size(path, Path(path).stat().st_size, limit)
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as stream:
            while block := stream.read(_BLOCK) + stream.readline(limit):
                require_size(path, size := size + len(block), limit)
                if "\0" in block:
                    raise WzgridError(
                        f"{path} is not UTF-8 text: save it as CSV or plain text in UTF-8."
                    )
                yield line, block.replace("\N{NO-BREAK SPACE}", " ")
                line += block.count("\n")
    except (OSError, EOFError, zlib.error) as error:
        raise WzgridError(f"{path} cannot be read: {error}.") from error
