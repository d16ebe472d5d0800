"""One cell: a model, some data sets, and all else that its result depends on."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar

from wzgrid.core.descriptions import describe
from wzgrid.core.files import sha256
from wzgrid.core.fingerprint import code_fingerprint, fingerprint
from wzgrid.cosmology.prior import Prior
from wzgrid.data.likelihood import Likelihood
from wzgrid.study.combination import Combination


class TheoryKind(StrEnum):
    EMULATOR = "emulator"
    CAMB = "camb"


@dataclass(frozen=True)
class Importance:
    name: ClassVar[str] = "importance"
    module: ClassVar[str] = "wzgrid.inference.run"
    ess: int
    max_calls: int = field(compare=False)
    """It decides whether there is a result, and never which."""


@dataclass(frozen=True)
class PolyChord:
    name: ClassVar[str] = "polychord"
    module: ClassVar[str] = "wzgrid.inference.polychord.run"
    nlive: int
    repeats: int
    precision_criterion: float


@dataclass(frozen=True)
class CheckSpec:
    seed: int
    precision: float
    """The largest error on ln B."""
    least_draws: int
    budget: int
    """The most CAMB spectra that may be added to the emulator for one model."""


@cache
def camb_version() -> str:
    """Without importing it, which is slow."""
    return version("camb")


@cache
def _file_checksum(path: str, *_stat: int) -> str:
    return sha256(path)


def emulator_checksum(path: str) -> str:
    """Empty for one that is still to be trained."""
    found = Path(path).stat() if Path(path).exists() else None
    return _file_checksum(path, found.st_mtime_ns, found.st_size) if found else ""


@dataclass(frozen=True)
class CellSpec:
    prior: Prior
    likelihoods: tuple[Likelihood, ...]
    """Each in the form that it takes beside the others."""
    seed: int
    theory: TheoryKind
    sampler: Importance | PolyChord
    emulator: str
    """Its file. With CAMB as the theory, only distances in figures and tables come from it."""
    check: CheckSpec

    @property
    def model(self) -> str:
        return self.prior.model

    @cached_property
    def combination(self) -> Combination:
        return Combination.of(likelihood.name for likelihood in self.likelihoods)

    @cached_property
    def fingerprint(self) -> str:
        """A stored cell is current if, and only if, it has this one."""
        fast = self.theory == TheoryKind.EMULATOR
        return fingerprint(
            self.prior,
            [likelihood.fingerprint for likelihood in self.likelihoods],
            [self.seed, self.theory, self.sampler],
            emulator_checksum(self.emulator) if fast else camb_version(),
            code_fingerprint(self.sampler.module),
        )

    def settings(self) -> dict[str, Any]:
        """What a cell file records."""
        return {
            "combination": self.combination,
            "labels": [likelihood.label for likelihood in self.likelihoods],
            "prior": describe(self.prior),
            "seed": self.seed,
            "theory": self.theory,
            "sampler": self.sampler.name,
            "options": vars(self.sampler),
            "fingerprint": self.fingerprint,
        }

    def __str__(self) -> str:
        return f"{self.model} on {self.combination}"
