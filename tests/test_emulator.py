"""The emulator's parts, its training, and what it does with an extension that it lacks."""

import re
from dataclasses import replace

import numpy as np
import pytest
import yaml
from conftest import run_snakemake
from helpers import make_prior, make_spec, stored_data
from scipy.integrate import solve_ivp
from wzgrid.api import fit
from wzgrid.core.arrays import batch_of_one
from wzgrid.core.paths import ROOT, SHIPPED_EMULATOR
from wzgrid.cosmology.basis import PLANCK_2018
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.cosmology.extensions.extension import Extension
from wzgrid.cosmology.parameters import Parameter, Role, Uniform
from wzgrid.inference.check import check_cells
from wzgrid.inference.importance.sampler import integrate
from wzgrid.inference.posterior import Posterior
from wzgrid.inference.run import MAX_OUTSIDE, data_of, outside_share, sample
from wzgrid.study.config import default_priors, schema
from wzgrid.theory import exact
from wzgrid.theory.background import Background
from wzgrid.theory.design import PLANCK_REGION, Design, Sample
from wzgrid.theory.emulator import Emulator, at_every_multipole, sampled_multipoles
from wzgrid.theory.fast import FastTheory
from wzgrid.theory.linear import LinearTheory
from wzgrid.theory.prediction import planck_like_errors
from wzgrid.theory.products import GROWTH_Z, PRIMARY, SPECTRA, Accuracy, Needs, Product
from wzgrid.theory.regression import Regression
from wzgrid.theory.store import SolutionStore
from wzgrid.theory.universe import Solution
from wzgrid.theory.variables import Table

FIDUCIAL = PLANCK_2018 | {"y_cal": 1.0}


def table(**rows):
    return Table(
        [dict(zip(rows, values, strict=True)) for values in zip(*rows.values(), strict=True)]
    )


def test_a_regression_recovers_a_sparse_quartic_and_finds_its_inputs_by_name():
    (x, y, z, e), fresh = np.random.default_rng(4).normal(size=(2, 4, 400))

    def quartic(x, y, z, e):
        return np.array([2 + x * y**2 - 3 * z + e * x + z**4])

    known = table(x=x, y=y, z=z, e=e)
    fitted = Regression.fit(known, "xyz", "e", quartic(x, y, z, e), np.ones(400), 30, 4)
    x, y, z, e = fresh
    np.testing.assert_allclose(fitted(table(e=e, z=z, y=y, x=x)), quartic(*fresh), atol=2e-3)
    plain = fitted.given([])
    assert "e" not in plain.inputs
    np.testing.assert_allclose(plain(table(x=x, y=y, z=z)), quartic(x, y, z, 0), atol=2e-3)


def test_spectra_lose_nothing_between_the_stored_multipoles():
    needs = Needs(spectra=frozenset(PRIMARY))
    found = exact.ExactTheory(make_prior("LCDM"), needs).predict(batch_of_one(FIDUCIAL))
    spectra = np.array([found.spectrum(product) for product in PRIMARY])
    misses = at_every_multipole(spectra[:, sampled_multipoles(needs.accuracy)]) - spectra
    assert np.linalg.norm(misses[:, 2:, 0] / planck_like_errors(spectra[..., 0])[:, 2:]) < 0.005


@pytest.mark.parametrize(("omegam", "w0", "wa"), [(0.3, -1, 0), (0.15, -0.5, -2), (0.6, -2, 1.2)])
def test_linear_growth_follows_scipys_solution(omegam, w0, wa):
    points = batch_of_one({"omegam": omegam, "H0": 90, "ombh2": 0.02, "w0": w0, "wa": wa})
    background = Background.of(make_prior("CPL", "densities"), points)
    found = LinearTheory(points, background).log_growth[:, 0].reshape(2, -1)

    def slope(log_a, y):
        a, rate = np.exp(log_a), y[1]
        dark = (1 - omegam) * a ** (-3 * (w0 + wa)) * np.exp(-3 * wa * (1 - a))
        matter, w = omegam / (omegam + dark), w0 + wa * (1 - a)
        return [rate, 1.5 * matter - rate**2 - rate * (0.5 - 1.5 * w * (1 - matter))]

    times = -np.log1p(GROWTH_Z[::-1])
    delta, rate = solve_ivp(slope, (-9, 0), [0, 1], t_eval=times, rtol=1e-8).y[:, ::-1]
    np.testing.assert_allclose(found[0] - found[0, 0], delta - delta[0], atol=0.012)
    np.testing.assert_allclose(found[1] - found[0], np.log(rate), atol=0.012)


def test_the_emulator_knows_where_it_was_not_trained(emulator):
    points = {name: np.full(4, value) for name, value in FIDUCIAL.items()}
    points |= {"w0": np.full(4, -1.0), "w1": np.array([-1, -1, -1, 0.2])}
    points["omch2"][1], points["tau"][2] = 0.17, 0.35
    theory = FastTheory(make_prior("tCDM"), Needs(spectra=frozenset(PRIMARY)), emulator)
    assert theory.covers(points).tolist() == [True, False, False, False]


def test_the_shipped_emulator_is_small_and_says_how_it_was_made(emulator):
    made = yaml.safe_load((ROOT / "config" / "emulator.yaml").read_text())
    assert SHIPPED_EMULATOR.stat().st_size < 15e6 and len(emulator.primary_modes) == len(Accuracy)
    found = emulator.provenance
    assert (found["seed"], found["spectra"]) == (made["seed"], made["training"]["spectra"])
    assert re.fullmatch("[0-9a-f]{40}", found["commit"]) and found["camb"].startswith("2.")


