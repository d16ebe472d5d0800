"""Lend idle cores to the CAMB checks that are still running.

Snakemake fixes a job's threads before it starts, but how long a check takes is not known then.
"""

from dataclasses import dataclass, field
from pathlib import Path

from wzgrid.core.workers import lend


@dataclass
class Lender:
    path: str
    borrowers: list[str] = field(default_factory=list)
    """The outputs of the running checks."""
    _lent: dict[str, int] = field(default_factory=dict)

    def offer(self, idle: int) -> None:
        count = len(self.borrowers)
        shares = {name: (idle + place) // count for place, name in enumerate(self.borrowers)}
        if (shares := {name: cores for name, cores in shares.items() if cores}) != self._lent:
            lend(self.path, shares)
            self._lent = shares

    def close(self) -> None:
        Path(self.path).unlink(missing_ok=True)
