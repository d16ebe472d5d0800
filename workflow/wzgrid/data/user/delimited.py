"""Find the cells and the header in the lines of a table, among titles, units and comments."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError
from wzgrid.data.user.names import Vocabulary, plain, role_of
from wzgrid.data.user.text import COMMENT, at_line, require_shape

_MAX_TITLES = 1000
_BLANKS = " "
"""The separator that stands for any run of spaces and tabs."""
_AS_PYTHON = str.maketrans("\N{MINUS SIGN},dD", "-.ee")
_TOTALS = r"(?i)(grand )?(totals?|sum|average):?"
_QUOTED = re.compile(r'"[^"]*"')
_SPACED_NUMBERS = r"(?:^|\t) *[^\t ]+ +[-+]?\d+\.\d+ *(?:\t|$)|(?:^|\t) *[-+]?\d[\d.eE+-]* +[\w-]"
"""A cell between tabs that is really two."""
MAX_REDSHIFT = 20
_OTHER_VARIABLES = {"a", "e", "t", "var", "variance", "weight"}
"""They fill no role, but a line with them in it is a header and not a title."""
_PROSE = {"and", "are", "is", "of", "in", "the", "with", "from", "for", "by", "versus", "vs"}
_SCALED = re.compile(r"^\W*z\b.*(%|percent|variance|²|\^2\b|1 ?\+ ?z)", re.IGNORECASE)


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
    text = " ".join(line.split()) if separator == _BLANKS else line
    reader = csv.reader(
        [text[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True
    )
    return [cell.strip() for cell in next(reader, [])]


def _filled_width(cells: list[str]) -> int:
    return next((width for width in range(len(cells), 0, -1) if cells[width - 1]), 0)


def _split_filled(line: str, separator: str) -> list[str]:
    """Split a line into cells, without the empty ones at its end."""
    cells = _split(line, separator)
    return cells[: _filled_width(cells)]


def is_title(cells: list[str], like: list[str]) -> bool:
    """Tell a title from a row of data `like` another, even from a row with a mistake in it."""
    numeric = ~np.isnan(to_numbers(cells))
    decimals = sum(not cell.isdigit() for cell in np.array(cells, object)[numeric])
    aligned = len(cells) == len(like) and (numeric & ~np.isnan(to_numbers(like))).sum() >= 2
    return not (numeric[:1].any() or decimals >= 2 or aligned or 2 * numeric.sum() > len(cells))


def delimited_table(
    path: str, lines: Iterable[tuple[int, str]], vocabulary: Vocabulary, wanted: set[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Give the cells, and their names if any. `wanted` are plain names that the config asks for."""
    cells, above = _cells(path, lines)
    # A header may or may not name the empty columns at the end.
    filled = cells.iloc[:, : np.flatnonzero((cells != "").any())[-1] + 1]
    names = _header(path, filled, above, vocabulary, wanted)
    if not names and filled.shape != cells.shape:
        names = _header(path, cells, above, vocabulary, wanted)[: filled.shape[1]]
    return filled, names


