"""The CMB's likelihoods below l = 30, where too few modes are measured for a Gaussian to hold."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.data.bandpowers import Bandpowers, Calibration, Window
from wzgrid.data.observables import Part
from wzgrid.data.terms import Gaussian, Term
from wzgrid.theory.products import Product

MULTIPOLES = np.arange(2, 30)
_MODES = 2 * MULTIPOLES + 1
_BAND_STARTS = [3, 4, 5, 6, 7, 8, 11, 16, 22]
"""Of the log-normal bands after the first. They are narrow where reionisation shows."""
_TEMPERATURE_SKY, _POLARISED_SKY = 0.86, 0.5
"""The shares of the sky that Planck's masks leave."""
_POLARISED_GAIN = 1.45
"""The real sky measures tau better than an average one. This gives mocks the real error."""
_TRIAL_NOISES = np.geomspace(1e-3, 0.5, 60)
"""As D_l, in uK^2."""
_FITTED_EVERY = 10
_CLIPPED_X = 5 - 1e-4


@dataclass(frozen=True)
class LowMultipoles(Term):
    """A likelihood of one spectrum's D_l at each of `MULTIPOLES`."""

    log_normal: Gaussian
    """Bands of ln(D_l + noise) that hold the same information. Mocks are made of these."""

    @property
    def size(self) -> int:
        return len(MULTIPOLES)

    @property
    def gaussian(self) -> Gaussian:
        return self.log_normal

    @property
    def peak(self) -> float:
        return float(self.log_likelihood(self.likeliest[:, None])[0])

    @property
    @abstractmethod
    def likeliest(self) -> Array:
        """The D_l that fits each multipole best."""

    @property
    def for_mocks(self) -> Gaussian:
        return self.log_normal


def _each_multipole(spectrum: Product, part: Part, calibration: Calibration) -> Bandpowers:
    bands = [(np.array([ell]), np.ones(1)) for ell in MULTIPOLES]
    window = Window.from_bands(spectrum, bands, calibration)
    return Bandpowers(len(bands), [window], parts=[part] * len(bands))


def _log_normal(each: Bandpowers, measured: Array, noise: Array, sky: float) -> Gaussian:
    """Bands of ln(D_l + noise), each of which has the variance 2 / (its number of modes)."""
    (window,), band = each.windows, np.digitize(MULTIPOLES, _BAND_STARTS)
    modes = np.bincount(band, _MODES)
    shares = (band == np.arange(len(modes))[:, None]) * _MODES / modes[:, None]
    bands = [(MULTIPOLES, row) for row in shares]
    binned = Window.from_bands(Product(window.spectrum), bands, window.calibration)
    observable = Bandpowers(len(modes), [binned], -shares @ noise, each.parts[: len(modes)])
    mean = np.log(shares @ (measured + noise))
    return Gaussian.from_errors(observable, mean, np.sqrt(2 / (sky * modes)))


@dataclass(frozen=True)
class Gaussianised(LowMultipoles):
    """Commander's form, in which a spline x(D_l) is Gaussian.

    ln L = sum of ln(dx / dD) - (x - mean)^T C^-1 (x - mean) / 2 + constant.
    """

    knots: Array
    """(multipoles, knots): values of D_l, evenly spaced in their logarithm."""
    x: Array
    second_derivatives: Array
    mean: Array
    whitening: Array
    constant: float

    @classmethod
    def of_temperature(
        cls, splines: Array, mean: Array, covariance: Array, offset: float, calibration: Calibration
    ) -> Self:
        """From D_l, x and x'' at each multipole's knots."""
        knots, x, second_derivatives = splines.swapaxes(0, 1)
        each = _each_multipole(Product.TT, Part.LOW_TT, calibration)
        bands = _log_normal(each, _likeliest(knots, x), np.zeros(len(x)), _TEMPERATURE_SKY)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance))
        return cls(each, bands, knots, x, second_derivatives, mean, whitening, -offset)

    @property
    def likeliest(self) -> Array:
        return _likeliest(self.knots, self.x)

    @cached_property
    def _limits(self) -> Array:
        """The lowest and highest D_l. Beyond them x is clipped, and the spline rings."""
        inside = np.abs(self.x) < _CLIPPED_X
        first, last = inside.argmax(axis=1), inside.shape[1] - 1 - inside[:, ::-1].argmax(axis=1)
        ends = np.take_along_axis(self.knots, np.column_stack([first + 2, last - 2]), axis=1)
        return ends.T[..., None]

    @cached_property
    def _cubics(self) -> Array:
        """A row for each interval: its first knot, and x's four Taylor coefficients there."""
        widths, left, right = (
            np.diff(self.knots),
            self.second_derivatives[:, :-1],
            self.second_derivatives[:, 1:],
        )
        slopes = np.diff(self.x) / widths - widths * (2 * left + right) / 6
        columns = self.knots[:, :-1], self.x[:, :-1], slopes, left / 2, (right - left) / widths / 6
        return np.stack(columns).reshape(len(columns), -1)

    def log_likelihood(self, values: Array) -> Array:
        low, high = self._limits
        inside = np.fmin(np.fmax(values, low), high)
        first = self.knots[:, :1]
        interval = (np.log(inside / first) / np.log(self.knots[:, 1:2] / first)).astype(np.intp)
        interval += (self.knots.shape[1] - 1) * np.arange(len(values))[:, None]
        knot, x, linear, quadratic, cubic = self._cubics.take(interval, axis=1)
        step = inside - knot
        cubic *= step
        x += step * (linear + step * (quadratic + cubic))
        slope = linear + step * (2 * quadratic + 3 * cubic)
        residual = self.whitening @ (x - self.mean[:, None])
        total = np.log(slope.prod(axis=0)) - np.einsum("ln,ln->n", residual, residual) / 2
        return np.where((inside == values).all(axis=0), total + self.constant, -np.inf)


