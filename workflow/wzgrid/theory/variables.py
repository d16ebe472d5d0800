"""What the emulator's regressions see of a universe. No dark energy parameter is among it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wzgrid.core.arrays import Array, Parameters
from wzgrid.cosmology.extensions.curvature import CURVATURE
from wzgrid.cosmology.extensions.extension import Extension
from wzgrid.theory.background import Background
from wzgrid.theory.grid import GRID, LATE, LOG_Y
from wzgrid.theory.linear import LIMBER_MULTIPOLES, LinearTheory

_ERAS = (0, 0.12, 0.28, 0.5, 0.8, 1.2, 1.8, 2.7, 4.5, 10, 35, 180, 1090)
_ERA_WEIGHTS = np.array([np.interp(LOG_Y, np.log1p(_ERAS), tent) for tent in np.eye(len(_ERAS))])
_ERA_WEIGHTS = (_ERA_WEIGHTS / _ERA_WEIGHTS.sum(axis=1, keepdims=True)).astype(np.float32)
_TYPICAL_LOG_A = 3.0
_NEAR_EQUALITY = int(GRID.searchsorted(2500))
_RIPPLES = np.arange(3.5, 8, 0.5)
_DEPTH = 0.0375
"""tau = this times ombh2 (1 + z)^1.5 / sqrt(Omega_m h^2), for reionisation at z."""


def amplitude(points: Parameters, damped: bool) -> Array:
    """Give A_s, or A_s exp(-2 tau), to which the spectra are nearly proportional."""
    return np.exp(points["logA"] - _TYPICAL_LOG_A - (2 * points["tau"] if damped else 0))


def extension_variables(extension: Extension, values: Array) -> Parameters:
    """Give an extension's variables, all of which count as zero in a universe without it."""
    more = extension.more_variables(values) if extension.more_variables else {}
    return {extension.name: values - extension.in_lcdm} | more


def optional_names(extensions: Iterable[Extension]) -> list[str]:
    return [name for e in extensions for name in extension_variables(e, np.zeros(1))]


class Variables:
    """The variables of a batch of universes, by name. Each is worked out when it is first read."""

    def __init__(
        self, points: Parameters, background: Background, extensions: Iterable[Extension]
    ) -> None:
        self.points, self.background = points, background
        self._found: Parameters = {}
        for extension in extensions:
            self._found |= extension_variables(extension, points[extension.name])
        if background.scale and (curvature := background.curvature) is not None:
            # What counts is the squared angle to last scattering.
            self._found[CURVATURE.name] = curvature * background.lengths[1] ** 2

    @cached_property
    def linear(self) -> LinearTheory:
        return LinearTheory(self.points, self.background)

    def rows(self, names: Sequence[str]) -> Array:
        found = np.empty((len(names), len(self.background.valid)))
        for row, name in enumerate(names):
            if name not in self._found:
                group = _GROUP_OF[name]
                self._found |= zip(group.names, group.compute(self), strict=True)
            found[row] = self._found[name]
        return found


@dataclass(frozen=True)
class Table:
    """The variables of universes that differ in their extensions, for a fit."""

    columns: list[dict[str, float]]

    def rows(self, names: Sequence[str]) -> Array:
        return np.array([[column.get(name, 0.0) for column in self.columns] for name in names])


@dataclass(frozen=True)
class Group:
    names: tuple[str, ...]
    compute: Callable[[Variables], Iterable[Array]]


def _acoustic(at: Variables) -> list[Array]:
    points, background = at.points, at.background
    theta = points["theta"] if "theta" in points else background.theta  # noqa: SIM401  It is dear.
    tau, root = points["tau"], np.sqrt(background.fluids.matter_today)
    # The horizon at reionisation over the distance sets where EE has its first bump.
    horizon = np.cbrt(1 + tau * root / (_DEPTH * points["ombh2"])) * root * background.lengths[1]
    return [points["ombh2"], points["omch2"], theta, tau, horizon, points["logA"] - 2 * tau]


def _ripples(at: Variables) -> Array:
    """EE's further bumps move through each multipole, which no low polynomial can follow."""
    return np.exp(-2 * np.square(at.rows(["reionisation"]) - _RIPPLES[:, None]))


def _densities(at: Variables) -> list[Array]:
    """Recombination feels the whole expansion rate, whether dark matter or dark energy sets it."""
    background = at.background
    then, before = np.log(background.slowness[[LATE - 1, _NEAR_EQUALITY]])
    densities = np.log([at.points["ombh2"], background.fluids.cold])
    return [*densities, background.dark_energy_fraction(-1), then, before - then]


def _horizon(at: Variables) -> list[Array]:
    """Early dark energy can shorten the sound horizon, and be gone or fading by recombination."""
    after, then = np.log(at.background.slowness[[LATE - 2, LATE - 1]])
    return [np.log(at.background.lengths[0]) - then, after - then]


def _scales(at: Variables) -> list[Array]:
    background, fluids = at.background, at.background.fluids
    shares = at.points["ombh2"] / fluids.cold, 1 - fluids.cold / fluids.matter_today
    return [*np.log([background.hubble_today, background.theta]), *shares, at.points["logA"]]


def _lensing(at: Variables) -> list[Array]:
    logs = at.linear.log_lensing
    return [logs[2], *np.diff(logs, axis=0), *at.linear.nonlinearity]


ERAS = Group(
    tuple(f"dark_energy_near_{z:g}" for z in _ERAS),
    lambda at: _ERA_WEIGHTS @ at.background.dark_energy_fraction(slice(None)),
)
"""Omega_DE averaged over each era. Dark energy reaches the CMB and growth only through that
history: it sets the growth that lenses the spectra, the ISW effect, and the early expansion."""
TILT = Group(("ns",), lambda at: [at.points["ns"]])
ACOUSTIC = Group(("ombh2", "omch2", "theta", "tau", "reionisation", "damped_logA"), _acoustic)
RIPPLES = Group(tuple(f"reionisation_near_{x:g}" for x in _RIPPLES), _ripples)
DENSITIES = Group(("ln_ombh2", "ln_cold", "early_share", "early_rate", "early_slope"), _densities)
HORIZON = Group(("horizon_in_rates", "fading_slope"), _horizon)
SCALES = Group(("ln_H0", "ln_theta", "baryon_share", "neutrino_share", "logA"), _scales)
GROWTH = Group(
    ("ln_growth", "ln_shape"), lambda at: [at.linear.log_growth[0], at.linear.log_sigma8]
)
LENSING = Group(
    (
        "ln_lensing",
        *(f"lensing_slope_{L}" for L in LIMBER_MULTIPOLES[1:]),
        *(f"nonlinearity_{L}" for L in LIMBER_MULTIPOLES[2:]),
    ),
    _lensing,
)
GROUPS = (ERAS, TILT, ACOUSTIC, RIPPLES, DENSITIES, HORIZON, SCALES, GROWTH, LENSING)
_GROUP_OF = {name: group for group in GROUPS for name in group.names}


def names_of(*groups: Group) -> list[str]:
    return [name for group in groups for name in group.names]
