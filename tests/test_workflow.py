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
from wzgrid.analysis.tables import read_csv
from wzgrid.api import load_cell, load_study
from wzgrid.core.errors import WzgridError
from wzgrid.core.paths import ROOT

CELL = "results/small/cells/1CDM/bao_dr11_summary+jla_summary.h5"
EVIDENCES = "results/small/tables/evidences.csv"


@pytest.fixture
def finished(small_run, tmp_path):
    return shutil.copytree(small_run, tmp_path / "copy")


def planned(folder, config, *arguments):
    """The cells that a dry run would sample."""
    output = run_snakemake(folder, config, *arguments, "-n").output
    return set(re.findall(r"output: results/\w+/cells/(\S+)\.h5", output))


def test_the_paper_dry_runs_with_no_data_and_never_retrains(tmp_path):
    env = {key: value for key, value in os.environ.items() if key != "WZGRID_MIRROR"}
    output = run_snakemake(tmp_path, {"seed": 1}, "-n", "--forceall", env=env).output
    assert re.search(r"^sample +96$", output, re.M) and re.search(r"^check +6$", output, re.M)
    assert not re.search(r"(train|extend)_emulator", output)


def test_a_second_run_does_nothing_and_changes_rerun_only_their_cells(finished):
    assert "Nothing to be done" in run_snakemake(finished, SMALL_STUDY, "-n").output
    changed = SMALL_STUDY | {"models": ["wCDM", "1CDM", "CPL"], "priors": {"z": [0.1, 3]}}
    cells = planned(finished, changed)
    assert {cell.split("/")[0] for cell in cells} == {"1CDM", "CPL"} and len(cells) == 6


def test_a_cell_asked_for_alone_is_the_one_from_the_whole_run(small_run, tmp_path):
    run_snakemake(tmp_path, SMALL_STUDY, CELL, "--resources", "tasks=1")
    alone, together = (load_cell(folder / CELL).cell for folder in (tmp_path, small_run))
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


def test_model_averages_follow_the_prior_over_models(finished):
    config = SMALL_STUDY | {"model_prior": {"LCDM": 2, "wCDM": 5}}
    run_snakemake(finished, config, "results/small/tables/bands.csv")
    here = "combination == 'jla_summary'"
    odds = np.exp(read_csv(finished / EVIDENCES).query(here)["ln_bayes"].to_numpy()) * [2, 5, 1]
    bands = read_csv(finished / "results/small/tables/bands.csv").query(here + " and z == 1")
    means = bands.set_index("model")["mean"]
    assert means["average"] == pytest.approx(np.average(means[:3], weights=odds), abs=1e-6)
    assert means["average_no_lcdm"] == pytest.approx(np.average(means[1:3], weights=odds[1:]))


def test_a_bad_file_stops_the_run_before_sampling_and_an_edit_reruns_its_cells(tmp_path):
    own = {"mine": {"kind": "bao", "mean": "--my $(bao).txt"}}
    config = SMALL_STUDY | {
        "models": ["LCDM"],
        "optional": ["jla_summary", "mine"],
        "datasets": own,
    }
    path = tmp_path / own["mine"]["mean"]
    path.write_text("0.5 13.5 DM_over_rs 0.2\n0.8 nan DH_over_rs 0.3\n")
    failed = run_snakemake(tmp_path, config, EVIDENCES, "--keep-going", check=False)
    assert failed.returncode and "(bao).txt, line 2" in failed.output
    assert "Traceback" not in failed.output and not list(tmp_path.glob("results/*/cells/*/*"))
    path.write_text("0.5 13.5 DM_over_rs 0.2\n0.8 18.9 DH_over_rs 0.3\n")
    run_snakemake(tmp_path, config, EVIDENCES)
    path.write_text("0.5 13.6 DM_over_rs 0.2\n0.8 18.9 DH_over_rs 0.3\n")
    assert planned(tmp_path, config, EVIDENCES) == {"LCDM/mine", "LCDM/jla_summary+mine"}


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


def test_a_config_error_is_one_short_message(tmp_path):
    failed = run_snakemake(tmp_path, {"modles": ["LCDM"]}, "-n", check=False)
    assert failed.returncode and "Did you mean 'models'?" in failed.output
    assert "Traceback" not in failed.output


@pytest.mark.slow
def test_the_named_targets(finished):
    config = SMALL_STUDY | {"calibration": {"mocks": 100}}
    run_snakemake(finished, config, "calibration", "sensitivity", "tension")
    results = load_study(finished / "results/small")
    mocks = results.table("mocks").query("model == 'wCDM'")
    alarm = results.table("false_alarm").set_index("model").loc["wCDM"]
    assert len(mocks) == alarm["n_mocks"] == 100 and (mocks["ln_bayes_err"] < 0.1).all()
    assert alarm["p_value"] == pytest.approx(
        ((mocks["ln_bayes"] >= alarm["ln_bayes"]).sum() + 1) / 101
    )
    varied = results.table("sensitivity").query("model == 'wCDM'").set_index("variation")
    # The posterior lies well inside both ranges, so only the Occam factor changes.
    wider = varied.loc["w in [-3, -0.01]"]
    assert wider["ln_bayes_change"] == pytest.approx(np.log(1.99 / 2.99), abs=0.03)
    assert [wider["method"], varied.loc["w in [-1.5, -0.5]", "method"]] == ["sampled", "reweighted"]
    assert (results.table("tension")["sigma"] < 2).all()


@pytest.mark.slow
def test_a_small_grid_on_the_released_data(store, tmp_path):
    run_snakemake(tmp_path, {"models": ["2CDM"], "optional": ["bao_dr11"]})
    table = read_csv(tmp_path / "results/paper/tables/evidences.csv")
    assert len(table) == 4 and (table["data"] == "measured").all()
    assert (table["camb_scatter"].between(1e-3, 0.1) & (table["ln_bayes_err"] < 0.03)).all()


@pytest.mark.slow
def test_a_prior_beyond_the_shipped_emulator_trains_one_and_keeps_it(tmp_path):
    config = {"models": ["tCDM"], "always": ["planck2015_summary"], "optional": []}
    config |= {"priors": {"w": [-3, 1]}, "training": {"spectra": 40}}
    plan = run_snakemake(tmp_path, config, "-n").output
    (trained,) = set(re.findall(r"results/emulators/\w+\.h5", plan))
    assert "40/40" in run_snakemake(tmp_path, config, trained).output
    assert "extend_emulator" not in run_snakemake(tmp_path, config | {"study": "next"}, "-n").output
    # Forty spectra are far too few, and nothing that rests on them may reach a table.
    failed = run_snakemake(tmp_path, config, "results/paper/checks/tCDM.csv", check=False)
    assert re.search("outside what the emulator was trained on|CAMB check failed", failed.output)
