"""What a data set declares of itself, before any of its numbers are read."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from wzgrid.core.files import sha256
from wzgrid.core.fingerprint import code_fingerprint, fingerprint
from wzgrid.cosmology.basis import Basis
from wzgrid.cosmology.parameters import Parameter
from wzgrid.data.dataset import DataSet
from wzgrid.data.download import Pins, Store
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
    CMB_LENSING = "hold the lensing of the same CMB sky"
    CEPHEIDS = "rest on the same Cepheid distances"
    CHRONOMETERS = "date many of the same galaxies"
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
    ties: tuple[tuple[str, str], ...] = ()
    """Pairs of a nuisance parameter of its terms and the one that stands in for it."""
    parts: dict[str, tuple[Parameter, ...]] = field(default_factory=dict, compare=False)
    """Each `Part` that a subset can drop, with the nuisance parameters that not all parts need."""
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
    def experiment(self) -> "Likelihood":
        """Itself, or the data set that it is part of or simulated like."""
        return self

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

    def shared_with(self, other: "Likelihood") -> frozenset[str]:
        """The reasons why the two cannot be combined, if there are any."""
        shared = self.all_overlaps & other.all_overlaps
        return other.experiment.amend(
            self.experiment, self.experiment.amend(other.experiment, shared)
        )

    def amend(self, other: "Likelihood", shared: frozenset[str]) -> frozenset[str]:
        """What it shares with `other`, for a data set that knows better than the overlaps."""
        return shared

    def beside(self, others: "list[Likelihood]") -> "Likelihood":
        """The form that it takes in a combination with these."""
        return self

    def used(self, data: DataSet) -> DataSet:
        """Its data in this form, ready to evaluate."""
        return data.in_form(self.form, self.accuracy).tied(dict(self.ties))

    @property
    def modules(self) -> tuple[str, ...]:
        """Those whose code makes its numbers."""
        return (type(self).__module__,)

    @cached_property
    def fingerprint(self) -> str:
        """Of its settings, files and code."""
        parent = self.parent and self.parent.fingerprint
        files = [sha256(path) for path in self.files]
        return fingerprint(self, files, code_fingerprint(*self.modules), parent)


@dataclass(frozen=True, kw_only=True)
class Released(Likelihood):
    """A built-in data set."""

    read: Callable[[Store], list[Term]] = field(compare=False)
    """Gives its terms."""
    read_forms: dict[str, Callable[[Store], list[Term]]] = field(
        default_factory=dict, compare=False
    )
    """Gives the terms of each form that `beside` can choose."""
    pins: Pins = field(default_factory=dict, hash=False)

    @property
    def modules(self) -> tuple[str, ...]:
        return (*super().modules, self.read.__module__)

    def build(self, store: Store, parent: DataSet | None) -> DataSet:
        files = store.holding(self.pins)
        forms = {form: read(files) for form, read in self.read_forms.items()}
        return DataSet(self.name, self.read(files), self.pins, forms)


def built(likelihood: Likelihood, downloads: str) -> DataSet:
    """Its numbers, with its parent's made on the way."""
    parent = built(likelihood.parent, downloads) if likelihood.parent else None
    return likelihood.build(Store(downloads), parent)
