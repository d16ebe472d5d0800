"""Run one function of the package as a workflow job.

    job.py sampling.run:sample_cell --log FILE --settings JSON --data FILE ... --cell FILE

Snakemake's `script` directive would do this, but it fails when the interpreter's path has a
space, cannot start MPI ranks, and adds a tenth of a second to every cell.
"""

import errno
import importlib
import inspect
import json
import logging
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_origin


def _flags(words: list[str]) -> dict[str, list[str]]:
    flags: dict[str, list[str]] = {}
    values: list[str] = []
    for word in words:
        if word.startswith("--"):
            values = flags[word[2:]] = []
        else:
            values.append(word)
    return flags


def _arguments(function: Callable[..., Any], flags: dict[str, list[str]]) -> dict[str, Any]:
    """Lists take all their words, dictionaries are JSON, and an empty flag keeps its default."""
    arguments: dict[str, Any] = {}
    for name, values in flags.items():
        annotation = inspect.signature(function).parameters[name].annotation
        kind = get_origin(annotation) or annotation
        if kind is list:
            arguments[name] = values
        elif values:
            arguments[name] = json.loads(values[0]) if kind in (dict, int) else values[0]
    return arguments


def main(target: str, *words: str) -> int:
    """Everything goes to the log; the screen gets what the job returns, or a short error."""
    # A conda environment has the libraries but not this package.
    sys.path.append(str(Path(__file__).resolve().parents[1]))
    from wzgrid.core.errors import WzgridError
    from wzgrid.core.progress import SCREEN

    flags = _flags(list(words))
    (log,) = flags.pop("log")
    with os.fdopen(os.dup(2), "w") as screen:
        try:
            with open(log, "a") as stream:
                os.dup2(stream.fileno(), 1)
                os.dup2(stream.fileno(), 2)
            logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
            SCREEN.addHandler(logging.StreamHandler(screen))
            module, name = target.split(":")
            function = getattr(importlib.import_module(f"wzgrid.{module}"), name)
            if message := function(**_arguments(function, flags)):
                print(message, file=screen)
        except Exception as error:
            expected = isinstance(error, WzgridError | OSError | MemoryError)
            cause = str(error) if expected else f"{type(error).__name__}: {error}"
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                cause = "The disk is full. Finished results are safe: free space and run again."
            print(f"\nwzgrid: {cause}\n(details in {log})\n", file=screen, flush=True)
            traceback.print_exc()
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
