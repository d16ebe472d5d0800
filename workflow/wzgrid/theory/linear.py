"""Linear theory in closed forms: growth, sigma8 and CMB lensing to a few percent.

The emulator corrects these, so that it need not learn how they depend on w(z).
"""

from functools import cache, cached_property

import numpy as np

from wzgrid.core.arrays import Array, Parameters
from wzgrid.core.interpolation import interpolation_matrix
from wzgrid.theory.background import Background
from wzgrid.theory.fluids import bending
from wzgrid.theory.grid import GRID, HUBBLE_LENGTH, LATE, LOG_Y, column, distance_weights
from wzgrid.theory.products import GROWTH_Z

LIMBER_MULTIPOLES = np.array([10, 40, 100, 250, 600, 1500])
_NODES = slice(0, LATE, 2)
_LOG_Y = LOG_Y[_NODES]
_A = column(np.exp(-_LOG_Y))
_LENSES = slice(2, len(_LOG_Y) - 1, 2)
"""Among the nodes. The lensing kernel vanishes at both ends."""
_DAMPING, _ITERATIONS, _FINE = 2.0, 3, 16
_PIVOT = 0.05
_RADIATION = 4.18e-5
"""Omega h^2 of photons and massless neutrinos."""
_SIGMA8_X = np.geomspace(0.15, 8, 10)
"""k R, where the variance in a sphere is summed."""


@cache
def _integrator(damping: float) -> Array:
    """Rows that take f on the nodes to the integral of f (a'/a)^damping dln a' up to each a."""
    edges = np.linspace(0, len(_LOG_Y) - 1, _FINE * (len(_LOG_Y) - 1) + 1)
    values = interpolation_matrix((edges[1:] + edges[:-1]) / 2, len(_LOG_Y), 4)
    earlier = values @ _LOG_Y - _LOG_Y[:, None]
    widths = np.diff(interpolation_matrix(edges, len(_LOG_Y), 4) @ _LOG_Y)
    return (((earlier > 0) * np.exp(-damping * earlier) * widths) @ values).astype(np.float32)


@cache
def _to_growth_z() -> Array:
    position = np.interp(np.log1p(GROWTH_Z), LOG_Y, np.arange(LATE) / 2)
    return interpolation_matrix(position, len(_LOG_Y), 4).astype(np.float32)


@cache
def _to_lenses() -> Array:
    return distance_weights(GRID[_NODES][_LENSES])


class LinearTheory:
    """For a batch of universes. Wavenumbers are in 1/Mpc, and A_s is 1e-10 exp(logA)."""

    def __init__(self, points: Parameters, background: Background) -> None:
        self._points, self._background = points, background
        self._matter = background.fluids.matter_today.astype(np.float32)
        self._slowness = background.slowness[_NODES]

    @cached_property
    def _rate(self) -> Array:
        """Solve for f = dln(delta)/dln(a) of baryons and dark matter, by Picard's iteration.

        With v = f / s and s = 1 / sqrt(a^3 H^2): dv/dln(a) = 3/2 omega s - v/2 - s v^2.
        """
        s, cold = self._slowness, self._background.fluids.cold
        v = (cold * s * s) ** np.float32(0.57) / s
        source, start = 1.5 * cold * s, v[-1] * (_A[-1] / _A) ** np.float32(_DAMPING)
        for _ in range(_ITERATIONS):
            v = start + _integrator(_DAMPING) @ (source + v * (_DAMPING - 0.5 - s * v))
        return np.maximum(v * s, 1e-3)

    @cached_property
    def _log_suppression(self) -> Array:
        """ln(delta / a), which is zero if matter takes over from radiation and stays alone."""
        meszaros = np.log1p(2 / 3 * _RADIATION / (self._background.fluids.cold * _A[-1]))
        return _integrator(0.0) @ (self._rate - 1) + meszaros

    @cached_property
    def log_growth(self) -> Array:
        """ln of delta, and of f delta, at `GROWTH_Z`, one after the other."""
        delta = _to_growth_z() @ self._log_suppression - column(np.log1p(GROWTH_Z))
        return np.vstack([delta, delta + _to_growth_z() @ np.log(self._rate)])

    def _potential(self, k: Array) -> Array:
        """The potential's power per ln k in the matter era, for logA = 3.

        The transfer function is that of Eisenstein & Hu 1998, equations 28 to 31.
        """
        matter, baryons = self._matter, self._points["ombh2"].astype(np.float32)
        share = baryons / matter
        horizon = 44.5 * np.log(9.83 / matter) / np.sqrt(1 + 10 * baryons**0.75)
        alpha = 1 - 0.328 * np.log(431 * matter) * share + 0.38 * np.log(22.3 * matter) * share**2
        q = np.square(np.square(k * (0.43 * horizon)))
        q = k * (1.019 / matter) / (alpha + (1 - alpha) / (1 + q))
        logarithm = np.log(5.437 + 1.8 * q)
        transfer = logarithm / (logarithm + (14.2 + 731 / (1 + 62.5 * q)) * q * q)
        tilt = np.exp((self._points["ns"].astype(np.float32) - 1) * np.log(k / _PIVOT))
        return np.float32(9 / 25 * 2.0086e-9) * tilt * transfer * transfer

    def _poisson(self, k: Array) -> Array:
        """(delta / a Phi)^2."""
        return np.square(np.square(k * np.float32(HUBBLE_LENGTH)) / (1.5 * self._matter))

    @cached_property
    def log_sigma8(self) -> Array:
        """ln(sigma8 / delta), for logA = 3."""
        x = _SIGMA8_X
        window = (3 * (np.sin(x) - x * np.cos(x)) / x**3) ** 2 * np.log(x[1] / x[0])
        k = column(x / 800) * self._background.hubble_today
        return np.log(window.astype(np.float32) @ (self._potential(k) * self._poisson(k))) / 2

    @cached_property
    def _limber(self) -> tuple[Array, Array]:
        """The terms of Limber's integral, as (multipoles, lenses, N), and matter's power there."""
        curvature, source = self._background.curvature, self._background.lengths[1]
        near = _to_lenses() @ self._background.slowness[:LATE]
        far = np.maximum(source - near, 0)
        near, far, source = (d * bending(curvature, d) for d in (near, far, source))
        widths = column(np.gradient(_LOG_Y)[_LENSES] * _LENSES.step) * np.sqrt(_A[_LENSES])
        kernel = np.square(far / source) / near * widths * self._slowness[_LENSES]
        kernel *= np.exp(2 * self._log_suppression[_LENSES])
        k = column(LIMBER_MULTIPOLES / HUBBLE_LENGTH)[..., None] / near
        potential = self._potential(k)
        return kernel * potential, potential * self._poisson(k)

    @cached_property
    def log_lensing(self) -> Array:
        """ln of [L (L + 1)]^2 C_L / 2 pi at `LIMBER_MULTIPOLES`, for logA = 3."""
        return np.log(column(4 * np.pi * LIMBER_MULTIPOLES) * self._limber[0].sum(axis=1))

    @cached_property
    def nonlinearity(self) -> Array:
        """The mean of ln(1 + matter's power per ln k) over the lenses, at the last multipoles."""
        terms, power = (part[2:] for part in self._limber)
        growth = np.exp(2 * self._log_suppression[_LENSES]) * np.square(_A[_LENSES])
        growth *= np.exp(self._points["logA"] - 3).astype(np.float32)
        return np.einsum("lzn,lzn->ln", terms, np.log1p(power * growth)) / terms.sum(axis=1)
