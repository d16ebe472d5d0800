"""One cosmology of a `Prediction`, served through the methods of cobaya's CAMB."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from cobaya.theories.cosmo.boltzmannbase import H_units_conv_factor
from cobaya.theory import Theory

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError
from wzgrid.theory.cobaya.requirements import parameter_values
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.products import PRIMARY, SPEED_OF_LIGHT, Product

_T_CMB = 2.7255
_PER_MICROKELVIN = {"FIRASmuK2": 1, "muK2": 1, "FIRASK2": 1e-6, "K2": 1e-6, "1": 1e-6 / _T_CMB}
_SAME_REDSHIFT = 1e-5
"""cobaya's own tolerance."""


@lru_cache(8)
def _ell_factor(size: int) -> Array:
    return np.maximum(np.arange(size) * np.arange(1.0, size + 1), 1)


class Batch:
    """A prediction, laid out for many small look-ups."""

    def __init__(self, prediction: Prediction, modes: dict[Product, Array]) -> None:
        """Without `modes` the prediction holds the spectra themselves."""
        self.prediction, self._modes = prediction, modes
        self._values = {p: np.array(x.T, float, order="C") for p, x in prediction.values.items()}
        self._places: dict[tuple[Product, Any], Array] = {}

    @cached_property
    def curvature(self) -> Array:
        """Omega_k (H0 / c)^2, in 1 / Mpc^2."""
        points = self.prediction.parameters
        return parameter_values("omk", points) * (points["H0"] / SPEED_OF_LIGHT) ** 2

    def at(self, product: Product, z: Any, row: int) -> Array:
        key = product, z if isinstance(z, float) else np.asarray(z, float).tobytes()
        if key not in self._places:
            self._places[key] = self._find(product, np.ravel(z))
        return self._values[product][row].take(self._places[key])

    def _find(self, product: Product, z: Array) -> Array:
        known = self.prediction.needs.redshifts.get(product, np.array([np.nan]))
        places = ((known[1:] + known[:-1]) / 2).searchsorted(z)
        if (absent := ~np.isclose(known[places], z, rtol=_SAME_REDSHIFT)).any():
            raise WzgridError(f"{product} at z = {z[absent][0]:g} is not among its requirements.")
        return places

    def spectrum(self, product: Product, row: int, size: int) -> Array:
        values = self._values[product][row]
        if modes := self._modes:
            return (modes[product][:size] @ values.astype(modes[product].dtype)).astype(float)
        return values[:size].copy()


class Supplier(Theory):
    """A subclass's `calculate` puts a `batch` and a `row` of it into the state."""

    _last_multipole = 0

    def must_provide(self, **requirements: Any) -> None:
        super().must_provide(**requirements)
        self._last_multipole = max([self._last_multipole, *requirements.get("Cl", {}).values()])

    def _at(self, product: Product, z: Any) -> Array:
        state = self.current_state
        return state["batch"].at(product, z, state["row"])

    @property
    def _curvature(self) -> float:
        return self.current_state["batch"].curvature[self.current_state["row"]]

    def get_Hubble(self, z: Any, units: str = "km/s/Mpc") -> Array:  # noqa: N802
        return self._at(Product.HUBBLE, z) * (H_units_conv_factor[units] / SPEED_OF_LIGHT)

    def get_angular_diameter_distance(self, z: Any) -> Array:
        return self._at(Product.DISTANCE, z) / (1 + (z if isinstance(z, float) else np.ravel(z)))

    def get_comoving_radial_distance(self, z: Any) -> Array:
        """The inverse of D_M = sinh(sqrt(k) D) / sqrt(k)."""
        distance, root = self._at(Product.DISTANCE, z), np.emath.sqrt(self._curvature)
        return np.real(np.arcsinh(root * distance) / root) if root else distance

    def get_angular_diameter_distance_2(self, z_pairs: Any) -> Array:
        """(D2 sqrt(1 + k D1^2) - D1 sqrt(1 + k D2^2)) / (1 + z2) (Hogg 1999, eq. 19), or zero."""
        z1, z2 = np.atleast_2d(z_pairs).T
        near, far = (self._at(Product.DISTANCE, z) for z in (z1, z2))
        bent_near, bent_far = (np.sqrt(1 + self._curvature * d**2) for d in (near, far))
        return np.maximum(far * bent_near - near * bent_far, 0) / (1 + z2)

    def get_sigma8_z(self, z: Any) -> Array:
        return self._at(Product.SIGMA8, z)

    def get_fsigma8(self, z: Any) -> Array:
        return self._at(Product.F_SIGMA8, z)

    def get_Cl(self, ell_factor: bool = False, units: str = "FIRASmuK2") -> dict[str, Array]:  # noqa: N802
        """Give TT, TE, EE and BB, and the lensing potential if it was asked for, as CAMB does.

        Lensed spectra that were not asked for are NaN where the theory does not have them.
        """
        batch, size = self.current_state["batch"], int(self._last_multipole) + 1
        row, known = self.current_state["row"], batch.prediction.values
        to_cl = 1 if ell_factor else 2 * np.pi / _ell_factor(size)
        found = {"ell": np.arange(size)}
        for product in PRIMARY:
            values = (
                batch.spectrum(product, row, size) if product in known else np.full(size, np.nan)
            )
            found[product.value] = values * (to_cl * _PER_MICROKELVIN[units] ** 2)
        if Product.PP in known:
            potential = batch.spectrum(Product.PP, row, size)
            found["pp"] = potential if ell_factor else potential * to_cl / _ell_factor(size)
        return found | {"et": found["te"]}
