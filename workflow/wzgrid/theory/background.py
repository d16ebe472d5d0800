"""The expansion history of a batch of universes, on one grid of redshifts."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array, Parameters, batch_size, select
from wzgrid.core.roots import broyden_roots, nearest_roots, rising_roots
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.basis import PLANCK_2018
from wzgrid.cosmology.dark_energy.contents import USUAL_HUBBLE, USUAL_MATTER
from wzgrid.cosmology.dark_energy.history import FluidHistory, History
from wzgrid.cosmology.extensions.curvature import CURVATURE
from wzgrid.cosmology.extensions.extension import Extension
from wzgrid.cosmology.prior import Prior
from wzgrid.theory.acoustic import AcousticScale
from wzgrid.theory.fluids import Fluids, bending, neutrino_matter
from wzgrid.theory.grid import HUBBLE_LENGTH, LATE, STANDARD, Z_END, Grid, column
from wzgrid.theory.products import Needs, Product
from wzgrid.theory.resolution import grid_for

_AGE_AT_END = 3.7e-4
"""In Gyr. It moves by 1e-5 of today's age over the priors."""
_LEAST_DARK_MATTER = 1e-3
_BOUNCED, _BEYOND_ANTIPODE = 1e4, 100.0
"""A slowness, and a 100 theta, that no universe with a Big Bang in view has."""
_EARLY_Z = np.append(0, np.geomspace(Z_END, 3e4, 12))
THETA_SLOPE = 0.19
"""dln(theta) / dln(H0) at Planck's densities."""
_THETA_MATTER_SLOPE, _JOINT_TOLERANCE = 0.14, 5e-5
"""The same in ln(Omega_m h^2), and the last step of a search in both."""
_HUBBLE_TOLERANCE, _HUBBLE_NODES, _PROBES = 5e-6, 17, 128


