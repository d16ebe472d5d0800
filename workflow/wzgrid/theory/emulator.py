"""The fast theory: the batched background, and CMB spectra and r_d regressed on it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wzgrid.common import Array, Parameters, StrPath
from wzgrid.models import Prior
from wzgrid.records import read_record
from wzgrid.theory.background import LOG_Y, Background, Redshifts
from wzgrid.theory.prediction import Needs, Prediction
from wzgrid.theory.regression import Regression

_ERAS = np.log1p([0, 0.25, 0.55, 0.9, 1.4, 2.2, 3.5, 8, 30, 150, 1090])
_ERA_ROWS = slice(None, None, 2)
_ERA_WEIGHTS = np.array(
    [np.interp(LOG_Y[_ERA_ROWS], _ERAS, tent) for tent in np.eye(len(_ERAS))], np.float32
)


def amplitude(points: Parameters) -> Array:
    """A_s exp(-2 tau) / y_cal^2, to which the spectra are nearly proportional."""
    return np.exp(points["logA"] - 2 * points["tau"] - 3) / points["y_cal"] ** 2


def spectrum_variables(points: Parameters, background: Background) -> Array:
    """The base parameters, and Omega_DE averaged over each era from today to recombination.

    At fixed theta, dark energy reaches the CMB only through that history: it sets the growth
    that lenses the spectra, the late ISW effect, and the early expansion rate.
    """
    tau = points["tau"]
    base = [points[name] for name in ("ombh2", "omch2", "theta", "ns")]
    base += [tau, (tau - 0.07) ** 2, points["logA"] - 2 * tau]
    return np.concatenate([base, _ERA_WEIGHTS @ background.dark_energy_fraction(_ERA_ROWS)])


def drag_variables(points: Parameters, background: Background) -> Array:
    early = background.dark_energy_fraction(-1)
    return np.array([np.log(points["ombh2"]), np.log(background.cold), early])


@dataclass(frozen=True)
class Emulator:
    modes: Array
    """(3 x multipoles, modes): D_l is `amplitude` times this matrix times `spectra`."""
    spectra: Regression
    drag: Regression
    """ln of r_d over the background's sound horizon."""
    provenance: dict[str, Any]

    @classmethod
    def read(cls, path: StrPath) -> Self:
        return read_record(path, cls, Regression)


class FastTheory:
    def __init__(self, prior: Prior, needs: Needs, emulator: Emulator) -> None:
        self._prior, self._needs, self._emulator = prior, needs, emulator
        self._redshifts = Redshifts(needs.distance_z, needs.hubble_z)

    def predict(self, points: Parameters, background: Background | None = None) -> Prediction:
        background = background or Background.of(self._prior, points)
        derived, spectra = {}, np.empty(0)
        if self._prior.base != "late":
            correction = np.exp(self._emulator.drag(drag_variables(points, background))[0])
            derived = {
                "H0": background.hubble_today,
                "omegam": background.matter_fraction,
                "rdrag": background.sound_horizon * correction,
            }
        if self._needs.spectra:
            spectra = self._emulator.spectra(spectrum_variables(points, background))
            spectra = spectra * amplitude(points)
        distances, rates = self._redshifts.distances(background), self._redshifts.rates(background)
        valid = background.valid & self._prior.allows(points)
        return Prediction(self._needs, points | derived, valid, distances, rates, spectra)

    def covers(self, points: Parameters) -> Array:
        """Whether each point lies inside what the emulator was trained on."""
        background = Background.of(self._prior, points)
        inside = np.ones(len(background.valid), bool)
        if self._prior.base != "late":
            inside &= self._emulator.drag.covers(drag_variables(points, background))
        if self._needs.spectra:
            inside &= self._emulator.spectra.covers(spectrum_variables(points, background))
        return inside
