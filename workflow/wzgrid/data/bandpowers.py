"""Measurements that are weighted sums over the CMB's spectra and the lensing potential."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.polynomial import chebyshev

from wzgrid.core.arrays import Array, Parameters
from wzgrid.data.observables import Observable, Row
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.products import PRIMARY, Needs, Product

Calibration = dict[str, float]
"""The nuisance parameters that multiply a spectrum, with their powers."""
_POWER_LAW_MODES = 14


@dataclass(frozen=True)
class PowerLaw:
    """A foreground, D_l = amplitude (l / pivot)^index, whose two parameters are nuisances.

    As a Chebyshev series in the index it is linear in a few numbers, as the fast spectra are.
    """

    amplitude: str
    index: str
    pivot: float
    highest_index: float
    """The series holds from an index of 0 to this."""

    def _shapes(self, index: Array, length: int) -> Array:
        return (np.maximum(np.arange(length), 1)[:, None] / self.pivot) ** index

    def spectrum(self, parameters: Parameters, length: int) -> Array:
        return parameters[self.amplitude] * self._shapes(parameters[self.index], length)

    def modes(self, length: int) -> Array:
        """The matrix that turns `amplitudes` into the spectrum."""
        nodes = chebyshev.chebpts1(_POWER_LAW_MODES)
        shapes = self._shapes((nodes + 1) / 2 * self.highest_index, length)
        return shapes @ np.linalg.inv(chebyshev.chebvander(nodes, _POWER_LAW_MODES - 1).T)

    def amplitudes(self, parameters: Parameters) -> Array:
        position = 2 * parameters[self.index] / self.highest_index - 1
        return parameters[self.amplitude] * chebyshev.chebvander(position, _POWER_LAW_MODES - 1).T


@dataclass(frozen=True)
class Window:
    """One spectrum's share of some bands, as the entries of a sparse matrix."""

    spectrum: str
    """A `Product`."""
    bands: Array
    multipoles: Array
    weights: Array
    calibration: Calibration = field(default_factory=dict)
    foreground: PowerLaw | None = None
    """Added to the spectrum before its calibration."""

    @classmethod
    def from_bands(
        cls,
        spectrum: Product,
        bands: list[tuple[Array, Array]],
        calibration: Calibration,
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
        cls, spectrum: Product, matrix: Array, calibration: Calibration, first: int = 0
    ) -> Self:
        """From a row of weights for each band, whose columns run from l = 0."""
        multipoles = np.arange(matrix.shape[1])
        return cls.from_bands(spectrum, [(multipoles, row) for row in matrix], calibration, first)

    @cached_property
    def _block(self) -> tuple[slice, slice, Array]:
        """The bands and multipoles that it spans, and its weights on them as a dense matrix."""
        rows, columns = (slice(x.min(), x.max() + 1) for x in (self.bands, self.multipoles))
        matrix = np.zeros((rows.stop - rows.start, columns.stop - columns.start))
        matrix[self.bands - rows.start, self.multipoles - columns.start] = self.weights
        return rows, columns, matrix

    def sums(self, spectrum: Array, size: int) -> Array:
        """Sum each column of `spectrum` into `size` bands."""
        rows, columns, matrix = self._block
        total = np.zeros((size, spectrum.shape[1]))
        total[rows] = matrix @ spectrum[columns]
        return total

    def bandpowers(self, prediction: Prediction, size: int) -> Array:
        spectrum, parameters = prediction.spectrum(Product(self.spectrum)), prediction.parameters
        if self.foreground:
            spectrum = spectrum + self.foreground.spectrum(parameters, len(spectrum))
        return _calibrated(self.sums(spectrum, size), self.calibration, parameters)

    @property
    def nuisance(self) -> set[str]:
        own = [self.foreground.amplitude, self.foreground.index] if self.foreground else []
        return {*self.calibration, *own}

    def holding(self, values: dict[str, float]) -> Self:
        """Fold these calibrations into the weights, and leave out a foreground that they name."""
        factors = [values[n] ** power for n, power in self.calibration.items() if n in values]
        free = {name: power for name, power in self.calibration.items() if name not in values}
        gone = self.foreground and self.foreground.amplitude in values
        return replace(
            self,
            weights=self.weights * np.prod(factors),
            calibration=free,
            foreground=None if gone else self.foreground,
        )

    def subset(self, keep: Array) -> Self:
        """Its share of the bands that `keep` marks, which are numbered anew."""
        used, numbers = keep[self.bands], (np.cumsum(keep) - 1).astype(self.bands.dtype)
        return replace(
            self,
            bands=numbers[self.bands[used]],
            multipoles=self.multipoles[used],
            weights=self.weights[used],
        )