@dataclass(frozen=True)
class Background:
    fluids: Fluids
    omega_de: Array
    grid: Grid
    fine_slowness: Array
    """1 / sqrt(a^3 H^2) on that grid."""
    valid: Array
    scale: AcousticScale | None

    @classmethod
    def of(cls, prior: Prior, points: Parameters) -> Self:
        """Solve a batch. Those outside the prior's ranges on derived parameters are not valid."""
        found = cls._solved(prior, points)
        if not prior.limits:
            return found
        derived = {"omegam": found.matter_fraction, "theta": found.theta}
        derived["omch2"] = found.fluids.cold - points["ombh2"]
        return replace(found, valid=found.valid & prior.within_limits(derived))

    @classmethod
    def _solved(cls, prior: Prior, points: Parameters) -> Self:
        if not prior.basis.solves_hubble:
            return cls._from_today(prior, points)
        if not prior.dark_energy.uses_matter:
            return cls._from_theta(prior, points)
        if prior.dark_energy.changes_matter and _theta_always_rises(prior):
            return cls._coupled_from_theta(prior, points)
        hubble, exists = _search_hubble(prior, points)
        found = cls.at_hubble(prior, points, hubble)
        return replace(found, valid=found.valid & exists)

    @classmethod
    def _from_today(cls, prior: Prior, points: Parameters) -> Self:
        history, extensions = prior.history(points), prior.extensions
        h_squared = (points["H0"] / 100) ** 2
        cold = points["omegam"] * h_squared - neutrino_matter(extensions, points)
        if (added := history.added_matter(np.zeros(1))) is not None:
            cold -= added[0] * h_squared
        recombination = prior.basis.has_recombination
        return cls.from_hubble(history, extensions, points, cold, recombination, grid_for(prior))

    @classmethod
    def _from_theta(cls, prior: Prior, points: Parameters) -> Self:
        """Solve for H0 by Newton's method, which needs a history that does not depend on it."""
        cold, grid = points["ombh2"] + points["omch2"], grid_for(prior)
        fluids = Fluids(prior.history(points), prior.extensions, points, cold, grid.z)
        scale = AcousticScale(fluids, points["ombh2"], grid)
        omega_de, slowness, valid, unsettled = scale.solve(points["theta"], prior.hubble_range)
        if not isinstance(fluids.history, FluidHistory):
            # With a negative density theta need not rise with H0, as Newton's method assumes.
            unsettled = ~valid | ~(np.abs(slowness).max(axis=0) < _BOUNCED)
        if unsettled.any():
            hubble, exists = _search_hubble(prior, rest := select(points, unsettled))
            found = cls.at_hubble(prior, rest, hubble)
            omega_de[unsettled], slowness[:, unsettled] = found.omega_de, found.fine_slowness
            valid[unsettled] = exists & found.valid
        return cls(fluids, omega_de, grid, slowness, valid, scale)

    @classmethod
    def _coupled_from_theta(cls, prior: Prior, points: Parameters) -> Self:
        """Solve for H0 and today's matter at once, at half the cost of a search within a search."""
        cold, matter_range = points["ombh2"] + points["omch2"], prior.dark_energy.matter_range

        def today(logs: Array) -> Parameters:
            hubble, matter = np.exp(logs.T)
            hubble = hubble.clip(*prior.hubble_range)
            return {"H0": hubble, "omegam": np.clip(matter / (hubble / 100) ** 2, *matter_range)}

        def excess(logs: Array, rows: Array) -> Array:
            trial = cls._from_today(prior, select(points, rows) | today(logs))
            ratios = [trial.theta / points["theta"][rows], trial.fluids.cold / cold[rows]]
            return np.log(np.where(trial.valid, ratios, np.inf)).T

        jacobian = np.array([[THETA_SLOPE, _THETA_MATTER_SLOPE], [0, 1]])
        planck = PLANCK_2018["theta"], PLANCK_2018["ombh2"] + PLANCK_2018["omch2"]
        shifts = np.linalg.solve(jacobian, np.log([points["theta"] / planck[0], cold / planck[1]]))
        start = shifts.T + np.log([USUAL_HUBBLE, planck[1]])
        logs, exists = broyden_roots(excess, start, jacobian, _JOINT_TOLERANCE)
        solved = today(logs)
        if (unsettled := ~exists).any():
            # Only the bracketed searches can tell that there is no universe.
            hubble, has_root = _search_hubble(prior, rest := select(points, unsettled))
            found = cls.at_hubble(prior, rest, hubble)
            exists[unsettled] = has_root & found.valid
            matter = np.where(exists[unsettled], found.matter_fraction, USUAL_MATTER)
            solved["H0"][unsettled], solved["omegam"][unsettled] = (
                hubble,
                matter.clip(*matter_range),
            )
        points = points | solved
        history, grid = prior.history(points), grid_for(prior)
        found = cls.from_hubble(history, prior.extensions, points, cold, grid=grid)
        return replace(found, valid=found.valid & exists)

    @classmethod
    def at_hubble(cls, prior: Prior, points: Parameters, hubble: Array) -> Self:
        """Make the universes with the points' physical densities and this H0, whatever theta is."""
        points = with_hubble(prior, points, hubble)
        history = prior.dark_energy.history_from_recombination(points)
        cold = points["ombh2"] + points["omch2"]
        return cls.from_hubble(history, prior.extensions, points, cold, grid=grid_for(prior))

    @classmethod
    def from_hubble(
        cls,
        history: History,
        extensions: tuple[Extension, ...],
        points: Parameters,
        cold: Array,
        recombination: bool = True,
        grid: Grid = STANDARD,
    ) -> Self:
        """`cold` is the Omega h^2 of baryons and dark matter, at recombination."""
        least = points["ombh2"] + _LEAST_DARK_MATTER if recombination else 0.0
        z = grid.z if recombination else grid.z[: grid.late]
        fluids = Fluids(history, extensions, points, np.maximum(cold, least), z)
        omega_de = fluids.remainder(points["H0"])
        valid, omega_de = (omega_de > 0) & (cold > least) & history.exists, np.maximum(omega_de, 0)
        slowness = fluids.slowness(omega_de)
        scale = AcousticScale(fluids, points["ombh2"], grid) if recombination else None
        if fluids.may_bounce:
            valid &= slowness.max(axis=0) < _BOUNCED
        if fluids.curved and scale:
            valid &= scale.theta(omega_de, slowness) < _BEYOND_ANTIPODE
        return cls(fluids, omega_de, grid, slowness, valid, scale)

    @cached_property
    def slowness(self) -> Array:
        """1 / sqrt(a^3 H^2) on the standard grid."""
        return self.grid.standard(self.fine_slowness)

    @property
    def hubble_today(self) -> Array:
        return 100 / self.slowness[0]

    @property
    def matter_fraction(self) -> Array:
        return self.fluids.matter_today * self.slowness[0] ** 2

    @cached_property
    def curvature(self) -> Array | None:
        """Omega_k h^2."""
        return self.fluids.curvature(self.omega_de)

    @cached_property
    def lengths(self) -> tuple[Array, Array]:
        """CosmoMC's approximate r_s(z*), and the radial distance there, in c / (100 km/s/Mpc)."""
        assert self.scale, "needs a basis with recombination"
        return self.scale.lengths(self.fine_slowness)

    @property
    def theta(self) -> Array:
        sound, radial = self.lengths
        return 100 * sound / (radial * bending(self.curvature, radial))

    @property
    def age(self) -> Array:
        """In Gyr."""
        return self.grid.age_weights @ self.fine_slowness[: self.grid.late] + _AGE_AT_END

    @property
    def deceleration(self) -> Array:
        """q0 = (1 - Omega_k + 3 w Omega_DE) / 2, leaving out the pressure of radiation."""
        pressure = 3 * self.fluids.history.w(np.zeros(1))[0] * self.omega_de
        bent = 0.0 if self.curvature is None else self.curvature
        return (1 + (pressure - bent) * self.slowness[0] ** 2) / 2

    @property
    def early_departure(self) -> Array:
        """The largest share of H^2, around and before recombination, that LCDM would not have."""
        fluids = self.fluids.at(_EARLY_Z)
        extra = self.omega_de * fluids.shape + fluids.added_matter
        return np.abs(extra / fluids.density(self.omega_de))[1:].max(axis=0)

    def dark_energy_fraction(self, rows: Array | slice | int) -> Array:
        """Give Omega_DE at late nodes of the standard grid."""
        shape = self.grid.standard(self.fluids.shape)[:LATE][rows]
        return self.omega_de * shape * self.slowness[:LATE][rows] ** 2


