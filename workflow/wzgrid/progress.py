"""Progress of long jobs, as whole lines that read well in a log."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
SCREEN = logging.getLogger("wzgrid.screen")
"""What goes here reaches Snakemake's screen as well as the job's log."""
_EVERY_SECONDS = 20


def counted(
    items: Iterable[T], what: str, total: int, logger: logging.Logger = logging.root
) -> Iterator[T]:
    start = reported = time.monotonic()
    for done, item in enumerate(items, start=1):
        if (now := time.monotonic()) > reported + _EVERY_SECONDS or done == total:
            minutes = (now - start) / done * (total - done) / 60
            logger.info("%s: %d/%d, about %.0f min left", what, done, total, minutes)
            reported = now
        yield item
