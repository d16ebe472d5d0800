"""Progress of long loops."""

import logging
import sys
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")
SCREEN = logging.getLogger("wzgrid.screen")
"""What goes here reaches the screen as well as a job's log."""
COUNTER: ContextVar[Callable[[Iterable], Iterable] | None] = ContextVar("counter", default=None)
"""Set by a caller that shows progress in its own way."""
_LOG_SECONDS = 1


def counted(items: Iterable[T], what: str, total: int | None = None) -> Iterable[T]:
    """A bar on a terminal or in a log, from which a run's own bar takes its count."""
    if counter := COUNTER.get():
        return counter(items)
    logged = not sys.stderr.isatty()
    pause = _LOG_SECONDS if logged else 0.1
    return tqdm(items, what, total, leave=logged, mininterval=pause, delay=pause)
