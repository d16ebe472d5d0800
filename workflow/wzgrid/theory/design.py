"""Where the emulator is trained: every kind of w(z), around what Planck allows and far beyond."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
from scipy.interpolate import CubicSpline

from wzgrid.core.arrays import Array, Range
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.cosmology.radiation import OMEGA_RADIATION
from wzgrid.theory.camb_setup import camb_parameters, solve_hubble
from wzgrid.theory.grid import GRID
from wzgrid.theory.linear import LinearTheory
from wzgrid.theory.products import GROWTH_Z
from wzgrid.theory.universe import Universe
from wzgrid.theory.w_table import WTable

Curve = Callable[[Array], Array]
"""w(z)."""

PLANCK_REGION: dict[str, Range] = {
    "ombh2": (0.02238, 0.0005),
    "omch2": (0.119, 0.0045),
    "ns": (0.967, 0.013),
    "tau": (0.065, 0.04),
    "amplitude": (2.935, 0.025),
    "theta": (1.041, 0.001),
}
"""Means and standard deviations, twice Planck 2015's; `amplitude` is logA - 2 tau."""
_SPREADS = (0.5, 0.8, 1.3)
"""Times those standard deviations, each for a third of the universes."""
_LEAST_TAU, _HUBBLE_RANGE = 0.01, (19.5, 102.0)
_EARLY_Z = np.array([3.0, 8, 30, 150, 1090, 1e5])
_MOST_EARLY = np.array([1, 0.55, 0.27, 1, 0.045, 0.3])
"""Dark energy's share beside matter at `_EARLY_Z`. Planck excludes much less."""
_NEAR_Z_1 = int(GRID.searchsorted(1))
_WIDE_SHARE, _NEAR_STEPS = 0.45, 3
_USUAL_LENSING = np.log([1.35e-7, 4.5e-8])
"""The lensing potential at L = 40 and 250, roughly, as `LinearTheory` has it for logA = 3."""
_USUAL_GROWTH = np.log([0.47, 0.4])
"""f sigma8 at z = 0.3 and 1.3, likewise."""
_LOG_Y = np.arange(0, 18.5, 0.01)
_ROUNDING = np.exp(-0.5 * (np.arange(-16, 17) / 4) ** 2)
"""Over 0.04 in ln a. The emulator cannot see that, and CAMB is twice as slow at a kink."""


class Sample(StrEnum):
    """The kinds of universe, by the data whose posteriors they surround."""

    SPECTRA = "spectra"
    EXTENDED = "extended"
    """Planck's spectra alone with several extensions, which lead far from LCDM."""
    LENSING = "lensing"
    LENSING_RIM = "lensing_rim"
    """The rare corners that lensing alone allows with several extensions."""
    GROWTH = "growth"
    RECOMBINATION = "recombination"


@dataclass(frozen=True)
class Design:
    seed: int
    region: dict[str, Range] = field(default_factory=PLANCK_REGION.copy)

    def universe(self, sample: Sample, index: int) -> Universe:
        """Draw one universe. It depends on no other, so a larger training extends a smaller one."""
        rng = random_stream(self.seed, "training", sample, str(index))
        if sample == Sample.SPECTRA:
            return _for_spectra(rng, self.region)
        if sample == Sample.EXTENDED:
            return _for_extensions(rng, self.region)
        if sample == Sample.RECOMBINATION:
            return _for_recombination(rng)
        if sample == Sample.LENSING_RIM:
            return _for_lensing_rim(rng)
        return _for_lensing(rng) if sample == Sample.LENSING else _for_growth(rng)


def _smooth(rng: np.random.Generator, cpl: bool) -> Curve:
    w0, wa, power = rng.uniform(-3, 1), rng.uniform(-5, 2), rng.uniform(0.02, 2)
    shape = [
        lambda a: 1 - a,
        lambda a: (1 - a**power) / power,
        lambda a: (1 - a) * a**power,
        lambda a: (1 - a) / (a**2 + (1 - a) ** (1 + power)),
    ][0 if cpl else rng.choice(3) + 1]
    return lambda z: w0 + wa * shape(1 / (1 + z))


def _nodes(rng: np.random.Generator, limits: Range) -> Curve:
    count = rng.choice([0, 1, 2, 3, 8, 20], p=[0.17, 0.18, 0.22, 0.22, 0.12, 0.09])
    last = 3.0 if rng.random() < 0.6 else rng.uniform(1, 5)
    power = 1 if rng.random() < 0.75 else -1
    end = power * (1 + last) ** power
    x = np.concatenate([[power], np.sort(rng.uniform(power, end, count)), [end]])
    w = rng.uniform(*limits, count + 2)
    return lambda z: np.interp(power * (1 + z) ** power, x, w)


def _bins(rng: np.random.Generator, limits: Range) -> Curve:
    edges = np.sort(np.expm1(rng.uniform(0.08, 1.4, rng.choice([1, 2, 3, 5, 10]))))
    w = rng.uniform(*limits, len(edges) + 1)
    return lambda z: w[edges.searchsorted(z)]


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
    return lambda z: near + (far - near) * shape((np.log1p(z) - at) / width)


