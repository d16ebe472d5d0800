import errno
import os
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest
from wzgrid.core.errors import WzgridError
from wzgrid.core.records import read_record, write_record
from wzgrid.inference.cell import Cell

# A cell of each released format, cut to 200 samples. These files never change.
STORED = Path(__file__).parent / "formats" / "cell_1.h5"


def test_a_cell_of_format_1_opens_whole():
    cell = Cell.read(STORED)
    assert (cell.model, cell.combination) == ("1CDM", "planck2015_summary")
    assert cell.weights.sum() == pytest.approx(1) and cell.diagnostics["ess"] > 10_000
    w = cell.history().w(np.array([0.0, 3.0]))
    np.testing.assert_allclose(w, [cell.samples["w0"], cell.samples["w2"]], atol=1e-6)
    assert cell.versions["camb"] and cell.checksums["summaries.yaml"] and cell.best_fit["chi2"] > 0


def test_damage_anywhere_is_an_error_or_harmless(tmp_path):
    good, path, caught = STORED.read_bytes(), tmp_path / "cell.h5", 0
    expected = Cell.read(STORED)
    for at in np.random.default_rng(0).integers(len(good), size=60):
        for damaged in (good[:at], good[:at] + bytes([good[at] ^ 0x10]) + good[at + 1 :]):
            path.write_bytes(damaged)
            try:
                np.testing.assert_equal(vars(Cell.read(path)), vars(expected))
            except WzgridError as error:
                caught += "cell.h5 is damaged" in str(error)
    assert caught > 60


def test_a_mixed_list_keeps_its_order(tmp_path):
    @dataclass
    class Holder:
        values: list

    values = ["a", 1.5, np.arange(3), None, [np.ones(2), "b", 2], True, *range(6), np.zeros(1)]
    write_record(tmp_path / "r.h5", Holder(values))
    np.testing.assert_equal(read_record(tmp_path / "r.h5", Holder).values, values)


def test_a_newer_format_is_refused(tmp_path):
    write_record(tmp_path / "cell.h5", Cell.read(STORED))
    with h5py.File(tmp_path / "cell.h5", "r+") as file:
        file.attrs["format_version"] += 1
    with pytest.raises(WzgridError, match="newer wzgrid"):
        Cell.read(tmp_path / "cell.h5")


def test_a_full_disk_leaves_the_old_file_and_no_partial_one(tmp_path, monkeypatch):
    path, cell, write = tmp_path / "cell.h5", Cell.read(STORED), Path.write_bytes
    write_record(path, cell)

    def run_out(self, data):
        write(self, data[:100])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_bytes", run_out)
    with pytest.raises(OSError, match="No space"):
        write_record(path, cell)
    assert list(tmp_path.iterdir()) == [path] and Cell.read(path).ln_z == cell.ln_z
