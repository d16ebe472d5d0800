"""What the models that are written in a config share, whatever their kind."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from wzgrid.core.arrays import Array, Parameters, Range, batch_of_one
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.dark_energy.expression import Expression
from wzgrid.cosmology.dark_energy.model import ANY_MATTER, MATTER, DarkEnergyModel, hold_lcdm

TIMES = ("z", "a")
_GAUSS_NEWTON_STEPS = 12


class Unsound(WzgridError):
    """A model has no meaning at some point of its prior."""

    point: dict[str, float]


def refusal(problem: str, point: dict[str, float]) -> Unsound:
    values = ", ".join(f"{name} = {value:.6g}" for name, value in point.items())
    message = f"{problem} at {values}. Narrow the priors, or leave that region out with `require`."
    error = Unsound(
        f"{message} The range of omegam is priors.omegam." if MATTER in point else message
    )
    error.point = point
    return error


@dataclass(frozen=True)
class Defined(DarkEnergyModel):
    require: str
    """A condition on the parameters, or nothing."""
    omegam: Range = field(default=ANY_MATTER, kw_only=True)
    """The study's range, if the model reads it."""

    @abstractmethod
    def departure(self, points: Parameters) -> Array:
        """Give some rows of numbers that are all zero only where the model is LCDM."""

    @property
    def matter_range(self) -> Range:
        return self.omegam

    @property
    def may_be_sharp(self) -> bool:
        return True

    def own(self, points: Parameters) -> Parameters:
        return {name: points[name] for name in self.box}

    @cached_property
    def box(self) -> dict[str, Range]:
        """The bounds of its parameters, and of `omegam` if it reads that."""
        matter = {MATTER: self.omegam} if self.uses_matter else {}
        return {p.name: p.bounds for p in self.parameters} | matter

    @cached_property
    def condition(self) -> Expression | None:
        return Expression(self.require) if self.require else None

    @property
    def restriction(self) -> str:
        return self.require

    def allows(self, points: Parameters) -> Array | bool:
        return self.condition(points) != 0 if self.condition else True

    def require_sound(self, faulty: Array, points: Parameters, problem: str) -> None:
        """Refuse a fault inside the prior, since it must not become a cut of the prior."""
        if not faulty.any():
            return
        faulty = faulty & self.allows(points)
        for name, (low, high) in self.box.items():
            faulty &= (low <= points[name]) & (points[name] <= high)
        if faulty.any():
            raise refusal(problem, {name: points[name][faulty.argmax()] for name in self.box})

    def with_lcdm_values(self) -> Self:
        """Mark the one point, if there is one, at which the model is LCDM."""
        free = [p for p in self.parameters if p.sampled]
        if not free:
            return self
        start = {name: x[0] for name, x in self.own(self.probes).items()}
        start |= {p.name: np.mean(p.bounds) + 0.01 * np.ptp(p.bounds) for p in free}
        at, size = np.array([start[p.name] for p in free]), len(free)
        steps = np.array([1e-4 * np.ptp(p.bounds) for p in free])
        held = {name: x.repeat(size + 1) for name, x in batch_of_one(start).items()}
        for _ in range(_GAUSS_NEWTON_STEPS):
            trials = at[:, None] + np.hstack([np.zeros((size, 1)), np.diag(steps)])
            offset = self.departure(held | {p.name: x for p, x in zip(free, trials, strict=True)})
            if not np.isfinite(offset).all():
                return self
            slopes = offset[:, 1:] - offset[:, :1]
            at = at - steps * np.linalg.lstsq(slopes, offset[:, 0], rcond=1e-6)[0]
        if np.abs(offset[:, 0]).max() > 1e-6:
            return self
        # A parameter that does nothing there, as the redshift of a step of no height, has none.
        matters = np.linalg.norm(slopes, axis=0) > 1e-8
        if np.linalg.matrix_rank(slopes[:, matters], tol=1e-9) < matters.sum():
            return self
        # Where a parameter acts through its square, the search only creeps towards zero.
        at = np.where(np.abs(at) < 10 * steps, 0, at) if np.abs(offset[:, 0]).max() > 1e-12 else at
        found = {
            p.name: round(float(x), 5) + 0.0 for p, x, m in zip(free, at, matters, strict=True) if m
        }
        marked = tuple(replace(p, in_lcdm=found.get(p.name)) for p in self.parameters)
        return self.changed(parameters=marked)

    @property
    def nests_lcdm(self) -> bool:
        free = tuple(p for p in self.parameters if p.sampled)
        return bool(free) and hold_lcdm(free)
