"""The CAMB check passes the shipped emulator and stops damaged ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import cell_settings
from wzgrid.core.errors import WzgridError
from wzgrid.core.records import write_record
from wzgrid.data.dataset import DataSet
from wzgrid.data.mock import simulate
from wzgrid.inference import check
from wzgrid.inference.run import importance_cell
from wzgrid.theory.emulator import FastTheory
from wzgrid.theory.exact import ExactTheory

SETTINGS = {"seed": 1, "draws": 24, "precision": 0.03}
PLANCK, WITH_JLA = ["planck2015_summary"], ["planck2015_summary", "jla_summary"]


def run_check(folder, cells, datasets, emulator):
    def written(name, record):
        write_record(folder / name, record)
        return str(folder / name)

    paths = [written(f"cell{i}.h5", cell) for i, cell in enumerate(cells)]
    data = [written(f"{dataset.name}.h5", dataset) for dataset in datasets]
    emulators = [written("emulator.h5", emulator)] * len(cells)
    check.check_model(SETTINGS, paths, data, emulators, str(folder / "check.csv"))
    return pd.read_csv(folder / "check.csv")


@pytest.fixture(scope="module")
def datasets(summary):
    return [summary("planck2015"), summary("jla")]


@pytest.fixture(scope="module")
def cells(datasets, emulator):
    return [
        importance_cell(cell_settings("2CDM", names), datasets[: len(names)], emulator)
        for names in (PLANCK, WITH_JLA)
    ]


@pytest.fixture(scope="module", autouse=True)
def camb_points():
    """The tests check the same draws, so CAMB computes each once."""
    known, compute = {}, ExactTheory._predict_one

    def remembered(self, point):
        key = tuple(point.items()), self._needs.distance_z.tobytes()
        if key not in known:
            known[key] = compute(self, point)
        return known[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ExactTheory, "_predict_one", remembered)
        yield known


def distort(monkeypatch, factor_of):
    """Scale the emulator's spectra by a function of the points."""
    predict = FastTheory.predict

    def distorted(self, points):
        prediction = predict(self, points)
        return replace(prediction, spectra=prediction.spectra * factor_of(points))

    monkeypatch.setattr(FastTheory, "predict", distorted)


def test_the_shipped_emulator_passes_on_draws_that_reach_the_tail(
    tmp_path, cells, datasets, emulator, camb_points
):
    table = run_check(tmp_path, cells, datasets, emulator)
    assert (table["camb_scatter"] < 0.05).all() and (table["camb_shift"].abs() < 0.02).all()
    assert (table["camb_draws"] >= 24).all() and (table["camb_shift_err"] > 0).all()
    assert sum(dict(point)["w3"] > -0.2 for point, _ in camb_points) >= 4


def test_a_known_error_in_ln_l_comes_back_as_the_shift(
    tmp_path, cells, datasets, emulator, monkeypatch
):
    clean = run_check(tmp_path, cells, datasets, emulator)
    compressed = DataSet.compressed

    def too_high(self, modes):
        fast = compressed(self, modes)
        offset = 0.25 * (self.name == "jla_summary")
        return replace(fast, terms=[replace(t, constant=t.constant + offset) for t in fast.terms])

    monkeypatch.setattr(DataSet, "compressed", too_high)
    raised = [cells[0], replace(cells[1], ln_z=cells[1].ln_z + 0.25)]
    change = run_check(tmp_path, raised, datasets, emulator)["camb_shift"] - clean["camb_shift"]
    assert change.tolist() == pytest.approx([0, -0.25], abs=1e-4)


def test_a_damaged_emulator_fails_and_an_upgrade_of_camb_is_named(
    tmp_path, cells, datasets, emulator
):
    noise = np.random.default_rng(0).normal(0, 0.05, emulator.spectra.coefficients.shape)
    spectra = replace(emulator.spectra, coefficients=emulator.spectra.coefficients + noise)
    damaged = replace(emulator, spectra=spectra, provenance={"camb": "1.0"})
    with pytest.raises(WzgridError, match="check failed for 2CDM.*CAMB 1.0.*Train a new"):
        run_check(tmp_path, cells, datasets, damaged)
    assert not (tmp_path / "check.csv").exists()


def test_an_emulator_wrong_only_in_the_tail_fails(tmp_path, cells, datasets, emulator, monkeypatch):
    distort(monkeypatch, lambda points: np.where(points["w3"] > -0.2, 1.0004, 1))
    with pytest.raises(WzgridError, match="early dark energy tail"):
        run_check(tmp_path, cells, datasets, emulator)


def test_an_emulator_that_wrongly_rules_out_the_tail_is_probed(
    datasets, emulator, tmp_path, monkeypatch
):
    distort(monkeypatch, lambda points: np.where(points["w3"] > -0.2, 1.1, 1))
    cell = importance_cell(cell_settings("2CDM", PLANCK), datasets[:1], emulator)
    assert cell.weights @ (cell.samples["w3"] > -0.2) < 1e-4
    monkeypatch.setitem(SETTINGS, "draws", 4)
    with pytest.raises(WzgridError, match="early dark energy tail"):
        run_check(tmp_path, [cell], datasets[:1], emulator)


def test_data_too_precise_for_the_background_trip_the_check(tmp_path, emulator):
    spec = {"kind": "mock", "z": [0.02, 0.3, 1.0, 2.0, 5.0], "errors": {"DV_over_rs": [3e-7]}}
    data = [simulate("sharp", spec, None)]
    settings = cell_settings("LCDM", ["sharp"], datasets={"sharp": spec}, fixed={"H0": 67.3})
    with pytest.raises(WzgridError, match="check failed.*too precise"):
        run_check(tmp_path, [importance_cell(settings, data, emulator)], data, emulator)
