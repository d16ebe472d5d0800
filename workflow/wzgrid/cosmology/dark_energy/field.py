"""`potential:` models: a canonical scalar field that starts at rest."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wzgrid.core.arrays import Array, Parameters, batch_size, point_at
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.dark_energy.contents import ExactContents, contents_today
from wzgrid.cosmology.dark_energy.defined import Defined
from wzgrid.cosmology.dark_energy.derivative import with_derivative
from wzgrid.cosmology.dark_energy.expression import Expression
from wzgrid.cosmology.dark_energy.history import FluidHistory, History
from wzgrid.cosmology.dark_energy.model import CambForm
from wzgrid.cosmology.dark_energy.rolling import (
    LOG_DENSITY,
    PHI_INITIAL,
    VELOCITY,
    Solutions,
    solve_fields,
)

PHI = "phi"
_EXACT_STEP, _EXACT_LEAD = 0.004, 4.0
"""In ln a: between the exact solution's nodes, and how much earlier than the fast one it starts."""
_EXACT_TOLERANCE, _TANGENT_TOLERANCE, _SECANT_STEPS = 2e-6, 1e-3, 10


@dataclass(frozen=True)
class Field(Defined):
    potential: str
    phi_initial: str

    @property
    def uses_matter(self) -> bool:
        return True

    @property
    def camb_form(self) -> CambForm:
        return CambForm.FLUID

    @property
    def exclusion(self) -> str:
        return "the field never reaches today's density"

    @cached_property
    def _start(self) -> Expression:
        return Expression(self.phi_initial)

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters)

    def _potential(self, phi: Any, held: dict[str, Any]) -> tuple[Any, Any]:
        function = with_derivative(self.potential, (PHI, *self._names))
        return function(phi, *(held[name] for name in self._names))

    def _at_start(self, points: Parameters) -> tuple[Parameters, Array, Array]:
        """Give the parameters with the initial phi, and V and V' there."""
        zero = np.zeros(batch_size(points))
        held = {name: points[name] + zero for name in self._names}
        held[PHI_INITIAL] = self._start(points) + zero
        with np.errstate(all="ignore"):
            value, slope = self._potential(held[PHI_INITIAL], held)
        return held, value + zero, slope + zero

    def departure(self, points: Parameters) -> Array:
        _, value, slope = self._at_start(points)
        with np.errstate(all="ignore"):
            return (slope / value)[None]

    def history(self, points: Parameters) -> "_Rolled":
        held, value, slope = self._at_start(points)
        finite = np.isfinite(value) & np.isfinite(slope)
        self.require_sound(
            ~finite,
            points,
            f"V or its slope is not finite at the start, {PHI} = {self.phi_initial},",
        )
        if not (usable := finite & (value > 0)).all():
            # The others are no universes, and a usable one stands in for them.
            spare = self._at_start(self._usable_probe)[0]
            held = {name: np.where(usable, x, spare[name]) for name, x in held.items()}
        solved = solve_fields(self._potential, held | contents_today(points))
        problem = "The field meets a V that is not finite, or oscillates too fast to follow,"
        self.require_sound(solved.stalled & usable, points, problem)
        return _Rolled(solved._replace(exists=solved.exists & usable & ~solved.stalled))

    @cached_property
    def _usable_probe(self) -> Parameters:
        _, value, slope = self._at_start(self.probes)
        usable = np.isfinite(value) & np.isfinite(slope) & (value > 0)
        if not usable.any():
            raise WzgridError(
                f"V is nowhere positive and finite at the start, {PHI} = {self.phi_initial}. "
                "Set `phi_initial`."
            )
        return {name: x[[usable.argmax()]] for name, x in self.probes.items()}

    def exact_history(self, points: Parameters, contents: ExactContents) -> History:
        """Integrate from rest with scipy. The fast solution says only which factor to look for."""
        from scipy.integrate import odeint

        guess, held = self.history(points).solved, point_at(self._at_start(points)[0], 0)
        function = with_derivative(self.potential, (PHI, *self._names))
        values = [held[name] for name in self._names]
        first = guess.paths.x[0] - _EXACT_LEAD
        x = np.linspace(first, 0, round(-first / _EXACT_STEP))

        def slopes(y: Array, x: float, factor: float) -> tuple[float, float]:
            phi, u = y
            value, slope = function(phi, *values)
            rest = (contents.others(-x) + contents.dark_matter) * np.exp(-3 * x)
            rate = (rest + factor * value + u * u / 6) ** 0.5
            return u / rate, -3 * (u + factor * slope / rate)

        log_factor, tried = guess.log_factor[0], []
        for _ in range(_SECANT_STEPS):
            factor, start = np.exp(log_factor), [held[PHI_INITIAL], 0]
            phi, u = odeint(slopes, start, x, (factor,), rtol=1e-9, atol=1e-13, mxstep=50_000).T
            density = factor * function(phi, *values)[0] + u**2 / 6
            excess = np.log(density[-1] / contents.dark_energy(contents.dark_matter))
            tried.append((abs(excess), log_factor, excess, density, u))
            if abs(excess) < _EXACT_TOLERANCE:
                break
            # Under a shift, ln(rho a^3) moves by -w for each unit of ln(factor).
            run, rise = 1, 1 - u[-1] ** 2 / (3 * density[-1])
            if len(tried) > 1:
                run, rise = np.subtract(tried[-1][1:3], tried[-2][1:3])
            log_factor -= np.clip(excess * run / rise, -0.1, 0.1)
        miss, _, _, density, u = min(tried, key=lambda trial: trial[0])
        # At the edge of the prior the density only touches today's, or nearly.
        if not miss < _TANGENT_TOLERANCE:
            raise WzgridError(f"The exact field did not settle at {point_at(points, 0)}.")
        return _Splined.through(
            -x[::-1], np.log(density / density[-1])[::-1], (u / np.sqrt(density))[::-1]
        )


@dataclass(frozen=True)
class _Rolled(FluidHistory):
    solved: Solutions

    @property
    def exists(self) -> Array:
        return self.solved.exists

    def _at(self, z: Array, quantities: tuple[int, ...], precision: type) -> list[Array]:
        return [x[::-1] for x in self.solved.paths.at(-np.log1p(z[::-1]), quantities, precision)]

    def log_density(self, z: Array, precision: type = float) -> Array:
        logs = self._at(z, (LOG_DENSITY,), precision)[0]
        logs[z == 0] = 0
        return logs

    def w(self, z: Array) -> Array:
        logs, u = self._at(z, (LOG_DENSITY, VELOCITY), float)
        return u**2 * np.exp(-logs.clip(-200)) / 3 - 1

    def first_crossing(self, z_max: float) -> Array:
        return np.full(len(self.exists), np.nan)


@dataclass(frozen=True)
class _Splined(FluidHistory):
    """One history, which is constant before its first node."""

    spline: Callable[[Array], Array]
    last: float

    @classmethod
    def through(cls, log_y: Array, log_density: Array, scaled_velocity: Array) -> "_Splined":
        from scipy.interpolate import CubicSpline

        return cls(CubicSpline(log_y, np.column_stack([log_density, scaled_velocity])), log_y[-1])

    def log_density(self, z: Array, precision: type = float) -> Array:
        return self.spline(np.minimum(np.log1p(z), self.last))[:, :1]

    def w(self, z: Array) -> Array:
        return self.spline(np.minimum(np.log1p(z), self.last))[:, 1:] ** 2 / 3 - 1