def _cells(path: str, lines: Iterable[tuple[int, str]]) -> tuple[pd.DataFrame, list[str]]:
    """Give the rows, indexed by their lines in the file, and the titles and comments above them."""
    leading: list[tuple[int, str]] = []
    bare: list[Line] = []
    for number, line in lines:
        if line.strip(' \t,;"') and len(bare) <= _MAX_TITLES:
            leading.append((len(bare), line))
        if (text := COMMENT.sub("", line).strip()).strip(' \t,;"'):
            bare.append(Line(number, text))
            require_shape(path, len(bare) - _MAX_TITLES)
    separator = _separator(bare[len(bare) // 2 :])
    last = _split_filled(bare[-1].text, separator) if bare else []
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
    ways = [(_split_filled(line, separator), like), (re.split(r'[\s;|"±]+|,(?!\d+\s)', line), [])]
    return not all(is_title(cells, other) for cells, other in ways)


def _unquoted(rows: list[Line]) -> list[str]:
    return [_QUOTED.sub("q", row.text) for row in rows]


def _separator(rows: list[Line]) -> str:
    texts = _unquoted(rows)
    usual = (mark for mark in ";|\t," if 2 * sum(mark in text for text in texts) > len(rows))
    return next(usual, _BLANKS)


def _tabs(rows: list[Line], above: list[str]) -> tuple[list[Line], str]:
    """Close up runs of tabs, which only align columns unless a header has a name for every tab."""
    texts = _unquoted(rows)
    if any("\t" not in text or re.search(_SPACED_NUMBERS, text) for text in texts):
        return rows, _BLANKS
    width = max(text.count("\t") for text in texts) + 1
    if any(sum(map(bool, _split_filled(line, "\t"))) >= width for line in above):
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
    if separator == _BLANKS and np.ptp(widths):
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


def _header(
    path: str, cells: pd.DataFrame, above: list[str], vocabulary: Vocabulary, wanted: set[str]
) -> list[str]:
    """Find the line as wide as the table that names the most, and add any units under it."""
    best: list[str] = []
    units: list[str] = []
    most = 0
    for line in above:
        commented = not COMMENT.sub("", line).strip()
        readings = [_fitted(w, cells, vocabulary) for w in _readings(line, cells, vocabulary)]
        scores = [_score(words, commented, vocabulary, wanted) for words in readings]
        if max(scores) >= max(most, 1):
            most, best, units = max(scores), readings[np.argmax(scores)], []
        elif best and not commented:
            if re.search(r"\d[.,]\d", line):
                raise WzgridError(f"{path}: {line.strip()!r} is not a row of numbers.")
            units = next(filter(None, readings), [])
    if not best and above and _SCALED.search(above[-1]):
        return [above[-1].strip("# ")] * cells.shape[1]
    if not units:
        return best
    return [f"{name} [{unit.strip('[]()')}]" for name, unit in zip(best, units, strict=True)]


def _readings(line: str, cells: pd.DataFrame, vocabulary: Vocabulary) -> Iterator[list[str]]:
    """Split a line in every usual way, since a header need not be separated as its rows are."""
    text = COMMENT.sub("", re.sub(r"^\s*#+ *", "", line))
    # DESI's files spell theirs as: # [z] [value at z] [quantity]
    text = re.sub(r"^\[.*]\s*$", lambda match: re.sub(r"[][]", '"', match[0]), text)
    for separator in ";|\t,":
        words = _split_filled(text, separator)
        # A spreadsheet may name further columns, which no row fills.
        known = [*takewhile(lambda word: role_of(word, vocabulary), words)]
        yield known if len(known) == cells.shape[1] else words
    yield re.split(r"\s*\t\s*|\s{2,}", text.strip())
    joined = re.sub(r"\s*([/*^])\s*", r"\1", text)
    joined = re.sub(r"\s*[\[(].*?[\])]", lambda unit: "".join(unit[0].split()), joined)
    yield _split_filled(joined, _BLANKS)


def _fitted(words: list[str], cells: pd.DataFrame, vocabulary: Vocabulary) -> list[str]:
    """Give a name for each column, or none."""
    width = cells.shape[1]
    if len(words) == width:
        return words
    if len(words) == width + 1 and (rest := _without_spare(words, cells, vocabulary)):
        return rest
    # Columns of text may go unnamed.
    if 0 < len(words) < width and all(role_of(word, vocabulary) for word in words):
        numeric = [at for at in cells if mostly_numbers(cells[at])]
        if len(numeric) == len(words):
            return [words[numeric.index(at)] if at in numeric else "" for at in cells]
    return []


def _without_spare(words: list[str], cells: pd.DataFrame, vocabulary: Vocabulary) -> list[str]:
    """Leave out a spare name, if the numbers show at which end it is.

    CosmoMC's lcparam files have one at the end, and Moresco's tables one at the start.
    """
    ends = [(words[-1], words[:-1]), (words[0], words[1:])]
    possible = [
        rest
        for spare, rest in ends
        if not role_of(spare, vocabulary) and _suits(rest, cells, vocabulary)
    ]
    return possible[0] if len(possible) == 1 else []


def _suits(names: list[str], cells: pd.DataFrame, vocabulary: Vocabulary) -> bool:
    roles = {at: role for at, name in enumerate(names) if (role := role_of(name, vocabulary))}
    for at, role in roles.items():
        if role not in ("quantity", "error", "zhel", "correlation"):
            typical = pd.Series(to_numbers(cells[at])).median()
            if not 0 < typical <= (MAX_REDSHIFT if role == "z" else np.inf):
                return False
    return len(roles) >= min(3, len(names))


def _score(words: list[str], commented: bool, vocabulary: Vocabulary, wanted: set[str]) -> int:
    """Count the words that speak of a column. A title has none."""
    roles = [role_of(word, vocabulary) for word in words]
    if "z" not in roles and _PROSE.intersection(map(str.lower, words)):
        return 0
    asked = [plain(word) in wanted for word in words]
    parts = [re.findall(r"[^\W\d_]+", word.lower()) for word in words]
    hints = [any(x in _OTHER_VARIABLES or role_of(x, vocabulary) for x in one) for one in parts]
    count = sum(map(any, zip(roles, asked, hints, strict=True)))
    is_header = count >= 2 or "z" in roles or any(asked) or (any(roles) and not commented)
    return count if is_header else 0
