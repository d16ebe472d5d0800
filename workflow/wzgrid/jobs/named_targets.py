"""The jobs of the targets tension, calibration and sensitivity."""

import logging

from wzgrid.analysis import false_alarms, sensitivity, tension
from wzgrid.core.errors import WzgridError
from wzgrid.core.records import write_record
from wzgrid.inference import calibration
from wzgrid.inference.cell import Failure
from wzgrid.inference.narrow import narrowed
from wzgrid.inference.results import Checked, Results
from wzgrid.jobs.cells import sample_cell, stored_emulator
from wzgrid.jobs.messages import Message
from wzgrid.study.grid import Study
from wzgrid.study.side_studies import SideStudies
from wzgrid.study.targets import mocks_path, write_stamp


def _failure(study: Study, model: str, combination: str, error: WzgridError) -> Failure:
    """So that the other models are still tabulated."""
    Message.FAILURE.write(str(error))
    return Failure(model, combination, str(error), study.spec(model, combination).fingerprint)


def tabulate_tension(study: Study) -> None:
    tension.tabulate_tension(study)
    write_stamp(study, "tension")


def analyse_mocks(study: Study, model: str, combination: str) -> None:
    try:
        found = calibration.analyse_mocks(study, model, combination, stored_emulator(study))
    except WzgridError as error:
        found = _failure(study, model, combination, error)
    write_record(mocks_path(study, model, combination), found)


def tabulate_false_alarms(study: Study) -> None:
    false_alarms.tabulate_false_alarms(study)
    write_stamp(study, "calibration")


def reweight(study: Study, name: str, model: str, combination: str) -> None:
    """`name` is the variation's side."""
    side, wide = SideStudies(study)[name], Results(study).outcome(model, combination)
    spec, path = side.spec(model, combination), side.layout.cell(model, combination)
    cell = None
    # A cell from a refined emulator is not what the new cell's check would compare with CAMB.
    if isinstance(wide, Checked) and not wide.verdict.added_spectra:
        cell = narrowed(wide.read(), spec)
    if cell:
        write_record(path, cell)
        return
    logging.info("Reweighting is not valid here: sampling again")
    try:
        sample_cell(side, model, combination)
    except WzgridError as error:
        write_record(path, _failure(side, model, combination, error))


def tabulate_sensitivity(study: Study) -> None:
    sensitivity.tabulate_sensitivity(study)
    write_stamp(study, "sensitivity")
