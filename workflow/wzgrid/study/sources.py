"""The data sets that a study can name: the built-in ones and those under `datasets`."""

from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from typing import Any

from wzgrid.core.errors import WzgridError, concerning
from wzgrid.data.catalogue import CATALOGUE
from wzgrid.data.foreign import foreign
from wzgrid.data.likelihood import Likelihood, Origin
from wzgrid.data.mock import mock
from wzgrid.data.user import measured, subset
from wzgrid.study.models import Models
from wzgrid.study.near_miss import what_was_meant

_APPEARANCE = ("label", "independent")


@dataclass(frozen=True)
class Sources:
    own: dict[str, dict[str, Any]]
    models: Models
    _declared: dict[str, Likelihood] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # macOS would give two names that differ in case alone the same file.
        taken = {name.lower(): name for name in CATALOGUE}
        for name in self.own:
            if taken.setdefault(name.lower(), name) != name or name in CATALOGUE:
                raise WzgridError(f"datasets.{name}: the name {taken[name.lower()]!r} is taken.")

    def __getitem__(self, name: str) -> Likelihood:
        if name in CATALOGUE:
            return CATALOGUE[name]
        if name not in self.own:
            raise WzgridError(f"Unknown data set {name!r}. {what_was_meant(name, list(self.own))}")
        if name not in self._declared:
            self._declared[name] = self._declare(name)
        return self._declared[name]

    def _parent(self, name: str) -> Likelihood | None:
        entry = self.own[name]
        if not (parent := entry.get("of", entry.get("like"))):
            return None
        if (kind := self.own.get(parent, {}).get("kind")) in ("mock", "cobaya", entry["kind"]):
            raise WzgridError(f"datasets.{name} cannot build on {parent}, which is of kind {kind}.")
        return self[parent]

    def _declare(self, name: str) -> Likelihood:
        entry = {key: value for key, value in self.own[name].items() if key not in _APPEARANCE}
        parent = self._parent(name)
        if entry["kind"] == "mock":
            with concerning(f"datasets.{name}.truth"):
                truth = self.models.truth(entry.get("truth", {}), parent.nuisance if parent else ())
            found = mock(name, entry, parent, truth)
        elif entry["kind"] == "subset":
            siblings = {n: e for n, e in self.own.items() if e.get("of") == entry["of"]}
            found = subset(name, entry, parent).among(
                subset(other, keys, parent) for other, keys in siblings.items()
            )
        elif entry["kind"] == "cobaya":
            found = foreign(name, entry, parent)
        else:
            found = measured(name, entry, self.models.config["priors"])
        for path in found.files:
            if not Path(path).is_file():
                raise WzgridError(f"datasets.{name}: no file {path} (looked from {Path.cwd()}).")
        label = self.own[name].get("label", name)
        label += " (simulated)" if found.origin == Origin.SIMULATED else ""
        overlaps = frozenset() if self.own[name].get("independent") else found.overlaps
        return replace(found, label=label, overlaps=overlaps)

    def combined(self, names: list[str]) -> tuple[Likelihood, ...]:
        """Each in the form that it takes beside the others, if they can be combined."""
        plain = [self[name] for name in names]
        for first, second in combinations(plain, 2):
            if shared := first.shared_with(second):
                raise WzgridError(self._refusal(first, second, min(shared)))
        return tuple(one.beside([other for other in plain if other is not one]) for one in plain)

    def _refusal(self, first: Likelihood, second: Likelihood, reason: str) -> str:
        own = any(one.name in self.own and one.overlaps for one in (first, second))
        hint = (
            " A set of your own that does not overlap can say `independent: true`, and any "
            "covariance between the two is then left out."
        )
        return (
            f"{first.name} and {second.name} cannot be combined: they {reason}, so the data would "
            "count twice. To compare them, list them as alternatives: "
            f"optional: [[{first.name}, {second.name}]]."
        ) + (hint if own else "")
