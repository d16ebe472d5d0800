"""What a data set measures, as a function of a prediction with shape (measurements, N)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.common import Array
from wzgrid.theory.prediction import SPEED_OF_LIGHT, Needs, Prediction

# Powers of D_M, D_H, r_d, z and c.
QUANTITIES = {
    "DM_over_rs": (1, 0, -1, 0, 0),
    "DH_over_rs": (0, 1, -1, 0, 0),
    "DV_over_rs": (2 / 3, 1 / 3, -1, 1 / 3, 0),
    "rs_over_DV": (-2 / 3, -1 / 3, 1, -1 / 3, 0),
    "H": (0, -1, 0, 0, 1),
}
MAGNITUDES_PER_E_FOLD = 5 / np.log(10)


@dataclass(frozen=True)
class Expansion:
    """BAO distance ratios and H(z)."""

    z: Array
    quantities: list[str]

    @property
    def needs(self) -> Needs:
        return Needs(np.unique(self.z), np.unique(self.z))

    @cached_property
    def _powers(self) -> Array:
        distance, horizon, ruler, z, c = np.array([QUANTITIES[q] for q in self.quantities]).T
        factor = self.z**z * SPEED_OF_LIGHT ** (c + horizon)
        return np.array([factor, distance, -horizon, ruler], np.float32)[..., None]

    def __call__(self, prediction: Prediction) -> Array:
        factor, distance, rate, ruler = self._powers
        value = factor * prediction.comoving_distance(self.z) ** distance
        value *= prediction.hubble(self.z) ** rate
        value *= prediction.parameters["rdrag"].astype(value.dtype) ** ruler
        return value

    def subset(self, keep: Array) -> Self:
        return type(self)(self.z[keep], np.array(self.quantities)[keep].tolist())


@dataclass(frozen=True)
class Moduli:
    """5 log10(D_M / z) up to a constant: the smooth part of a distance modulus."""

    z: Array

    @property
    def needs(self) -> Needs:
        return Needs(distance_z=np.unique(self.z))

    def __call__(self, prediction: Prediction) -> Array:
        distance = prediction.comoving_distance(self.z)
        scale = (4000 * self.z[:, None]).astype(distance.dtype)
        return float(MAGNITUDES_PER_E_FOLD) * np.log(distance / scale)


@dataclass(frozen=True)
class Parameter:
    name: str

    @property
    def needs(self) -> Needs:
        return Needs()

    def __call__(self, prediction: Prediction) -> Array:
        return prediction.parameters[self.name][None]


def _above(values: Array, floor: Array | None) -> Array:
    return values if floor is None else np.log(np.maximum(values - floor[:, None], 1e-30))


@dataclass(frozen=True)
class Bandpowers:
    """Weighted sums over the spectra; with a floor, the logarithm of the excess over it."""

    starts: Array
    """Where each band begins in `positions` and `weights`."""
    positions: Array
    weights: Array
    floor: Array | None = None

    @classmethod
    def from_bands(cls, bands: list[tuple[Array, Array]], floor: Array | None = None) -> Self:
        """From a (positions, weights) pair for each band."""
        starts = np.cumsum([0] + [len(weights) for _, weights in bands[:-1]])
        positions, weights = (np.concatenate(part) for part in zip(*bands, strict=True))
        return cls(starts, positions, weights, floor)

    @property
    def needs(self) -> Needs:
        return Needs(spectra=True)

    def sums(self, spectra: Array) -> Array:
        return np.add.reduceat(self.weights[:, None] * spectra[self.positions], self.starts)

    def __call__(self, prediction: Prediction) -> Array:
        return _above(self.sums(prediction.spectra), self.floor)


@dataclass(frozen=True)
class Modes:
    """`Bandpowers` for a theory that gives mode amplitudes in place of spectra."""

    sums: Array | None = None
    """None stands for the amplitudes themselves."""
    floor: Array | None = None

    @property
    def needs(self) -> Needs:
        return Needs(spectra=True)

    def __call__(self, prediction: Prediction) -> Array:
        modes = prediction.spectra
        return modes if self.sums is None else _above(self.sums @ modes, self.floor)


Observable = Expansion | Moduli | Parameter | Bandpowers | Modes