def with_hubble(prior: Prior, points: Parameters, hubble: Array) -> Parameters:
    """Add H0, and the `omegam` that it makes of the points' physical densities."""
    matter = points["ombh2"] + points["omch2"] + neutrino_matter(prior.extensions, points)
    # A model is vetted only in this range, and the search for H0 may pass beyond it.
    omegam = np.clip(matter / (hubble / 100) ** 2, *prior.dark_energy.matter_range)
    return points | {"H0": hubble, "omegam": omegam}


def _theta_excess(prior: Prior, points: Parameters, log_hubble: Array, rows: Array) -> Array:
    """Compute ln(theta / its sampled value), which is infinite where there is no universe."""
    points = select(points, rows)
    trial = Background.at_hubble(prior, points, np.exp(log_hubble))
    with np.errstate(invalid="ignore", divide="ignore"):
        excess = np.log(trial.theta / points["theta"])
    return np.where(trial.valid & ~np.isnan(excess), excess, np.inf)


def _hubble_nodes(prior: Prior, points: Parameters, count: int) -> Array:
    """Space ln H0 evenly over its range, as far as that leaves room for dark energy."""
    matter = points["ombh2"] + points["omch2"] + neutrino_matter(prior.extensions, points)
    least = 100.1 * np.sqrt(matter / (1 - points.get(CURVATURE.parameter.name, 0)))
    low, high = np.clip(least, *prior.hubble_range), prior.hubble_range[1]
    return np.linspace(np.log(low), np.log(high), count)


@lru_cache(32)
def _theta_always_rises(prior: Prior) -> bool:
    """Say whether theta rises with H0 all over the prior, in a flat universe."""
    points = prior.draw(_PROBES, random_stream(0, "theta"))
    if CURVATURE in prior.extensions:
        points[CURVATURE.name] *= 0
    nodes = _hubble_nodes(prior, points, _HUBBLE_NODES)
    excess = _theta_excess(prior, points, nodes.ravel(), np.indices(nodes.shape)[1].ravel())
    excess = excess.reshape(nodes.shape)
    exists = np.isfinite(excess)
    falls = exists[1:] & exists[:-1] & (excess[1:] < excess[:-1])
    one_stretch = np.diff(exists, axis=0, prepend=False, append=False).sum(axis=0) <= 2
    return bool(one_stretch.all() and not falls.any())


