"""The job that checks a model's cells against CAMB."""

from pathlib import Path

from wzgrid.core.files import copy_file
from wzgrid.core.records import write_record
from wzgrid.core.workers import borrowing
from wzgrid.inference.cell import Cell
from wzgrid.inference.check import check_cells
from wzgrid.inference.results import holds_result
from wzgrid.inference.verdict import Verdict, check_fingerprint, write_verdicts
from wzgrid.jobs import cells
from wzgrid.jobs.messages import Message, logged_cause
from wzgrid.jobs.snapshot import read_snapshot
from wzgrid.study.grid import Study
from wzgrid.study.spec import CellSpec


def _sampled(study: Study, model: str) -> list[tuple[CellSpec, Cell]]:
    """Without those that failed. What an earlier check refined is undone, as if it never ran."""
    found = []
    for spec in study.specs(model):
        path = study.layout.cell(model, spec.combination)
        if holds_result(raw := study.layout.raw_cell(model, spec.combination), spec):
            Path(raw).replace(path)
        if isinstance(cell := Cell.read_outcome(path), Cell):
            found.append((spec, cell))
    return found


def check_model(study: Study, model: str, workers: int) -> None:
    layout, sampled, found = study.layout, _sampled(study, model), []
    if sampled:
        specs, raw = map(list, zip(*sampled, strict=True))
        data, emulator = cells.stored_data(study, specs), cells.stored_emulator(study)
        before = read_snapshot(layout.snapshot).started
        with borrowing(layout.lent_cores, layout.check(model)):
            found = check_cells(specs, raw, data, emulator, Path(layout.spectra), workers, before)
    for (spec, old), (new, verdict) in zip(sampled, found, strict=True):
        if new is not old:
            path = layout.cell(model, spec.combination)
            copy_file(path, layout.raw_cell(model, spec.combination))
            write_record(path, new)
        if verdict.failure:
            Message.FAILURE.write(verdict.failure)
    write_verdicts(layout.check(model), [verdict for _, verdict in found])


def record_failure(study: Study, model: str) -> None:
    """So that the other models are still tabulated."""
    cause = f"The CAMB check did not finish: {logged_cause(study.layout.check_log(model))}"
    verdicts = [
        Verdict(
            model,
            spec.combination,
            failure=cause,
            fingerprint=check_fingerprint(spec),
            ln_z_checked=cell.ln_z,
        )
        for spec, cell in _sampled(study, model)
    ]
    write_verdicts(study.layout.check(model), verdicts)
