"""`kind: subset`: part of another data set. What is left out is marginalised."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError, concerning
from wzgrid.data.dataset import DataSet
from wzgrid.data.download import Store
from wzgrid.data.likelihood import DISTANCES, Family, Likelihood
from wzgrid.data.observables import Expansion
from wzgrid.data.supernovae import Cut, Supernovae
from wzgrid.data.terms import Gaussian, Term
from wzgrid.data.user.quantities import GROWTH_RATE
from wzgrid.theory.products import Accuracy, Product

_SAME_REDSHIFT = 0.005
"""Papers round an effective redshift to two decimals."""


@dataclass(frozen=True)
class Drop:
    """The measurements at a redshift, of a quantity, or both."""

    z: float | None = None
    quantity: str | None = None

    def matches(self, observable: Expansion) -> Array:
        named = np.array([self.quantity in (None, name) for name in observable.quantities])
        return named if self.z is None else named & (abs(observable.z - self.z) < _SAME_REDSHIFT)

    def __str__(self) -> str:
        return (self.quantity or "the rows") + ("" if self.z is None else f" at z = {self.z:g}")


@dataclass(frozen=True, kw_only=True)
class Subset(Likelihood):
    whole: Likelihood
    cut: Cut
    drop: tuple[Drop, ...]

    @property
    def parent(self) -> Likelihood:
        return self.whole

    def build(self, store: Store, parent: DataSet | None) -> DataSet:
        assert parent
        with concerning(f"datasets.{self.name}"):
            if isinstance(self.whole, Supernovae):
                part = self.whole.within(store, self.cut)
                note = f"{self.name} has the supernovae of {self.whole.name} with {self.cut}."
                return replace(part, name=self.name, notes=[note, *part.notes])
            terms = self._remaining(parent.terms)
        kept, held = (len(_measurements(some)) for some in (terms, parent.terms))
        note = f"{self.name} has {kept} of the {held} measurements of {self.whole.name}."
        return replace(parent, name=self.name, terms=terms, notes=[note, *parent.notes])

    def _remaining(self, terms: list[Term]) -> list[Term]:
        holds = f"{self.whole.name} holds {', '.join(_measurements(terms))}"
        for drop in self.drop:
            if not any(drop.matches(_expansion(term)).any() for term in terms):
                raise WzgridError(f"Cannot drop {drop}: {holds}.")
        remaining = []
        for term in terms:
            keep = self.cut.holds(_expansion(term).z)
            for drop in self.drop:
                keep &= ~drop.matches(_expansion(term))
            if keep.any():
                remaining.append(term if keep.all() else _marginal(term, keep))
        if not remaining:
            raise WzgridError(f"It leaves no measurement: {holds}.")
        return remaining


def _expansion(term: Term) -> Expansion:
    assert isinstance(term.observable, Expansion)
    return term.observable


def _measurements(terms: list[Term]) -> list[str]:
    pairs = (zip(o.quantities, o.z, strict=True) for o in map(_expansion, terms))
    return [f"{quantity} at {z:g}" for rows in pairs for quantity, z in rows]


def _marginal(term: Term, keep: Array) -> Gaussian:
    observable = _expansion(term)
    if not isinstance(term, Gaussian):
        raise WzgridError(f"The table at z = {observable.z[0]:g} can only be dropped whole.")
    mean, covariance = term.moments()
    block = covariance[np.ix_(keep, keep)]
    return Gaussian.from_covariance(observable.subset(keep), mean[keep], block)


def _require_rows(whole: Likelihood, drop: tuple[Drop, ...]) -> None:
    if isinstance(whole, Supernovae):
        if drop:
            raise WzgridError(f"{whole.name} holds supernovae: cut them with z_min and z_max.")
    elif whole.family == Family.SUPERNOVAE or not (
        whole.products and whole.products <= DISTANCES | {Product.F_SIGMA8}
    ):
        raise WzgridError(
            f"{whole.name} has no rows at separate redshifts, so a subset of it has no meaning."
        )


def subset(name: str, entry: dict[str, Any], whole: Likelihood | None) -> Likelihood:
    assert whole
    cut = Cut(entry.get("z_min", -np.inf), entry.get("z_max", np.inf))
    drop = tuple(Drop(**one) for one in entry.get("drop", []))
    with concerning(f"datasets.{name}"):
        _require_rows(whole, drop)
        if cut == Cut() and not drop:
            raise WzgridError("A subset needs `drop`, `z_min` or `z_max`.")
        if cut.z_min >= cut.z_max:
            raise WzgridError("z_min must be below z_max.")
    distances_only = Drop(quantity=GROWTH_RATE) in drop
    return Subset(
        name=name,
        label=name,
        whole=whole,
        cut=cut,
        drop=drop,
        products=whole.products & DISTANCES if distances_only else whole.products,
        reads=whole.reads,
        accuracy=Accuracy.PAPER if distances_only else whole.accuracy,
        family=whole.family,
        origin=whole.origin,
        credit=f"part of {whole.name}: {whole.credit}",
        overlaps=whole.all_overlaps,
    )
