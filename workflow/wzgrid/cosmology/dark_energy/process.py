"""`process:` models: w + 1 is a Gaussian process in z, and constant above the top of its range.

It is a sum of the covariance's eigenfunctions (Karhunen and Loève), each with a unit normal weight.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from numpy.polynomial import legendre

from wzgrid.core.arrays import Array, Parameters, Range
from wzgrid.core.errors import WzgridError
from wzgrid.core.interpolation import gauss_legendre, interpolation_matrix
from wzgrid.cosmology.dark_energy.history import FluidHistory
from wzgrid.cosmology.dark_energy.model import DarkEnergyModel
from wzgrid.cosmology.parameters import Normal, Parameter, Role

LOST_VARIANCE, MOST_MODES = 1e-3, 40
"""Modes are kept until less than this share of the variance is left out, at the least length."""
_LENGTHS_PER_E_FOLD = 12


def _eigenfunctions(length: float, top: float, size: int) -> tuple[Array, Array]:
    """Give the variance of each mode, and its Legendre coefficients for a unit weight."""
    x, weights = legendre.leggauss(size)
    root = np.sqrt(weights / 2)
    kernel = np.exp(-0.5 * ((x[:, None] - x) * top / (2 * length)) ** 2)
    variances, vectors = np.linalg.eigh(root[:, None] * kernel * root)
    variances, values = variances[::-1].clip(0), vectors[:, ::-1] / root[:, None]
    # Each is positive today, so that it changes smoothly with the length.
    values *= np.sqrt(variances) * np.where(values[0] < 0, -1, 1)
    return variances, np.linalg.solve(legendre.legvander(x, size - 1), values)


def _polynomials(modes: int) -> int:
    return 2 * modes + 8


@lru_cache(16)
def _bases(z: bytes, top: float, size: int) -> tuple[Array, Array]:
    """Give the rows that take Legendre coefficients to w + 1, and to ln rho, at each z."""
    redshifts = np.frombuffer(z)
    within = np.minimum(redshifts, top)
    values = legendre.legvander(2 * within / top - 1, size - 1)
    nodes, weights = gauss_legendre(0 * within, within, size)
    inner = legendre.legvander(2 * nodes / top - 1, size - 1)
    integrals = np.einsum("zn,znk->zk", weights / (1 + nodes), inner)
    return values, 3 * (integrals + values * np.log((1 + redshifts) / (1 + within))[:, None])


@dataclass(frozen=True)
class Process(DarkEnergyModel):
    """Its parameters are `amplitude`, `length` and the weights of the modes."""

    top: float

    @classmethod
    def of(
        cls, amplitude: Parameter, length: Parameter, top: float, lost: float = LOST_VARIANCE
    ) -> Self:
        if amplitude.bounds[0] < 0 or length.bounds[0] <= 0:
            raise WzgridError(
                "A process needs a positive amplitude and length, all over its prior."
            )
        variances = _eigenfunctions(length.bounds[0], top, _polynomials(MOST_MODES))[0]
        count = int(np.searchsorted(variances.cumsum(), 1 - lost)) + 1
        if count > MOST_MODES:
            raise WzgridError(
                f"A length of {length.bounds[0]:g} needs more than {MOST_MODES} modes up to "
                f"z = {top:g}. The least is {top / 36:.2g}, or lower the top of priors.z."
            )
        modes = (
            Parameter(f"c{i}", f"c_{{{i}}}", Role.DARK_ENERGY, Normal(0, 1), in_lcdm=0, shown=False)
            for i in range(1, count + 1)
        )
        return cls((amplitude, length, *modes), top)

    @property
    def modes(self) -> tuple[Parameter, ...]:
        return self.parameters[2:]

    @property
    def nests_lcdm(self) -> bool:
        """Never, since the prior and not the data limits how many modes are free."""
        return False

    @cached_property
    def _table(self) -> tuple[Array, Array]:
        """Some values of ln(length), and the modes at each as (lengths, coefficients, modes)."""
        low, high = np.log(self.parameters[1].bounds)
        logs = np.linspace(low, high, 1 + int(np.ceil(_LENGTHS_PER_E_FOLD * (high - low))))
        count = len(self.modes)
        found = (_eigenfunctions(x, self.top, _polynomials(count))[1] for x in np.exp(logs))
        return logs, np.array([coefficients[:, :count] for coefficients in found])

    def history(self, points: Parameters) -> "_Polynomial":
        weights = points["amplitude"] * np.array([points[mode.name] for mode in self.modes])
        logs, table = self._table
        if len(logs) == 1:
            return _Polynomial(table[0] @ weights, self.top)
        position = np.interp(np.log(points["length"]), logs, np.arange(len(logs)))
        shares = interpolation_matrix(position, len(logs), 4).T
        coefficients = np.zeros((table.shape[1], len(position)))
        for modes, share in zip(table, shares, strict=True):
            near = np.flatnonzero(share)
            coefficients[:, near] += modes @ (weights[:, near] * share[near])
        return _Polynomial(coefficients, self.top)

    def w_limits(self, z_max: float) -> Range:
        reach = 3 * self.parameters[0].bounds[1]
        return -1 - reach, -1 + reach


@dataclass(frozen=True)
class _Polynomial(FluidHistory):
    coefficients: Array
    top: float

    def _bases(self, z: Array) -> tuple[Array, Array]:
        return _bases(z.astype(float).tobytes(), self.top, len(self.coefficients))

    def w(self, z: Array) -> Array:
        return self._bases(z)[0] @ self.coefficients - 1

    def log_density(self, z: Array, precision: type = float) -> Array:
        return self._bases(z)[1] @ self.coefficients

    @property
    def kinks(self) -> Array:
        return np.array([self.top])