def _curve(rng: np.random.Generator) -> tuple[Curve, bool]:
    """Draw a w(z), and say whether it may have kinks or steps."""
    limits = (-2.0, 0.0) if rng.random() < 0.55 else (-3.0, 1.0)
    family = rng.choice(7, p=[0.10, 0.06, 0.20, 0.16, 0.28, 0.10, 0.10])
    if family < 2:
        w = rng.uniform(*limits) if family else -1.0
        return lambda z: np.full(len(z), w), False
    if family < 4:
        return _smooth(rng, cpl=family == 2), False
    return (_nodes, _bins, _feature)[family - 4](rng, limits), True


def _history(rng: np.random.Generator, mild: bool, early: bool) -> WTable:
    while True:
        w, rough = _curve(rng)
        scale = rng.uniform(0.15, 1) if mild else 1.0
        far = -1 + scale * (w(_EARLY_Z) + 1)
        if far[-2:].max() <= 0.05 and not (early and far[1:4].max() < -0.25):
            return _table(_rounded(w) if rough else w, scale)


def _rounded(w: Curve) -> Curve:
    padded = np.pad(w(np.expm1(_LOG_Y)), len(_ROUNDING) // 2, "edge")
    spline = CubicSpline(_LOG_Y, np.convolve(padded, _ROUNDING / _ROUNDING.sum(), "valid"))
    return lambda z: spline(np.log1p(z))


def _table(w: Curve, scale: float = 1.0) -> WTable:
    return WTable.sampling(lambda z: -1 + scale * (w(z) + 1), np.empty(0))


def _chosen_extensions(rng: np.random.Generator, share: float | None = None) -> list[str]:
    trained = {name: e.training for name, e in EXTENSIONS.items() if e.training}
    return [name for name, training in trained.items() if rng.random() < (share or training.share)]


def _extension_values(rng: np.random.Generator, names: list[str], steps: float) -> dict[str, float]:
    """Draw each within some `steps` of LCDM, or with none over its whole training range."""
    values = {}
    for name in names:
        extension = EXTENSIONS[name]
        assert extension.training
        low, high = extension.training.range
        values[name] = np.inf if steps else rng.uniform(low, high)
        while not low <= values[name] <= high:
            values[name] = rng.normal(extension.in_lcdm, steps * extension.step)
    return values


def _linear(universe: Universe) -> LinearTheory:
    return LinearTheory(universe.points, universe.background)


def _for_spectra(rng: np.random.Generator, region: dict[str, Range]) -> Universe:
    """Half lie `near` where distances hold a posterior, and the rest where Planck alone does."""
    extensions, spread = _chosen_extensions(rng), rng.choice(_SPREADS)
    near, early = rng.random() < 0.45, rng.random() < 0.2
    steps = _NEAR_STEPS if near else rng.choice([0, 4 * _NEAR_STEPS])
    return _around_planck(rng, region, spread, extensions, steps, near, early, (-0.4, 0.5))


def _for_extensions(rng: np.random.Generator, region: dict[str, Range]) -> Universe:
    """Planck's spectra alone ask for more lensing than LCDM gives, which closed universes have."""
    extensions, spread = _chosen_extensions(rng, 0.88), rng.choice(_SPREADS[:2])
    steps, early = rng.choice([0, 0, 8 * _NEAR_STEPS]), rng.random() < 0.15
    return _around_planck(rng, region, spread, extensions, steps, False, early, (0.0, 0.42))


def _around_planck(
    rng: np.random.Generator,
    region: dict[str, Range],
    spread: float,
    extensions: list[str],
    steps: float,
    near: bool,
    early: bool,
    lensing_range: Range,
) -> Universe:
    """Draw until ln of the lensing potential over the usual one lies in `lensing_range`."""
    while True:
        values = {name: mean + spread * sd * rng.normal() for name, (mean, sd) in region.items()}
        values["tau"] = _LEAST_TAU + abs(values["tau"] - _LEAST_TAU)
        values["logA"] = values.pop("amplitude") + 2 * values["tau"]
        values |= _extension_values(rng, extensions, steps)
        table, theta = _history(rng, near and not early, early), values.pop("theta")
        dilution = table.log_density(_EARLY_Z)[:, 0] - 3 * np.log1p(_EARLY_Z)
        if dilution[-2] > np.log(0.15):
            continue
        params = camb_parameters(Universe(values | {"H0": 70.0}, table))
        if not solve_hubble(params, theta, (58, 76) if near else _HUBBLE_RANGE):
            continue
        universe = Universe(values | {"H0": params.H0}, table)
        density = (1 - params.omegam - params.omk) * np.exp(np.minimum(dilution, 50))
        lensing = _linear(universe).log_lensing[1, 0] + values["logA"] - 3 - _USUAL_LENSING[0]
        late = (density / (density + params.omegam) <= _MOST_EARLY).all()
        if late and lensing_range[0] < lensing < lensing_range[1]:
            return universe


def _anywhere(rng: np.random.Generator, extensions: list[str], near: bool) -> Universe:
    """Draw from a little more than the default priors, or `near` what distances allow."""
    while True:
        values = {"ombh2": rng.uniform(0.018, 0.026), "ns": rng.uniform(0.87, 1.06)}
        values |= {"tau": 0.055, "logA": rng.uniform(2.35, 3.85)}
        values |= _extension_values(rng, extensions, 5 * _NEAR_STEPS if near else 0)
        hubble = rng.normal(68, 9) if near else rng.uniform(*_HUBBLE_RANGE)
        matter = rng.normal(0.3, 0.08) if near else rng.uniform(0.1, 1) ** 2
        values |= {"H0": hubble, "omch2": matter * (hubble / 100) ** 2 - values["ombh2"]}
        if values["omch2"] < 0.001:
            continue
        universe = Universe(values, _history(rng, near, early=False))
        if universe.background.valid[0] and universe.background.dark_energy_fraction(-1) < 0.5:
            return universe


def _lensed_as_usual(universe: Universe, offset: float, tilt: float) -> Universe | None:
    """Choose A_s so that ln of the lensing potential is `offset` from the one that we see.

    There is none if its shape is further off than `tilt`.
    """
    low, high = _linear(universe).log_lensing[[1, 3], 0] - _USUAL_LENSING
    log_a = float(3 - (low + high) / 2 + offset)
    fits = 2.35 < log_a < 3.85 and abs(high - low) < tilt
    return Universe(universe.values | {"logA": log_a}, universe.dark_energy) if fits else None


def _for_lensing(rng: np.random.Generator) -> Universe:
    extensions, near = _chosen_extensions(rng, _WIDE_SHARE), rng.random() < 0.2
    width = rng.choice([1, 3], p=[0.8, 0.2])
    while True:
        universe = _anywhere(rng, extensions, near)
        if found := _lensed_as_usual(universe, rng.normal(0, 0.08 * width), 0.45 * width):
            return found


def _for_lensing_rim(rng: np.random.Generator) -> Universe:
    """Last scattering is far nearer than usual, or dark energy ruled by z = 1."""
    extensions = _chosen_extensions(rng, 0.85)
    while True:
        universe = _anywhere(rng, extensions, near=False)
        background = universe.background
        if background.theta[0] < 1.3 and background.dark_energy_fraction(_NEAR_Z_1)[0] < 0.6:
            continue
        if found := _lensed_as_usual(universe, rng.normal(0, 0.06), 0.28):
            return found


def _for_growth(rng: np.random.Generator) -> Universe:
    """Some A_s would give these about the growth that we see."""
    extensions, near = _chosen_extensions(rng, _WIDE_SHARE), rng.random() < 0.2
    width, rows = rng.choice([0.65, 1.3], p=[0.7, 0.3]), len(GROWTH_Z) + np.array([2, 7])
    while True:
        linear = _linear(universe := _anywhere(rng, extensions, near))
        if (
            np.abs((linear.log_growth[rows] + linear.log_sigma8)[:, 0] - _USUAL_GROWTH) < width
        ).all():
            return universe


def _early_peak(rng: np.random.Generator, values: dict[str, float]) -> Curve:
    """A constant plus a part that is frozen until near recombination, and then fades as a power."""
    y, power, share = 10 ** rng.uniform(2.6, 4.6), rng.uniform(3.8, 7), 0.4 * rng.random() ** 1.5
    matter = values["ombh2"] + values["omch2"]
    constant = max((values["H0"] / 100) ** 2 - matter, 0.01)
    height = 2 * share * (matter + OMEGA_RADIATION * y) * y**3 / constant

    def w(z: Array) -> Array:
        frozen = 1 / (1 + (y / (1 + z)) ** power)
        return power / 3 * height * frozen * (1 - frozen) / (1 + height * frozen) - 1

    return w


def _for_recombination(rng: np.random.Generator) -> Universe:
    """For r_d and theta*, which data without the CMB's spectra need over far wider priors."""
    extensions, far = _chosen_extensions(rng, _WIDE_SHARE), rng.random() < 0.3
    # Dark energy with w near zero can stand in for any share of the dark matter.
    early = rng.random() < 0.4
    mimics = early and rng.random() < 0.5
    peaks = not early and rng.random() < 0.5
    while True:
        values = {"ombh2": 0.0222 * np.exp(rng.uniform(-0.35, 0.35)), "tau": 0.055}
        values["omch2"] = min(0.12 * np.exp(rng.normal(0, 1.2 if far else 0.3)), 0.97)
        values["omch2"] *= rng.uniform(0.01, 1) ** 1.5 if mimics else 1
        values |= {"H0": rng.uniform(*_HUBBLE_RANGE), "ns": 0.965, "logA": 3.0}
        values |= _extension_values(rng, extensions, 0)
        # Only the dark energy that is left at recombination matters.
        w0, late = rng.uniform(-2, 0), 0.05 - 0.5 * rng.random() ** 1.5 if early else -1.0
        table = _table(lambda z: late + (w0 - late) / (1 + z))  # noqa: B023
        if peaks:
            table = _table(_early_peak(rng, values))
        universe = Universe(values, table)
        if universe.background.valid[0] and universe.background.dark_energy_fraction(-1) < 0.9:
            return universe
