"""What the emulator's regressions see of a universe. No dark energy parameter is among it."""

import numpy as np

from wzgrid.core.arrays import Array, Parameters
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.cosmology.extensions.curvature import CURVATURE
from wzgrid.cosmology.extensions.extension import Extension
from wzgrid.theory.background import Background
from wzgrid.theory.grid import GRID, LATE, LOG_Y

_ERAS = np.log1p([0, 0.12, 0.28, 0.5, 0.8, 1.2, 1.8, 2.7, 4.5, 10, 35, 180, 1090])
_ERA_WEIGHTS = np.array([np.interp(LOG_Y, _ERAS, tent) for tent in np.eye(len(_ERAS))])
_ERA_WEIGHTS = (_ERA_WEIGHTS / _ERA_WEIGHTS.sum(axis=1, keepdims=True)).astype(np.float32)
_ROWS_EACH = 3
EXTENSION_ROWS = _ROWS_EACH * len(EXTENSIONS)
"""The variables of every regression begin with these."""
_TYPICAL_TAU, _TYPICAL_LOG_A = 0.07, 3.0
_NEAR_EQUALITY = int(GRID.searchsorted(2500))


def amplitude(points: Parameters, damped: bool) -> Array:
    """A_s, or A_s exp(-2 tau), to which the spectra are nearly proportional."""
    return np.exp(points["logA"] - _TYPICAL_LOG_A - (2 * points["tau"] if damped else 0))


def _extensions(points: Parameters, background: Background) -> Array:
    """For each: how far it is from LCDM, whether it is there, and whether it is past its switch."""
    rows = np.zeros((len(EXTENSIONS), _ROWS_EACH, len(background.valid)), np.float32)
    for own, (name, extension) in zip(rows, EXTENSIONS.items(), strict=True):
        if name in points:
            own[0], own[1] = points[name] - extension.parameter.in_lcdm, 1
            own[2] = points[name] > extension.camb_switch
            if extension is CURVATURE:
                # What counts is the squared angle to last scattering.
                own[0] = background.curvature * background.lengths[1] ** 2
    return rows.reshape(EXTENSION_ROWS, -1)


def absent_rows(extensions: tuple[Extension, ...]) -> list[int]:
    """The variables that are zero with these extensions alone."""
    present = np.repeat([extension in extensions for extension in EXTENSIONS.values()], _ROWS_EACH)
    return np.flatnonzero(~present).tolist()


def shared_variables(points: Parameters, background: Background) -> Array:
    """The extensions, then Omega_DE averaged over each era from today to recombination.

    Dark energy reaches the CMB and growth only through that history: it sets the growth that
    lenses the spectra, the late ISW effect, and the early expansion rate.
    """
    eras = _ERA_WEIGHTS @ background.dark_energy_fraction(slice(None))
    return np.concatenate([_extensions(points, background), eras])


def primary_variables(points: Parameters, background: Background, shared: Array) -> Array:
    tau = points["tau"]
    theta = points["theta"] if "theta" in points else background.theta  # noqa: SIM401  It is dear.
    base = [points["ombh2"], points["omch2"], theta, points["ns"]]
    base += [tau, (tau - _TYPICAL_TAU) ** 2, points["logA"] - 2 * tau]
    return np.concatenate([shared, base])


def matter_variables(points: Parameters, background: Background, shared: Array) -> Array:
    scales = [points["ombh2"], background.fluids.cold, background.hubble_today, background.theta]
    return np.concatenate([shared, np.log(scales), [points["ns"], points["logA"]]])


def recombination_variables(points: Parameters, background: Background) -> Array:
    """Recombination feels the whole expansion rate, whether dark matter or dark energy sets it."""
    densities = np.log([points["ombh2"], background.fluids.cold])
    then, before = np.log(background.slowness[[LATE - 1, _NEAR_EQUALITY]])
    early = [background.dark_energy_fraction(-1), then, before - then]
    return np.concatenate([_extensions(points, background), densities, early])
