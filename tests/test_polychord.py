import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from conftest import run_snakemake
from processes import stamps, started, wait_until
from wzgrid.analysis.crosscheck import quantile_with_error
from wzgrid.analysis.tables import read_csv
from wzgrid.core.errors import WzgridError
from wzgrid.core.paths import SHIPPED_EMULATOR
from wzgrid.core.records import write_record
from wzgrid.inference.cell import Cell
from wzgrid.inference.polychord.dead_points import DeadPoints
from wzgrid.inference.polychord.inputs import build_model, model_info, sampler_info
from wzgrid.inference.polychord.state import state_folder
from wzgrid.inference.polychord.support import first_value, supported_share
from wzgrid.inference.posterior import Posterior
from wzgrid.study.grid import Study
from wzgrid.study.side_studies import side_studies

PAPER = Study.from_config({})
NESTED = {
    "study": "s",
    "models": ["1CDM"],
    "always": ["bao_dr11_summary"],
    "optional": [],
    "sampler": "polychord",
    "polychord": {"nlive": 40, "repeats": 2},
}
CELL = "results/s/cells/1CDM/bao_dr11_summary.h5"
STATE = "results/s/polychord/1CDM/bao_dr11_summary"


def model_of(folder, prior, datasets, emulator=SHIPPED_EMULATOR):
    for data in datasets:
        write_record(folder / data.name, data)
    return build_model(model_info(prior, [folder / data.name for data in datasets], emulator, []))


def test_cobaya_sees_the_importance_samplers_posterior(tmp_path, summary, emulator):
    prior, datasets = PAPER.prior("2CDM", "planck2015"), [summary("planck2015"), summary("jla")]
    model, fast = model_of(tmp_path, prior, datasets), Posterior(prior, datasets, emulator)
    points = prior.draw(300, np.random.default_rng(1))
    prediction = fast.theory.predict(points)
    results = [model.logposterior({n: points[n][i] for n in prior.names}) for i in range(300)]
    inside = np.array([np.isfinite(result.logpost) for result in results])
    assert (inside == prediction.valid).all() and not inside.all()
    log_box = sum(np.log(high - low) for low, high in prior.ranges.values())
    found = np.array([(r.loglike, r.logprior + log_box) for r in results if r.logpost > -np.inf])
    np.testing.assert_allclose(found[:, 0], fast.log_likelihood(prediction)[inside], rtol=2e-3)
    np.testing.assert_allclose(found[:, 1], prior.log_shape(points)[inside])


@pytest.mark.parametrize(
    ("emulator_file", "fast_blocks"),
    [(SHIPPED_EMULATOR, [{"tau", "ns", "logA", "y_cal"}]), (None, [{"ns", "logA"}, {"y_cal"}])],
)
def test_slow_parameters_come_first(tmp_path, summary, emulator_file, fast_blocks):
    prior = PAPER.prior("1CDM", "planck2015")
    model = model_of(tmp_path, prior, [summary("planck2015")], emulator_file)
    blocking = sampler_info(model, PAPER.config["polychord"], 1)["polychord"]["blocking"]
    assert [set(block) for _, block in blocking[1:]] == fast_blocks


def test_the_supported_share_is_that_of_the_restricted_prior(tmp_path, released):
    prior = PAPER.prior("wCDM", "planck2015+bao_dr11")
    model, rng = model_of(tmp_path, prior, [released("bao_dr11")]), np.random.default_rng(1)
    share, error = supported_share(
        model, prior, model.prior.bounds(confidence_for_unbounded=0.9999995), 0.06, rng
    )
    # The tables of bao_dr11 are zero over 76% of wCDM's prior.
    assert 0.04 < error <= 0.06 and abs(np.log(share / 0.24)) < 3 * error


def test_a_prior_with_no_room_is_refused(tmp_path, summary):
    prior = replace(PAPER.prior("LCDM", "planck2015"), hubble_range=(10, 11))
    model = model_of(tmp_path, prior, [summary("jla")])
    with pytest.raises(WzgridError, match="No point of the prior"):
        first_value(
            model,
            prior,
            model.prior.bounds(confidence_for_unbounded=0.9999995),
            np.random.default_rng(1),
        )


