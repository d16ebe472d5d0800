"""What formulas and Python functions share: a w(z) that is known only by its values."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array, Parameters, batch_of_one, batch_size, select
from wzgrid.cosmology.dark_energy import quadrature
from wzgrid.cosmology.dark_energy.expression import Expression
from wzgrid.cosmology.dark_energy.history import History
from wzgrid.cosmology.dark_energy.model import DarkEnergyModel, hold_lcdm

MATTER = "omegam"
_TEST_Z = np.array([0.1, 0.3, 0.5, 0.8, 1.2, 1.7, 2.4, 4.0, 10.0, 100.0, 1090.0])
_TEST_STRIDE, _REFINEMENTS, _GAUSS_NEWTON_STEPS = 8, (1, 3), 12
_ALLOWED_ERROR = 1e-5 * (1 + _TEST_Z[:, None])
"""On int w dln(1 + z). It grows with z, as dark energy's share of the density falls."""


@dataclass(frozen=True)
class Curve(DarkEnergyModel):
    require: str
    """A condition on the parameters, or nothing."""

    @abstractmethod
    def w(self, z: Array, points: Parameters, precision: type = np.float64) -> Array:
        """Element by element, for z and parameters that broadcast against each other."""

    def history(self, points: Parameters) -> History:
        return _Integrated(self, self.own(points), batch_size(points), self._rule)

    def own(self, points: Parameters) -> Parameters:
        names = [p.name for p in self.parameters] + [MATTER] * self.uses_matter
        return {name: points[name] for name in names}

    @cached_property
    def condition(self) -> Expression | None:
        return Expression(self.require) if self.require else None

    @property
    def restriction(self) -> str:
        return self.require

    def allows(self, points: Parameters) -> Array | bool:
        return self.condition(points) != 0 if self.condition else True

    @cached_property
    def _rule(self) -> tuple[int, type]:
        """The cheapest grid and precision that serve the whole prior; no grid means adaptive."""
        points = select(self.probes, slice(None, None, _TEST_STRIDE))
        points, size = self.own(points), batch_size(points)
        expected = _Integrated(self, points, size, (0, np.float64)).log_density(_TEST_Z)
        for rule in ((r, precision) for r in _REFINEMENTS for precision in (np.float32, float)):
            found = _Integrated(self, points, size, rule).log_density(_TEST_Z, np.float32)
            if (np.abs(found - expected) < 3 * _ALLOWED_ERROR).all():
                return rule
        return 0, np.float64

    def with_lcdm_values(self) -> Self:
        """Mark the one point, if there is one, at which w = -1 at all redshifts."""
        free = [p for p in self.parameters if p.sampled]
        if not free:
            return self
        start = {name: x[0] for name, x in self.own(self.probes).items()}
        start |= {p.name: np.mean(p.bounds) + 0.01 * np.ptp(p.bounds) for p in free}
        at, size = np.array([start[p.name] for p in free]), len(free)
        steps = np.array([1e-4 * np.ptp(p.bounds) for p in free])
        z = np.expm1(np.linspace(0, 2, 40))[:, None]
        for _ in range(_GAUSS_NEWTON_STEPS):
            trials = at[:, None] + np.hstack([np.zeros((size, 1)), np.diag(steps)])
            points = batch_of_one(start) | {p.name: x for p, x in zip(free, trials, strict=True)}
            offset = np.broadcast_to(self.w(z, points), (len(z), size + 1)) + 1
            if not np.isfinite(offset).all():
                return self
            slopes = offset[:, 1:] - offset[:, :1]
            at = at - steps * np.linalg.lstsq(slopes, offset[:, 0], rcond=1e-6)[0]
        if np.abs(offset[:, 0]).max() > 1e-6:
            return self
        # A parameter that does nothing there, as the redshift of a step of no height, has none.
        matters = np.linalg.norm(slopes, axis=0) > 1e-8
        if np.linalg.matrix_rank(slopes[:, matters], tol=1e-9) < matters.sum():
            return self
        found = {p.name: round(x, 5) + 0.0 for p, x, m in zip(free, at, matters, strict=True) if m}
        marked = tuple(replace(p, in_lcdm=found.get(p.name)) for p in self.parameters)
        return replace(self, parameters=marked)

    @property
    def nests_lcdm(self) -> bool:
        free = tuple(p for p in self.parameters if p.sampled)
        return bool(free) and hold_lcdm(free)


@dataclass(frozen=True)
class _Integrated(History):
    model: Curve
    points: Parameters
    size: int
    rule: tuple[int, type]

    def _values(self, z: Array, rows: Array | slice = slice(None), kind: type = float) -> Array:
        width = self.size if isinstance(rows, slice) else len(rows)
        return np.broadcast_to(self.model.w(z, select(self.points, rows), kind), (len(z), width))

    def w(self, z: Array) -> Array:
        return self._values(z[:, None]).round(10)

    @cached_property
    def _at_nodes(self) -> dict[type, Array]:
        return {}

    def log_density(self, z: Array, precision: type = float) -> Array:
        x, (refinement, enough) = np.log1p(z), self.rule
        if refinement:
            kind = float if precision is float else enough
            if kind not in self._at_nodes:
                nodes = np.expm1(quadrature.smooth_nodes(refinement))[:, None]
                self._at_nodes[kind] = 3 * (1 + self._values(nodes, kind=kind))
            return quadrature.smooth_integral(self._at_nodes[kind], x, refinement)
        integral = quadrature.adaptive_integral(lambda x, rows: self._values(np.expm1(x), rows), x)
        return 3 * (integral + x[:, None])
