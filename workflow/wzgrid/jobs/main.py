"""Run one function of this folder as a workflow job.

    main.py cells:sample_cell --log results/paper/logs/... --model M --combination C

The job belongs to the study whose folder holds its log. Snakemake's `script` directive would do
this, but it fails when the interpreter's path has a space, and cannot start MPI ranks.
"""

import argparse
import importlib
import logging
import os
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, Self

if __name__ == "__main__":
    # A conda environment has the libraries but not this package.
    sys.path.append(str(Path(__file__).resolve().parents[2]))

from wzgrid.core.progress import SCREEN
from wzgrid.jobs.messages import Message, cause_of
from wzgrid.jobs.snapshot import read_snapshot
from wzgrid.study.grid import Study
from wzgrid.study.layout import Layout

_PARSER = argparse.ArgumentParser(argument_default=argparse.SUPPRESS)
_PARSER.add_argument("target", metavar="module:function")
_PARSER.add_argument("--log", required=True)
_PARSER.add_argument("--side", nargs="?", const="", default="")
for _option in ("--model", "--combination", "--name", "--kind"):
    _PARSER.add_argument(_option, nargs="?", const="")
for _option in ("--workers", "--ranks"):
    _PARSER.add_argument(_option, type=int)


@dataclass(frozen=True)
class Call:
    target: str
    log: str
    side: str
    options: dict[str, Any]

    @classmethod
    def parse(cls, words: list[str]) -> Self:
        options = vars(_PARSER.parse_args(words))
        return cls(options.pop("target"), options.pop("log"), options.pop("side"), options)

    def module(self) -> ModuleType:
        return importlib.import_module(f"wzgrid.jobs.{self.target.partition(':')[0]}")

    def study(self) -> Study:
        return read_snapshot(Layout.around(self.log).snapshot).study(self.side)

    def run(self) -> int:
        """The exit status. All that this process prints from now on goes to the log."""
        with open(self.log, "a") as stream:
            os.dup2(stream.fileno(), 1)
            os.dup2(stream.fileno(), 2)
        logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", force=True)
        notes = logging.StreamHandler()
        notes.setFormatter(logging.Formatter(f"\n{Message.NOTE}%(message)s"))
        SCREEN.addHandler(notes)
        logging.info("%s %s", self.target, self.options)
        try:
            function = getattr(self.module(), self.target.partition(":")[2])
            if note := function(self.study(), **self.options):
                Message.NOTE.write(note)
        except Exception as error:
            traceback.print_exc()
            Message.FAILURE.write(cause_of(error))
            return 1
        logging.info("Done in %.2f s of CPU.", sum(os.times()[:4]))
        return 0


if __name__ == "__main__":
    sys.exit(Call.parse(sys.argv[1:]).run())
