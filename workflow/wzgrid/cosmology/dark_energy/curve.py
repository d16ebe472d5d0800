"""What formulas and Python functions share: a curve in z that is known only by its values."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from wzgrid.core.arrays import BLOCK, Array, Parameters, batch_size, blocks, select
from wzgrid.cosmology.dark_energy import quadrature
from wzgrid.cosmology.dark_energy.defined import Defined
from wzgrid.cosmology.dark_energy.hints import kernel_weights
from wzgrid.cosmology.dark_energy.history import FluidHistory, History
from wzgrid.cosmology.dark_energy.model import MATTER
from wzgrid.cosmology.parameters import Uniform

LCDM_TEST_Z = np.expm1(np.linspace(0, 2, 40))
_FAIR_DRAWS = 192
_SINGLE_Z = np.expm1(quadrature.END * np.linspace(0, 1, 20) ** 2.5)
_SINGLE_ERROR = 3e-5
"""What rounding may do to w today. It may grow with z, as dark energy's share falls."""


@dataclass(frozen=True)
class Curve(Defined):
    """Its values are w, unless a subclass says otherwise."""

    @abstractmethod
    def value(self, z: Array, points: Parameters, precision: type = np.float64) -> Array:
        """Evaluate what the user wrote, for z and parameters that broadcast against each other."""

    def w(self, z: Array, points: Parameters, precision: type = np.float64) -> Array:
        return self.value(z, points, precision)

    def history(self, points: Parameters) -> History:
        return _Integrated(self, self.own(points), batch_size(points))

    def departure(self, points: Parameters) -> Array:
        shape = len(LCDM_TEST_Z), batch_size(points)
        return np.broadcast_to(self.w(LCDM_TEST_Z[:, None], points), shape) + 1

    def defined(self, log_density: Array, points: Parameters) -> Array:
        """Pass on a density, unless it has a hole that was too small for vetting to find."""
        lost = np.asarray(np.isnan(log_density).any(axis=0))
        self.require_sound(lost, points, "w is not finite, or the density not positive,")
        return log_density

    @cached_property
    def panels(self) -> Array:
        """The edges in ln(1 + z) that the integrals of all its histories share."""
        points = select(self.probes, slice(_FAIR_DRAWS))
        history = _Integrated(self, self.own(points), batch_size(points))
        return quadrature.shared_edges(partial(history.curves, self.least_precision))

    @cached_property
    def least_precision(self) -> type:
        z, points = _SINGLE_Z[:, None], self.own(self.probes)
        single, double = (self.w(z, points, kind) for kind in (np.float32, np.float64))
        close = np.abs(single - double) < _SINGLE_ERROR * (1 + z + np.abs(double))
        return np.float32 if close.all() else np.float64

    @cached_property
    def rugged(self) -> bool:
        """True unless the curve is linear in its parameters."""
        points, z = self.own(select(self.probes, slice(_FAIR_DRAWS))), _SINGLE_Z[:8, None]
        ends = points, {name: x if name == MATTER else x[::-1] for name, x in points.items()}
        middle = {name: (ends[0][name] + ends[1][name]) / 2 for name in points}
        mean = (self.value(z, ends[0]) + self.value(z, ends[1])) / 2
        return not np.allclose(self.value(z, middle), mean)

    @property
    def amplitudes(self) -> list[str]:
        flat = [p.name for p in self.parameters if isinstance(p.prior, Uniform)]
        return flat if len(flat) > 2 and not self.rugged else []

    def responses(self, points: Parameters) -> Array:
        return self._responses.repeat(batch_size(points), axis=2)

    @cached_property
    def _responses(self) -> Array:
        names = self.amplitudes
        points = self.own(select(self.probes, np.zeros(len(names) + 1, int)))
        for column, p in enumerate(p for p in self.parameters if p.name in names):
            points[p.name][column + 1] += 1e-3 * np.ptp(p.bounds)
        edges = np.append(0, np.geomspace(0.01, 100, 60))
        w = self.w((edges[1:, None] + edges[:-1, None]) / 2, points)
        return (kernel_weights(edges[1:-1])[..., 0] @ (w[:, 1:] - w[:, :1]) / 1e-3)[..., None]


@dataclass(frozen=True)
class _Integrated(FluidHistory):
    model: Curve
    points: Parameters
    size: int

    def curves(self, precision: type, x: Array, picked: Array | slice) -> Array:
        w = self.model.w(np.expm1(x), select(self.points, picked), precision)
        return np.broadcast_to(w, (len(x), self.size if isinstance(picked, slice) else len(picked)))

    def w(self, z: Array) -> Array:
        return np.broadcast_to(self.model.w(z[:, None], self.points), (len(z), self.size)).round(10)

    @cached_property
    def _single(self) -> quadrature.Integral:
        curves = partial(self.curves, self.model.least_precision)
        return quadrature.Integral.of(curves, self.model.panels, quadrature.SINGLE)

    @property
    def _double(self) -> quadrature.Integral:
        curves = partial(self.curves, np.float64)
        return quadrature.Integral.of(curves, self.model.panels, quadrature.DOUBLE)

    def log_density(self, z: Array, precision: type = float) -> Array:
        if self.size > BLOCK:
            sizes = ((rows, len(range(self.size)[rows])) for rows in blocks(self.size))
            parts = (_Integrated(self.model, select(self.points, rows), n) for rows, n in sizes)
            return np.hstack([part.log_density(z, precision) for part in parts])
        with np.errstate(invalid="ignore"):
            integral = self._single if precision is np.float32 else self._double
            return self.model.defined(integral.up_to(np.log1p(z)), self.points)
