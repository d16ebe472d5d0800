"""The named targets, and whether what they last found still belongs to the config."""

from enum import StrEnum
from pathlib import Path

from wzgrid.core.errors import WzgridError
from wzgrid.core.files import write_text
from wzgrid.core.fingerprint import stage
from wzgrid.study.data_pairs import tension_pairs, tension_studies
from wzgrid.study.grid import Study
from wzgrid.study.variations import prior_variations

TARGETS = {
    "tension": ["tension"],
    "calibration": ["false_alarm", "false_alarm_deviation", "mocks"],
    "sensitivity": ["sensitivity", "sensitivity_bands"],
}
"""Their tables."""


class State(StrEnum):
    ABSENT = "absent"
    STALE = "stale"
    CURRENT = "current"


def stamp(study: Study, target: str) -> str:
    """The file that holds the fingerprint under which a target's tables were made."""
    return study.layout.path(f"side/{target}.fingerprint")


def mocks_path(study: Study, model: str, combination: str) -> str:
    return study.layout.path(f"mocks/{model}/{combination}.h5")


def _cells(*studies: Study) -> list[object]:
    return [
        (study.check, [study.spec(*cell).fingerprint for cell in study.cells]) for study in studies
    ]


def target_fingerprint(study: Study, target: str) -> str:
    if target == "tension":
        cells = _cells(*tension_studies(study).values())
        return stage("wzgrid.analysis.tension", tension_pairs(study), cells)
    shared = study.config[target], study.picked(target), study.model_prior, study.z_max
    if target == "calibration":
        return stage("wzgrid.analysis.false_alarms", shared, _cells(study))
    sides = (variation.study(study) for variation in prior_variations(study))
    return stage("wzgrid.analysis.sensitivity", shared, _cells(study, *sides))


def write_stamp(study: Study, target: str) -> None:
    write_text(stamp(study, target), target_fingerprint(study, target))


def state(study: Study, target: str) -> State:
    if not (path := Path(stamp(study, target))).exists():
        return State.ABSENT
    try:
        same = path.read_text() == target_fingerprint(study, target)
    except WzgridError:
        # The target cannot even be run under this config.
        same = False
    whole = all(Path(study.layout.table(name)).exists() for name in TARGETS[target])
    return State.CURRENT if same and whole else State.STALE
