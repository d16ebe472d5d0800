"""The kinds of data set that are read from a user's files.

Each imports its reader late, since planning a study must not wait for pandas and scipy.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from wzgrid.core.arrays import Range
from wzgrid.core.errors import concerning
from wzgrid.core.files import sha256
from wzgrid.data.dataset import DataSet
from wzgrid.data.download import Store
from wzgrid.data.likelihood import DISTANCES, Family, Likelihood
from wzgrid.data.supernovae import LOWEST_HUBBLE_FLOW, Cut, HubbleDiagram, Supernovae
from wzgrid.data.terms import Gaussian
from wzgrid.data.user.entry import Entry
from wzgrid.data.user.names import GROWTH_RATE, SPELLINGS, plain
from wzgrid.data.user.text import Format, blocks
from wzgrid.theory.products import Accuracy, Product


@dataclass(frozen=True, kw_only=True)
class FromFiles(Likelihood):
    table_key: ClassVar[str] = "table"
    entry: Entry

    @classmethod
    def declared(cls, name: str, config: dict[str, Any], priors: Mapping[str, Range]) -> Self:
        given = {key.name: config[key.name] for key in fields(Entry) if key.name in config}
        with concerning(f"datasets.{name}"):
            entry = Entry(**given | {"table": config[cls.table_key]}, priors=priors)
            return cls(name=name, label=name, entry=entry)._completed(config)

    def _completed(self, config: dict[str, Any]) -> Self:
        return self

    @property
    def files(self) -> list[str]:
        return self.entry.files

    def _data(self, term: Gaussian, notes: list[str]) -> DataSet:
        return DataSet(self.name, [term], {path: sha256(path) for path in self.files}, notes=notes)


@dataclass(frozen=True, kw_only=True)
class BaoFile(FromFiles):
    table_key: ClassVar[str] = "mean"
    products: frozenset[Product] = DISTANCES
    family: Family = field(default=Family.BAO, compare=False)

    def _completed(self, config: dict[str, Any]) -> Self:
        """Read a file now if it may have rows of f sigma8, which decide what a cell samples."""
        if not (Path(self.entry.table).is_file() and self._may_hold_growth()):
            return self
        from wzgrid.data.user.bao import bao_rows

        if GROWTH_RATE not in bao_rows(self.entry).quantities:
            return self
        return replace(
            self, products=self.products | {Product.F_SIGMA8}, accuracy=Accuracy.STANDARD
        )

    def _may_hold_growth(self) -> bool:
        """Look for f sigma8 without parsing the file, so a comment can make this true."""
        if GROWTH_RATE in self.entry.columns or not Format.of(self.entry.table).is_text:
            return True
        return any(re.search(SPELLINGS[GROWTH_RATE], plain(x)) for _, x in blocks(self.entry.table))

    def build(self, store: Store, parent: DataSet | None) -> DataSet:
        from wzgrid.data.user.bao import read_bao

        with concerning(f"datasets.{self.name}"):
            return self._data(*read_bao(self.entry))


@dataclass(frozen=True, kw_only=True)
class HubbleFile(FromFiles):
    products: frozenset[Product] = DISTANCES
    family: Family = field(default=Family.EXPANSION, compare=False)

    def build(self, store: Store, parent: DataSet | None) -> DataSet:
        from wzgrid.data.user.expansion import read_hubble

        with concerning(f"datasets.{self.name}"):
            return self._data(*read_hubble(self.entry))


@dataclass(frozen=True, kw_only=True)
class SupernovaFile(Supernovae, FromFiles):
    cut: Cut = Cut(LOWEST_HUBBLE_FLOW)

    def _completed(self, config: dict[str, Any]) -> Self:
        cut = Cut(config.get("z_min", self.cut.z_min), config.get("z_max", np.inf))
        return replace(self, cut=cut)

    def build(self, store: Store, parent: DataSet | None) -> DataSet:
        with concerning(f"datasets.{self.name}"):
            return self._read(self.entry, self.cut)

    def within(self, store: Store, cut: Cut) -> DataSet:
        # The whole sample has been held against its errors, and is the better test of them.
        return self._read(replace(self.entry, trust_errors=True), self.cut & cut)

    def diagram(self, store: Store) -> HubbleDiagram:
        from wzgrid.data.user.magnitudes import read_diagram

        return read_diagram(replace(self.entry, trust_errors=True), self.cut)[1]

    def _read(self, entry: Entry, cut: Cut) -> DataSet:
        from wzgrid.data.user.magnitudes import read_supernovae

        return self._data(*read_supernovae(entry, cut))


KINDS: dict[str, type[FromFiles]] = {
    "bao": BaoFile,
    "hubble": HubbleFile,
    "supernovae": SupernovaFile,
}
