import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from cobaya.yaml import yaml_dump, yaml_load
from conftest import run_snakemake
from helpers import make_spec, stored_data, valid_draws
from processes import stamps, started, wait_until
from wzgrid.analysis.crosscheck import quantile_with_error
from wzgrid.analysis.tables import read_csv
from wzgrid.core.arrays import batch_of_one
from wzgrid.core.errors import WzgridError
from wzgrid.core.paths import SHIPPED_EMULATOR
from wzgrid.cosmology.basis import PLANCK_2018
from wzgrid.data.dataset import needs_of
from wzgrid.inference import run as importance
from wzgrid.inference.cell import Cell
from wzgrid.inference.check import check_cells
from wzgrid.inference.polychord import run as nested
from wzgrid.inference.polychord.dead_points import DeadPoints
from wzgrid.inference.polychord.inputs import blocking_of, model_info
from wzgrid.inference.polychord.problem import Problem
from wzgrid.inference.polychord.state import State, identity_of
from wzgrid.inference.posterior import Posterior
from wzgrid.study.side_studies import SideStudies
from wzgrid.study.spec import PolyChord
from wzgrid.study.validation import study_from
from wzgrid.theory.emulator import Emulator
from wzgrid.theory.exact import ExactTheory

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


OWN = {
    "mine": {"w": "w + r * z / (1 + z)", "parameters": {"w": [-2, 0], "r": {"normal": [0, 0.5]}}}
}
OWN["mine"]["require"] = "r < 0.25"
FEW = {"nlive": 25, "repeats": 2, "precision_criterion": 0.02}
QUICK = {"sampler": "polychord", "polychord": FEW}


def problem_of(folder, model, names, **config):
    spec = make_spec(model, names, **{"sampler": "polychord", "dark_energy": OWN} | config)
    datasets = importance.data_of(spec, stored_data(spec))
    as_saved = yaml_load(yaml_dump(model_info(spec, datasets, folder)))
    return Problem(spec, datasets, Emulator.read(SHIPPED_EMULATOR), as_saved)


def posteriors_at(problem, points):
    rows = np.array([points[name] for name in problem.names]).T
    return [problem.model.logposterior(row) for row in rows]


@pytest.mark.parametrize("model", ["2CDM", "mine+mnu+omk"])
def test_cobaya_sees_the_importance_samplers_posterior(tmp_path, emulator, model):
    problem = problem_of(tmp_path, model, ["planck2015_summary", "jla_summary"])
    prior, fast = problem.prior, Posterior(problem.prior, problem.datasets, emulator)
    points = prior.draw(150, np.random.default_rng(1))
    log_like, results = (
        fast.log_likelihood(fast.theory.predict(points)),
        posteriors_at(problem, points),
    )
    inside = np.array([np.isfinite(result.logpost) for result in results])
    assert (inside == np.isfinite(log_like)).all() and not inside.all()
    found = np.array([(r.loglike, r.logprior) for r in results if r.logpost > -np.inf])
    log_prior = sum(p.distribution.log_density(points[p.name]) for p in prior.sampled)
    np.testing.assert_allclose(found[:, 0], log_like[inside], rtol=5e-3)
    np.testing.assert_allclose(found[:, 1], log_prior[inside])


@pytest.mark.parametrize(
    ("model", "names"),
    [
        ("mine+omk", ["desi_dr2"]),
        ("thawing+mnu", ["desi_dr2", "bbn"]),
        ("1CDM+mnu+omk", ["desi_dr2", "cmb_early"]),
        ("CPL", ["sdss_baoplus"]),
    ],
)
def test_cobayas_camb_is_the_exact_theory(tmp_path, store, model, names):
    problem = problem_of(tmp_path, model, names, theory="camb")
    points = valid_draws(problem.prior, 2)
    if "sdss_baoplus" in names:
        # Its tables are zero on most of the prior.
        near = PLANCK_2018 | {"omegam": 0.31, "H0": 68, "w0": -0.9, "wa": -0.3}
        points = batch_of_one({name: near[name] for name in problem.names})
    exact = ExactTheory(problem.prior, needs_of(problem.datasets))
    expected = sum(data.log_likelihood(exact.predict(points)) for data in problem.datasets)
    found = [result.loglike for result in posteriors_at(problem, points)]
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(found, expected, rtol=2e-3)


