"""Where PolyChord's state lives: outside a job's outputs, in a folder named after its settings."""

import hashlib
import itertools
import json
import math
from pathlib import Path
from typing import Any

from wzgrid.core.files import write_text


def state_folder(parent: Path, settings: dict[str, Any], probe: float) -> Path:
    """The folder begun with these settings and this likelihood, or else a new one.

    `probe` is ln L at a fixed point. It notices what no setting shows: an edited file that a
    cobaya likelihood reads, or an upgrade of CAMB.
    """
    key = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:12]
    for number in itertools.count(1):
        record = parent / f"{key}-{number}" / "settings.json"
        if not record.exists():
            write_text(record, json.dumps(settings | {"probe": probe}, indent=1))
        # Another processor rounds the emulator's single precision differently.
        if math.isclose(json.loads(record.read_text())["probe"], probe, rel_tol=1e-4, abs_tol=1e-3):
            break
    return record.parent
