"""The jobs that sample a cell."""

import logging
from collections.abc import Iterable

from wzgrid.core.files import copy_file
from wzgrid.core.records import write_record
from wzgrid.data.dataset import DataSet
from wzgrid.inference.cell import Failure
from wzgrid.inference.results import holds_result
from wzgrid.inference.run import current_emulator, sample
from wzgrid.jobs.messages import logged_cause
from wzgrid.study.grid import Study
from wzgrid.study.spec import CellSpec
from wzgrid.theory.emulator import Emulator


def stored_data(study: Study, specs: Iterable[CellSpec]) -> dict[str, DataSet]:
    names = {name for spec in specs for name in spec.combination.names}
    return {name: DataSet.read(study.layout.dataset(name)) for name in sorted(names)}


def stored_emulator(study: Study) -> Emulator:
    return current_emulator(study.emulator)


def warm_up(study: Study) -> None:
    stored_emulator(study)


def sample_cell(study: Study, model: str, combination: str) -> None:
    spec = study.spec(model, combination)
    cell = sample(spec, stored_data(study, [spec]), stored_emulator(study))
    write_record(study.layout.cell(model, combination), cell)


def sample_in_group(study: Study, model: str, combination: str) -> None:
    """Snakemake deletes every output of a cancelled group, so each cell keeps a copy."""
    path, kept = study.layout.cell(model, combination), study.layout.raw_cell(model, combination)
    if holds_result(kept, study.spec(model, combination)):
        logging.info("An earlier job had finished this cell.")
        copy_file(kept, path)
    else:
        sample_cell(study, model, combination)
        copy_file(path, kept)


def record_failure(study: Study, model: str, combination: str) -> None:
    """So that the rest of the study can go on."""
    cause = logged_cause(study.layout.cell_log(model, combination))
    failure = Failure(model, combination, cause, study.spec(model, combination).fingerprint)
    write_record(study.layout.cell(model, combination), failure)
