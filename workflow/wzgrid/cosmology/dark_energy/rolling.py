"""Roll a batch of scalar fields, and find the factor of each potential that gives today's density.

In units of today's critical density, with x = ln a and u = (dphi/dt) / H0:

    rho = u^2 / 6 + U,    dphi/dx = u / E,    du/dx = -3 u - 3 U' / E.

Among matter alone these hold under a shift in x. So a trial runs on until the field first has
today's ratio to matter, and that moment is today. The first moment is the least factor. Radiation
and curvature break the symmetry, so the trial is repeated wherever they matter.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wzgrid.core import ode
from wzgrid.core.arrays import Array, Parameters, select
from wzgrid.core.roots import rising_roots
from wzgrid.cosmology.dark_energy.contents import Share, particles_at

Potential = Callable[[Array, Parameters], tuple[Array, Array]]
"""V and dV/dphi, from phi and the parameters."""
FACTOR, PHI_INITIAL = "the factor", "phi at the start"
"""Keys of `held` that no parameter can have as its name."""
LOG_DENSITY, VELOCITY = 0, 1
"""The quantities of a solved path."""
_TOLERANCE, _SYMMETRY_TOLERANCE, _MOST_SHIFT = 5e-5, 2e-5, 0.5
_FROZEN, _LATEST_A = 0.01, 0.08
"""A field starts while its mass squared, slope and density are under this share of H^2."""
_HORIZON = 40.0
"""A field that has not caught up with matter after this many e-folds never does."""
_LEAST_RATE, _TINY = 0.05, 1e-300


class _Rolling(ode.Equations):
    def __init__(self, potential: Potential) -> None:
        self.potential = potential

    def forcing(self, x: Array, held: Parameters) -> Array:
        """Give the density of matter and radiation, and that of curvature."""
        y = np.exp(-x)
        cube = y * y * y
        rest = (held[Share.BARYONS] + held[Share.DARK_MATTER] + particles_at(y, held)) * cube
        # After today curvature keeps its ratio to matter, since today is still to be placed.
        return np.array([rest, held[Share.CURVATURE] * cube / np.maximum(y, 1)])

    def slopes(self, forcing: Array, y: Array, held: Parameters, out: Array) -> None:
        value, slope = self.potential(y[0], held)
        total = held[FACTOR] * value + y[1] * y[1] / 6
        total += forcing[0]
        # Too small a factor may make a closed universe collapse.
        rate = np.sqrt(np.maximum(total + forcing[1], _LEAST_RATE * np.abs(total)))
        np.divide(y[1], rate, out=out[0])
        np.multiply(held[FACTOR] * slope / rate + y[1], -3, out=out[1])

    def error(self, errors: Array, y: Array, slopes: Array, held: Parameters) -> Array:
        return np.abs(errors[1]) / (_TOLERANCE * (np.abs(y[1]) + np.abs(slopes[1]) / 3) + _TINY)

    def longest_step(self, x: Array) -> Array:
        return np.maximum(0.1 * np.abs(x), 0.35)

    def density(self, y: Array, held: Parameters) -> Array:
        return held[FACTOR] * self.potential(y[0], held)[0] + y[1] ** 2 / 6

    def finished(self, x: Array, y: Array, slopes: Array, held: Parameters) -> Array:
        """End at today's ratio to matter, or once a whole oscillation has come no nearer to it."""
        ratio = self.density(y, held) * np.exp(3 * x) / held[Share.DARK_ENERGY]
        turned = y[1] * held["last u"] < 0
        held["idle turns"] = (held["idle turns"] + turned) * (ratio <= held["best ratio"])
        held["best ratio"], held["last u"] = np.maximum(held["best ratio"], ratio), y[1]
        trapped = (held["idle turns"] > 1) & held["may be trapped"]
        return (ratio >= 1) | (ratio <= 0) | trapped | (x > _HORIZON)

    def start(self, held: Parameters) -> tuple[Array, Array]:
        """Give x, phi and u at the last moment at which the field is all but frozen."""
        phi, step = held[PHI_INITIAL], 1e-4 * np.abs(held[PHI_INITIAL]) + 1e-9
        value, slope = (held[FACTOR] * v for v in self.potential(phi, held))
        mass = np.abs(held[FACTOR] * self.potential(phi + step, held)[1] - slope) / step
        squared = np.max([value, 3 * mass, 3 * slope**2 / value], axis=0) / _FROZEN
        matter, radiation = (
            held[Share.BARYONS] + held[Share.DARK_MATTER],
            held[Share.MASSLESS] + held[Share.HOT],
        )
        a = np.maximum(np.cbrt(matter / squared), (radiation / squared) ** 0.25)
        x = np.log(np.minimum(a, _LATEST_A))
        rest, curvature = self.forcing(x + np.array([[0], [-0.01]]), held)
        now, before = np.maximum(rest + curvature + value, _LEAST_RATE * rest)
        power = np.log(before / now) / 0.02
        u = -3 * slope / (np.sqrt(now) * (3 + power))
        return x, np.array([phi + u / (2 * power * np.sqrt(now)), u])

    def has_floor(self, paths: ode.Paths, held: Parameters) -> Array:
        """Say whether the well that each field ended in has a positive bottom."""
        # The last two nodes on either side of the bottom are those where the slope changed sign.
        rising = self.potential(paths.values[0], select(held, paths.owner))[1] > 0 * paths.x
        passes = (np.diff(rising, append=False)) & (paths.widths > 0)
        node = np.maximum.reduceat(np.where(passes, np.arange(len(passes)), 0), paths.first)
        near, far = paths.values[0, node], paths.values[0, node + 1]
        for _ in range(40):
            middle = (near + far) / 2
            same = (self.potential(middle, held)[1] > 0) == rising[node]
            near, far = np.where(same, middle, near), np.where(same, far, middle)
        bottom = held[FACTOR] * self.potential(near, held)[0]
        return (node > 0) & (bottom > 1e-9 * self.density(paths.values[:, paths.last], held))

    def roll(self, held: Parameters, may_be_trapped: bool = True) -> tuple[ode.Paths, Array]:
        x, y = self.start(held)
        notes = {"idle turns": 0 * x, "best ratio": 0 * x, "last u": y[1]}
        notes["may be trapped"] = np.full(len(x), may_be_trapped)
        paths, stalled = ode.solve(self, x, y, held | notes)
        end, density = paths.x[paths.last], self.density(paths.values[:, paths.last], held)
        short = (
            (density > 0) & (density * np.exp(3 * end) < held[Share.DARK_ENERGY]) & (end < _HORIZON)
        )
        if may_be_trapped and (short & ~stalled).any():
            # A constant at the bottom of its well lets an oscillating field catch up in the end.
            rows = np.flatnonzero(short & ~stalled & self.has_floor(paths, held))
            if len(rows):
                longer, stalled[rows] = self.roll(select(held, rows), may_be_trapped=False)
                paths = _replaced(paths, rows, longer)
        return paths, stalled


