"""What a cell asks of a cluster. No result depends on these estimates."""

from dataclasses import dataclass
from math import ceil
from typing import Any

_CALLS_PER_SLICE = 5
_SECONDS = {"emulator": 0.001, "background": 0.05, "spectra": 1.5}
_NUISANCE = 10
"""A guess at a cobaya likelihood's parameters, which only cobaya can count."""
_HOURS_PER_RANK, _FIRST_HOURS, _MOST_HOURS = 0.5, 24, 48


@dataclass(frozen=True)
class Cost:
    settings: dict[str, Any]
    """A cell's."""
    most_ranks: int = 1

    @property
    def nested(self) -> bool:
        return self.settings["sampler"] == "polychord"

    @property
    def cpu_seconds(self) -> float:
        prior, options = self.settings["prior"], self.settings["options"]
        size = len(prior["ranges"]) + _NUISANCE * len(self.settings.get("cobaya", ()))
        if not self.nested:
            return options["ess"] / 15_000 * (2 + size**3 / 300)
        # Each live point is replaced once for every e-fold by which the volume shrinks.
        e_folds = 8 + 1.5 * size
        calls = options["nlive"] * e_folds * options["repeats"] * size * _CALLS_PER_SLICE
        if self.settings["theory"] == "emulator":
            return calls * _SECONDS["emulator"]
        return calls * _SECONDS["spectra" if prior["base"] == "cmb" else "background"]

    @property
    def ranks(self) -> int:
        """PolyChord's first rank only hands out work, and it cannot use more than nlive."""
        if not self.nested:
            return 1
        workers = max(ceil(self.cpu_seconds / 3600 / _HOURS_PER_RANK), 2)
        return min(self.most_ranks, 1 + workers, max(self.settings["options"]["nlive"] // 4, 2))

    def minutes(self, attempt: int) -> int:
        """Twice the estimate, and more at each retry. A job that runs out of time resumes."""
        start_up = 10 if self.nested else 1
        wanted = start_up + 2 * self.cpu_seconds / 60 / max(self.ranks - 1, 1)
        return ceil(min(min(wanted, 60 * _FIRST_HOURS) * attempt, 60 * _MOST_HOURS))

    def megabytes(self, attempt: int) -> int:
        """For each rank."""
        if not self.nested:
            return ceil(attempt * (700 + self.settings["options"]["ess"] / 100))
        return attempt * (1500 if self.settings["theory"] == "camb" else 1000)