def _search_hubble(prior: Prior, points: Parameters) -> tuple[Array, Array]:
    """Find the H0 that gives each theta, and where there is one, with a new history at each trial.

    If several do, it is the one next to the usual H0.
    """
    start, settings = np.log(USUAL_HUBBLE), (THETA_SLOPE, _HUBBLE_TOLERANCE)
    low, high = _hubble_nodes(prior, points, 2)
    excess = partial(_theta_excess, prior, points)
    roots = rising_roots(excess, np.full(batch_size(points), start), low, high, *settings)
    # Curvature turns theta over only far from any sampled value, as `AcousticScale` also assumes.
    doubtful = roots.doubtful & (CURVATURE not in prior.extensions)
    if not (roots.found.all() or _theta_always_rises(prior)):
        doubtful = roots.doubtful | ~roots.found
    if doubtful.any():
        rest = select(points, doubtful)
        nodes = _hubble_nodes(prior, rest, _HUBBLE_NODES)
        again = nearest_roots(partial(_theta_excess, prior, rest), start, nodes, *settings)
        roots.x[doubtful], roots.found[doubtful] = again.x, again.found
    return np.exp(roots.x), roots.found


def inside_prior(prior: Prior, points: Parameters) -> Array:
    """Which points the restricted prior keeps, at half the cost of solving for H0."""
    allowed = prior.dark_energy.allows(points)
    with np.errstate(invalid="ignore"):
        if prior.limits or prior.dark_energy.is_costly or not prior.basis.solves_hubble:
            return Background.of(prior, points).valid & allowed
        cold, grid = points["ombh2"] + points["omch2"], grid_for(prior)
        fluids = Fluids(prior.history(points), prior.extensions, points, cold, grid.z)
        scale = AcousticScale(fluids, points["ombh2"], grid)
        return scale.reaches(points["theta"], prior.hubble_range) & allowed


def kept_points(prior: Prior, points: Parameters) -> Parameters:
    """Keep the draws that lie inside the prior, with what `with_matter` adds, in one solve."""
    if not (prior.dark_energy.uses_matter and prior.basis.solves_hubble):
        return select(points, inside_prior(prior, points))
    found = Background.of(prior, points)
    return select(points | _today(found), found.valid & prior.dark_energy.allows(points))


def _today(found: Background) -> Parameters:
    return {"omegam": found.matter_fraction.astype(float), "H0": found.hubble_today.astype(float)}


def with_matter(prior: Prior, points: Parameters) -> Parameters:
    """Add `omegam` and H0 to draws from the prior, if their history needs them."""
    if prior.dark_energy.uses_matter and prior.basis.solves_hubble:
        return points | _today(Background.of(prior, points))
    return points


class Redshifts:
    """Distances and expansion rates at fixed redshifts, with the set-up paid once."""

    def __init__(self, needs: Needs) -> None:
        distance_z, hubble_z = (needs.redshifts.get(p) for p in (Product.DISTANCE, Product.HUBBLE))
        self._distance_z, self._weights = distance_z, dict[Grid, Array]()
        self._hubble_z = None if hubble_z is None else np.append(0.0, hubble_z)

    def __call__(self, background: Background) -> dict[Product, Array]:
        values = {}
        if self._distance_z is not None:
            if (grid := background.grid) not in self._weights:
                self._weights[grid] = grid.distance_weights(self._distance_z)
            radial = self._weights[grid] @ background.fine_slowness[: grid.late]
            radial *= HUBBLE_LENGTH * bending(background.curvature, radial)
            values[Product.DISTANCE] = radial
        if (z := self._hubble_z) is not None:
            density = background.fluids.at(z).density(background.omega_de)[1:]
            values[Product.HUBBLE] = column(100 * (1 + z[1:]) ** 1.5) * np.sqrt(density)
        return values
