"""A user's table, and which column fills each role. Every complaint names the file and line."""

import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError
from wzgrid.data.user.delimited import MAX_REDSHIFT, delimited_table, mostly_numbers, to_numbers
from wzgrid.data.user.entry import Entry, Matrix, columns_line, unsettled
from wzgrid.data.user.formats import AAS_TABLE, aas_table, fits_table, workbook_lines
from wzgrid.data.user.latex import LATEX_TABLE, latex_lines
from wzgrid.data.user.names import ERROR, Vocabulary, error_of, plain
from wzgrid.data.user.text import MAX_ROWS, Format, at_line, blocks, require_shape

_WHOLE = "(?:tot(?:al)?|final|renorm|diag)?"
"""Endings of an error's name that leave it the whole error."""
_SUPERSEDING = "(?:renorm|final)"
"""SNANA's MUERR_RENORM, or MUERR_FINAL, is MUERR with likely contaminants weighted down."""
_NO_RIVAL = re.compile(
    r"(stat|sys|vpec|pec|raw|lens|int|met|z|lo|hi|up|plus|minus|flag|var|pct|percent|frac|rel).*"
)
"""Endings that make it a part of the error, or no standard deviation."""
_LOPSIDED = r"^[\d.]+\s*(?:±|\^?\+[\d.]+[\s_/]*-|_-[\d.]+\s*\^)"
"""A value with several errors, or with an asymmetric one."""
_THOUSANDS = r"[1-9]\d{0,2},\d{3}"
"""Beside numbers with decimal points, this has two readings."""
_WITH_ERROR = r"^\s*([-+−]?[\d.,][\d.,eE+-]*)\s*(?:±|\+/-)\s*([\d.,][\d.,eE+-]*)\s*$"


