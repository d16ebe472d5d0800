"""Measurements that are weighted sums over the CMB's spectra and the lensing potential."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array, Parameters
from wzgrid.data.observables import Observable
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.products import PRIMARY, Needs, Product


@dataclass(frozen=True)
class Window:
    """One spectrum's part in some bands, as the entries of a sparse matrix."""

    spectrum: str
    """A `Product`."""
    bands: Array
    multipoles: Array
    weights: Array
    calibration: dict[str, float] = field(default_factory=dict)
    """The nuisance parameters that multiply it, with their powers."""

    @classmethod
    def from_bands(
        cls,
        spectrum: Product,
        bands: list[tuple[Array, Array]],
        calibration: dict[str, float],
        first: int = 0,
    ) -> Self:
        """From a (multipoles, weights) pair for each band, counted from `first`."""
        index = first + np.repeat(np.arange(len(bands)), [len(weights) for _, weights in bands])
        multipoles, weights = (np.concatenate(part) for part in zip(*bands, strict=True))
        used = weights != 0
        rows, columns = index[used].astype(np.int16), multipoles[used].astype(np.int16)
        return cls(str(spectrum), rows, columns, weights[used], calibration)

    @classmethod
    def from_matrix(
        cls, spectrum: Product, matrix: Array, calibration: dict[str, float], first: int = 0
    ) -> Self:
        """From a row of weights for each band, whose columns run from l = 0."""
        multipoles = np.arange(matrix.shape[1])
        return cls.from_bands(spectrum, [(multipoles, row) for row in matrix], calibration, first)

    @cached_property
    def _runs(self) -> list[slice]:
        starts = np.flatnonzero(np.diff(self.bands, prepend=-1, append=-1)).tolist()
        return [slice(*ends) for ends in zip(starts, starts[1:], strict=False)]

    def sums(self, spectrum: Array, size: int) -> Array:
        total = np.zeros((size, spectrum.shape[1]))
        for run in self._runs:
            total[self.bands[run.start]] += self.weights[run] @ spectrum[self.multipoles[run]]
        return total


@dataclass(frozen=True)
class ProjectedWindow:
    """A `Window` for a theory that gives the amplitudes of modes in place of a spectrum."""

    spectrum: str
    matrix: Array | None
    """None stands for the amplitudes themselves."""
    calibration: dict[str, float]

    def sums(self, amplitudes: Array, size: int) -> Array:
        return amplitudes if self.matrix is None else self.matrix @ amplitudes


def _calibrated(values: Array, powers: dict[str, float], parameters: Parameters) -> Array:
    for name, power in powers.items():
        values = values * parameters[name] ** power
    return values


@dataclass(frozen=True)
class Bandpowers(Observable):
    """The sum of the windows; with a floor, the logarithm of its excess over that."""

    size: int
    windows: list[Window | ProjectedWindow]
    floor: Array | None = None

    @property
    def needs(self) -> Needs:
        return Needs(spectra=frozenset(Product(window.spectrum) for window in self.windows))

    def __call__(self, prediction: Prediction) -> Array:
        first, *more = (
            _calibrated(
                window.sums(prediction.spectrum(Product(window.spectrum)), self.size),
                window.calibration,
                prediction.parameters,
            )
            for window in self.windows
        )
        total = sum(more, first)
        if self.floor is None:
            return total
        return np.log(np.maximum(total - self.floor[:, None], 1e-30))

    def tied(self, names: dict[str, str]) -> Self:
        windows = [
            replace(w, calibration={names.get(n, n): power for n, power in w.calibration.items()})
            for w in self.windows
        ]
        return replace(self, windows=windows)

    def projected(self, modes: dict[Product, Array]) -> tuple[Self, Array | None]:
        """The same for the fast theory; or, if that is fewer numbers, its amplitudes and a matrix.

        TT, TE and EE share their amplitudes, so windows with one calibration merge.
        """
        merged: dict[tuple, Array] = {}
        for window in self.windows:
            product = Product(window.spectrum)
            key = Product.TT if product in PRIMARY else product, *window.calibration.items()
            merged[key] = merged.get(key, 0) + window.sums(modes[product], self.size)
        windows = [ProjectedWindow(str(p), x, dict(powers)) for (p, *powers), x in merged.items()]
        (only, *more), (matrix, *_) = windows, merged.values()
        if more or self.floor is not None or self.size <= matrix.shape[1]:
            return replace(self, windows=[*windows]), None
        return replace(self, size=matrix.shape[1], windows=[replace(only, matrix=None)]), matrix