def perfect_run(rng, nlive=100, e_folds=14):
    """Radii in the unit disc, for a Gaussian of width 0.05: Z = 2 x 0.05^2."""
    volumes = np.exp(-np.cumsum(rng.exponential(size=(nlive, 4 * e_folds)), axis=1))
    log_like = -volumes / (2 * 0.05**2)
    birth = np.hstack([np.full((nlive, 1), -1e30), log_like[:, :-1]])
    born = birth < -np.exp(-e_folds) / (2 * 0.05**2)
    rows = np.array([np.sqrt(volumes[born]), log_like[born], birth[born]]).T
    return rows[np.argsort(rows[:, 1])]


def read_run(folder, rows, ln_z):
    np.savetxt(folder / "run_dead-birth.txt", rows)
    stats = f"log(Z)       = {ln_z} +/- 0.2\n ncluster:   0 / 1\n nlike:      12345678     100\n"
    (folder / "run.stats").write_text(stats)
    return DeadPoints.read(folder / "run", 100, 0.001, seed=1)


def test_dead_points_must_bear_out_polychords_evidence(tmp_path):
    rows, truth = perfect_run(np.random.default_rng(2)), np.log(2 * 0.05**2)
    dead = read_run(tmp_path, rows, truth)
    assert dead.weights @ dead.rows[:, 0] ** 2 == pytest.approx(2 * 0.05**2, rel=0.15)
    assert dead.evaluations == 12345778
    with pytest.raises(WzgridError, match="anesthetic finds"):
        read_run(tmp_path, rows, dead.ln_z_anesthetic + 0.3)
    with pytest.raises(WzgridError, match="stopped early"):
        read_run(tmp_path, rows[rows[:, 2] < -1], dead.ln_z_anesthetic)


def test_quantile_errors_match_the_scatter_between_runs():
    rng, found = np.random.default_rng(1), []
    reference = rng.rayleigh(0.05, 10_000), np.ones(10_000)
    for _ in range(300):
        radius, log_like, _ = perfect_run(rng, nlive=50).T
        weights = np.exp(log_like - np.arange(len(radius)) / 50)
        found.append(quantile_with_error((radius, weights / weights.sum()), 0.5, 50, reference))
    quantiles, errors = np.array(found).T
    assert 0.7 < quantiles.std() / errors.mean() < 1.3


def test_state_is_shared_only_by_equal_settings_and_likelihoods(tmp_path):
    first = state_folder(tmp_path, {"nlive": 10}, -50.0)
    others = {
        state_folder(tmp_path, {"nlive": 11}, -50.0),
        state_folder(tmp_path, {"nlive": 10}, -51),
    }
    assert state_folder(tmp_path, {"nlive": 10}, -50.0001) == first
    assert len(others | {first}) == 3 == len(list(tmp_path.iterdir()))


@pytest.mark.parametrize(
    ("cell", "message"),
    [(["4CDM", "planck2015"], "not a model"), (["wCDM", "jla"], "not a combination")],
)
def test_crosscheck_takes_only_cells_of_the_study(cell, message):
    with pytest.raises(WzgridError, match=message):
        side_studies(Study.from_config({"crosscheck": {"cells": [cell]}}))


def test_a_missing_polychord_is_reported_before_any_job(tmp_path):
    (tmp_path / "pypolychord.py").write_text("raise ModuleNotFoundError('pypolychord')")
    env = os.environ | {"PYTHONPATH": str(tmp_path), "COBAYA_PACKAGES_PATH": str(tmp_path)}
    result = run_snakemake(tmp_path, NESTED, CELL, check=False, env=env)
    assert result.returncode and "This run needs PolyChord" in result.output
    assert "Traceback" not in result.output and not (tmp_path / "results/s/data").exists()


@pytest.fixture(scope="module")
def nested_run(tmp_path_factory):
    """A study on data whose likelihood is zero over most of the prior."""
    folder = tmp_path_factory.mktemp("nested run")
    study = NESTED | {"models": ["wCDM"], "always": ["bao_dr11", "jla"]}
    run_snakemake(folder, study, "results/s/tables/evidences.csv", "crosscheck")
    return folder


@pytest.mark.cluster
def test_polychord_agrees_with_the_importance_sampler(nested_run):
    table = read_csv(nested_run / "results/s/tables/crosscheck.csv")
    assert len(table) == 1 + 10 and table["agrees"].all(), table
    for model in ("LCDM", "wCDM"):
        nested, fast = (
            Cell.read(nested_run / f"results/s/{side}cells/{model}/bao_dr11+jla.h5")
            for side in ("", "side/importance/")
        )
        # So PolyChord's raw ln Z would not have agreed.
        assert -np.log(nested.diagnostics["supported_share"]) > 5 * nested.ln_z_err
        assert nested.samples.keys() == fast.samples.keys()
        assert nested.diagnostics.keys() >= fast.diagnostics.keys()
        assert nested.best_fit["chi2"] == pytest.approx(fast.best_fit["chi2"], abs=0.1)
    assert set(read_csv(nested_run / "results/s/tables/evidences.csv")["sampler"]) == {"polychord"}


