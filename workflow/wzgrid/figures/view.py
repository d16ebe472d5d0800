"""What a figure may read, and what it must say of its data."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from wzgrid.analysis.evidence import evidence_table
from wzgrid.analysis.planes import Planes, planes_path
from wzgrid.analysis.tables import (
    OK,
    model_label,
    origin_note,
    read_table,
    unfitted,
)
from wzgrid.core.arrays import Range
from wzgrid.cosmology.model import REFERENCE
from wzgrid.figures.kinds import Kind, Scope
from wzgrid.figures.lettering import legible, text_width
from wzgrid.figures.sheet import Sheet
from wzgrid.figures.style import plain
from wzgrid.inference.cell import Cell
from wzgrid.study.combination import Combination
from wzgrid.study.grid import Study

NO_FIT_MARK = "†"
FAILURE = "failed: see evidences.csv for the cause."
_MOST_NAMED = 4
_SHORT = 1.9
"""Combinations are named in full if none takes more inches than this."""


def where(table: pd.DataFrame, **wanted: str) -> pd.DataFrame:
    for column, value in wanted.items():
        table = table[table[column] == value]
    return table


@dataclass(frozen=True)
class View:
    study: Study
    kind: Kind
    model: str
    combinations: list[Combination]
    """Those that the figure shows."""

    @property
    def combination(self) -> Combination:
        (only,) = self.combinations
        return only

    @property
    def others(self) -> list[str]:
        """The models but LCDM."""
        return [model for model in self.study.models if model != REFERENCE]

    def table(self, name: str) -> pd.DataFrame:
        """The rows of this figure's combinations."""
        table = read_table(self.study, name)
        return table[table["combination"].isin(self.combinations)]

    @cached_property
    def evidences(self) -> pd.DataFrame:
        """For a figure of one model, its rows and LCDM's, made without any other model's cells."""
        if self.kind.scope == Scope.STUDY:
            return self.table("evidences")
        return evidence_table(self.study.varied("", [*self.combinations], models=[self.model]))

    @cached_property
    def finished(self) -> list[Combination]:
        """The combinations on which this figure's model has a checked result."""
        done = set(where(self.evidences, model=self.model, status=OK)["combination"])
        return [combination for combination in self.combinations if combination in done]

    def cell(self, combination: str) -> Cell:
        assert combination in self.finished
        return Cell.read(self.study.layout.cell(self.model, combination))

    @cached_property
    def planes(self) -> Planes:
        own = self.kind.scope == Scope.MODEL
        return Planes.read(planes_path(self.study, self.model if own else None))

    def limits(self, axis: str, default: Range) -> Range:
        """An axis's range under `figures.ranges`, if it has one."""
        low, high = self.study.config["figures"]["ranges"].get(axis, default)
        return low, high

    @property
    def z_limits(self) -> Range:
        return self.limits("z", (0, self.study.z_max))

    def label(self, combination: str) -> str:
        """A data set goes by its name if the fonts lack a letter of its label."""
        sources = (self.study.sources[name] for name in Combination(combination).names)
        return " + ".join(one.label if legible(one.label) else one.name for one in sources)

    def model_name(self, model: str) -> str:
        """Give a model's label as plain text, or its name if the fonts lack a letter of that."""
        label = model_label(self.study, model)
        return label if legible(label) else model

    def model_title(self, model: str) -> str:
        """Give the same for matplotlib, which would read mathtext in it."""
        return plain(self.model_name(model))

    @property
    def data_label(self) -> str:
        return self.label(self.combination)

    @property
    def cell_label(self) -> str:
        return f"{self.model_name(self.model)}: {self.data_label}"

    def failed_cell(self) -> Sheet:
        return Sheet.notice(self.cell_label, f"This cell {FAILURE}")

    @cached_property
    def _unfitted(self) -> dict[str, float]:
        return unfitted(self.evidences)

    def mark(self, combination: str) -> str:
        """What follows a combination's name, among others, if no model fits it."""
        return f" {NO_FIT_MARK}" * (combination in self._unfitted)

    def _no_fit(self) -> str:
        if self.kind.scope == Scope.STUDY:
            return "No model fits these data."
        if self.model == REFERENCE:
            return "ΛCDM does not fit these data."
        return f"Neither {self.model_name(self.model)} nor ΛCDM fits these data."

    def origin(self, combinations: Iterable[str]) -> str:
        return origin_note(self.study, {n for c in combinations for n in Combination(c).names})

    @property
    def warnings(self) -> list[str]:
        """Summaries or simulations among the data, data that no model fits, and failed cells."""
        if not self.combinations:
            return []
        found = [self.origin(self.combinations)]
        if self._unfitted:
            found.append(f"{NO_FIT_MARK} " * ("combination" not in self.kind.per) + self._no_fit())
        if self.kind.scope == Scope.STUDY and self.kind.per:
            failed = [
                *map(self.model_name, self.evidences["model"][self.evidences["status"] != OK])
            ]
            named = ", ".join(failed) if len(failed) <= _MOST_NAMED else f"{len(failed)} models"
            found += [f"{named} {FAILURE}"] * bool(failed)
        return found

    @cached_property
    def _letters(self) -> dict[str, str]:
        """The paper's, if they tell all of a grid's data sets apart."""
        letters = {name: self.study.sources[name].letter for name in self.study.dataset_names}
        distinct = all(letters.values()) and len({*letters.values()}) == len(letters) > 2
        return letters if distinct else {}

    @cached_property
    def _in_full(self) -> bool:
        return (
            len(self.combinations) == 1 or text_width(map(self.label, self.combinations)) < _SHORT
        )

    def short_label(self, combination: Combination) -> str:
        """A combination's name among the others: in full, the paper's letters, or what it adds."""
        always = self.study.config["always"]
        added = Combination.of(name for name in combination.names if name not in always)
        if self._in_full:
            label = self.label(combination)
        elif self._letters:
            label = "".join(self._letters[name] for name in combination.names)
        elif added:
            label = "+ " * bool(always) + self.label(added)
        else:
            label = "Base"
        return label + self.mark(combination)

    @property
    def key(self) -> str:
        """What it takes to read the short labels."""
        if self._in_full:
            return ""
        if self._letters:
            entries = (f"{x} = {self.label(n)}" for n, x in self._letters.items())
            return ";  ".join(entry.replace(" ", "\N{NO-BREAK SPACE}") for entry in entries)
        always = Combination.of(self.study.config["always"])
        return f"Base: {self.label(always)}" if always else ""
