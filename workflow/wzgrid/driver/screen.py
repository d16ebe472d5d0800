"""What a run shows in place of Snakemake's account of every job."""

import logging
import re
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from snakemake.logging import ColorizingTextHandler, logger
from tqdm import tqdm

from wzgrid.driver.staleness import Job

_DRAWING = "Drawing figures"
_STEPS = {
    r"(fetch|read)_data|try_likelihood": "Reading the data",
    r"train_emulator": "Training the emulator",
    r"sample": "Sampling",
    r"check": "Checking against CAMB",
    r"draw_\w+": _DRAWING,
    r"\w*mock\w*": "Analysing mock data",
}
_OTHER_STEP = "Making tables and pages"
_MOST_NOTES, _MOST_FAILURE_LINES, _MOST_FAILURES = 10, 12, 4
_BAR = "{desc} {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} jobs [{elapsed}{postfix}]"
_COUNT = re.compile(r"([^\r\n|]+): +\d+%\|[^|]*\| (\d+/\d+)[^\r\n]*\Z")
"""The progress bar of `core.progress.counted`, at the end of a log."""


def say(text: str) -> None:
    tqdm.write(text, sys.stderr)


def _step(job: Job) -> str:
    # As a module's, the rules have a prefix.
    named = (step for rule, step in _STEPS.items() if re.search(f"(^|_)({rule})$", job.name))
    return next(named, _OTHER_STEP)


def _count(job: Job) -> str:
    with suppress(OSError):
        if found := _COUNT.search(Path(job.log[0]).read_bytes()[-500:].decode(errors="replace")):
            return " ".join(found.groups())
    return ""


@contextmanager
def snakemake_muted() -> Iterator[list[str]]:
    """Its log file still gets everything. The errors that were held back are collected."""
    errors: list[str] = []

    def passes(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            errors.append(record.getMessage())
        return record.levelno == logging.WARNING

    handlers = [each for each in logger.handlers if isinstance(each, ColorizingTextHandler)]
    for handler in handlers:
        handler.addFilter(passes)
    try:
        yield errors
    finally:
        for handler in handlers:
            handler.removeFilter(passes)


class Progress:
    """A line as each step begins, and a bar on a terminal."""

    def __init__(self, jobs: list[Job]) -> None:
        self._unbegun = Counter(_step(job) for job in jobs if job.log)
        self._running: list[Job] = []
        self._bar = tqdm(total=len(jobs), bar_format=_BAR, leave=False, disable=None)
        self._closed = threading.Event()
        self._clock = threading.Thread(target=self._tick, daemon=True)
        self._clock.start()

    def started(self, job: Job) -> None:
        if job.log:
            self._running.append(job)
            # A figure that reads no result may fill an idle core long before the others.
            early = not job.input and _step(job) == _DRAWING and len(self._unbegun) > 1
            if not early and (count := self._unbegun.pop(_step(job), 0)):
                say(f"{_step(job)} ({count} job{'s' * (count > 1)})")
            self._bar.set_description_str(_step(self._running[0]), refresh=False)

    def finished(self, job: Job) -> None:
        self._running = [other for other in self._running if other is not job]
        self._bar.update()

    def _tick(self) -> None:
        """Show how far a long job has come, such as a check through its CAMB spectra."""
        while not (self._bar.disable or self._closed.wait(0.5)):
            if running := self._running[:]:
                self._bar.set_description_str(_step(running[0]), refresh=False)
                self._bar.set_postfix_str(next(filter(None, map(_count, running)), ""))

    def close(self) -> None:
        self._closed.set()
        self._clock.join()
        self._bar.close()


class Notes:
    """What jobs have to say, up to a screenful."""

    def __init__(self) -> None:
        self._count = 0

    def show(self, lines: list[str], log: str) -> None:
        for line in lines:
            self._count += 1
            if self._count <= _MOST_NOTES:
                say(f"  {line}")
            elif self._count == _MOST_NOTES + 1:
                say(f"  More notes are in {Path(log).parent}/.")


def show_failures(causes: dict[str, list[str]]) -> None:
    """Each cause, and then the log that it is listed by."""
    if len(causes) > _MOST_FAILURES:
        say(f"\nwzgrid: {len(causes)} jobs failed. These are the first {_MOST_FAILURES}.")
    for log, lines in list(causes.items())[:_MOST_FAILURES]:
        shown = "\n".join(lines[: _MOST_FAILURE_LINES // min(len(causes), _MOST_FAILURES)])
        say(f"wzgrid: {shown}\n(details in {log})")