@pytest.mark.cluster
def test_cobaya_run_takes_a_cells_yaml_from_any_folder(nested_run, tmp_path):
    state = nested_run / "results/s/polychord/LCDM/bao_dr11+jla"
    command = [sys.executable, "-m", "cobaya", "run", state / "cobaya.yaml"]
    subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
    (again,), (ours,) = state.glob("*/cobaya-run/*_raw/chain.stats"), state.glob("*/run.stats")
    ln_z = [float(p.read_text().split("log(Z)       =")[1].split()[0]) for p in (again, ours)]
    assert ln_z[0] == pytest.approx(ln_z[1], abs=1)


@pytest.mark.cluster
def test_a_model_with_nothing_left_to_sample_has_its_likelihood_as_evidence(tmp_path):
    study = NESTED | {"models": ["LCDM"], "fixed": {"omegam": 0.3, "H0": 68, "rdrag": 147}}
    paths = [f"results/s/{side}cells/LCDM/bao_dr11_summary.h5" for side in ("", "side/importance/")]
    run_snakemake(tmp_path, study, *paths, "crosscheck", "results/s/tables/bands.csv")
    nested, fast = (Cell.read(tmp_path / path) for path in paths)
    assert nested.ln_z == pytest.approx(fast.ln_z, abs=1e-4) and nested.ln_z_err == 0


def dead_points(folder):
    return {line for path in folder.glob("*/run_dead.txt") for line in path.read_text().split("\n")}


@pytest.mark.cluster
def test_a_killed_run_resumes_on_other_ranks_and_other_settings_start_afresh(tmp_path):
    state = tmp_path / STATE
    with started(tmp_path, NESTED, CELL) as process:
        wait_until(lambda: list(state.glob("*/settings.json")), process)
    with started(tmp_path, NESTED, CELL) as process:
        wait_until(lambda: list(state.glob("*/run_dead.txt")), process)
    with started(tmp_path, NESTED, CELL, "--resources", "tasks=3") as process:
        early = wait_until(lambda: len(dead_points(state)) > 400 and dead_points(state), process)
        # PolyChord lists dead points before it renames their checkpoint: wait for the next list.
        wait_until(lambda: len(dead_points(state)) > len(early) + 60, process)
    assert "Resuming" in (tmp_path / "results/s/logs/sample/1CDM/bao_dr11_summary.log").read_text()
    assert not (tmp_path / CELL).exists()
    (folder,) = state.glob("*-1")
    untouched = stamps(folder.glob("run*"))

    other = NESTED | {"polychord": {"nlive": 10, "repeats": 2}, "fixed": {"w1": -1, "u1": 0.5}}
    run_snakemake(tmp_path, other, CELL)
    assert stamps(untouched) == untouched
    shutil.rmtree(*set(state.glob("*-1")) - {folder})

    run_snakemake(tmp_path, NESTED, "results/s/side/importance/" + CELL[10:], CELL)
    # The file may have been read while PolyChord was writing its last line.
    assert len(early - dead_points(state)) <= 1
    nested, fast = map(Cell.read, tmp_path.glob("results/s/**/cells/1CDM/*.h5"))
    assert abs(nested.ln_z - fast.ln_z) < 3 * np.hypot(nested.ln_z_err, fast.ln_z_err)
    again = run_snakemake(tmp_path, NESTED, CELL, "--resources", "tasks=3")
    assert "Nothing to be done" in again.output


@pytest.mark.cluster
def test_a_launcher_that_does_not_join_the_ranks_is_refused(tmp_path):
    (tmp_path / "alone").write_text('#!/bin/sh\nshift 2\nexec "$@"\n')
    (tmp_path / "alone").chmod(0o755)
    options = ["--resources", "tasks=3", "--default-resources", "launcher=./alone"]
    result = run_snakemake(tmp_path, NESTED, CELL, *options, check=False)
    assert result.returncode and "3 ranks were started, but MPI sees 1" in result.output
