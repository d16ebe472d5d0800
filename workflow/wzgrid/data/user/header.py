"""Which line above a table names its columns."""

import re
from collections.abc import Iterator
from itertools import takewhile

import numpy as np
import pandas as pd

from wzgrid.core.errors import WzgridError
from wzgrid.data.user.cells import BLANKS, mostly_numbers, split_line, to_numbers
from wzgrid.data.user.names import Vocabulary, plain, role_of
from wzgrid.data.user.text import COMMENT

MAX_REDSHIFT = 20
_OTHER_VARIABLES = {"a", "e", "t", "var", "variance", "weight"}
"""They fill no role, but a line with them in it is a header and not a title."""
_PROSE = {"and", "are", "is", "of", "in", "the", "with", "from", "for", "by", "versus", "vs"}
_SCALED = re.compile(r"^\W*z\b.*(%|percent|variance|²|\^2\b|1 ?\+ ?z)", re.IGNORECASE)


def header_of(
    path: str, cells: pd.DataFrame, above: list[str], vocabulary: Vocabulary, wanted: set[str]
) -> list[str]:
    """The line as wide as the table that names the most; empty if there is none.

    `wanted` are the plain names that the config asks for.
    """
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
    return [
        f"{name} [{unit.strip('[]()')}]" for name, unit in zip(best, units, strict=False)
    ] or best


def _readings(line: str, cells: pd.DataFrame, vocabulary: Vocabulary) -> Iterator[list[str]]:
    """A header need not be separated as its rows are."""
    text = COMMENT.sub("", re.sub(r"^\s*#+ *", "", line))
    # DESI's files spell theirs as: # [z] [value at z] [quantity]
    text = re.sub(r"^\[.*]\s*$", lambda match: re.sub(r"[][]", '"', match[0]), text)
    for separator in ";|\t,":
        yield _without_empty_columns(split_line(text, separator), cells, vocabulary)
    yield re.split(r"\s*\t\s*|\s{2,}", text.strip())
    joined = re.sub(r"\s*([/*^])\s*", r"\1", text)
    yield split_line(re.sub(r"\s*[\[(].*?[\])]", _without_blanks, joined), BLANKS)


def _without_empty_columns(
    words: list[str], cells: pd.DataFrame, vocabulary: Vocabulary
) -> list[str]:
    """A spreadsheet may name further columns, which no row fills."""
    known = [*takewhile(lambda word: role_of(word, vocabulary), words)]
    return known if len(known) == cells.shape[1] else words


def _without_blanks(match: re.Match[str]) -> str:
    return "".join(match[0].split())


def _fitted(words: list[str], cells: pd.DataFrame, vocabulary: Vocabulary) -> list[str]:
    """A name for each column, or none."""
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
    """CosmoMC's lcparam files have a spare name at the end, and Moresco's tables one at the start.

    It is left out only if the numbers show at which end it is.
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
    """How many of the words speak of a column. Zero for a title."""
    roles = [role_of(word, vocabulary) for word in words]
    if "z" not in roles and _PROSE.intersection(map(str.lower, words)):
        return 0
    asked = [plain(word) in wanted for word in words]
    hints = [
        any(
            part.lower() in _OTHER_VARIABLES or role_of(part, vocabulary)
            for part in re.findall(r"[^\W\d_]+", word)
        )
        for word in words
    ]
    count = sum(map(any, zip(roles, asked, hints, strict=True)))
    is_header = count >= 2 or "z" in roles or any(asked) or (any(roles) and not commented)
    return count if is_header else 0
