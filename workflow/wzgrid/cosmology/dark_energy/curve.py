"""What formulas and Python functions share: a w(z) that is known only by its values."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from wzgrid.core.arrays import (
    BLOCK,
    Array,
    Parameters,
    Range,
    batch_of_one,
    batch_size,
    blocks,
    point_at,
    select,
)
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.dark_energy import quadrature
from wzgrid.cosmology.dark_energy.expression import Expression
from wzgrid.cosmology.dark_energy.history import History
from wzgrid.cosmology.dark_energy.model import (
    ANY_MATTER,
    DarkEnergyModel,
    hold_lcdm,
    kernel_weights,
)
from wzgrid.cosmology.parameters import Uniform

MATTER = "omegam"
TIMES = ("z", "a")
_FAIR_DRAWS, _GAUSS_NEWTON_STEPS = 192, 12
_SINGLE_Z = np.expm1(quadrature.END * np.linspace(0, 1, 20) ** 2.5)
_SINGLE_ERROR = 3e-5
"""What rounding may do to w today. It may grow with z, as dark energy's share falls."""


def refusal(problem: str, point: dict[str, float]) -> WzgridError:
    values = ", ".join(f"{name} = {value:.6g}" for name, value in point.items())
    priors = "the priors or priors.omegam" if MATTER in point else "the priors"
    return WzgridError(
        f"{problem} at {values}. Narrow {priors}, or leave that region out with `require`."
    )


@dataclass(frozen=True)
class Curve(DarkEnergyModel):
    require: str
    """A condition on the parameters, or nothing."""
    omegam: Range = field(default=ANY_MATTER, kw_only=True)
    """The study's range, if the model reads it."""

    @property
    def matter_range(self) -> Range:
        return self.omegam

    @abstractmethod
    def w(self, z: Array, points: Parameters, precision: type = np.float64) -> Array:
        """Element by element, for z and parameters that broadcast against each other."""

    def history(self, points: Parameters) -> History:
        return _Integrated(self, self.own(points), batch_size(points))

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

    def defined(self, log_density: Array, points: Parameters) -> Array:
        """A hole too small for vetting to find must not be cut from the prior in silence."""
        lost = np.isnan(log_density).any(axis=0)
        if lost.any():
            lost &= self.allows(points)
            for name, (low, high) in self.box.items():
                lost &= (low <= points[name]) & (points[name] <= high)
            for row in np.flatnonzero(lost)[:1]:
                raise refusal(
                    "w is not finite, or the density not positive,", point_at(points, row)
                )
        return log_density

    @property
    def box(self) -> dict[str, Range]:
        """The bounds of all that w depends on."""
        matter = {MATTER: self.omegam} if self.uses_matter else {}
        return {p.name: p.bounds for p in self.parameters} | matter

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
        """Unless the formula is linear in its parameters."""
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

    def value(self, z: Array, points: Parameters, precision: type = np.float64) -> Array:
        """What the user wrote."""
        return self.w(z, points, precision)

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
        found = {
            p.name: round(float(x), 5) + 0.0 for p, x, m in zip(free, at, matters, strict=True) if m
        }
        marked = tuple(replace(p, in_lcdm=found.get(p.name)) for p in self.parameters)
        return self.changed(parameters=marked)

    @property
    def nests_lcdm(self) -> bool:
        free = tuple(p for p in self.parameters if p.sampled)
        return bool(free) and hold_lcdm(free)


@dataclass(frozen=True)
class _Integrated(History):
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
