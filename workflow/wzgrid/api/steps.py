"""What `fit` shows while it runs, in a terminal or a notebook."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from tqdm import tqdm

from wzgrid.core.progress import COUNTER, SCREEN

T = TypeVar("T")
_FORMAT = "{desc} |{bar:12}| {elapsed}{postfix}"


class Steps(logging.Handler):
    """One bar for the steps and the loops within them, with any notes above it."""

    def __init__(self, bar: tqdm) -> None:
        super().__init__()
        self._bar, self._step, self._solutions = bar, "", 0

    def begin(self, step: str) -> None:
        self._bar.n += bool(self._step)
        self._step = step
        self._bar.set_postfix_str(step)

    def note(self, text: str) -> None:
        if not self._bar.disable:
            self._bar.write(text, sys.stderr)

    def emit(self, record: logging.LogRecord) -> None:
        self.note(record.getMessage())

    def count(self, items: Iterable[T]) -> Iterator[T]:
        """The check stops when it is precise enough, so there is no total."""
        for item in items:
            self._solutions += 1
            self._bar.set_postfix_str(f"{self._step}: {self._solutions} solved", refresh=False)
            self._bar.update(0)
            yield item


@contextmanager
def showing(title: str, total: int, shown: bool) -> Iterator[Steps]:
    with tqdm(None, title, total, bar_format=_FORMAT, miniters=0, disable=not shown) as bar:
        steps, level = Steps(bar), SCREEN.level
        token = COUNTER.set(steps.count)
        SCREEN.addHandler(steps)
        SCREEN.setLevel(logging.INFO)
        try:
            yield steps
        finally:
            SCREEN.setLevel(level)
            SCREEN.removeHandler(steps)
            COUNTER.reset(token)
