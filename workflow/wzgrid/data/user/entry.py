"""What the config says of a user's files, and how to ask it to say more."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import yaml

from wzgrid.core.arrays import Range
from wzgrid.core.errors import WzgridError

MOST_ASYMMETRY = 1e-3
"""In a correlation: more than rounding, and less than matters."""


class Matrix(StrEnum):
    """What a covariance file holds."""

    TOTAL = "total"
    SYSTEMATIC = "systematic"
    INVERSE = "inverse"


MEANINGS = {
    Matrix.TOTAL: "the whole covariance",
    Matrix.SYSTEMATIC: "systematics only, to which the squares of the table's errors are added",
    Matrix.INVERSE: "the inverse of the whole covariance",
}


def matrix_lines(*meanings: Matrix) -> list[str]:
    return [f"covariance_is: {meaning:10}  # {MEANINGS[meaning]}" for meaning in meanings]


@dataclass(frozen=True)
class Entry:
    table: str
    covariance: str | None = None
    covariance_is: str | None = None
    columns: Mapping[str, str | int] = field(default_factory=dict)
    """For each role, a column's name or its position from 1."""
    sheet: str | int | None = None
    """Which of the tables in a file that has several."""
    rdrag_fiducial: float | None = None
    scatter: float = 0.0
    """In magnitudes, to be added to each row's error in quadrature."""
    trust_errors: bool = False
    priors: Mapping[str, Range] = field(default_factory=dict, compare=False)
    """They decide whether a file is accepted, and never what it says."""

    def __post_init__(self) -> None:
        if self.covariance_is and not self.covariance:
            raise WzgridError("`covariance_is` needs a `covariance`.")

    @property
    def unlabelled_covariance(self) -> bool:
        return bool(self.covariance and not self.covariance_is)

    @property
    def files(self) -> list[str]:
        return [self.table, *filter(None, [self.covariance])]


def columns_line(columns: Mapping[str, Any]) -> str:
    """Write the `columns` key as a line of config."""
    flow = yaml.safe_dump(
        dict(columns), default_flow_style=True, sort_keys=False, allow_unicode=True, width=10_000
    )
    return f"columns: {flow.strip()}"


def unsettled(problem: str, *lines: str) -> WzgridError:
    """Make a refusal that ends with the lines of config of which one would settle it."""
    return WzgridError("\n    ".join([problem, *lines]))