def _replaced(paths: ode.Paths, rows: Array, others: ode.Paths) -> ode.Paths:
    kept = paths.nodes(~np.isin(paths.owner, rows))
    return ode.Paths.joined([kept, replace(others, owner=rows[others.owner])])


def _first_arrival(paths: ode.Paths, target: Array) -> tuple[Array, Array]:
    """Find the x at which ln(rho a^3) first reaches its target, or else peaks, and its value."""
    curve = paths.cubics[LOG_DENSITY] + 3 * np.outer([1, 0, 0, 0], paths.x)
    curve[1] += 3 * paths.widths
    leaving, arriving = curve[1], curve[1] + 2 * curve[2] + 3 * curve[3]
    peaked = (leaving > 0) & (arriving < 0)
    end = np.where(peaked, leaving / np.where(peaked, leaving - arriving, 1), 1)
    height = np.minimum(ode.cubic(curve, end), target[paths.owner])
    best = np.maximum.reduceat(height, paths.first)
    index = np.where(height == best[paths.owner], np.arange(len(height)), len(height) - 1)
    node = np.minimum.reduceat(index, paths.first)
    low, high, curve = np.zeros(len(node)), end[node], curve[:, node]
    for _ in range(22):
        middle = (low + high) / 2
        below = ode.cubic(curve, middle) < best
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    return paths.x[node] + high * paths.widths[node], best


