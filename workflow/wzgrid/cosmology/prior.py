"""All the parameters of one cell, and their joint prior."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from wzgrid.core.arrays import Array, Parameters, Range
from wzgrid.core.descriptions import revive, subclasses
from wzgrid.cosmology import parameters as distributions
from wzgrid.cosmology.basis import BASE, DERIVED, Basis
from wzgrid.cosmology.dark_energy import catalogue  # noqa: F401  Defines the families to revive.
from wzgrid.cosmology.dark_energy.history import History
from wzgrid.cosmology.dark_energy.model import DarkEnergyModel
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.cosmology.extensions.extension import Extension
from wzgrid.cosmology.parameters import Fixed, Normal, Parameter, Role, Uniform, latex_of


@dataclass(frozen=True)
class Prior:
    """Independent priors, restricted to universes that exist and then renormalised.

    The restrictions are the dark energy model's own, `derived_ranges`, and positive densities.
    """

    model: str
    basis: Basis
    others: tuple[Parameter, ...]
    """The base, extension and nuisance parameters, sampled or fixed."""
    dark_energy: DarkEnergyModel
    hubble_range: Range
    limits: tuple[tuple[str, Range], ...] = ()
    """The ranges that a study sets for derived parameters other than H0."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "basis", Basis(self.basis))

    @classmethod
    def from_description(cls, description: dict[str, Any]) -> Self:
        """Undo `describe`."""
        parts = (cls, Parameter, Uniform, Normal, Fixed, *subclasses(DarkEnergyModel))
        return revive(description, parts)

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return (*self.others, *self.dark_energy.parameters)

    @cached_property
    def sampled(self) -> tuple[Parameter, ...]:
        return tuple(parameter for parameter in self.parameters if parameter.sampled)

    @cached_property
    def names(self) -> list[str]:
        """Of the sampled parameters, in the order of the unit cube's axes."""
        return [parameter.name for parameter in self.sampled]

    @cached_property
    def fixed(self) -> dict[str, float]:
        return distributions.held(self.parameters)

    @cached_property
    def derived(self) -> tuple[Parameter, ...]:
        """What the dark energy model and a theory work out."""
        known, ranges = BASE | DERIVED, self.derived_ranges
        found = (
            replace(known[name], role=Role.DERIVED, support=ranges.get(name))
            for name in self.basis.derived
        )
        return (*self.dark_energy.derived, *found)

    @cached_property
    def derived_ranges(self) -> dict[str, Range]:
        """Of the derived parameters whose ranges restrict the prior."""
        hubble = {"H0": self.hubble_range} if self.basis.solves_hubble else {}
        return hubble | dict(self.limits)

    def relaxed(self) -> Self:
        """The same prior with room beyond its `derived_ranges`, for a theory to work in."""
        low, high = self.hubble_range
        return replace(self, hubble_range=(0.8 * low, 1.2 * high), limits=())

    def within_limits(self, derived: Parameters) -> Array | bool:
        """Whether each point's derived parameters lie inside `limits`."""
        inside = [(low < derived[n]) & (derived[n] < high) for n, (low, high) in self.limits]
        return np.all(inside, axis=0)

    @cached_property
    def extensions(self) -> tuple[Extension, ...]:
        return tuple(EXTENSIONS[p.name] for p in self.others if p.role == Role.EXTENSION)

    def parameter(self, name: str) -> Parameter:
        """Any column of a cell. One that only a cobaya likelihood knows is a plain derived one."""
        unknown = Parameter(name, latex_of(name), Role.DERIVED)
        return next((p for p in (*self.parameters, *self.derived) if p.name == name), unknown)

    def complete(self, sampled: Parameters, size: int) -> Parameters:
        """Add the fixed parameters, and those that the dark energy model derives."""
        fixed = {name: np.full(size, value) for name, value in self.fixed.items()}
        return self.dark_energy.complete(sampled | fixed)

    def history(self, points: Parameters) -> History:
        return self.dark_energy.history(points)

    def draw(self, size: int, rng: np.random.Generator) -> Parameters:
        """Draws before any restriction."""
        return self.complete(distributions.draw(self.parameters, size, rng), size)

    def nuisance_pulls(self, points: Parameters) -> list[Array]:
        """How far each nuisance parameter with a normal prior is from its mean, in its sd."""
        return [
            (points[p.name] - p.prior.mean) / p.prior.sd
            for p in self.others
            if p.role == Role.NUISANCE and isinstance(p.prior, Normal)
        ]

    def nuisance_chi_squared(self, points: Parameters) -> Array | float:
        """A Gaussian prior on a calibration is a measurement, and counts in the best fit."""
        return sum(pull**2 for pull in self.nuisance_pulls(points))
