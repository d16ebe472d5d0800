"""What an extension of the base cosmology must say of itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from wzgrid.core.arrays import Array, Parameters, Range
from wzgrid.cosmology.parameters import Parameter


@dataclass(frozen=True)
class Training:
    """Where a new emulator learns an extension."""

    range: Range
    share: float
    """Of the universes around Planck's. It is lower where CAMB is slow."""


@dataclass(frozen=True)
class Extension:
    parameter: Parameter
    """With its default prior."""
    limits: Range
    """How far a study's prior may reach."""
    description: str
    camb_arguments: Callable[[float], dict[str, Any]]
    """The arguments of `camb.set_params` for one value."""
    step: float
    """About the error that the CMB and BAO leave on it."""
    training: Training | None = None
    """An emulator that lacks it is refined around each posterior."""
    added_density: Callable[[Array, Array], Array] | None = None
    """Omega h^2 a^3 beyond the standard universe's, from the values and redshifts."""
    added_matter: Callable[[Array], Array] | None = None
    """The part of that which counts in Omega_m h^2."""
    more_variables: Callable[[Array], Parameters] | None = None
    """For the emulator, if a polynomial in the parameter itself does not serve."""

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def in_lcdm(self) -> float:
        assert self.parameter.in_lcdm is not None
        return self.parameter.in_lcdm
