"""A study's cells and tables in the working folder, with no workflow and no CAMB."""

import shutil
from dataclasses import replace

import pytest
from helpers import stored_data
from wzgrid.core.paths import SHIPPED_EMULATOR
from wzgrid.core.records import write_record
from wzgrid.inference.cell import Cell, Failure
from wzgrid.inference.run import sample
from wzgrid.inference.verdict import Verdict, check_fingerprint, write_verdicts
from wzgrid.jobs.reconstruction import reconstruct, tabulate_bands
from wzgrid.jobs.tabulation import tabulate_evidences, tabulate_parameters
from wzgrid.study.validation import study_from
from wzgrid.theory.emulator import Emulator


@pytest.fixture(name="study")
def working_copy(stored, tmp_path, monkeypatch):
    """Of a module's `stored`, which gives a folder and its study."""
    shutil.copytree(stored[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return stored[1]


def sampled(config):
    return sample_all(study_from(config))


def sample_all(study):
    emulator = Emulator.read(SHIPPED_EMULATOR)
    for model, combination in study.cells:
        spec = study.spec(model, combination)
        stored = stored_data(spec)
        for name, data in stored.items():
            write_record(study.layout.dataset(name), data)
        write_record(study.layout.cell(model, combination), sample(spec, stored, emulator))
    return study


def edit_cell(study, model, combination, best_fit=(), diagnostics=(), **fields):
    path = study.layout.cell(model, combination)
    cell = Cell.read(path)
    fields |= {"best_fit": cell.best_fit | dict(best_fit)}
    write_record(path, replace(cell, diagnostics=cell.diagnostics | dict(diagnostics), **fields))


def fail_cell(study, model, combination, cause):
    failure = Failure(model, combination, cause, study.spec(model, combination).fingerprint)
    write_record(study.layout.cell(model, combination), failure)


def pass_checks(study, **shifts):
    """As if CAMB had agreed with every cell, but for a shift in ln Z by model."""
    for model in study.models:
        verdicts = []
        for spec in study.specs(model):
            cell = Cell.read_outcome(study.layout.cell(model, spec.combination), samples=False)
            known = {"fingerprint": check_fingerprint(spec), "camb_shift": shifts.get(model, 0.0)}
            ln_z = getattr(cell, "ln_z", 0.0)
            verdicts.append(Verdict(model, spec.combination, ln_z_checked=ln_z, **known))
        write_verdicts(study.layout.check(model), verdicts)


def tabulate(study, **shifts):
    pass_checks(study, **shifts)
    tabulate_evidences(study)
    tabulate_parameters(study)


def reconstructed(study):
    tabulate(study)
    for model in study.models:
        reconstruct(study, model)
    tabulate_bands(study)
    return study