def test_growth_alone_with_both_extensions_needs_no_refining():
    growth = {"kind": "mock", "z": [0.15, 0.5, 0.85, 1.5], "errors": {"f_sigma8": [0.1]}}
    check = fit("wCDM+mnu+omk", ["growth"], datasets={"growth": growth}, progress=False).check
    assert check.added_spectra == 0 and check.camb_scatter < 0.03


@pytest.mark.slow
@pytest.mark.parametrize("name", ["planck2018", "planck2018_lensing"])
def test_the_cmb_alone_with_both_extensions_lies_inside_the_training(name, emulator, store):
    data = data_of(spec := make_spec("CPL+mnu+omk", [name]), stored_data(spec))
    posterior, rng = Posterior(spec.prior, data, emulator), np.random.default_rng(0)
    estimate = integrate(posterior, rng, 500, 5_000_000)
    points = posterior.transform(estimate.x)[0]
    assert outside_share(posterior, points, estimate.weights, rng) < MAX_OUTSIDE


@pytest.mark.slow
def test_a_curvature_that_is_flat_to_1e_4_has_no_bayes_factor(store):
    flat = fit("LCDM", ["planck2018"], progress=False)
    bent = fit("LCDM+omk", ["planck2018"], priors={"omk": [-1e-4, 1e-4]}, progress=False)
    error = np.hypot(flat.ln_z_err, bent.ln_z_err)
    assert abs(bent.ln_z - flat.ln_z) < 3 * error < 0.05


def test_stored_spectra_are_found_by_their_universe_and_accuracy_alone(tmp_path, monkeypatch):
    calls = []

    def solve(universe, accuracy):
        calls.append(universe)
        return Solution(universe, np.ones((5, 3)), np.full((2, 16), universe.values["H0"]))

    monkeypatch.setattr(exact, "solve", solve)
    regions = PLANCK_REGION, PLANCK_REGION | {"ns": (0.9, 0.01)}
    first, moved = (Design(1, region).universe(Sample.SPECTRA, 0) for region in regions)
    asked = [(first, Accuracy.PAPER), (moved, Accuracy.PAPER), (first, Accuracy.ACT)]
    for universe, accuracy in asked * 2:
        found = SolutionStore(tmp_path).solution(accuracy, universe)
        assert found.universe.values == universe.values
    assert len(calls) == 3


def running_arguments(value):
    return {"nrun": value}


@pytest.fixture
def running(monkeypatch):
    """A third extension, which the shipped emulator has never seen."""
    parameter = Parameter("nrun", "n_r", Role.EXTENSION, Uniform(-0.05, 0.05), in_lcdm=0.0)
    extension = Extension(parameter, (-1, 1), "The running", running_arguments, step=0.007)
    caches = schema, default_priors
    monkeypatch.setitem(EXTENSIONS, "nrun", extension)
    for cached in caches:
        cached.cache_clear()
    yield extension
    for cached in caches:
        cached.cache_clear()


def test_a_third_extension_leaves_other_models_alone_and_is_never_taken_as_known(emulator, request):
    needs, point = Needs(spectra=frozenset(SPECTRA)), batch_of_one(FIDUCIAL | {"mnu": 0.1})

    def predicted(model):
        theory = FastTheory(make_prior(model), needs, Emulator.read(SHIPPED_EMULATOR))
        return theory.predict(point).values, theory.covers(point)[0]

    before = [predicted(model) for model in ("LCDM", "LCDM+mnu")]
    request.getfixturevalue("running")
    np.testing.assert_equal([predicted(model) for model in ("LCDM", "LCDM+mnu")], before)
    point |= batch_of_one({"nrun": 0.0})
    assert before[0][1] and not predicted("LCDM+nrun")[1]


def test_a_training_draws_every_extension_that_has_a_range(running, monkeypatch):
    trained = replace(running, training=replace(EXTENSIONS["mnu"].training, range=(-0.02, 0.03)))
    monkeypatch.setitem(EXTENSIONS, "nrun", trained)
    universes = [Design(3).universe(Sample.GROWTH, index) for index in range(40)]
    drawn = [universe.values["nrun"] for universe in universes if "nrun" in universe.values]
    assert 8 < len(drawn) < 32 and -0.02 <= min(drawn) < 0 < max(drawn) <= 0.03


@pytest.mark.slow
def test_a_small_training_serves_every_accuracy_and_a_checked_cell(tmp_path, emulator):
    config = {"study": "own", "seed": 7, "training": {"spectra": 100}}
    run_snakemake(tmp_path, config, "train_emulator")
    own = Emulator.read(path := tmp_path / "results/own/emulator.h5")
    assert (own.provenance["seed"], own.provenance["spectra"]) == (7, 100)
    prior, point = make_prior("LCDM"), batch_of_one(FIDUCIAL)
    for accuracy in Accuracy:
        needs = Needs(spectra=frozenset(SPECTRA), accuracy=accuracy)
        theories = [FastTheory(prior, needs, one) for one in (own, emulator)]
        for product in (Product.TT, Product.PP):
            found, expected = (
                t.modes[product] @ t.predict(point).values[product] for t in theories
            )
            assert len(found) == accuracy.last_multipole + 1
            np.testing.assert_allclose(found[30:2000], expected[30:2000], rtol=0.06)
    spec = make_spec("LCDM", ["planck2015_summary", "jla_summary"], emulator=str(path))
    stored = stored_data(spec)
    ((cell, verdict),) = check_cells([spec], [sample(spec, stored, own)], stored, own)
    assert not verdict.failure
    expected = sample(spec, stored, emulator).ln_z
    assert cell.ln_z + verdict.camb_shift == pytest.approx(expected, abs=0.08)
