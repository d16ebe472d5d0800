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
_RELEASES = {1: "0.1", 2: "0.2"}
"""By the format that each wrote."""
_SHOWN = ("summary.md", "tables/**/*", "figures/**/*", "pages/**/*", "side/**/tables/**/*")
"""What people read. Cells, checks and data sets never move."""


def _aside(root: str, path: str) -> Path:
    return Path(root, FOLDER, Path(path).relative_to(root))


def keep_earlier_release(layout: Layout) -> Path | None:
    """Copy a study that an earlier wzgrid made, since a run replaces its cells, and say where."""
    root = Path(layout.root)
    files = [*root.glob("cells/*/*.h5"), *root.glob(Path(layout.emulator).name)]
    if not files or not (release := _release_of(min(files, key=os.path.getmtime))):
        return None
    if (kept := root / FOLDER / f"wzgrid-{release}").exists():
        return None
    scratch = kept.with_name(f".{kept.name}.partial")
    # No run deletes PolyChord's state, which can be large.
    left = {FOLDER, "polychord", "lock"}
    shutil.copytree(
        root, scratch, ignore=lambda at, _: left if Path(at) == root else (), dirs_exist_ok=True
    )
    scratch.rename(kept)
    return kept


def _release_of(path: Path) -> str | None:
    """Name the earlier release that wrote a file, if one did."""
    with suppress(WzgridError):
        return _RELEASES.get(format_version(path))
    return None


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