class Solutions(NamedTuple):
    paths: ode.Paths
    """ln rho and u against ln a, both scaled so that rho is one today."""
    log_factor: Array
    exists: Array
    stalled: Array


@dataclass
class _Shooting:
    """It keeps the latest trial of each field."""

    equations: _Rolling
    held: Parameters
    latest: Solutions | None = None

    def trial(self, log_factor: Array, rows: Array) -> Array:
        """Give how many e-folds early each field arrives, or zero if that does not matter."""
        held = select(self.held, rows) | {FACTOR: np.exp(log_factor)}
        rolled, stalled = self.equations.roll(held)
        at_nodes, u = select(held, rolled.owner), rolled.values[1]
        density = np.fmax(self.equations.density(rolled.values, at_nodes), _TINY)
        values, slopes = [np.log(density), u], [np.fmax(-(u**2) / density, -30), rolled.slopes[1]]
        paths = replace(rolled, values=np.array(values), slopes=np.nan_to_num(slopes))
        target = np.log(held[Share.DARK_ENERGY])
        shift, height = _first_arrival(paths, target)
        # How far the field's motion feels radiation and curvature, which a shift misplaces.
        rest, curvature = self.equations.forcing(paths.x, at_nodes)
        matter = sum(
            at_nodes[n] for n in (Share.BARYONS, Share.DARK_MATTER, Share.MASSIVE)
        ) * np.exp(-3 * paths.x)
        felt = (
            rolled.slopes[0] ** 2 * (np.abs(rest - matter) + np.abs(curvature)) / (rest + density)
        )
        felt = np.maximum.reduceat(felt * (paths.x < shift[paths.owner] + 0.35), paths.first)
        settled = (np.abs(shift) * felt < _SYMMETRY_TOLERANCE) & (np.abs(shift) < _MOST_SHIFT)
        hopeless = target - height > 0.003 + 3 * np.abs(held[Share.CURVATURE])
        today = (height - 3 * shift)[paths.owner]
        paths.values[LOG_DENSITY] -= today
        paths.values[VELOCITY] *= np.exp(-today / 2)
        paths.slopes[VELOCITY] *= np.exp(-today / 2)
        paths = replace(paths, x=paths.x - shift[paths.owner])
        self._keep(rows, Solutions(paths, log_factor + 3 * shift, height >= target, stalled))
        return np.where(settled | hopeless | stalled, 0, -shift)

    def _keep(self, rows: Array, found: Solutions) -> None:
        if self.latest is None:
            self.latest = found
            return
        for old, new in zip(self.latest[1:], found[1:], strict=True):
            old[rows] = new
        self.latest = self.latest._replace(paths=_replaced(self.latest.paths, rows, found.paths))


def solve_fields(potential: Potential, held: Parameters) -> Solutions:
    """`held` has the parameters, `contents_today` and `PHI_INITIAL`, where V must be positive."""
    shooting = _Shooting(_Rolling(potential), held)
    with np.errstate(all="ignore"):
        # A field only loses energy, so its factor is at least that of a frozen one.
        least = np.log(held[Share.DARK_ENERGY] / potential(held[PHI_INITIAL], held)[0])
        rising_roots(shooting.trial, least, least - 0.01, least + 3 * _HORIZON, 1 / 3, 0)
    assert shooting.latest
    return shooting.latest
