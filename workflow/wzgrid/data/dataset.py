"""A data set, ready to evaluate, and its file under results/<study>/data/."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.core.descriptions import subclasses
from wzgrid.core.files import StrPath
from wzgrid.core.interpolation import interpolation_matrix
from wzgrid.core.records import read_record
from wzgrid.data.bandpowers import Bandpowers, PowerLaw, Window
from wzgrid.data.low_multipoles import LowMultipoles
from wzgrid.data.observables import Moduli, Observable, Row
from wzgrid.data.splined import Splined
from wzgrid.data.terms import Gaussian, Term
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.products import Accuracy, Needs, Product

FAST_KNOTS = 56
EXACT_KNOTS = 256


def smooth_basis(z: Array, size: int) -> tuple[Array, Array]:
    """At most `size` knots, and the matrix that interpolates from them to the redshifts `z`."""
    distinct, which = np.unique(z, return_inverse=True)
    if len(distinct) <= size:
        return distinct, np.eye(len(distinct))[which]
    x = np.sqrt(np.log1p(z))
    knots = np.expm1(np.linspace(x.min(), x.max(), size) ** 2)
    return knots, interpolation_matrix((x - x.min()) / np.ptp(x) * (size - 1), size)


@dataclass(frozen=True)
class DataSet:
    name: str
    terms: list[Term]
    checksums: dict[str, str] = field(default_factory=dict)
    """The sha256 of every file that went in."""
    forms: dict[str, list[Term]] = field(default_factory=dict)
    """The terms that serve in place of `terms` beside certain other data."""
    notes: list[str] = field(default_factory=list)
    """Sentences on how a user's file was read, for the screen and the summary."""
    accuracy: int = Accuracy.PAPER

    @classmethod
    def read(cls, path: StrPath) -> Self:
        parts = (Splined, Window, PowerLaw, *subclasses(Term), *subclasses(Observable))
        return read_record(path, cls, *subclasses(DataSet), *parts)

    def in_form(self, form: str, accuracy: Accuracy) -> Self:
        terms = self.forms[form] if form else self.terms
        return replace(self, terms=terms, forms={}, accuracy=accuracy)

    def tied(self, names: dict[str, str]) -> Self:
        """With each of these nuisance parameters replaced by another."""
        return replace(self, terms=[_tied(term, names) for term in self.terms])

    @property
    def rows(self) -> list[Row]:
        """The labels of its measurements, which `compressed` forgets."""
        return [row for term in self.terms for row in term.observable.rows]

    def keeping(self, wanted: Callable[[Row], bool]) -> Self:
        """The data set, in all its forms, with the rows that are not wanted marginalised."""
        forms = {form: _kept(terms, wanted) for form, terms in self.forms.items()}
        return replace(self, terms=_kept(self.terms, wanted), forms=forms)

    @property
    def needs(self) -> Needs:
        own = (term.observable.needs for term in self.terms)
        return reduce(or_, own, Needs(accuracy=Accuracy(self.accuracy)))

    def log_likelihood(self, prediction: Prediction) -> Array:
        total = np.zeros(len(prediction.valid))
        for term in self.terms:
            total += term.log_likelihood(term.observable(prediction))
        return total

    def simulated(
        self, truths: Prediction, index: int, rng: np.random.Generator | None, scale: float = 1
    ) -> Self:
        """The same experiment, with its errors times `scale`, in one of the true universes."""
        blanks = (term.for_mocks for term in self.terms)
        terms: list[Term] = [
            blank.simulated(blank.observable(truths)[:, index], rng, scale) for blank in blanks
        ]
        return replace(self, terms=terms)

    def compressed(self, modes: dict[Product, Array]) -> Self:
        """The form for the fast theory, whose spectra are `modes` times amplitudes."""
        return replace(self, terms=[_compressed(term, modes) for term in self.terms])


def _tied(term: Term, names: dict[str, str]) -> Term:
    if isinstance(term, LowMultipoles):
        term = replace(term, log_normal=_tied(term.log_normal, names).gaussian)
    if isinstance(term.observable, Bandpowers):
        return replace(term, observable=term.observable.tied(names))
    return term


def _kept(terms: list[Term], wanted: Callable[[Row], bool]) -> list[Term]:
    kept = []
    for term in terms:
        keep = np.array([wanted(row) for row in term.observable.rows], bool)
        if keep.all():
            kept.append(term)
        elif keep.any():
            kept.append(term.subset(keep))
    return kept


def _compressed(term: Term, modes: dict[Product, Array]) -> Term:
    if isinstance(term, LowMultipoles):
        term = replace(term, log_normal=_compressed(term.log_normal, modes).gaussian)
    observable = term.observable
    if isinstance(observable, Bandpowers):
        projected = observable.projected(modes)
        if isinstance(term, Gaussian) and projected.floor is None:
            return term.restricted(projected.amplitudes, projected.matrix)
        return replace(term, observable=projected)
    if isinstance(term, Gaussian) and isinstance(observable, Moduli):
        if len(observable.z) <= FAST_KNOTS:
            return term
        knots, basis = smooth_basis(observable.z, FAST_KNOTS)
        return term.restricted(Moduli(knots), basis)
    return term


def needs_of(datasets: list[DataSet]) -> Needs:
    return reduce(or_, (data.needs for data in datasets), Needs())
