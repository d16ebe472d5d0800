"""What every dark energy model provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, Self

import numpy as np

from wzgrid.core.arrays import BLOCK, Array, Parameters, Range, select
from wzgrid.core.errors import WzgridError
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.dark_energy.contents import ExactContents
from wzgrid.cosmology.dark_energy.hints import Hints
from wzgrid.cosmology.dark_energy.history import History
from wzgrid.cosmology.parameters import Parameter, draw, held

MATTER = "omegam"
_PROBES, _CORNER_SHARE = 4 * BLOCK, 0.5
ANY_MATTER = (0.01, 0.99)
_LIMIT_Z = np.expm1(np.linspace(0, np.log(11), 49))


@dataclass(frozen=True)
class Ranges:
    """The settings of a study that built-in models take their priors from."""

    w: Range
    z: Range
    w0: Range
    wa: Range
    placement: str
    omegam: Range = ANY_MATTER


class CambForm(StrEnum):
    """How CAMB gets a model's table of w."""

    PPF = "ppf"
    FLUID = "fluid"
    """With a sound speed of one, which is a scalar field's."""
    NONE = "none"
    """It cannot, so nothing can check the model's spectra or growth."""


@dataclass(frozen=True)
class DarkEnergyModel(Hints, ABC):
    """A subclass needs only `history`; the rest has defaults that are found numerically."""

    parameters: tuple[Parameter, ...]
    """Sampled or fixed."""

    @abstractmethod
    def history(self, points: Parameters) -> History: ...

    def history_from_recombination(self, points: Parameters) -> History:
        """Do the same for points whose `omegam` is only what conserved dark matter would give."""
        return self.history(points)

    def exact_history(self, points: Parameters, contents: ExactContents) -> History:
        """Solve one point for the exact theory. A model that integrates does so anew."""
        return self.history(points)

    @property
    def camb_form(self) -> CambForm:
        return CambForm.PPF

    @property
    def obstacle(self) -> str:
        """What it has that CAMB cannot take, in words."""
        return ""

    def has_w(self, z_max: float) -> bool:
        """Say whether w stays finite up to a redshift, all over the prior."""
        return True

    def require_perturbations(self, subject: str) -> None:
        """Refuse spectra, lensing and growth for a model on which nothing could check them."""
        if self.camb_form == CambForm.NONE:
            raise WzgridError(
                f"{subject}: CAMB cannot compute the spectra, lensing or growth of a model with "
                f"{self.obstacle}, so nothing could check them. For the CMB, use cmb_early or "
                "distance priors. For its spectra you need a Boltzmann code of your own, in cobaya."
            )

    @property
    def exclusion(self) -> str:
        """Why some of its universes may not exist, in words."""
        return ""

    @property
    def assumption(self) -> str:
        """What its perturbations are taken to be, in words, if its definition leaves that open."""
        return ""

    @property
    def derived(self) -> tuple[Parameter, ...]:
        """What `complete` adds."""
        return ()

    def complete(self, points: Parameters) -> Parameters:
        return points

    @property
    def restriction(self) -> str:
        """What `allows` asks, in words or as a formula."""
        return ""

    def allows(self, points: Parameters) -> Array | bool:
        return True

    @property
    def uses_matter(self) -> bool:
        """Whether `history` reads `omegam` or H0, which must then be solved for together."""
        return False

    @property
    def changes_matter(self) -> bool:
        """Whether dark matter is not conserved, so that `omch2` does not give today's."""
        return False

    @property
    def is_costly(self) -> bool:
        """Whether it takes a search to find each universe, or to find that there is none."""
        return self.uses_matter or self.camb_form == CambForm.NONE

    @property
    def matter_range(self) -> Range:
        """The values of `omegam` for which `history` is sound."""
        return ANY_MATTER

    @property
    def nodes(self) -> int | None:
        """How many nodes can move in redshift, for a nodal model."""
        return None

    @property
    def nests_lcdm(self) -> bool:
        """Whether w = -1 is one point of the prior's box, as Wilks's theorem needs."""
        return hold_lcdm(self.parameters)

    def holding(self, fixed: dict[str, float]) -> Self:
        return self.changed(parameters=tuple(p.holding(fixed) for p in self.parameters))

    def changed(self, **fields: Any) -> Self:
        return replace(self, **fields)

    def w_limits(self, z_max: float) -> Range:
        """The lowest and highest w that the prior reaches up to a redshift."""
        low, high = (np.interp(z_max, _LIMIT_Z, limit) for limit in self._probed_limits)
        return float(low), float(high)

    @cached_property
    def _probed_limits(self) -> tuple[Array, Array]:
        history = self.history(self.probes)
        w = history.w(_LIMIT_Z)
        w = w[:, np.broadcast_to(history.exists, w.shape[1])]
        return np.minimum.accumulate(w.min(axis=1)), np.maximum.accumulate(w.max(axis=1))

    @cached_property
    def probes(self) -> Parameters:
        """Points all over the restricted prior: inside it, on its faces and at its corners."""
        rng = random_stream(0, "probes")
        points = draw(self.parameters, _PROBES, rng)
        for parameter in (p for p in self.parameters if p.sampled):
            low, high = parameter.bounds
            special = [low, high, *(x for x in (0.0, -1.0, 1.0) if low < x < high)]
            chosen = rng.random(_PROBES) < np.linspace(-1, 2 * _CORNER_SHARE, _PROBES)
            points[parameter.name][chosen] = rng.choice(special, chosen.sum())
        points |= {name: np.full(_PROBES, x) for name, x in held(self.parameters).items()}
        points = self.complete(points | {"omegam": rng.uniform(*self.matter_range, _PROBES)})
        return select(points, np.broadcast_to(self.allows(points), _PROBES))


def span_of(parameters: tuple[Parameter, ...]) -> Range:
    return min(p.bounds[0] for p in parameters), max(p.bounds[1] for p in parameters)


def hold_lcdm(parameters: tuple[Parameter, ...]) -> bool:
    """Whether each has a value in LCDM, and a prior that reaches it."""
    return all(
        p.in_lcdm is not None and p.bounds[0] <= p.in_lcdm <= p.bounds[1] for p in parameters
    )