@pytest.mark.slow
def test_cobayas_camb_gives_the_exact_spectra(tmp_path, store):
    problem = problem_of(
        tmp_path, "BA+mnu+omk", ["planck2018", "planck2018_lensing"], theory="camb"
    )
    near = PLANCK_2018 | {"y_cal": 1.001, "mnu": 0.1, "w0": -0.9, "wa": -0.3, "omk": 0.004}
    points = problem.prior.complete(batch_of_one(near), 1)
    exact = ExactTheory(problem.prior, needs_of(problem.datasets)).predict(points)
    (found,) = posteriors_at(problem, points)
    expected = sum(data.log_likelihood(exact)[0] for data in problem.datasets)
    assert found.loglike == pytest.approx(expected, abs=0.02)
    assert found.derived[-1] == pytest.approx(exact.parameters["sigma8"][0], rel=1e-3)


@pytest.mark.parametrize(
    ("theory", "fast_blocks"),
    [("emulator", [{"tau", "ns", "logA", "y_cal"}]), ("camb", [{"ns", "logA"}, {"y_cal"}])],
)
def test_slow_parameters_come_first(tmp_path, theory, fast_blocks):
    problem = problem_of(tmp_path, "mine+mnu+omk", ["planck2015_summary"], theory=theory)
    assert [set(block) for _, block in blocking_of(problem.model)[1:]] == fast_blocks


def test_the_supported_share_is_that_of_the_restricted_prior(tmp_path, store):
    problem = problem_of(tmp_path, "wCDM", ["bao_dr11", "cmb_early"])
    points = valid_draws(problem.prior, 4000)
    fast = Posterior(problem.prior, problem.datasets, problem.emulator)
    expected = np.isfinite(fast.log_likelihood(fast.theory.predict(points))).mean()
    rng = np.random.default_rng(1)
    share, error = problem.box.supported_share(problem.heights, 0.08, rng)
    assert expected < 0.5 and 0.05 < error <= 0.08 and abs(np.log(share / expected)) < 3 * error


def test_a_prior_with_no_room_is_refused(tmp_path):
    problem = problem_of(tmp_path, "LCDM", ["planck2015_summary"])
    box = replace(problem.box, prior=replace(problem.prior, hubble_range=(10, 11)))
    with pytest.raises(WzgridError, match="No point of the prior"):
        box.require_support(problem.heights, np.random.default_rng(1))


def test_a_posterior_at_the_end_of_the_box_around_a_normal_prior_is_refused(tmp_path):
    box = problem_of(tmp_path, "LCDM", ["planck2015_summary"]).box
    at_ends = {
        name: np.full(2, high) for name, (_, high) in zip(box.names, box.bounds, strict=True)
    }
    box.require_room(at_ends | {"y_cal": np.array([1, 1.01])}, np.full(2, 0.5))
    with pytest.raises(WzgridError, match="y_cal reaches five standard deviations"):
        box.require_room(at_ends, np.full(2, 0.5))


def perfect_run(rng, nlive=100, e_folds=14):
    """Radii in the unit disc, for a Gaussian of width 0.05: Z = 2 x 0.05^2."""
    volumes = np.exp(-np.cumsum(rng.exponential(size=(nlive, 4 * e_folds)), axis=1))
    log_like = -volumes / (2 * 0.05**2)
    birth = np.hstack([np.full((nlive, 1), -1e30), log_like[:, :-1]])
    born = birth < -np.exp(-e_folds) / (2 * 0.05**2)
    rows = np.array([np.sqrt(volumes[born]), log_like[born], birth[born]]).T
    return rows[np.argsort(rows[:, 1])]


def read_run(folder, rows, ln_z):
    np.savetxt(folder / "run_dead-birth.txt", rows[:, [0, 1, 1, 2]])
    stats = f"log(Z)       = {ln_z} +/- 0.2\n ncluster:   0 / 1\n nlike:      12345678     100\n"
    (folder / "run.stats").write_text(stats)
    (folder / "run.paramnames").write_text("radius\tr\nloglike__disc*\tL\n")
    return DeadPoints.read(folder / "run", PolyChord(100, 2, 0.001), seed=1)


