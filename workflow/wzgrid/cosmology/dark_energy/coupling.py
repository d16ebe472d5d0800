"""`transfer:` models: dark energy that gives Q to dark matter.

    drho_c/dln(a) + 3 rho_c = Q,    drho_de/dln(a) + 3 (1 + w) rho_de = -Q,

with densities in units of today's critical one. Both are integrated back from today.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from wzgrid.core import ode
from wzgrid.core.arrays import Array, Parameters, batch_size, point_at, select
from wzgrid.core.errors import WzgridError
from wzgrid.core.roots import rising_roots
from wzgrid.cosmology.dark_energy.contents import ExactContents, Share, contents_today, particles_at
from wzgrid.cosmology.dark_energy.defined import TIMES, Defined
from wzgrid.cosmology.dark_energy.expression import Expression
from wzgrid.cosmology.dark_energy.history import RECOMBINATION_Z, History
from wzgrid.cosmology.dark_energy.model import MATTER, CambForm

STATE = ("rho_de", "rho_c", "E")
_END, _RECOMBINATION = float(np.log(1e6)), np.log1p([RECOMBINATION_Z])
"""In ln(1 + z). Before the end, both densities go as a^-3."""
_SIGN_TESTS = _END * np.linspace(0, 1, 8)[1:] ** 2
_TOLERANCE, _MATTER_TOLERANCE = 1e-5, 1e-5
_FADED, _FADING_RATE = 1e-4, 30
"""Dark energy that cannot change sign is gone once it is this small, and falls this fast in t."""
_TEST_STATES = {"z": [0, 0.5, 2, 9], "rho_de": [0.7, 0.9, 0.4, 2], "rho_c": [0.25, 1, 7, 240]}
Densities = Callable[[Array], list[Array]]
"""From ln(1 + z) to rho_c a^3 and rho_de."""


def _test_states(z: Array, rho_c: Array, rho_de: Array) -> Parameters:
    state = {"z": z, "a": 1 / (1 + z), "rho_c": rho_c, "rho_de": rho_de}
    return state | {"E": np.sqrt(1.1 * rho_c + rho_de)}


class _Exchange(ode.Equations):
    """In t = ln(1 + z), for rho_c a^3 and asinh(rho_de), which are both nearly straight."""

    def __init__(self, model: "Coupled") -> None:
        self.model = model

    def forcing(self, x: Array, held: Parameters) -> Array:
        y = np.exp(x)
        rows = [y - 1, 1 / y, y * y * y]
        if "E" in self.model.transfer_formula.names:
            rows.append(held[Share.BARYONS] + particles_at(y, held) + held[Share.CURVATURE] / y)
        return np.array(rows)

    def slopes(self, forcing: Array, y: Array, held: Parameters, out: Array) -> None:
        z, a, cube, *others = forcing
        state = held | {"z": z, "a": a, "rho_c": y[0] * cube, "rho_de": (density := np.sinh(y[1]))}
        if others:
            # Where H^2 <= 0 there is no universe, which the background finds out.
            state["E"] = np.sqrt(np.abs((others[0] + y[0]) * cube + density))
        transfer, w = (
            self.model.transfer_formula.quickly(state),
            self.model.w_formula.quickly(state),
        )
        np.divide(transfer, -cube, out=out[0])
        np.divide(3 * (1 + w) * density + transfer, np.cosh(y[1]), out=out[1])

    def error(self, errors: Array, y: Array, slopes: Array, held: Parameters) -> Array:
        matter = np.abs(errors[0]) / (np.abs(y[0]) + 0.1 * held[Share.BARYONS])
        return (matter + np.abs(errors[1]) / (1 + y[1] ** 2)) / _TOLERANCE

    def longest_step(self, x: Array) -> Array:
        return np.minimum(0.17 + 0.3 * x, np.maximum(_END - x, 1e-6))

    def finished(self, x: Array, y: Array, slopes: Array, held: Parameters) -> Array:
        # A formula may have no value beyond zero, so the steps can only close in on it.
        emptied = y[0] < 1e-7 * np.abs(slopes[0])
        return (x > _END - 1e-6) | emptied | (np.abs(y[1]) > 600) | self.faded(y, slopes)

    def faded(self, y: Array, slopes: Array) -> Array:
        """Say where dark energy has died out, after which the equations are stiff but idle."""
        falling = slopes[1] * y[1] <= -_FADING_RATE * y[1] ** 2
        return self.model.keeps_sign & (np.abs(y[1]) < _FADED) & falling


def _closed_form(alpha: Array, beta: Array, w: Array, matter: Array, density: Array) -> Densities:
    """Solve a linear coupling. In a^3 times each density it is dy/dt = M y, with two modes."""
    mean = (3 * w + beta - alpha) / 2
    discriminant = mean**2 + 3 * w * alpha
    split = np.emath.sqrt(np.where(np.abs(discriminant) < 1e-12, 1e-12, discriminant))
    today = np.array([matter, density])
    slopes = np.array([-alpha * matter - beta * density, alpha * matter + (3 * w + beta) * density])
    odd = (slopes - mean * today) / split
    growing, fading = (today + odd) / 2, (today - odd) / 2
    # Rounding must not seed a mode that dark energy lacks, which would then outgrow it.
    growing[1] *= np.abs(growing[1]) > 1e-12 * density

    def densities(t: Array) -> list[Array]:
        first, second = (np.exp(t[:, None] * (mean + sign * split)) for sign in (1, -1))
        found = (np.real(a * first + b * second) for a, b in zip(growing, fading, strict=True))
        return [next(found), next(found) * np.exp(3 * t)[:, None]]

    return densities


@dataclass(frozen=True)
class Coupled(Defined):
    transfer: str
    w: str

    @property
    def uses_matter(self) -> bool:
        return True

    @property
    def changes_matter(self) -> bool:
        return True

    @property
    def camb_form(self) -> CambForm:
        return CambForm.NONE

    @property
    def obstacle(self) -> str:
        return "a coupling to dark matter"

    @property
    def exclusion(self) -> str:
        return "dark matter turns negative, or H² ≤ 0"

    @cached_property
    def transfer_formula(self) -> Expression:
        return Expression(self.transfer)

    @cached_property
    def w_formula(self) -> Expression:
        return Expression(self.w)

    @cached_property
    def keeps_sign(self) -> bool:
        """Whether the transfer vanishes with dark energy, which then never turns negative."""
        z = np.expm1(np.linspace(0, _END, 64))[:, None]
        state = _test_states(z, 0.25 * (1 + z) ** 3, 0 * z)
        return not np.any(self.transfer_formula(self.own(self.probes) | state))

    def departure(self, points: Parameters) -> Array:
        state = _test_states(**{name: np.array(x)[:, None] for name, x in _TEST_STATES.items()})
        shape = len(state["z"]), batch_size(points)
        parts = self.transfer_formula(points | state), self.w_formula(points | state) + 1
        return np.vstack([np.broadcast_to(part, shape) for part in parts])

    @cached_property
    def _is_linear(self) -> bool:
        """Whether Q = alpha rho_c + beta rho_de, with those and w constant in z."""
        if (self.transfer_formula.names | self.w_formula.names) & {"E", *TIMES}:
            return False
        points = self.own(self.probes)
        alpha, beta = self._coefficients(points)
        state = {
            "rho_c": np.array([[0.3], [40], [2e8], [5]]),
            "rho_de": np.array([[0.7], [3], [-9], [1e3]]),
        }
        linear = alpha * state["rho_c"] + beta * state["rho_de"]
        return np.allclose(self.transfer_formula(points | state), linear, 1e-9, 1e-12)

    def _coefficients(self, points: Parameters) -> Array:
        units = {"rho_c": np.array([[1.0], [0]]), "rho_de": np.array([[0.0], [1]])}
        return np.broadcast_to(self.transfer_formula(points | units), (2, len(points[MATTER])))

    def history(self, points: Parameters) -> "_Exchanged":
        own, contents = self.own(points), contents_today(points)
        today = np.maximum(contents[Share.DARK_MATTER], 1e-6), contents[Share.DARK_ENERGY]
        if self._is_linear:
            alpha, beta = self._coefficients(own)
            densities = _closed_form(alpha, beta, self.w_formula(own), *today)
            least = densities(_SIGN_TESTS)[0].min(axis=0)
            lasts, faulty = least > 0, np.isnan(least)
        else:
            densities, lasts, faulty = self._integrated(own | contents, *today)
        positive = contents[Share.DARK_MATTER] > 0
        problem = "The transfer or w is not finite, or changes the densities too fast to follow,"
        self.require_sound(faulty & positive, points, problem)
        return _Exchanged(self, own, densities, positive & lasts)

    def _integrated(
        self, held: Parameters, matter: Array, density: Array
    ) -> tuple[Densities, Array, Array]:
        """Give the solution, where dark matter stays positive, and where the solver stalled."""
        start = np.array([matter, np.arcsinh(density)])
        equations = _Exchange(self)
        paths, stalled = ode.solve(equations, np.zeros(len(matter)), start, held)
        end = paths.nodes(paths.last)
        faded = equations.faded(end.values, end.slopes)
        lasts = (end.values[0] > 0) & ((end.x > _END - 1e-5) | faded)
        paths.values[1, paths.last[faded]] = 0
        paths = replace(paths, slopes=np.nan_to_num(paths.slopes))

        def densities(t: Array) -> list[Array]:
            matter, squashed = paths.at(t, (0, 1))
            return [matter, np.sinh(np.clip(squashed, -80, 80))]

        return densities, lasts, stalled

    def history_from_recombination(self, points: Parameters) -> History:
        """Find today's dark matter, for which `omch2` is rho_c a^3 at recombination."""
        h_squared = (points["H0"] / 100) ** 2
        wanted = points["omch2"] / h_squared
        others = points[MATTER] - contents_today(points)[Share.DARK_MATTER]

        def excess(dark_matter: Array, rows: Array) -> Array:
            trial = self.history(select(points, rows) | {MATTER: others[rows] + dark_matter})
            return np.where(trial.exists, trial.early_matter, 0) - wanted[rows]

        low, high = (np.maximum(end - others, 1e-5) for end in self.matter_range)
        roots = rising_roots(excess, wanted, low, high, 1, _MATTER_TOLERANCE)
        found = self.history(points | {MATTER: others + roots.x})
        return replace(found, solved=found.solved & roots.found)

    def exact_history(self, points: Parameters, contents: ExactContents) -> History:
        """Integrate with scipy, in a^3 times each density."""
        from scipy.integrate import odeint
        from scipy.interpolate import CubicSpline
        from scipy.optimize import newton

        own, t = point_at(self.own(points), 0), _END * np.linspace(0, 1, 1200) ** 2

        def slopes(y: Array, t: float) -> tuple[Any, Any]:
            cube, density = np.exp(3 * t), np.maximum(y[1], 0) if self.keeps_sign else y[1]
            state = own | {"z": np.expm1(t), "a": np.exp(-t)}
            state |= {"rho_c": y[0] * cube, "rho_de": density}
            state["E"] = np.sqrt(abs((contents.others(t) + y[0]) * cube + density))
            transfer = self.transfer_formula.quickly(state)
            return -transfer / cube, 3 * (1 + self.w_formula.quickly(state)) * density + transfer

        def solution(dark_matter: float, t: Array) -> Array:
            start = [dark_matter, contents.dark_energy(dark_matter)]
            with np.errstate(all="ignore"):
                return odeint(slopes, start, t, rtol=1e-8, atol=1e-11, mxstep=50_000)

        today = contents.dark_matter
        if contents.from_recombination:
            guess = self.history_from_recombination(points).added_matter(np.zeros(1))
            assert guess is not None
            today += guess.item()
            span = np.append(0, _RECOMBINATION)
            today = newton(
                lambda x: solution(x, span)[1, 0] - contents.dark_matter, today, tol=1e-6
            )
        matter, density = solution(today, t).T
        if not np.isfinite([matter, density]).all():
            raise WzgridError(f"The exact densities are not finite at {point_at(points, 0)}.")
        spline = CubicSpline(t, [matter, np.arcsinh(density)], axis=1)

        def densities(t: Array) -> list[Array]:
            matter, squashed = spline(t)[..., None]
            return [matter, np.sinh(squashed)]

        return _Exchanged(self, self.own(points), densities, np.array([matter.min() > 0]))