@dataclass(frozen=True)
class Table:
    entry: Entry
    cells: pd.DataFrame
    """Text, indexed by line."""
    names: list[str]
    """Empty without a header."""
    vocabulary: Vocabulary
    chosen: dict[str, int] = field(default_factory=dict)
    """The column of each role that has one so far."""
    unused: Array | bool = False
    """The rows that a cut leaves out, of which nothing is required."""

    @classmethod
    def read(cls, entry: Entry, vocabulary: Vocabulary, most_rows: int = MAX_ROWS) -> Self:
        """Read the table, and choose the columns that the config names."""
        cells, names = _cells_and_names(entry, vocabulary)
        if cells.empty:
            raise WzgridError(f"{entry.table} has no rows of numbers.")
        require_shape(entry.table, len(cells), most_rows=most_rows)
        table = cls(entry, *_with_errors_apart(cells, names), vocabulary)
        for role, column in entry.columns.items():
            at = table._position(role, column)
            for other, taken in table.chosen.items():
                if taken == at and {role, other} != {"z", "zhel"}:
                    raise WzgridError(f"`columns` gives {other} and {role} the same column.")
            table.chosen[role] = at
        return table

    def _position(self, role: str, column: str | int) -> int:
        if column in self.names and self.names.count(str(column)) == 1:
            return self.names.index(str(column))
        if str(column).isdecimal():
            found = [at for at in self.cells if at + 1 == int(column)]
        else:
            found = [at for at, name in enumerate(self.plain_names) if name == plain(str(column))]
        if len(found) != 1:
            raise WzgridError(
                f"columns.{role} is {column!r}, which is not one column. {self.contents}"
            )
        return found[0]

    @property
    def path(self) -> str:
        return self.entry.table

    @property
    def lines(self) -> Array:
        return self.cells.index.to_numpy()

    def column(self, at: int) -> Array:
        return to_numbers(self.cells[at])

    @cached_property
    def plain_names(self) -> list[str]:
        return [plain(name) for name in self.names]

    @cached_property
    def numeric(self) -> list[int]:
        return [at for at in self.cells if mostly_numbers(self.cells[at])]

    @property
    def contents(self) -> str:
        if self.names:
            return f"The columns of {self.path} are {', '.join(self.names)}."
        width, line = self.cells.shape[1], self.cells.index[0]
        return at_line(self.path, line, f"{width} columns, and no header of that width")

    def key(self, at: int) -> str | int:
        """Give what `columns` would call a column."""
        unique = self.names and self.names[at] and self.names.count(self.names[at]) == 1
        return self.names[at] if unique else at + 1

    def label(self, at: int) -> str:
        return key if isinstance(key := self.key(at), str) else f"column {key}"

    def named(self, pattern: str) -> list[int]:
        """Find the columns with such a plain name."""
        return [at for at, name in enumerate(self.plain_names) if re.fullmatch(pattern, name)]

    def matching(self, pattern: str) -> list[int]:
        """Find the columns with such a plain name that have no role yet."""
        return [at for at in self.named(pattern) if at not in self.chosen.values()]

    def pattern(self, at: int) -> str:
        return re.escape(self.plain_names[at])

    def choose(self, *roles: str) -> None:
        """Choose each role's column by its name, unless the config has chosen one."""
        for role in roles:
            for pattern in self.vocabulary[role]:
                if role not in self.chosen:
                    self.choose_among(role, self.matching(pattern))

    def choose_among(self, role: str, candidates: list[int]) -> None:
        if len({tuple(self.cells[at]) for at in candidates}) > 1:
            raise unsettled(
                f"In {self.path}, {' and '.join(map(self.label, candidates))} could each be "
                f"the {role}. Say which, with one of:",
                *(self.line(self.chosen | {role: at}) for at in candidates),
            )
        if candidates:
            self.chosen[role] = candidates[0]

    def errors_named(self, value: str) -> list[int]:
        """Find the columns that are the whole error of a value, whose name is a pattern."""
        found = self.matching(f"(?:{ERROR}|{error_of(value)}){_WHOLE}")
        return [at for at in found if not self.matching(self.pattern(at) + _SUPERSEDING)]

    def choose_error(self, value: str) -> None:
        if "error" in self.chosen or not (found := self.errors_named(value)):
            return
        if not self.needs_errors:  # They will only be compared with the covariance.
            self.chosen["error"] = found[0]
            return
        qualified = f"(?:(?:{value}){ERROR}|{ERROR}(?:{value}))"
        known = self.matching(qualified + _WHOLE) + self.matching(qualified + _NO_RIVAL.pattern)
        rivals = [at for at in self.matching(qualified + "[a-z]+") if at not in known]
        self.choose_among("error", found + [at for at in rivals if at in self.numeric])

    @property
    def needs_errors(self) -> bool:
        return not self.entry.covariance or self.entry.covariance_is == Matrix.SYSTEMATIC

    def choose_in_order(self, *roles: str) -> None:
        """Give roles to the columns of a table with no header, if they can be no others.

        The last role is optional.
        """
        if not (self.names or self.entry.columns):
            used = [at for at in self.cells if at in self.numeric or at < len(roles) - 1]
            used = [at for at in used if at not in self.chosen.values() and any(self.cells[at])]
            if len(used) <= len(roles):
                self.chosen.update(zip(roles, used, strict=False))

    def require_roles(self, *roles: str) -> None:
        """Require a column for each role, and for the error unless a covariance holds it."""
        self.require_columns(*roles, *(["error"] if self.needs_errors else []))

    def require_columns(self, *needed: str) -> None:
        if not (missing := [role for role in needed if role not in self.chosen]):
            return
        lopsided = self.cells.apply(lambda column: column.str.contains(_LOPSIDED)).any(axis=1)
        if lopsided.any():
            problem = "a value must have one symmetric error, as in 69 ± 12, or a column for it"
            raise WzgridError(at_line(self.path, lopsided.idxmax(), problem))
        example: dict[str, int] = {}
        for role in needed:
            taken = [*self.chosen.values(), *example.values()]
            free = [at for at in self.cells if (at in self.numeric) != (role == "quantity")]
            free = [at for at in free if at not in taken]
            later = [at for at in free if at > max(example.values(), default=-1)]
            candidates = later if role == "error" else later + free
            example[role] = self.chosen.get(role, candidates[0] if candidates else -1)
        problem = f"{self.contents} None is known to be the plain {' or '.join(missing)}"
        if "error" in missing and not self.entry.covariance:
            problem += ", and no `covariance` is given"
        if -1 in example.values():
            raise WzgridError(f"{problem}.")
        advice = "Say which column is which, by name or by position from 1, as in:"
        if self.names:
            nearest = " or ".join(self.label(example[role]) for role in missing)
            advice = (
                f"If {nearest} is a percentage, a variance, or scaled in any way, convert and "
                "rename it. Only if it is not, say which column is which, as in:"
            )
        raise unsettled(f"{problem}. {advice}", self.line(example))

    def line(self, chosen: dict[str, int]) -> str:
        return columns_line({role: self.key(at) for role, at in chosen.items()})

    def require(self, holds: Array, role: str, problem: str) -> None:
        """Refuse the first row in which something fails to hold. `problem` has {} for the cell."""
        failed = self.cells[self.chosen[role]][~(holds | self.unused)]
        if len(failed):
            problem = problem.format(repr(failed.iloc[0]))
            raise WzgridError(at_line(self.path, failed.index[0], problem))

    def values(self, role: str) -> Array:
        """Parse a role's cells, with NaN for what is no number, or if it has no column."""
        if role not in self.chosen:
            return np.full(len(self.cells), np.nan)
        grouped = self.cells[self.chosen[role]].str.fullmatch(_THOUSANDS).to_numpy(bool)
        if grouped.any() and any("." in "".join(self.cells[at]) for at in self.chosen.values()):
            self.require(~grouped, role, "the comma in {} may mark thousands or decimals")
        return self.column(self.chosen[role])

    def numbers(self, role: str) -> Array:
        values = self.values(role)
        self.require(np.isfinite(values), role, role + " is {}, not a finite number")
        return values

    def positive(self, role: str) -> Array:
        values = self.numbers(role)
        self.require(values > 0, role, role + " is {}, but must be positive")
        return values

    def errors(self) -> Array:
        """Give the errors: zero may stand beside other errors, and anything beside total ones."""
        if not (self.entry.covariance or self.entry.scatter):
            return self.positive("error")
        if self.needs_errors:
            self.require(self.numbers("error") >= 0, "error", "error is {}, which is negative")
        return self.values("error")

    def redshifts(self, role: str = "z", least: float | None = None) -> Array:
        """Give the redshifts, which must be positive, or else no lower than `least`."""
        z = self.numbers(role)
        self.require(z >= (least or 0), role, "the redshift {} is negative")
        self.require((z > 0) | (least is not None), role, "a distance at redshift {} is zero")
        self.require(z <= MAX_REDSHIFT, role, f"the redshift {{}} is above {MAX_REDSHIFT}")
        return z

    def account(self, used: int, condition: str = "") -> str:
        """Say in a sentence what was read."""
        rows = len(self.cells)
        count = f"{rows} row{'s' * (rows > 1)}" if used == rows else f"{used} of {rows} rows"
        roles = [role for role in self.chosen if role != "error" or self.needs_errors]
        labels = {
            role: self.label(self.chosen[role])
            for role in sorted(roles, key=self.chosen.__getitem__)
        }
        sources = (name if name == role else f"{name} as {role}" for role, name in labels.items())
        return f"{count} of {self.path}{condition}, using {', '.join(sources)}."


def _cells_and_names(entry: Entry, vocabulary: Vocabulary) -> tuple[pd.DataFrame, list[str]]:
    """Read a table in any format as cells of text, with their names if it has a header."""
    path, kind = entry.table, Format.of(entry.table)
    if kind == Format.FITS:
        return fits_table(path, entry.sheet)
    text = "" if kind == Format.WORKBOOK else "".join(block for _, block in blocks(path))
    if AAS_TABLE.search(text):
        return aas_table(path, text)
    lines: Iterable[tuple[int, str]]
    if kind == Format.WORKBOOK:
        lines = enumerate(workbook_lines(path, entry.sheet), 1)
    elif kind == Format.LATEX or LATEX_TABLE.search(text):
        lines = latex_lines(path, text, entry.sheet)
    else:
        lines = enumerate((line.rstrip("\n") for line in io.StringIO(text)), 1)
    wanted = {plain(name) for name in entry.columns.values() if isinstance(name, str)}
    return delimited_table(path, lines, vocabulary, wanted)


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
