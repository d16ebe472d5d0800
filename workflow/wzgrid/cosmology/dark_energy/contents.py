"""What fills a universe besides dark energy, for the models that feel it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from wzgrid.core.arrays import Array, Parameters, batch_size
from wzgrid.cosmology.basis import PLANCK_2018
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.cosmology.extensions.curvature import CURVATURE
from wzgrid.cosmology.radiation import standard_particles

USUAL_MATTER, USUAL_HUBBLE = 0.31, 68.0
_MATCHED_Z = np.array([0.0, 3.0, 1e6])
_LEAST_DARK_ENERGY = 1e-4


class Share(StrEnum):
    """Of today's critical density. No parameter can have one of these as its name."""

    BARYONS = "share of baryons"
    DARK_MATTER = "share of dark matter"
    DARK_ENERGY = "share of dark energy"
    CURVATURE = "share of curvature"
    MASSLESS = "share of massless particles"
    MASSIVE = "share of neutrinos' mass"
    HOT = "share of massive neutrinos, were they massless"


def contents_today(points: Parameters) -> Parameters:
    """Give each component's share of today's critical density.

    Photons and neutrinos add MASSLESS / a + sqrt(MASSIVE^2 + (HOT / a)^2) to a^3 E^2, which
    is right at late times and at early ones. Without ombh2 the baryons are Planck's.
    """
    particles = standard_particles(_MATCHED_Z).astype(float)
    for name, extension in EXTENSIONS.items():
        if name in points and extension.added_density:
            particles = particles + extension.added_density(points[name], _MATCHED_Z)
    zero = np.zeros(batch_size(points))
    h_squared = (points.get("H0", USUAL_HUBBLE) / 100) ** 2 + zero
    today, late, early = particles / h_squared
    massless = (late - today) / _MATCHED_Z[1]
    massive, curvature = today - massless, points.get(CURVATURE.parameter.name, 0) + zero
    baryons = points.get("ombh2", PLANCK_2018["ombh2"]) / h_squared
    return {
        Share.BARYONS: baryons,
        Share.DARK_MATTER: points["omegam"] - massive - baryons,
        Share.MASSLESS: massless,
        Share.MASSIVE: massive,
        Share.HOT: early / (1 + _MATCHED_Z[2]) - massless,
        Share.CURVATURE: curvature,
        Share.DARK_ENERGY: np.maximum(
            1 - points["omegam"] - massless - curvature, _LEAST_DARK_ENERGY
        ),
    }


def particles_at(y: Array, contents: Parameters) -> Array:
    """Give a^3 times the density of photons and neutrinos at y = 1 + z."""
    return contents[Share.MASSLESS] * y + np.sqrt(
        contents[Share.MASSIVE] ** 2 + (contents[Share.HOT] * y) ** 2
    )


@dataclass(frozen=True)
class ExactContents:
    """The same for one universe, from an exact code, over today's critical density."""

    others: Callable[[float], float]
    """a^3 times the density of all but dark matter and dark energy, from ln(1 + z)."""
    dark_matter: float
    """Today's, or a^3 times that at recombination if `from_recombination`."""
    from_recombination: bool

    def dark_energy(self, dark_matter_today: float) -> float:
        return 1 - self.others(0.0) - dark_matter_today
