"""What an extension of the base cosmology must say of itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from wzgrid.core.arrays import Array
from wzgrid.cosmology.parameters import Parameter


@dataclass(frozen=True)
class Extension:
    parameter: Parameter
    camb_arguments: Callable[[float], dict[str, Any]]
    """Of `set_cosmology`, for one value."""
    added_density: Callable[[Array, Array], Array] | None = None
    """Omega h^2 a^3 beyond the standard universe's, from the values and redshifts."""
    added_matter: Callable[[Array], Array] | None = None
    """The part of that which counts in Omega_m h^2."""
    camb_switch: float = float("inf")
    """A value at which CAMB changes method, so that its spectra jump a little."""
