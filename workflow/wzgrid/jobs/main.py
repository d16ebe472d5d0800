"""Run one function of this folder as a workflow job.

    main.py results/paper/config.json cells:sample_cell --log FILE --model M --combination C

Snakemake's `script` directive would do this, but it fails when the interpreter's path has a
space, cannot start MPI ranks, and adds a tenth of a second to every cell.
"""

import argparse
import errno
import importlib
import logging
import os
import sys
import traceback
from pathlib import Path

if __name__ == "__main__":
    # A conda environment has the libraries but not this package.
    sys.path.append(str(Path(__file__).resolve().parents[2]))

from wzgrid.core.errors import WzgridError
from wzgrid.core.progress import SCREEN
from wzgrid.jobs.snapshot import read_snapshot


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS)
    parser.add_argument("snapshot")
    parser.add_argument("target", metavar="module:function")
    parser.add_argument("--log", required=True)
    parser.add_argument("--side", nargs="?", const="", default="")
    for option in ("--model", "--combination", "--name", "--kind"):
        parser.add_argument(option, nargs="?", const="")
    for option in ("--workers", "--ranks"):
        parser.add_argument(option, type=int)
    return parser


def cause_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Finished results are safe: free space and run again."
    expected = isinstance(error, WzgridError | OSError)
    return str(error) if expected else f"{type(error).__name__}: {error}"


def main(words: list[str]) -> int:
    """Everything goes to the log; the screen gets what the job returns, or a short error."""
    options = vars(_parser().parse_args(words))
    snapshot, target, log, side = map(options.pop, ("snapshot", "target", "log", "side"))
    with os.fdopen(os.dup(2), "w") as screen:
        try:
            with open(log, "a") as stream:
                os.dup2(stream.fileno(), 1)
                os.dup2(stream.fileno(), 2)
            logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
            SCREEN.addHandler(logging.StreamHandler(screen))
            module, name = target.split(":")
            function = getattr(importlib.import_module(f"wzgrid.jobs.{module}"), name)
            if message := function(read_snapshot(snapshot).study(side), **options):
                print(message, file=screen)
        except Exception as error:
            print(f"\nwzgrid: {cause_of(error)}\n(details in {log})\n", file=screen, flush=True)
            traceback.print_exc()
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
