"""Share slow calls, such as CAMB's, among a job's own cores and those that its run can spare."""

import json
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from multiprocessing import get_context, parent_process
from pathlib import Path
from typing import TypeVar

from wzgrid.core.files import write_text
from wzgrid.core.progress import counted

T = TypeVar("T")
R = TypeVar("R")
_LENT: ContextVar[Callable[[], int]] = ContextVar("lent", default=lambda: 0)


def lend(path: str, cores: dict[str, int]) -> None:
    """Say how many more cores each borrower may use from now on."""
    write_text(path, json.dumps(cores))


@contextmanager
def borrowing(path: str, borrower: str) -> Iterator[None]:
    """Within the block, `in_parallel` also uses what `lend` offers."""

    def lent() -> int:
        try:
            return json.loads(Path(path).read_bytes()).get(borrower, 0)
        except FileNotFoundError:
            return 0

    token = _LENT.set(lent)
    try:
        yield
    finally:
        _LENT.reset(token)


def _end_with_parent() -> None:
    """A worker would otherwise wait for ever on a job that was killed."""

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _in_waves(function: Callable[[T], R], items: list[T], workers: int) -> Iterator[R]:
    """This process takes part, so that later waves inherit the tables that CAMB builds once."""
    while items:
        size = workers + _LENT.get()()
        (own, *others), items = items[:size], items[size:]
        if not others:
            yield function(own)
            continue
        with ProcessPoolExecutor(len(others), get_context("fork"), _end_with_parent) as pool:
            theirs = pool.map(function, others)
            yield function(own)
            yield from theirs


def in_parallel(function: Callable[[T], R], items: list[T], workers: int, what: str) -> Iterator[R]:
    """The results in order, of calls that take about as long as each other."""
    return iter(counted(_in_waves(function, items, workers), what, len(items)))
