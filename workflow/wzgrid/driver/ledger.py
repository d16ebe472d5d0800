"""What each file of a study was made from. It lies with the results, so it moves with them."""

from pathlib import Path

from wzgrid.core.files import write_text

UNFINISHED = "-"
LACKING = "?"
"""Ends the stamp of a file that reports a failure, or made do without what failed."""


class Ledger:
    """Lines of a stamp and a path. They are only added during a run, and the last one counts."""

    def __init__(self, root: str) -> None:
        self._file = Path(root, ".stamps")
        self.existed = self._file.is_file()
        lines = self._file.read_text(errors="replace").splitlines() if self.existed else []
        self.stamps = {path: stamp for stamp, _, path in (line.partition(" ") for line in lines)}

    def compact(self) -> None:
        self.stamps = {path: x for path, x in self.stamps.items() if Path(path).is_file()}
        write_text(self._file, _lines(self.stamps))

    def record(self, paths: list[str], stamp: str) -> None:
        stamps = dict.fromkeys(paths, stamp)
        self.stamps |= stamps
        with self._file.open("a") as stream:
            stream.write(_lines(stamps))


def _lines(stamps: dict[str, str]) -> str:
    return "".join(f"{stamp} {path}\n" for path, stamp in stamps.items())
