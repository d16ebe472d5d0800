"""How a study reaches its jobs: as its checked config, so that an edit during a run is ignored."""

import json
import time
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from wzgrid.core.files import write_text
from wzgrid.study.config import Config
from wzgrid.study.grid import Study
from wzgrid.study.models import Models
from wzgrid.study.side_studies import side_studies
from wzgrid.study.sources import Sources


@dataclass(frozen=True)
class Snapshot:
    config: Config
    started: float
    """The Unix time at which the run began."""

    @cached_property
    def main(self) -> Study:
        return Study(self.config, Sources(self.config["datasets"], Models(self.config)))

    def study(self, side: str) -> Study:
        return side_studies(self.main)[side] if side else self.main


def write_snapshot(study: Study) -> None:
    text = json.dumps({"started": time.time(), "config": study.config}, indent=1)
    write_text(study.layout.snapshot, text)


@cache
def read_snapshot(path: str) -> Snapshot:
    return Snapshot(**json.loads(Path(path).read_bytes()))
