"""What a figure may read: the study's outline and its tables."""

import csv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from wzgrid.analysis.planes import Planes
from wzgrid.analysis.tables import combination_label, origin_note
from wzgrid.core.arrays import Array


@dataclass(frozen=True)
class Table:
    """Rows of a CSV file. Importing pandas would cost as much as drawing most figures."""

    header: list[str]
    rows: list[list[str]]

    @classmethod
    def read(cls, path: str) -> Self:
        with open(path, newline="", encoding="utf-8") as stream:
            header, *rows = csv.reader(stream)
        return cls(header, rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> Array:
        return np.array([float(value or "nan") for value in self.text(column)])

    def text(self, column: str) -> list[str]:
        return [row[at] for at in [self.header.index(column)] for row in self.rows] if self else []

    def distinct(self, column: str) -> list[str]:
        return list(dict.fromkeys(self.text(column)))

    def number(self, column: str) -> float:
        """The value in a table of one row."""
        return self[column].item()

    def where(self, **wanted: str) -> Self:
        rows = self.rows
        for column, value in wanted.items():
            at = self.header.index(column) if rows else 0
            rows = [row for row in rows if row[at] == value]
        return type(self)(self.header, rows)


@dataclass(frozen=True)
class View:
    settings: dict[str, Any]
    files: list[str]
    model: str = ""
    combination: str = ""

    @property
    def outline(self) -> dict[str, Any]:
        return self.settings["outline"]

    @property
    def extensions(self) -> list[str]:
        """The models other than LCDM."""
        return self.outline["models"][1:]

    def path(self, stem: str) -> str:
        return next(path for path in self.files if Path(path).stem == stem)

    def table(self, name: str) -> Table:
        """A table, cut to this figure's combination if it has one."""
        table = Table.read(self.path(name))
        return table.where(combination=self.combination) if self.combination else table

    @cached_property
    def planes(self) -> Planes:
        return Planes.read(self.path("planes"))

    @property
    def data_label(self) -> str:
        return combination_label(self.outline, self.combination)

    @property
    def origin(self) -> str:
        names = self.combination.split("+") if self.combination else self.outline["datasets"]
        return origin_note(self.outline, names)

    @cached_property
    def _lettered(self) -> bool:
        letters = [described["letter"] for described in self.outline["datasets"].values()]
        return all(letters) and len(set(letters)) == len(letters) > 2

    def short_label(self, combination: str) -> str:
        """A combination's name among the others: the paper's letters, or what it adds."""
        names, always = combination.split("+"), self.outline["always"]
        if self._lettered:
            return "".join(self.outline["datasets"][name]["letter"] for name in names)
        added = "+".join(name for name in names if name not in always)
        if not added:
            return "Base"
        return ("+ " if always else "") + combination_label(self.outline, added)

    @property
    def key(self) -> str:
        """What it takes to read the short labels."""
        if self._lettered:
            described = self.outline["datasets"].values()
            entries = (f"{entry['letter']} = {entry['label']}" for entry in described)
            return ";  ".join(entry.replace(" ", "\N{NO-BREAK SPACE}") for entry in entries)
        always = "+".join(self.outline["always"])
        return f"Base: {combination_label(self.outline, always)}" if always else ""
