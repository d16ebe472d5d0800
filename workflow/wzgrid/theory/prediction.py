"""The one interface between a theory and a likelihood."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from wzgrid.common import Array, Parameters

SPEED_OF_LIGHT = 299792.458
MULTIPOLES = np.arange(2, 2509)
SPECTRA = ("tt", "te", "ee")


def planck_like_errors(spectra: Array) -> Array:
    """Cosmic variance and white noise on each D_l, for a 7' beam over 60% of the sky."""
    tt, te, ee = spectra.reshape(len(SPECTRA), -1)
    arcminute, pairs = np.radians(1 / 60), MULTIPOLES * (MULTIPOLES + 1)
    noise = arcminute**2 * pairs / (2 * np.pi) * np.exp(pairs * (7 * arcminute) ** 2 / np.log(256))
    tt, ee = tt + 33**2 * noise, ee + 70**2 * noise
    variance = np.array([2 * tt**2, tt * ee + te**2, 2 * ee**2]) / (0.6 * (2 * MULTIPOLES + 1))
    return np.sqrt(variance).ravel()


@dataclass(frozen=True)
class Needs:
    """The sorted redshifts at which D_M and H are wanted, and whether CMB spectra are."""

    distance_z: Array = field(default_factory=lambda: np.empty(0))
    hubble_z: Array = field(default_factory=lambda: np.empty(0))
    spectra: bool = False

    def __or__(self, other: "Needs") -> "Needs":
        return Needs(
            np.union1d(self.distance_z, other.distance_z),
            np.union1d(self.hubble_z, other.hubble_z),
            self.spectra or other.spectra,
        )


@dataclass(frozen=True)
class Prediction:
    """What N cosmologies predict. The last axis of every array runs over them."""

    needs: Needs
    parameters: Parameters
    """The input parameters with H0, omegam and rdrag."""
    valid: Array
    """False where no H0 in the prior's range fits; the other arrays then mean nothing."""
    distances: Array
    """D_M in Mpc at `needs.distance_z`."""
    rates: Array
    """H in km/s/Mpc at `needs.hubble_z`."""
    spectra: Array
    """D_l / y_cal^2 in uK^2 for TT, TE and EE end to end, or its emulator mode amplitudes."""

    def comoving_distance(self, z: Array) -> Array:
        return self.distances[self.needs.distance_z.searchsorted(z)]

    def hubble(self, z: Array) -> Array:
        return self.rates[self.needs.hubble_z.searchsorted(z)]


class Theory(Protocol):
    def predict(self, points: Parameters) -> Prediction: ...