def _calibrated(values: Array, calibration: Calibration, parameters: Parameters) -> Array:
    factor: Array | float = 1.0
    for name, power in calibration.items():
        factor = factor * parameters[name] ** power
    return values * factor


def _above(values: Array, floor: Array | None) -> Array:
    """The values; with a floor, the logarithm of their excess over it."""
    return values if floor is None else np.log(np.maximum(values - floor[:, None], 1e-30))


@dataclass(frozen=True)
class Amplitudes(Observable):
    """What bandpowers are linear in under the fast theory: blocks of calibrated amplitudes."""

    sources: list[Product | PowerLaw]
    calibrations: list[Calibration]

    @property
    def needs(self) -> Needs:
        return Needs(spectra=frozenset(s for s in self.sources if isinstance(s, Product)))

    def __call__(self, prediction: Prediction) -> Array:
        parameters, blocks = prediction.parameters, []
        for source, calibration in zip(self.sources, self.calibrations, strict=True):
            if isinstance(source, PowerLaw):
                amplitudes = source.amplitudes(parameters)
            else:
                amplitudes = prediction.spectrum(source)
            blocks.append(_calibrated(amplitudes, calibration, parameters))
        return np.concatenate(blocks) if len(blocks) > 1 else blocks[0]


@dataclass(frozen=True)
class ProjectedBandpowers(Observable):
    """`Bandpowers` for a theory that gives the amplitudes of modes in place of a spectrum."""

    amplitudes: Amplitudes
    matrix: Array
    floor: Array | None

    @property
    def needs(self) -> Needs:
        return self.amplitudes.needs

    def __call__(self, prediction: Prediction) -> Array:
        return _above(self.matrix @ self.amplitudes(prediction), self.floor)


@dataclass(frozen=True)
class Bandpowers(Observable):
    """The sum of the windows; with a floor, the logarithm of its excess over that."""

    size: int
    windows: list[Window]
    floor: Array | None = None
    parts: list[str] = field(default_factory=list)
    """The `Part` of each band, in a set that has parts."""

    @property
    def needs(self) -> Needs:
        return Needs(spectra=frozenset(Product(window.spectrum) for window in self.windows))

    @property
    def rows(self) -> list[Row]:
        return [Row(part=part) for part in self.parts]

    def __call__(self, prediction: Prediction) -> Array:
        first, *more = (window.bandpowers(prediction, self.size) for window in self.windows)
        return _above(sum(more, first), self.floor)

    def subset(self, keep: Array) -> Self:
        windows = [window.subset(keep) for window in self.windows if keep[window.bands].any()]
        floor = None if self.floor is None else self.floor[keep]
        return type(self)(int(keep.sum()), windows, floor, np.array(self.parts)[keep].tolist())

    @property
    def nuisance(self) -> set[str]:
        """The names of the parameters of its calibrations and foregrounds."""
        return {name for window in self.windows for name in window.nuisance}

    def holding(self, values: dict[str, float]) -> Self:
        return replace(self, windows=[window.holding(values) for window in self.windows])

    def tied(self, names: dict[str, str]) -> Self:
        windows = [
            replace(w, calibration={names.get(n, n): power for n, power in w.calibration.items()})
            for w in self.windows
        ]
        return replace(self, windows=windows)

    def projected(self, modes: dict[Product, Array]) -> ProjectedBandpowers:
        """The same bandpowers for the fast theory, whose spectra are `modes` times amplitudes.

        The lensed spectra share their amplitudes, so their windows with one calibration merge.
        """
        matrices: dict[tuple, Array] = {}
        for window in self.windows:
            product = Product(window.spectrum)
            shared = Product.TT if product in PRIMARY else product
            bases: dict[Product | PowerLaw, Array] = {shared: modes[product]}
            if window.foreground:
                bases[window.foreground] = window.foreground.modes(len(modes[product]))
            for source, basis in bases.items():
                key = source, tuple(window.calibration.items())
                matrices[key] = matrices.get(key, 0) + window.sums(basis, self.size)
        amplitudes = Amplitudes([s for s, _ in matrices], [dict(c) for _, c in matrices])
        return ProjectedBandpowers(amplitudes, np.hstack(list(matrices.values())), self.floor)
