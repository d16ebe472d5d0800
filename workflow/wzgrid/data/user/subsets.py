"""`kind: subset`: part of another data set. What is left out is marginalised."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Self

import numpy as np

from wzgrid.core.errors import WzgridError, concerning
from wzgrid.cosmology.parameters import Parameter
from wzgrid.data.dataset import DataSet
from wzgrid.data.download import Store
from wzgrid.data.likelihood import DISTANCES, Family, Likelihood, Overlap
from wzgrid.data.observables import Row
from wzgrid.data.supernovae import Cut, Supernovae
from wzgrid.data.terms import Gaussian, Term
from wzgrid.data.user.names import GROWTH_RATE
from wzgrid.theory.products import Accuracy, Product

MOST_RANGES = 6
"""Of one set that can be combined: the highest has a form for each choice of the others."""
_SAME_REDSHIFT = 0.005
"""Papers round an effective redshift to two decimals."""


@dataclass(frozen=True)
class Drop:
    """The measurements at a redshift, of a quantity, or both; or a part of the CMB's spectra."""

    z: float | None = None
    quantity: str | None = None
    part: str | None = None

    def matches(self, row: Row) -> bool:
        near = self.z is None or abs(row.z - self.z) < _SAME_REDSHIFT
        return near and self.quantity in (None, row.quantity) and self.part in (None, row.part)

    def __str__(self) -> str:
        what = self.part or self.quantity or "the rows"
        return what if self.z is None else f"{what} at z = {self.z:g}"


@dataclass(frozen=True, kw_only=True)
class Subset(Likelihood):
    whole: Likelihood
    cut: Cut
    drop: tuple[Drop, ...]
    lower: tuple["Subset", ...] = ()
    """The other subsets of the whole that lie below it in redshift.

    Beside some of them it takes the form of a likelihood given theirs, which keeps the covariance
    between the ranges.
    """

    @property
    def parent(self) -> Likelihood:
        return self.whole

    @property
    def experiment(self) -> Likelihood:
        return self.whole.experiment

    def is_above(self, other: Likelihood) -> bool:
        """Tell whether the other is a lower range of the same set, with no row in common."""
        return (
            isinstance(other, Subset)
            and other.whole.name == self.whole.name
            and other.cut.is_below(self.cut)
            and Overlap.CEPHEIDS not in self.whole.overlaps  # Every range has the calibrators.
        )

    def among(self, siblings: Iterable[Likelihood]) -> Self:
        """Give the subset that knows which of these it may be combined with."""
        lower = [one for one in siblings if isinstance(one, Subset) and self.is_above(one)]
        return replace(self, lower=tuple(lower) if len(lower) < MOST_RANGES else ())

    def shared_with(self, other: Likelihood) -> frozenset[str]:
        apart = isinstance(other, Subset) and (self.is_above(other) or other.is_above(self))
        return frozenset() if apart else super().shared_with(other)

    def _given(self, others: list[Likelihood]) -> Self:
        below = [one for one in others if self.is_above(one)]
        if not isinstance(self.whole, Supernovae):
            # `independent: true` leaves a set no overlaps.
            below = [one for one in below if one.overlaps and self.overlaps]
        if below and not self.lower:
            raise WzgridError(
                f"{self.name} and {below[0].name} cannot be combined: to keep their covariance, "
                f"at most {MOST_RANGES - 1} subsets of {self.whole.name} may lie below {self.name}."
            )
        return replace(self, form=_form(below))

    def beside(self, others: list[Likelihood]) -> Likelihood:
        if not self.parts:
            return self._given(others)
        whole = self.whole.beside(others)
        with concerning(f"datasets.{self.name}"):
            for drop in self.drop:
                holders = [other.name for other in others if drop.part in other.parts]
                if holders and drop.part not in whole.parts:
                    raise WzgridError(
                        f"Beside {holders[0]}, {whole.name} has no {drop} to drop. Drop it from "
                        f"{holders[0]}, whose own takes its place."
                    )
            parts, nuisance = _remaining_parts(whole, self.drop)
        return replace(self, form=whole.form, ties=whole.ties, parts=parts, nuisance=nuisance)

    def build(self, store: Store, parent: DataSet | None) -> DataSet:
        assert parent
        with concerning(f"datasets.{self.name}"):
            if isinstance(self.whole, Supernovae):
                part = self.whole.within(store, self.cut)
                note = f"{self.name} has the supernovae of {self.whole.name} with {self.cut}."
                notes = [note, *part.notes, *self._range_notes]
                forms = self._supernova_forms(self.whole, store)
                return replace(part, name=self.name, notes=notes, forms=forms)
            remaining = self._remaining(parent)
            forms = {_form(given): self._conditional(parent, given) for given in self._companies}
        if self.parts:
            note = f"{self.name} has the parts {', '.join(self.parts)} of {self.whole.name}."
        else:
            kept, held = len(remaining.rows), len(parent.rows)
            note = f"{self.name} has {kept} of the {held} measurements of {self.whole.name}."
        notes = [note, *parent.notes, *self._range_notes]
        return replace(remaining, name=self.name, notes=notes, forms=remaining.forms | forms)

    @property
    def _companies(self) -> list[tuple["Subset", ...]]:
        """Each choice of lower ranges that can stand in one combination."""
        sizes = range(1, len(self.lower) + 1)
        return [
            given
            for size in sizes
            for given in combinations(self.lower, size)
            if all(one.is_above(two) or two.is_above(one) for one, two in combinations(given, 2))
        ]

    @property
    def _range_notes(self) -> list[str]:
        if not self.lower:
            return []
        beside = f"Beside {' or '.join(one.name for one in self.lower)}, {self.name} keeps"
        if isinstance(self.whole, Supernovae):
            return [f"{beside} their covariance, and each range has its own magnitude offset."]
        return [f"{beside} their covariance, which is lost if either says `independent: true`."]

    def _supernova_forms(self, whole: Supernovae, store: Store) -> dict[str, list[Term]]:
        if not self.lower:
            return {}
        diagram = whole.diagram(store)
        own = diagram.kept(self.cut)
        return {
            _form(given): [diagram.conditional(own, [diagram.kept(one.cut) for one in given])]
            for given in self._companies
        }

    def _conditional(self, whole: DataSet, given: tuple["Subset", ...]) -> list[Term]:
        """Give the terms of its own rows, once those of the other ranges are known."""
        terms: list[Term] = []
        for term in whole.keeping(lambda row: any(one._keeps(row) for one in (self, *given))).terms:
            own = np.array([self._keeps(row) for row in term.observable.rows])
            if own.all():
                terms.append(term)
            elif own.any():
                assert isinstance(term, Gaussian), "a table has a single redshift"
                # The other ranges hold the directions that are left when these rows are free.
                directions, _ = np.linalg.qr(term.matrix[:, own])
                matrix, data = directions.T @ term.matrix, directions.T @ term.data
                terms.append(Gaussian(term.observable, matrix, data))
        return terms

    def _keeps(self, row: Row) -> bool:
        in_range = bool(row.part or self.cut.holds(np.array(row.z)))
        return in_range and not any(drop.matches(row) for drop in self.drop)

    def _remaining(self, whole: DataSet) -> DataSet:
        holds = f"{self.whole.name} holds {', '.join(map(str, whole.rows))}"
        if unmatched := [drop for drop in self.drop if not any(map(drop.matches, whole.rows))]:
            raise WzgridError(f"Cannot drop {unmatched[0]}: {holds}.")
        remaining = whole.keeping(self._keeps)
        if not remaining.terms:
            raise WzgridError(f"It leaves no measurement: {holds}.")
        return remaining