def _likeliest(knots: Array, x: Array) -> Array:
    """The peak of each multipole's own density, which is exp(-x^2 / 2) dx / dD."""
    density = np.exp(-(x[:, 1:] ** 2) / 2) * np.diff(x) / np.diff(knots)
    return knots[np.arange(len(x)), density.argmax(axis=1) + 1]


@dataclass(frozen=True)
class IndependentTables(LowMultipoles):
    """SimAll's and SRoll2's form: a table of ln L for each multipole, and zero beyond their end.

    The released staircases would stall a minimiser, so lines join the centres of their steps.
    """

    step: float
    tables: Array
    """(multipoles, steps), from D_l = 0."""

    @classmethod
    def of_polarisation(cls, tables: Array, step: float, calibration: Calibration) -> Self:
        each = _each_multipole(Product.EE, Part.LOW_EE, calibration)
        centres = step * (np.arange(tables.shape[1]) + 0.5)
        noise = [
            _fitted_noise(centres, table, _POLARISED_SKY * modes)
            for table, modes in zip(tables, _MODES, strict=True)
        ]
        measured, sky = centres[tables.argmax(axis=1)], _POLARISED_GAIN * _POLARISED_SKY
        bands = _log_normal(each, measured, np.array(noise), sky)
        return cls(each, bands, step, np.ascontiguousarray(tables))

    @property
    def likeliest(self) -> Array:
        return self.step * (self.tables.argmax(axis=1) + 0.5)

    def log_likelihood(self, values: Array) -> Array:
        length, flat = self.tables.shape[1], self.tables.ravel()
        position = values / self.step - 0.5
        # The first line goes on below zero, where only the emulator's error can put a spectrum.
        cell = np.fmin(np.fmax(position, 0), length - 2).astype(np.intp)
        fraction = position - cell
        cell += length * np.arange(len(values))[:, None]
        left = flat.take(cell)
        total = (left + fraction * (flat.take(cell + 1) - left)).sum(axis=0)
        return np.where(values.max(axis=0) < length * self.step, total, -np.inf)


def _fitted_noise(spectrum: Array, log_like: Array, modes: float) -> float:
    """The noise N for which -modes [measured / (D + N) + ln(D + N)] / 2 fits a table best."""
    spectrum, log_like = spectrum[::_FITTED_EVERY], log_like[::_FITTED_EVERY]
    weights = np.exp(log_like - log_like.max())
    weights /= weights.sum()
    total = spectrum + _TRIAL_NOISES[:, None]
    # For each trial, what is left is a straight line in 1 / (D + N).
    left, inverse = (
        rows - (rows @ weights)[:, None]
        for rows in (-2 / modes * log_like - np.log(total), 1 / total)
    )
    measured = np.maximum((left * inverse) @ weights / (inverse**2 @ weights), 0)
    misfit = (left - measured[:, None] * inverse) ** 2 @ weights
    return float(_TRIAL_NOISES[misfit.argmin()])
