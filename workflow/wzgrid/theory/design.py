"""Where the emulator is trained: every kind of w(z), around what Planck allows and far beyond."""

from collections.abc import Callable

import camb
import numpy as np
from scipy.optimize import brentq

from wzgrid.core.arrays import Array, Range
from wzgrid.core.streams import random_stream
from wzgrid.theory.camb_setup import camb_parameters
from wzgrid.theory.universe import Universe
from wzgrid.theory.w_table import WTable

Curve = tuple[Callable[[Array], Array], Array]
"""w(z), and the redshifts of its kinks."""

PLANCK_REGION: dict[str, Range] = {
    "ombh2": (0.02238, 0.0005),
    "omch2": (0.119, 0.0045),
    "ns": (0.967, 0.013),
    "tau": (0.065, 0.04),
    "amplitude": (2.935, 0.025),
    "theta": (1.041, 0.001),
}
"""Means and standard deviations, twice Planck 2015's; `amplitude` is logA - 2 tau."""
_LEAST_TAU, _EV_PER_OMEGA = 0.01, 93.04
_EARLY_Z = np.array([3.0, 8, 30, 150, 1090, 1e5])
_MOST_EARLY = np.array([1, 0.45, 0.2, 1, 0.0325, 0.3])
"""Dark energy's share beside matter at `_EARLY_Z`. Planck excludes much less."""
_EXTENSIONS = [(), ("mnu", "omk"), ("mnu",), (), ("omk",), ("mnu", "omk")]
_CLOSED_EVERY, _CLOSED_CURVATURE, _CLOSED_HUBBLE = 36, (-0.0205, 0.004), 44
"""Their share, the mean and sd of their Omega_k h^2, and their highest H0."""
_NO_KINKS = np.empty(0)


