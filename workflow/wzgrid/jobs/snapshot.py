"""How a study reaches its jobs: as its checked config, so that an edit during a run is ignored."""

import json
import time
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from wzgrid.core.files import write_text
from wzgrid.study.config import Config
from wzgrid.study.grid import Study
from wzgrid.study.models import Models
from wzgrid.study.side_studies import SideStudies
from wzgrid.study.sources import Sources


@dataclass(frozen=True)
class Snapshot:
    config: Config
    started: float
    """The Unix time at which the run began."""
    retries: int = 0
    """How often a cluster's failed job is tried again."""
    limits: dict[str, int] = field(default_factory=dict)
    """The run's `--resources` that shape a cluster's job. Snakemake does not pass them on."""

    @cached_property
    def main(self) -> Study:
        return Study(self.config, Sources(self.config["datasets"], Models(self.config)))

    @cached_property
    def sides(self) -> SideStudies:
        return SideStudies(self.main)

    def study(self, side: str) -> Study:
        return self.sides[side] if side else self.main


def write_snapshot(study: Study, **launch: Any) -> None:
    """`launch` holds further fields of `Snapshot`."""
    members = {"started": time.time(), **launch, "config": study.config}
    write_text(study.layout.snapshot, json.dumps(members, indent=1))


@cache
def read_snapshot(path: str) -> Snapshot:
    return Snapshot(**json.loads(Path(path).read_bytes()))
