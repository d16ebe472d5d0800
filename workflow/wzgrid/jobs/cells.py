"""The jobs that sample a cell, and that check a model's cells against CAMB."""

from collections.abc import Iterable
from pathlib import Path

from wzgrid.core.records import write_record
from wzgrid.data.dataset import DataSet
from wzgrid.inference.cell import Cell
from wzgrid.inference.run import sample
from wzgrid.inference.verdict import write_verdicts
from wzgrid.jobs.snapshot import read_snapshot
from wzgrid.study.grid import Study
from wzgrid.study.spec import CellSpec
from wzgrid.theory.emulator import Emulator


def stored_data(study: Study, specs: Iterable[CellSpec]) -> dict[str, DataSet]:
    names = {name for spec in specs for name in spec.combination.names}
    return {name: DataSet.read(study.layout.dataset(name)) for name in sorted(names)}


def sample_cell(study: Study, model: str, combination: str) -> None:
    spec = study.spec(model, combination)
    cell = sample(spec, stored_data(study, [spec]), Emulator.read(spec.emulator))
    write_record(study.layout.cell(model, combination), cell)


def check_model(study: Study, model: str, workers: int) -> None:
    from wzgrid.inference.check import check_cells

    layout, specs = study.layout, study.specs(model)
    paths = [layout.cell(model, spec.combination) for spec in specs]
    cells = list(map(Cell.read, paths))
    data, emulator = stored_data(study, specs), Emulator.read(study.emulator)
    before = read_snapshot(layout.snapshot).started
    found = check_cells(specs, cells, data, emulator, Path(layout.spectra), workers, before)
    for path, old, (new, _) in zip(paths, cells, found, strict=True):
        if new is not old:
            write_record(path, new)
    write_verdicts(layout.check(model), [verdict for _, verdict in found])
