"""What a cell asks of a cluster. No result depends on these estimates."""

from dataclasses import dataclass
from math import ceil

from wzgrid.cosmology.extensions.curvature import CURVATURE
from wzgrid.data.foreign import Foreign
from wzgrid.study.spec import CellSpec, Importance, PolyChord, TheoryKind

_CALLS_PER_SLICE = 5
_FAST_SECONDS, _BACKGROUND_SECONDS, _SPECTRA_SECONDS = 0.001, 0.05, 0.15
"""For one likelihood call. On CAMB, a curved universe takes `_CURVED` times as long."""
_CURVED = 5
_CALLS_PER_SAMPLE, _CALLS_PER_SQUARE = 3, 300
"""Of the importance sampler: for each effective sample, and to fit its proposal."""
_HOURS_PER_RANK, _FIRST_HOURS, _MOST_HOURS = 0.5, 24, 48


@dataclass(frozen=True)
class Cost:
    spec: CellSpec
    most_ranks: int = 1

    @property
    def nested(self) -> bool:
        return isinstance(self.spec.sampler, PolyChord)

    @property
    def cpu_seconds(self) -> float:
        prior, sampler = self.spec.prior, self.spec.sampler
        foreign = sum(one.seconds for one in self.spec.likelihoods if isinstance(one, Foreign))
        size = len(prior.names)
        if isinstance(sampler, Importance):
            calls: float = _CALLS_PER_SAMPLE * sampler.ess + _CALLS_PER_SQUARE * size**2
            return sampler.ess / 15_000 * (2 + size**3 / 300) + calls * foreign
        # Each live point is replaced once for every e-fold by which the volume shrinks.
        e_folds = 8 + 1.5 * size
        calls = sampler.nlive * e_folds * sampler.repeats * size * _CALLS_PER_SLICE
        if self.spec.theory == TheoryKind.EMULATOR:
            return calls * (_FAST_SECONDS + foreign)
        if not prior.basis.has_amplitude:
            return calls * _BACKGROUND_SECONDS
        return calls * _SPECTRA_SECONDS * (_CURVED if CURVATURE in prior.extensions else 1)

    @property
    def ranks(self) -> int:
        """PolyChord's first rank only hands out work, and it cannot use more than nlive."""
        if isinstance(self.spec.sampler, Importance):
            return 1
        workers = max(ceil(self.cpu_seconds / 3600 / _HOURS_PER_RANK), 2)
        return min(self.most_ranks, 1 + workers, max(self.spec.sampler.nlive // 4, 2))

    def minutes(self, attempt: int) -> int:
        """Twice the estimate, and more at each retry. A job that runs out of time resumes."""
        start_up = 10 if self.nested else 1
        wanted = start_up + 2 * self.cpu_seconds / 60 / max(self.ranks - 1, 1)
        return ceil(min(min(wanted, 60 * _FIRST_HOURS) * attempt, 60 * _MOST_HOURS))

    def megabytes(self, attempt: int) -> int:
        """For each rank."""
        if isinstance(self.spec.sampler, Importance):
            return ceil(attempt * (700 + self.spec.sampler.ess / 100))
        return attempt * (1500 if self.spec.theory == TheoryKind.CAMB else 1000)