def _form(given: Iterable[Likelihood]) -> str:
    return "+".join(sorted(one.name for one in given))


def _remaining_parts(
    whole: Likelihood, drop: tuple[Drop, ...]
) -> tuple[dict[str, tuple[Parameter, ...]], tuple[Parameter, ...]]:
    """Give the parts that stay, and the nuisance parameters that they still need."""
    parts = {part: own for part, own in whole.parts.items() if Drop(part=part) not in drop}
    if whole.parts and not parts:
        raise WzgridError(f"It leaves no part of {whole.name}.")
    unused = set().union(*whole.parts.values()).difference(*parts.values())
    return parts, tuple(parameter for parameter in whole.nuisance if parameter not in unused)


def _require_parts(whole: Likelihood, cut: Cut, drop: tuple[Drop, ...]) -> None:
    if cut != Cut() or not set(drop) <= {Drop(part=part) for part in whole.parts}:
        raise WzgridError(
            f"{whole.name} has the parts {', '.join(whole.parts)}, and no rows at separate "
            f"redshifts. Name one to leave out, as in drop: [{{part: {next(iter(whole.parts))}}}]."
        )


def _require_rows(whole: Likelihood, drop: tuple[Drop, ...]) -> None:
    if any(one.part for one in drop):
        raise WzgridError(f"{whole.name} has no parts: only the released CMB spectra have.")
    if isinstance(whole, Supernovae):
        if drop:
            raise WzgridError(f"{whole.name} holds supernovae: cut them with z_min and z_max.")
    elif whole.family == Family.SUPERNOVAE or not (
        whole.products and whole.products <= DISTANCES | {Product.F_SIGMA8}
    ):
        raise WzgridError(
            f"{whole.name} has no rows at separate redshifts, so a subset of it has no meaning."
        )


def subset(name: str, entry: dict[str, Any], whole: Likelihood | None) -> Subset:
    assert whole
    cut = Cut(entry.get("z_min", -np.inf), entry.get("z_max", np.inf))
    drop = tuple(Drop(**one) for one in entry.get("drop", []))
    with concerning(f"datasets.{name}"):
        if whole.parts:
            _require_parts(whole, cut, drop)
        else:
            _require_rows(whole, drop)
        parts, nuisance = _remaining_parts(whole, drop)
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
        nuisance=nuisance,
        parts=parts,
        accuracy=Accuracy.PAPER if distances_only else whole.accuracy,
        family=whole.family,
        origin=whole.origin,
        credit=f"part of {whole.name}: {whole.credit}",
        overlaps=whole.all_overlaps,
    )
