"""What the CAMB check found of a cell, and its file under checks/."""

import csv
import io
from dataclasses import asdict, dataclass, fields
from typing import Self

from wzgrid.core.files import StrPath, write_text
from wzgrid.core.fingerprint import code_fingerprint, fingerprint
from wzgrid.study.spec import CellSpec, camb_version


@dataclass(frozen=True)
class Verdict:
    """A row of the file. With a `failure`, the numbers mean nothing."""

    model: str
    combination: str
    camb_shift: float = 0.0
    """What to add to the cell's ln Z."""
    camb_shift_err: float = 0.0
    camb_scatter: float = 0.0
    camb_tail_scatter: float = 0.0
    camb_draws: float = 0
    camb_effective_draws: float = 0
    added_spectra: float = 0
    """How many CAMB solutions the emulator was refined on, before the cell was sampled again."""
    failure: str = ""
    fingerprint: str = ""
    """`check_fingerprint`; empty in format 1."""
    ln_z_checked: float = float("nan")
    """The raw ln Z of the cell that was checked, which tells it from one sampled since."""

    @classmethod
    def read(cls, path: StrPath) -> list[Self]:
        kinds = {field.name: field.type for field in fields(cls)}
        with open(path, newline="", encoding="utf-8") as stream:
            rows = list(csv.DictReader(stream))
        return [cls(**{key: kinds[key](text) for key, text in row.items()}) for row in rows]  # type: ignore[operator]


def write_verdicts(path: StrPath, verdicts: list[Verdict]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, [field.name for field in fields(Verdict)], lineterminator="\n")
    writer.writeheader()
    writer.writerows(map(asdict, verdicts))
    write_text(path, text.getvalue())


def check_fingerprint(spec: CellSpec) -> str:
    """A stored verdict is current if, and only if, it has this one."""
    code = code_fingerprint("wzgrid.inference.check")
    return fingerprint(spec.fingerprint, spec.check, code, camb_version())
