"""A parameter, and the distributions that its prior can have."""

from dataclasses import dataclass, replace
from enum import StrEnum
from math import erfc
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array, Range

NORMAL_REACH = 8.0
"""A normal prior ends this many standard deviations out, unless a posterior goes further."""


@dataclass(frozen=True)
class Uniform:
    low: float
    high: float

    @property
    def bounds(self) -> Range:
        return self.low, self.high

    def quantile(self, share: Array) -> Array:
        return self.low + (self.high - self.low) * share

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        return rng.uniform(self.low, self.high, size)

    def log_density(self, values: Array) -> Array | float:
        return -float(np.log(self.high - self.low))

    def __str__(self) -> str:
        return f"uniform in [{self.low:g}, {self.high:g}]"


@dataclass(frozen=True)
class Normal:
    mean: float
    sd: float
    limits: Range | None = None
    """Where it is cut off and renormalised, if it is."""

    def within(self, low: float, high: float) -> Self:
        limits = max(low, self.bounds[0]), min(high, self.bounds[1])
        return (
            self
            if np.allclose(limits, self.bounds, 0, 1e-6 * self.sd)
            else replace(self, limits=limits)
        )

    @property
    def bounds(self) -> Range:
        return self.limits or (
            self.mean - NORMAL_REACH * self.sd,
            self.mean + NORMAL_REACH * self.sd,
        )

    @property
    def reach(self) -> float:
        """How many standard deviations away its further end is."""
        return max(abs(end - self.mean) for end in self.bounds) / self.sd

    @property
    def _shares_below(self) -> Range:
        low, high = (erfc((self.mean - end) / (self.sd * 2**0.5)) / 2 for end in self.bounds)
        return low, high

    def quantile(self, share: Array) -> Array:
        from scipy.special import ndtri  # Late, since planning a study must stay quick.

        low, high = self._shares_below
        return np.clip(self.mean + self.sd * ndtri(low + (high - low) * share), *self.bounds)

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        return (
            self.quantile(rng.random(size)) if self.limits else rng.normal(self.mean, self.sd, size)
        )

    def chi_squared(self, values: Array) -> Array:
        return ((values - self.mean) / self.sd) ** 2

    def log_density(self, values: Array) -> Array | float:
        low, high = self._shares_below
        return -self.chi_squared(values) / 2 - np.log(self.sd * np.sqrt(2 * np.pi) * (high - low))

    def __str__(self) -> str:
        cut = ", within [{:g}, {:g}]".format(*self.limits) if self.limits else ""
        return f"Gaussian, {self.mean:g} ± {self.sd:g}{cut}"


@dataclass(frozen=True)
class Fixed:
    value: float

    @property
    def bounds(self) -> Range:
        return self.value, self.value

    def __str__(self) -> str:
        return f"fixed at {self.value:g}"


class Role(StrEnum):
    BASE = "base"
    EXTENSION = "extension"
    DARK_ENERGY = "dark energy"
    NUISANCE = "nuisance"
    DERIVED = "derived"


class Speed(StrEnum):
    """The first stage of a calculation that a change in the parameter redoes."""

    EXPANSION = "expansion"
    REIONISATION = "reionisation"
    PRIMORDIAL = "primordial"
    LIKELIHOOD = "likelihood"


@dataclass(frozen=True)
class Parameter:
    name: str
    latex: str
    """Without dollar signs."""
    role: Role
    prior: Uniform | Normal | Fixed | None = None
    """None if it follows from the others, or until a study gives it one."""
    speed: Speed = Speed.EXPANSION
    in_lcdm: float | None = None
    """Its value in LCDM, for a parameter that LCDM holds."""
    support: Range | None = None
    """The ends of its range, for a parameter that follows from the others."""
    shown: bool = True
    """False for a coordinate that serves the sampler alone."""
    logarithmic: bool = False
    """Whether posteriors are straighter in its logarithm."""
    unit: str = ""
    scaled_by: str = ""
    """An amplitude, if posteriors are straighter in the product of the two."""

    @property
    def sampled(self) -> bool:
        return isinstance(self.prior, Uniform | Normal)

    @property
    def distribution(self) -> Uniform | Normal:
        assert isinstance(self.prior, Uniform | Normal), f"{self.name} is not sampled"
        return self.prior

    @property
    def bounds(self) -> Range:
        return self.prior.bounds if self.prior else self.support or (-np.inf, np.inf)

    @property
    def edges(self) -> Range | None:
        """Where the prior ends abruptly, if it does."""
        if isinstance(self.prior, Normal):
            return self.prior.limits
        return self.prior.bounds if isinstance(self.prior, Uniform) else self.support

    def uniform(self, limits: Range) -> Self:
        return replace(self, prior=Uniform(float(limits[0]), float(limits[1])))

    def holding(self, fixed: dict[str, float]) -> Self:
        return replace(self, prior=Fixed(float(fixed[self.name]))) if self.name in fixed else self


def latex_of(name: str) -> str:
    """The label of a parameter that has none."""
    return r"\mathrm{" + name.replace("_", r"\_") + "}"


def draw(
    parameters: tuple[Parameter, ...], size: int, rng: np.random.Generator
) -> dict[str, Array]:
    """The sampled ones, each from its own prior."""
    return {p.name: p.distribution.draw(size, rng) for p in parameters if p.sampled}


def held(parameters: tuple[Parameter, ...]) -> dict[str, float]:
    return {p.name: p.prior.value for p in parameters if isinstance(p.prior, Fixed)}
