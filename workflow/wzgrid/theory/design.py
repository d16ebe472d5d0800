"""Where the emulator is trained: every kind of w(z), around the base parameters Planck allows."""

import numpy as np

from wzgrid.common import Parameters, random_stream
from wzgrid.coverage import Coverage
from wzgrid.models import Prior, select
from wzgrid.theory.background import Background

_SHARES = {
    "LCDM": 0.05,
    "wCDM": 0.08,
    "tCDM": 0.12,
    "1CDM": 0.12,
    "2CDM": 0.14,
    "3CDM": 0.14,
    "8CDM": 0.08,
    "20CDM": 0.07,
    "CPL": 0.20,
}
_BOX = {
    "ombh2": (0.005, 0.1),
    "omch2": (0.01, 0.5),
    "theta": (0.9, 1.2),
    "tau": (0.01, 0.8),
    "ns": (0.5, 1.5),
    "logA": (1.0, 5.0),
    "y_cal": (0.9, 1.1),
}
_MOST_EARLY_DARK_ENERGY = 0.025
"""Omega_DE at recombination; Planck excludes this much."""
_CANDIDATES = 512


def training_point(coverage: Coverage, index: int) -> tuple[Prior, Parameters]:
    """The same point for the same index, so that an interrupted training can go on."""
    rng = random_stream(index, "training")
    while True:
        prior = _draw_prior(coverage, rng)
        points = prior.draw(_CANDIDATES, rng)
        base = {name: rng.normal(*normal, _CANDIDATES) for name, normal in coverage.base.items()}
        base["tau"] = 0.01 + np.abs(base["tau"] - 0.01)
        base["logA"] = base.pop("amplitude") + 2 * base["tau"]
        points |= base | {"y_cal": np.ones(_CANDIDATES)}
        background = Background.of(prior, points)
        usable = background.valid & prior.allows(points)
        usable &= background.dark_energy_fraction(-1) < _MOST_EARLY_DARK_ENERGY
        if index % 5 == 0:
            usable &= background.dark_energy.early_w > -0.25
        if index % 5 < 3:
            # Distance data hold most posteriors near these values.
            usable &= np.abs(background.hubble_today - 67) < 8
        if usable.any():
            return prior, select(points, np.flatnonzero(usable)[:1])


def drag_points(coverage: Coverage, index: int) -> tuple[Prior, Parameters]:
    """A batch for r_d, which data without the CMB need over the whole prior."""
    rng = random_stream(index, "drag")
    prior = _draw_prior(coverage, rng, "acoustic")
    points = prior.draw(_CANDIDATES, rng)
    for name, reach in (("ombh2", 8), ("omch2", 7), ("theta", 10)):
        mean, sd = coverage.base[name]
        points[name] = mean + reach * sd * rng.uniform(-1, 1, _CANDIDATES)
    background = Background.of(prior, points)
    early = background.dark_energy_fraction(-1)
    usable = np.flatnonzero(background.valid & prior.allows(points) & (early < 0.5))
    earliest = usable[np.argsort(early[usable])[-8:]]
    return prior, select(points, np.union1d(usable[:8], earliest))


def _draw_prior(coverage: Coverage, rng: np.random.Generator, base: str = "cmb") -> Prior:
    usual = rng.random() < 0.6
    priors = _BOX | {
        "w": (-2.0, 0.0) if usual else coverage.w,
        "z": (0.01, 3.0 if usual else rng.uniform(*coverage.last_node)),
        "w0": coverage.w0,
        "wa": coverage.wa,
        # Clear of the edges, where CAMB and the fast background could disagree on who is inside.
        "H0": (coverage.hubble[0] + 0.1, coverage.hubble[1] - 0.1),
    }
    model = str(rng.choice(list(_SHARES), p=list(_SHARES.values())))
    return Prior.from_settings(model, base, priors, {}, "a" if rng.random() < 0.25 else "z")