def test_dead_points_must_bear_out_polychords_evidence(tmp_path):
    rows, truth = perfect_run(np.random.default_rng(2)), np.log(2 * 0.05**2)
    dead = read_run(tmp_path, rows, truth)
    assert dead.weights @ dead.columns["radius"] ** 2 == pytest.approx(2 * 0.05**2, rel=0.15)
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


def test_a_run_is_taken_up_only_if_its_values_come_out_again(tmp_path):
    spec = make_spec("LCDM", ["jla_summary"], sampler="polychord", polychord={"nlive": 100})
    state = State.begin(tmp_path, identity_of(spec), [], "1.22.2")
    rows = perfect_run(np.random.default_rng(1)) - [0, 17_600, 17_600]

    def height(x):
        return -17_600 - x[0] ** 2 / (2 * 0.05**2)

    for size in (30, len(rows)):
        np.savetxt(state.folder / "run_dead-birth.txt", rows[:size])
        assert state.is_reproduced(lambda x: height(x) + 0.001, 1)
        assert not state.is_reproduced(lambda x: height(x) + 0.1, 1)
        assert not state.is_reproduced(lambda x: np.nan, 1)
    # Far from the posterior a change matters only if it makes a new mode.
    assert state.is_reproduced(lambda x: height(x) - 5 * (x[0] > 0.8), 1)
    assert not state.is_reproduced(lambda x: -17_600 if x[0] > 0.8 else height(x), 1)
    (state.folder / "run_dead-birth.txt").write_text("")
    (state.folder / "run.resume").touch()
    assert not state.is_reproduced(height, 1)


@pytest.mark.parametrize(
    "changes", [{}, {"seed": 2}, {"priors": {"H0": [50, 90]}}, {"polychord": {"nlive": 11}}]
)
def test_the_state_of_the_first_release_is_found_under_its_settings_alone(tmp_path, changes):
    ranges = {
        "omegam": [0.01, 0.99],
        "H0": [20.0, 100.0],
        "rdrag": [100.0, 200.0],
        "w": [-2.0, 0.0],
    }
    prior = {"model": "wCDM", "base": "late", "ranges": ranges, "hubble_range": ranges["H0"]}
    record = {
        "prior": prior | {"fixed": {}, "placement": "z", "z_range": [0.0, 0.0]},
        "combination": "jla_summary",
        "seed": 1,
        "theory": "camb",
        "options": {"nlive": 400, "repeats": 3, "precision_criterion": 0.001},
        "sampler": {"polychord": {"blocking": [[1, ["omegam", "H0", "w"]], [2, ["rdrag"]]]}},
        "polychord": "1.22.2",
    }
    (tmp_path / "old-1").mkdir()
    (tmp_path / "old-1" / "settings.json").write_text(json.dumps(record))
    config = {"sampler": "polychord", "theory": "camb", "seed": 1, "priors": ranges} | changes
    found = State.stored(tmp_path, make_spec("wCDM", ["jla_summary"], **config))
    expected = [] if changes else [record["sampler"]["polychord"]["blocking"]]
    assert [state.blocking for state in found] == expected


@pytest.mark.parametrize(
    ("cell", "message"),
    [(["4CDM", "planck2015"], "not a model"), (["wCDM", "jla"], "not a combination")],
)
def test_crosscheck_takes_only_cells_of_the_study(cell, message):
    with pytest.raises(WzgridError, match=message):
        SideStudies(study_from({"crosscheck": {"cells": [cell]}}))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("raise ModuleNotFoundError('pypolychord')", "This run needs PolyChord"),
        ("__version__ = '1.20.1'", "crashes"),
    ],
    ids=["missing", "crashing"],
)
def test_an_unusable_polychord_is_reported_before_any_job(tmp_path, source, message):
    (tmp_path / "pypolychord.py").write_text(source)
    path = os.pathsep.join([str(tmp_path), *sys.path])
    env = os.environ | {"PYTHONPATH": path, "COBAYA_PACKAGES_PATH": str(tmp_path)}
    result = run_snakemake(tmp_path, NESTED, CELL, check=False, env=env)
    assert result.returncode and message in result.output and "1.22.2" in result.output
    assert "Traceback" not in result.output and not (tmp_path / "results/s/data").exists()


