"""The workflow as users call it, on studies without the CMB, which take seconds."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import yaml
from conftest import SMALL_STUDY, run_snakemake
from processes import stamps
from wzgrid.analysis.tables import read_csv
from wzgrid.api import load_study
from wzgrid.core.errors import WzgridError
from wzgrid.core.paths import ROOT
from wzgrid.core.workers import borrowing, in_parallel
from wzgrid.driver.lending import Lender
from wzgrid.inference.cell import Cell

CELL = "results/small/cells/1CDM/bao_dr11_summary+jla_summary.h5"
EVIDENCES = "results/small/tables/evidences.csv"
PAPER_EVIDENCES = "results/paper/tables/evidences.csv"


@pytest.fixture
def finished(small_run, tmp_path):
    return shutil.copytree(small_run, tmp_path / "copy")


def test_the_paper_dry_runs_with_no_data_and_never_retrains(tmp_path):
    env = {key: value for key, value in os.environ.items() if key != "WZGRID_MIRROR"}
    output = run_snakemake(tmp_path, {"seed": 1}, "-n", "--forceall", env=env).output
    assert re.search(r"^sample +96$", output, re.M) and re.search(r"^check +6$", output, re.M)
    assert "train_emulator" not in output


def test_a_second_run_does_nothing_even_in_a_moved_folder(finished):
    before = stamps(finished.glob("results/small/[cdft]*/**/*.*"))
    output = run_snakemake(finished, SMALL_STUDY).output
    assert "Nothing to be done" in output and "ln B = " in output
    assert stamps(before) == before


def test_a_cell_asked_for_alone_is_the_one_from_the_whole_run(small_run, tmp_path):
    run_snakemake(tmp_path, SMALL_STUDY, CELL, "--resources", "tasks=1")
    alone, together = (Cell.read(folder / CELL) for folder in (tmp_path, small_run))
    assert alone.ln_z == together.ln_z and np.array_equal(alone.weights, together.weights)
    assert len(list(tmp_path.glob("results/small/cells/*/*"))) == 1


def test_the_tables_apply_the_camb_shift_to_the_raw_evidence(small_run):
    results = load_study(small_run / "results/small")
    table = results.table("evidences").set_index(["model", "combination"])
    assert (table["data"] == "summary").all() and (table["ess"] >= 10_000).all()
    row, lcdm = (table.loc[model, "jla_summary"] for model in ("1CDM", "LCDM"))
    raw = results.cell("1CDM", "jla_summary").cell.ln_z
    assert row["camb_shift"] and row["ln_z"] == pytest.approx(raw + row["camb_shift"], abs=1e-6)
    assert row["ln_bayes"] == pytest.approx(row["ln_z"] - lcdm["ln_z"], abs=1e-6)
    assert row["ln_z"] == pytest.approx(row["mean_ln_l"] - row["occam_penalty"], abs=1e-6)
    assert row["ln_z_raw_err"] < row["ln_bayes_err"] < 0.03


def test_the_api_agrees_with_the_tables_and_with_other_tools(small_run):
    results = load_study(small_run / "results/small")
    samples = results.cell("1CDM", "jla_summary+bao_dr11_summary")
    here = "model == '1CDM' and combination == 'bao_dr11_summary+jla_summary'"
    tabulated = results.table("bands").query(here).set_index("z").loc[[2.0, 0.3]]
    bands = samples.bands([2.0, 0.3])
    for column in bands.columns.drop("z"):
        np.testing.assert_allclose(bands[column], tabulated[column], atol=2e-3)
    mean = results.table("parameters").query(here).set_index("parameter")["mean"]["w1"]
    assert samples.to_getdist().mean("w1") == pytest.approx(mean, abs=1e-6)
    assert samples.to_anesthetic().w1.mean() == pytest.approx(mean, abs=1e-6)
    with pytest.raises(WzgridError, match="Did you mean 'evidences'"):
        results.table("evidence")


@pytest.mark.slow
def test_model_averages_follow_the_prior_over_models(finished):
    config = SMALL_STUDY | {"model_prior": {"LCDM": 2, "wCDM": 5}}
    run_snakemake(finished, config, "results/small/tables/bands.csv")
    here = "combination == 'jla_summary'"
    odds = np.exp(read_csv(finished / EVIDENCES).query(here)["ln_bayes"].to_numpy()) * [2, 5, 1]
    bands = read_csv(finished / "results/small/tables/bands.csv").query(here + " and z == 1")
    means = bands.set_index("model")["mean"]
    assert means["average"] == pytest.approx(np.average(means[:3], weights=odds), abs=1e-6)
    assert means["average_no_lcdm"] == pytest.approx(np.average(means[1:3], weights=odds[1:]))


@pytest.mark.slow
def test_two_studies_run_at_once_in_one_folder(tmp_path):
    config = SMALL_STUDY | {"models": ["LCDM"], "optional": ["jla_summary"]}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(config))
    tables = {name: f"results/{name}/tables/evidences.csv" for name in ("one", "two")}
    common = ["--snakefile", ROOT / "Snakefile", "--cores", "1", "--configfile", "study.yaml"]
    runs = [
        subprocess.Popen(
            [sys.executable, "-m", "snakemake", table, *common, "--config", f"study={name}"],
            cwd=tmp_path,
        )
        for name, table in tables.items()
    ]
    assert [run.wait() for run in runs] == [0, 0]
    assert len({(tmp_path / table).read_text() for table in tables.values()}) == 1


def with_process(item):
    return item, os.getpid()


def test_a_check_takes_up_the_cores_that_fall_idle(tmp_path):
    lender = Lender(str(tmp_path / "lent"), ["other", "mine"])
    with borrowing(lender.path, "mine"):
        results = in_parallel(with_process, [*range(7)], 1, "items")
        found = [next(results), next(results)]
        lender.offer(1)
        found += [next(results), next(results)]
        lender.offer(0)
        found += results
    assert [item for item, _ in found] == [*range(7)]
    assert [item for item, process in found if process != os.getpid()] == [3]


def test_a_study_that_names_its_own_emulator_trains_it_before_it_samples(tmp_path):
    config = {"study": "s", "models": ["LCDM"], "emulator": "results/s/emulator.h5"}
    output = run_snakemake(tmp_path, config | {"optional": []}, "-n").output
    assert output.index("rule train_emulator:") < output.index("rule sample:")


@pytest.mark.slow
def test_a_small_grid_on_the_released_data(store, tmp_path):
    run_snakemake(tmp_path, {"models": ["2CDM"], "optional": ["bao_dr11"]}, PAPER_EVIDENCES)
    table = read_csv(tmp_path / PAPER_EVIDENCES)
    assert len(table) == 4 and (table["data"] == "measured").all()
    assert (table["camb_scatter"].between(1e-3, 0.1) & (table["ln_bayes_err"] < 0.03)).all()
