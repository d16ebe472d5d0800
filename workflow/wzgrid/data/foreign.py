"""`kind: cobaya`: a likelihood that cobaya evaluates."""

from dataclasses import dataclass
from typing import Any

from wzgrid.data.dataset import DataSet
from wzgrid.data.download import Store
from wzgrid.data.likelihood import DISTANCES, Likelihood
from wzgrid.theory.products import PRIMARY


@dataclass(frozen=True, kw_only=True)
class Foreign(Likelihood):
    entry: dict[str, Any]

    def build(self, store: Store, parent: DataSet | None) -> DataSet:
        return DataSet(self.name, [])


def foreign(name: str, entry: dict[str, Any], parent: Likelihood | None) -> Likelihood:
    products = frozenset(PRIMARY) if entry.get("cmb") else DISTANCES
    credit = f"cobaya's {', '.join(entry['likelihood'])}"
    return Foreign(name=name, label=name, credit=credit, entry=entry, products=products)