@pytest.mark.cluster
def test_a_finished_run_is_kept_until_its_likelihood_changes(tmp_path, store, emulator):
    """The model has a normal prior, of which its restriction cuts a third but most of the box."""
    own = {"mine": OWN["mine"] | {"require": "abs(r) < 0.5"}}
    config = {"dark_energy": own, "fixed": {"H0": 68, "rdrag": 147, "omegam": 0.3, "w": -1}}
    spec = make_spec("mine", ["jla_summary"], **config | QUICK)
    stored = stored_data(spec)
    first = nested.sample(spec, stored, emulator, tmp_path)
    fast = importance.sample(make_spec("mine", ["jla_summary"], **config), stored, emulator)
    assert abs(first.ln_z - fast.ln_z) < 3 * first.ln_z_err < 0.8
    assert first.diagnostics["misfit_sigma"] == pytest.approx(
        fast.diagnostics["misfit_sigma"], abs=0.01
    )

    untouched = stamps(tmp_path.glob("*-1/run*"))
    assert nested.sample(spec, stored, emulator, tmp_path).ln_z == first.ln_z
    data = stored["jla_summary"]
    terms = [replace(term, constant=term.constant + 0.5) for term in data.terms]
    edited = nested.sample(spec, {data.name: replace(data, terms=terms)}, emulator, tmp_path)
    assert edited.best_fit["chi2"] == pytest.approx(first.best_fit["chi2"] - 1, abs=0.01)
    assert stamps(untouched) == untouched and list(tmp_path.glob("*-2/run.stats"))


@pytest.mark.cluster
def test_a_posterior_outside_the_emulator_fails_its_check(tmp_path, emulator):
    fixed = PLANCK_2018 | {"ns": 0.82, "y_cal": 1}
    del fixed["logA"]
    spec = make_spec("LCDM", ["planck2015_summary"], fixed=fixed, priors={"ns": [0.8, 1]}, **QUICK)
    stored = stored_data(spec)
    cell = nested.sample(spec, stored, emulator, tmp_path)
    ((_, verdict),) = check_cells([spec], [cell], stored, emulator)
    assert "outside the emulator" in verdict.failure


@pytest.fixture(scope="module")
def nested_run(tmp_path_factory):
    """A study on data whose likelihood is zero over most of the prior."""
    folder = tmp_path_factory.mktemp("nested run")
    study = NESTED | QUICK | {"models": ["wCDM"], "always": ["bao_dr11", "jla"]}
    run_snakemake(folder, study, "results/s/tables/evidences.csv", "crosscheck")
    return folder


@pytest.mark.cluster
def test_polychord_agrees_with_the_importance_sampler(nested_run):
    table = read_csv(nested_run / "results/s/tables/crosscheck.csv")
    assert len(table) == 1 + 10 and table["agrees"].all(), table
    for model in ("LCDM", "wCDM"):
        slow, fast = (
            Cell.read(nested_run / f"results/s/{side}cells/{model}/bao_dr11+jla.h5")
            for side in ("", "side/importance/")
        )
        # So PolyChord's raw ln Z would not have agreed.
        assert -np.log(slow.diagnostics["supported_share"]) > 5 * slow.ln_z_err
        assert slow.samples.keys() == fast.samples.keys()
        assert slow.diagnostics.keys() >= fast.diagnostics.keys()
        assert slow.best_fit["chi2"] == pytest.approx(fast.best_fit["chi2"], abs=0.1)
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
    slow, fast = (Cell.read(tmp_path / path) for path in paths)
    assert slow.ln_z == pytest.approx(fast.ln_z, abs=1e-4) and slow.ln_z_err == 0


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
    slow, fast = map(Cell.read, tmp_path.glob("results/s/**/cells/1CDM/*.h5"))
    assert abs(slow.ln_z - fast.ln_z) < 3 * np.hypot(slow.ln_z_err, fast.ln_z_err)
    again = run_snakemake(tmp_path, NESTED, CELL, "--resources", "tasks=3")
    assert "Nothing to be done" in again.output


@pytest.mark.cluster
def test_a_launcher_that_does_not_join_the_ranks_is_refused(tmp_path):
    (tmp_path / "alone").write_text('#!/bin/sh\nshift 2\nexec "$@"\n')
    (tmp_path / "alone").chmod(0o755)
    options = ["--resources", "tasks=3", "--default-resources", "launcher=./alone"]
    result = run_snakemake(tmp_path, NESTED, CELL, *options, check=False)
    assert result.returncode and "3 ranks were started, but MPI sees 1" in result.output
