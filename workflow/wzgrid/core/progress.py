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
_LOG_SECONDS = 20


def counted(items: Iterable[T], what: str, total: int | None = None) -> Iterable[T]:
    """A bar on a terminal, and a line now and then in a log."""
    if counter := COUNTER.get():
        return counter(items)
    pause = 0.1 if sys.stderr.isatty() else _LOG_SECONDS
    return tqdm(items, what, total, leave=False, mininterval=pause, delay=pause)
