"""Move the tables, figures and pages that no longer hold away from those that do."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from wzgrid.core.errors import WzgridError
from wzgrid.core.records import format_version
from wzgrid.driver.staleness import Staleness
from wzgrid.study.layout import Layout

FOLDER = "outdated"
FORMAT_1 = f"{FOLDER}/wzgrid-0.1"
_SHOWN = ("summary.md", "tables/**/*", "figures/**/*", "pages/**/*", "side/**/tables/**/*")
"""What people read. Cells, checks and data sets never move."""


def _aside(root: str, path: str) -> Path:
    return Path(root, FOLDER, Path(path).relative_to(root))


def keep_format_1(layout: Layout) -> bool:
    """Copy a study that wzgrid 0.1 made, since a run replaces its cells. It wrote no snapshot."""
    root, kept = Path(layout.root), Path(layout.root, FORMAT_1)
    if Path(layout.snapshot).exists() or kept.exists():
        return False
    if not any(map(_is_format_1, [*root.glob("cells/*/*.h5"), Path(layout.emulator)])):
        return False
    scratch = kept.with_name(f".{kept.name}.partial")
    # No run deletes PolyChord's state, which can be large.
    left = {FOLDER, "polychord", "lock"}
    shutil.copytree(
        root, scratch, ignore=lambda at, _: left if Path(at) == root else (), dirs_exist_ok=True
    )
    scratch.rename(kept)
    return True


def _is_format_1(path: Path) -> bool:
    with suppress(WzgridError):
        return format_version(path) == 1
    return False


async def found(root: str, staleness: Staleness) -> set[str]:
    """A user's own files are left out, if a ledger tells them from ours."""
    ledger, stale = staleness.ledger, set()
    for path in [str(p) for pattern in _SHOWN for p in Path(root).glob(pattern) if p.is_file()]:
        if (path in ledger.stamps or not ledger.existed) and not await staleness.holds(path):
            stale.add(path)
    return stale


async def move_aside(root: str, staleness: Staleness) -> set[str]:
    """The files that were moved."""
    for path in (moved := await found(root, staleness)):
        os.renames(path, _aside(root, path))
    return moved


def discard(root: str, path: str) -> None:
    """A file that has just been made again needs no old copy."""
    (old := _aside(root, path)).unlink(missing_ok=True)
    with suppress(OSError):
        os.removedirs(old.parent)
