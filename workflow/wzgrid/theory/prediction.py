"""The one interface between a theory and a likelihood."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np

from wzgrid.core.arrays import Array, Parameters
from wzgrid.core.errors import WzgridError
from wzgrid.core.interpolation import interpolation_matrix
from wzgrid.theory.products import GROWTH_Z, SPEED_OF_LIGHT, Needs, Product

_S8_MATTER = 0.3
"""S8 = sigma8 sqrt(Omega_m / 0.3)."""


@dataclass(frozen=True)
class Prediction:
    """What N cosmologies predict. The last axis of every array runs over them."""

    needs: Needs
    parameters: Parameters
    """The input parameters, with H0, omegam, rdrag and the derived ones in `needs`."""
    valid: Array
    """False outside the restricted prior; the other arrays then mean nothing."""
    values: dict[Product, Array]
    """At `needs.redshifts`. A spectrum runs from l = 0, or holds the amplitudes of its modes."""

    def spectrum(self, product: Product) -> Array:
        if product not in self.values:
            raise WzgridError(f"The theory was not asked for {product}.")
        return self.values[product]

    def at(self, product: Product, z: Array) -> Array:
        known = self.needs.redshifts.get(product, np.array([np.nan]))
        rows = np.minimum(known.searchsorted(z), len(known) - 1)
        if (missing := known[rows] != z).any():
            raise WzgridError(f"The theory was not asked for {product} at z = {z[missing][0]:g}.")
        return self.values[product][rows]


class Theory(Protocol):
    def predict(self, points: Parameters) -> Prediction: ...


@lru_cache(16)
def _growth_weights(z: bytes) -> Array:
    position = np.log1p(np.frombuffer(z)) / np.log1p(GROWTH_Z[1])
    if position.max() > len(GROWTH_Z) - 1 + 1e-9:
        raise WzgridError(f"Growth is known up to z = {GROWTH_Z[-1]:g}.")
    return interpolation_matrix(position, len(GROWTH_Z), 4).astype(np.float32)


def growth_at(z: Array, on_grid: Array) -> Array:
    """From values at `GROWTH_Z`."""
    return _growth_weights(z.astype(float).tobytes()) @ on_grid


def combinations(parameters: Parameters, wanted: frozenset[str]) -> Parameters:
    """Work out the derived parameters that are mere products of others."""
    found = {}
    if "hrd" in wanted:
        found["hrd"] = parameters["H0"] / 100 * parameters["rdrag"]
    if "lA" in wanted:
        found["lA"] = 100 * np.pi / parameters["thetastar"]
    if not wanted.isdisjoint({"DAstar", "R"}):
        distance = 100 * parameters["rstar"] / parameters["thetastar"]
        found["DAstar"] = distance / 1000
        found["R"] = np.sqrt(parameters["omegam"]) * parameters["H0"] * distance / SPEED_OF_LIGHT
    if "S8" in wanted:
        found["S8"] = parameters["sigma8"] * np.sqrt(parameters["omegam"] / _S8_MATTER)
    return found


def planck_like_errors(spectra: Array) -> Array:
    """Cosmic variance and white noise on rows of `PRIMARY`, for a 7' beam on 60% of the sky."""
    return spectrum_errors(spectra, beam=7, noise=(33, 70), sky=0.6)


def spectrum_errors(spectra: Array, beam: float, noise: tuple[float, float], sky: float) -> Array:
    """Knox's formula from l = 0, with the beam in arcminutes and the noise in uK arcminutes."""
    tt, te, ee, bb = spectra
    arcminute, ell = np.radians(1 / 60), np.arange(len(tt))
    pairs = np.maximum(ell * (ell + 1), 1)
    white = arcminute**2 * pairs / (2 * np.pi)
    white *= np.exp(np.minimum(pairs * (beam * arcminute) ** 2 / np.log(256), 100))
    tt, (ee, bb) = tt + noise[0] ** 2 * white, np.array([ee, bb]) + noise[1] ** 2 * white
    variances = np.array([2 * tt**2, tt * ee + te**2, 2 * ee**2, 2 * bb**2])
    return np.sqrt(variances / (sky * (2 * ell + 1)))
