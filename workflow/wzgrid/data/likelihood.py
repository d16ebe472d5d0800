"""What a data set declares of itself, before any of its numbers are read."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from wzgrid.core.files import sha256
from wzgrid.core.fingerprint import fingerprint
from wzgrid.cosmology.basis import Basis
from wzgrid.cosmology.parameters import Parameter
from wzgrid.data.dataset import DataSet
from wzgrid.data.download import Store
from wzgrid.data.terms import Term
from wzgrid.theory.products import Accuracy, Product

DISTANCES = frozenset({Product.DISTANCE, Product.HUBBLE})


class Family(StrEnum):
    CMB = "CMB"
    LENSING = "CMB lensing"
    BAO = "BAO"
    SUPERNOVAE = "supernovae"
    EXPANSION = "expansion rate"
    OTHER = "other"


class Origin(StrEnum):
    MEASURED = "measured"
    SUMMARY = "summary"
    SIMULATED = "simulated"


class Overlap(StrEnum):
    """Why two data sets that share one cannot be combined."""

    CMB_SKY = "measure the same CMB sky"
    SUPERNOVAE = "share supernovae, or may"
    GALAXIES = "cover much of the same volume with galaxies"
    QUASARS_AND_FOREST = "cross-correlate many of the same quasars with the forest"
    FOREST = "use many of the same Lyman-alpha sight lines"


@dataclass(frozen=True, kw_only=True)
class Likelihood(ABC):
    """Fields that take no part in comparisons change no number, and so no fingerprint."""

    name: str
    products: frozenset[Product] = frozenset()
    reads: frozenset[str] = frozenset()
    """Base or derived parameters that it measures directly."""
    nuisance: tuple[Parameter, ...] = ()
    accuracy: Accuracy = Accuracy.PAPER
    form: str = ""
    """Which of `DataSet.forms` serves; empty for the plain terms."""
    label: str = field(compare=False)
    credit: str = field(default="supplied by the user", compare=False)
    family: Family = field(default=Family.OTHER, compare=False)
    origin: Origin = field(default=Origin.MEASURED, compare=False)
    overlaps: frozenset[str] = field(default=frozenset(), compare=False)
    letter: str = field(default="", compare=False)
    """The name that Hee et al. use."""

    @abstractmethod
    def build(self, store: Store, parent: DataSet | None) -> DataSet:
        """Read or make the numbers. `parent` holds those of the `parent` likelihood."""

    @property
    def parent(self) -> "Likelihood | None":
        """The data set that this one is cut from or simulated like."""
        return None

    @property
    def files(self) -> list[str]:
        """The user's files that it reads."""
        return []

    @property
    def all_overlaps(self) -> frozenset[str]:
        """With what it shares with its own subsets."""
        return self.overlaps | {f"hold the same measurements of {self.name}"}

    @property
    def basis(self) -> Basis:
        """The least that a cell must sample for it."""
        bases = [product.basis for product in self.products]
        return Basis.covering([*bases, *map(Basis.for_parameter, self.reads)])

    def beside(self, others: "list[Likelihood]") -> "Likelihood":
        """The form that it takes in a combination with these."""
        return self

    def used(self, data: DataSet) -> DataSet:
        """Its data in this form, ready to evaluate."""
        return data.in_form(self.form, self.accuracy)

    @cached_property
    def fingerprint(self) -> str:
        """Of its settings and files."""
        parent = self.parent and self.parent.fingerprint
        return fingerprint(self, [sha256(path) for path in self.files], parent)


@dataclass(frozen=True, kw_only=True)
class Released(Likelihood):
    """A built-in data set."""

    read: Callable[[Store], list[Term]] = field(compare=False)

    def build(self, store: Store, parent: DataSet | None) -> DataSet:
        return DataSet(self.name, self.read(store), dict(store.checksums))


def built(likelihood: Likelihood, downloads: str) -> DataSet:
    """Its numbers, with its parent's made on the way."""
    parent = likelihood.parent and built(likelihood.parent, downloads)
    return likelihood.build(Store(downloads), parent)