def training_indices(size: int) -> list[int]:
    """Negative ones are the far closed universes, which Planck alone allows with any w and mass."""
    return list(range(-(size // _CLOSED_EVERY), size - size // _CLOSED_EVERY))


def is_wide(index: int) -> bool:
    return index >= 0 and index % 5 == 4


def _smooth(rng: np.random.Generator, cpl: bool) -> Curve:
    w0, wa, power = rng.uniform(-3, 1), rng.uniform(-5, 2), rng.uniform(0.02, 2)
    shape = [
        lambda a: 1 - a,
        lambda a: (1 - a**power) / power,
        lambda a: (1 - a) * a**power,
        lambda a: (1 - a) / (a**2 + (1 - a) ** (1 + power)),
    ][0 if cpl else rng.choice(3) + 1]
    return lambda z: w0 + wa * shape(1 / (1 + z)), _NO_KINKS


def _nodes(rng: np.random.Generator, limits: Range) -> Curve:
    count = rng.choice([0, 1, 2, 3, 8, 20], p=[0.17, 0.18, 0.22, 0.22, 0.12, 0.09])
    last = 3.0 if rng.random() < 0.6 else rng.uniform(1, 5)
    power = 1 if rng.random() < 0.75 else -1
    end = power * (1 + last) ** power
    x = np.concatenate([[power], np.sort(rng.uniform(power, end, count)), [end]])
    w = rng.uniform(*limits, count + 2)
    return lambda z: np.interp(power * (1 + z) ** power, x, w), (power * x[1:]) ** power - 1


def _bins(rng: np.random.Generator, limits: Range) -> Curve:
    edges = np.sort(np.expm1(rng.uniform(0.08, 1.4, rng.choice([1, 2, 3, 5, 10]))))
    w = rng.uniform(*limits, len(edges) + 1)
    return lambda z: w[edges.searchsorted(z)], edges


def _feature(rng: np.random.Generator, limits: Range) -> Curve:
    """A step, a bump or an oscillation."""
    near, far = rng.uniform(*limits, 2)
    at, width, form = rng.uniform(0.05, 1.6), np.exp(rng.uniform(-3.5, -0.5)), rng.choice(3)
    shape = [
        lambda x: (1 + np.tanh(x)) / 2,
        lambda x: np.exp(-(x**2) / 2),
        lambda x: np.sin(x / 2) * np.exp(-((x * width / 3) ** 2)),
    ][form]
    near = -1.0 if form and rng.random() < 0.5 else near
    return lambda z: near + (far - near) * shape((np.log1p(z) - at) / width), _NO_KINKS


def _curve(rng: np.random.Generator) -> Curve:
    limits = (-2.0, 0.0) if rng.random() < 0.55 else (-3.0, 1.0)
    family = rng.choice(7, p=[0.10, 0.06, 0.20, 0.16, 0.28, 0.10, 0.10])
    if family < 2:
        w = rng.uniform(*limits) if family else -1.0
        return lambda z: np.full(len(z), w), _NO_KINKS
    if family < 4:
        return _smooth(rng, cpl=family == 2)
    return (_nodes, _bins, _feature)[family - 4](rng, limits)


def _history(rng: np.random.Generator, mild: bool, early: bool) -> WTable:
    while True:
        w, kinks = _curve(rng)
        scale = rng.uniform(0.15, 1) if mild else 1.0
        far = -1 + scale * (w(_EARLY_Z) + 1)
        if far[-2:].max() <= 0.05 and not (early and far[1:4].max() < -0.25):
            return WTable.sampling(lambda z: -1 + scale * (w(z) + 1), kinks)  # noqa: B023


def _wide_values(rng: np.random.Generator, near: bool) -> dict[str, float]:
    values = {"ombh2": rng.uniform(0.018, 0.026), "omch2": 0.12 * np.exp(rng.normal(0, 0.35))}
    values |= {"ns": rng.uniform(0.87, 1.06), "logA": rng.uniform(2.4, 3.8), "tau": 0.055}
    # At a given Omega_m, theta grows about as the tenth root of omch2.
    theta = 1.04 * (values["omch2"] / 0.12) ** 0.1 * np.exp(rng.normal(0, 0.025 if near else 0.06))
    return values | {"theta": theta, "omkh2": rng.normal(0, 0.025), "mnu": rng.uniform(0, 1)}


def _planck_values(
    rng: np.random.Generator, near: bool, spread: float, region: dict[str, Range]
) -> dict[str, float]:
    values = {name: mean + spread * sd * rng.normal() for name, (mean, sd) in region.items()}
    values["tau"] = _LEAST_TAU + abs(values["tau"] - _LEAST_TAU)
    values["logA"] = values.pop("amplitude") + 2 * values["tau"]
    # Planck alone leans to closed universes. With distances, the mass piles up at zero.
    values["omkh2"] = rng.normal(0, 0.004) if near else rng.normal(-0.009, 0.009)
    values["mnu"] = max(rng.normal(0.1, 0.2), 0) if near else rng.uniform(0, 1.05) ** 1.5
    return values


def _hubble_for(theta: float, omkh2: float, universe: Universe) -> float | None:
    params, background = camb_parameters(universe), camb.CAMBdata()

    def excess(hubble: float) -> float:
        params.H0, params.omk = hubble, omkh2 / (hubble / 100) ** 2
        background.calc_background_no_thermo(params)
        return 100 * background.cosmomc_theta() - theta

    low = max(20.1, 100.5 * np.sqrt(max(params.ombh2 + params.omch2 + params.omnuh2 + omkh2, 0)))
    found = low <= 99 and excess(low) < 0 < excess(101.0)
    return brentq(excess, low, 101.0, xtol=1e-3) if found else None


def training_universe(index: int, region: dict[str, Range] = PLANCK_REGION) -> Universe:
    """The same for the same index. Most lie `near` where distance data hold a posterior."""
    closed, extensions = index < 0, _EXTENSIONS[index % len(_EXTENSIONS) if index >= 0 else -1]
    rng = random_stream(abs(index), "closed" if closed else "training")
    near, early = index % 7 < 4 and not closed, index % 11 == 0
    while True:
        table = _history(rng, near and not early, early)
        if is_wide(index):
            values = _wide_values(rng, near)
        else:
            values = _planck_values(rng, near, 0.6 if index % 2 or closed else 1.0, region)
        if closed:
            values["omkh2"] = rng.normal(*_CLOSED_CURVATURE)
        theta, omkh2 = values.pop("theta"), values.pop("omkh2") * ("omk" in extensions)
        if "mnu" not in extensions:
            del values["mnu"]
        matter = values["ombh2"] + values["omch2"] + values.get("mnu", 0.06) / _EV_PER_OMEGA
        shape = np.exp(np.minimum(table.log_density(_EARLY_Z)[:, 0] - 3 * np.log1p(_EARLY_Z), 50))
        if shape[-2] > matter:
            continue
        hubble = _hubble_for(theta, omkh2, Universe(values | {"H0": 70.0}, table))
        if (
            hubble is None
            or (near and abs(hubble - 67) > 8)
            or (closed and hubble > _CLOSED_HUBBLE)
        ):
            continue
        total = (hubble / 100) ** 2
        density = (total - matter - omkh2) * shape
        if (density / (density + matter) <= _MOST_EARLY).all() and abs(omkh2 / total) <= 0.32:
            curvature = {"omk": omkh2 / total} if "omk" in extensions else {}
            return Universe(values | {"H0": hubble} | curvature, table)


def recombination_universe(index: int) -> Universe:
    """For r_d and theta*, which data without the CMB's spectra need over far wider priors."""
    rng, extensions = random_stream(index, "recombination"), _EXTENSIONS[index % len(_EXTENSIONS)]
    # Dark energy with w near zero can stand in for any share of the dark matter.
    early, mimics, far = index % 5 < 2, index % 5 == 0, index % 7 < 2
    while True:
        values = {"ombh2": 0.0222 * np.exp(rng.uniform(-0.35, 0.35)), "tau": 0.055}
        values["omch2"] = min(0.12 * np.exp(rng.normal(0, 1.2 if far else 0.3)), 0.9)
        values["omch2"] *= rng.uniform(0.01, 1) ** 1.5 if mimics else 1
        values |= {"H0": rng.uniform(30, 100), "ns": 0.965, "logA": 3.0}
        extra = {"mnu": rng.uniform(0, 1.3) ** 2, "omk": rng.normal(0, 0.13)}
        values |= {name: extra[name] for name in extensions}
        # Only the dark energy that is left at recombination matters.
        w0, late = rng.uniform(-2, 0), 0.05 - 0.5 * rng.random() ** 1.5 if early else -1.0
        table = WTable.sampling(lambda z: late + (w0 - late) / (1 + z), _NO_KINKS)  # noqa: B023
        universe = Universe(values, table)
        if universe.background.valid[0] and universe.background.dark_energy_fraction(-1) < 0.9:
            return universe
