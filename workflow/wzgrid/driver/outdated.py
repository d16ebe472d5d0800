"""Move the tables, figures and pages that no longer hold away from those that do."""

import os
from contextlib import suppress
from pathlib import Path

from wzgrid.driver.staleness import Staleness

FOLDER = "outdated"
_SHOWN = ("summary.md", "tables/**/*", "figures/**/*", "pages/**/*", "side/*/tables/**/*")
"""What people read. Cells, checks and data sets never move."""


def _aside(root: str, path: str) -> Path:
    return Path(root, FOLDER, Path(path).relative_to(root))


async def move_aside(root: str, staleness: Staleness) -> set[str]:
    """The files that were moved. A user's own stay, if a ledger tells them from ours."""
    ledger, moved = staleness.ledger, set()
    for path in [str(p) for pattern in _SHOWN for p in Path(root).glob(pattern) if p.is_file()]:
        if (path in ledger.stamps or not ledger.existed) and not await staleness.holds(path):
            moved.add(path)
    for path in moved:
        os.renames(path, _aside(root, path))
    return moved


def discard(root: str, path: str) -> None:
    """A file that has just been made again needs no old copy."""
    (old := _aside(root, path)).unlink(missing_ok=True)
    with suppress(OSError):
        os.removedirs(old.parent)