@dataclass(frozen=True)
class _Exchanged(History):
    model: Coupled
    points: Parameters
    densities: Densities
    solved: Array
    _known: dict[bytes, tuple[Array, Array]] = field(default_factory=dict)

    @property
    def exists(self) -> Array:
        return self.solved

    @cached_property
    def _ends(self) -> list[Array]:
        return self.densities(np.append(0, _RECOMBINATION))

    @property
    def early_matter(self) -> Array:
        return self._ends[0][1]

    def _at(self, z: Array) -> tuple[Array, Array]:
        if (key := z.tobytes()) not in self._known:
            t = np.log1p(z)
            matter, density = self.densities(np.minimum(t, _END))
            self._known[key] = matter, density * np.exp(3 * np.maximum(t - _END, 0))[:, None]
        return self._known[key]

    def density(self, z: Array) -> Array:
        return self._at(z)[1] / self._ends[1][0]

    def added_matter(self, z: Array) -> Array:
        return self._at(z)[0] - self.early_matter

    def w(self, z: Array) -> Array:
        w = self.model.w_formula(self.points | {"z": z[:, None], "a": 1 / (1 + z[:, None])})
        return np.broadcast_to(w, (len(z), len(self.solved))).round(10)

    def apparent_w(self, z: Array) -> Array:
        """Count as dark energy whatever is not today's matter times (1 + z)^3."""
        matter, density = self._at(z)
        total = density + (matter - self._ends[0][0]) * (1 + z[:, None]) ** 3
        # Beyond its first zero, a w would be on another branch.
        positive = np.logical_and.accumulate(total > 0)
        return np.where(positive, self.w(z) * density / np.where(positive, total, 1), np.nan)
