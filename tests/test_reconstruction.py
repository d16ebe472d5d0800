"""The tables of bands and residuals, from sampled cells."""

import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from helpers import simple_lcdm
from scipy.integrate import quad
from tabulated import fail_cell, sampled, tabulate
from wzgrid.analysis.planes import AVERAGE, AVERAGE_WITHOUT_LCDM, Planes, planes_path
from wzgrid.analysis.quantiles import QUANTILES, weighted_quantiles
from wzgrid.analysis.tables import read_table
from wzgrid.data.dataset import DataSet
from wzgrid.inference.cell import Cell
from wzgrid.jobs.reconstruction import reconstruct, tabulate_bands, tabulate_residuals
from wzgrid.writeup.shape import shape_findings

BOTH = "desi_dr2+union3"
MODELS = {
    "models": ["CPL", "LCDM+omk", "1CDM", "mirage", "fading", "shells", "tracker"],
    "dark_energy": {
        # Its w has no bound where the density nears zero.
        "fading": {"density": "1 + b * z / (1 + z)", "parameters": {"b": [-0.999, 2]}},
        "shells": {"bins": [0.5]},
        "tracker": {"w": "-1 + c * omegam * a", "parameters": {"c": [-1, 2]}},
    },
    "fixed": {"z1": 0.5},
    "priors": {"z": [0.01, 1]},
    "always": ["desi_dr2", "union3"],
    "optional": [],
}


def reconstructed(study):
    tabulate(study)
    for model in study.models:
        reconstruct(study, model)
    tabulate_bands(study)
    return study


def rows(study, name, model):
    return read_table(study, name).query("model == @model")


@pytest.fixture(scope="module")
def stored(tmp_path_factory, store):
    with chdir(folder := tmp_path_factory.mktemp("reconstruction")):
        return folder, reconstructed(sampled(MODELS))


@pytest.fixture
def study(stored, tmp_path, monkeypatch):
    shutil.copytree(stored[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return stored[1]


def test_every_band_and_average_is_that_of_the_samples(study):
    z, pool = np.array([0, 0.45, 1]), {}
    odds = np.exp(read_table(study, "evidences").set_index("model")["ln_bayes"])
    for model in study.models:
        cell = Cell.read(study.layout.cell(model, BOTH))
        pool[model] = cell.history().w(z), cell.weights * odds[model]
    for name, models in ((AVERAGE, study.models), (AVERAGE_WITHOUT_LCDM, study.models[1:])):
        pool[name] = [np.hstack(part) for part in zip(*map(pool.get, models), strict=True)]
    for model, (w, weights) in pool.items():
        band = rows(study, "bands", model).set_index("z").loc[z]
        expected = np.array([weighted_quantiles(x, weights, [*QUANTILES.values()]) for x in w])
        assert (np.abs(band[[*QUANTILES]] - expected).max(axis=1) <= 0.03 * band["sd"]).all()
        np.testing.assert_allclose(band["p_phantom"], (w < -1) @ weights / weights.sum(), atol=2e-3)
    assert set(read_table(study, "kl").dropna(subset="kl_prior")["model"]) == {*study.models[1:]}


def test_om_is_flat_in_lcdm_and_equal_to_omega_m(study):
    cell, band = Cell.read(study.layout.cell("LCDM", BOTH)), rows(study, "bands", "LCDM")
    for name, level in QUANTILES.items():
        (matter,) = weighted_quantiles(cell.samples["omegam"], cell.weights, [level])
        np.testing.assert_allclose(band[f"om_{name}"], matter, atol=1e-3)
        assert band[f"q_{name}"].iloc[0] == pytest.approx(1.5 * matter - 1, abs=1e-3)


def test_a_crossing_that_the_prior_forces_is_no_finding(study):
    bands, crossing = read_table(study, "bands"), read_table(study, "crossing")
    settled = crossing.query("set_by_prior == 1")["model"]
    assert set(settled) == {"LCDM+omk", "mirage", "fading", "tracker"}
    lines = shape_findings(bands, crossing, BOTH)
    assert "In mirage the prior makes w cross −1, whatever the data." in lines
    # A bin's w is below -1 with the chance 1 / 1.99, and w crosses if just one of the two is.
    chance = rows(study, "crossing", "shells").iloc[0]
    assert chance["prior_p_cross"] == pytest.approx(2 * 0.99 / 1.99**2, abs=0.01)
    assert chance["z_q50"] == pytest.approx(0.5, abs=1e-3)


def test_a_failed_cell_takes_only_the_averages_that_need_it(study):
    before = rows(study, "bands", "CPL")
    fail_cell(study, "LCDM", BOTH, "It did not converge.")
    tabulate(study)
    reconstruct(study, "LCDM")
    tabulate_bands(study)
    tabulate_residuals(study)
    left = {*study.models[1:], AVERAGE_WITHOUT_LCDM}
    assert set(read_table(study, "bands")["model"]) == left
    assert set(Planes.read(planes_path(study)).posteriors[BOTH]) == left
    assert rows(study, "bands", "CPL")["q50"].tolist() == before["q50"].tolist()
    assert read_table(study, "residuals").empty


def test_other_models_and_their_priors_leave_a_model_as_it_was(study):
    def numbers(study):
        names = ("bands", "prior_bands", "kl", "crossing", "contours")
        texts = (Path(study.layout.table(name)).read_text() for name in names)
        return [line for text in texts for line in text.splitlines() if line.startswith("1CDM,")]

    before, plane = numbers(study), Path(planes_path(study, "1CDM")).read_bytes()
    priors = MODELS["priors"] | {"w0": [-2, 0], "wa": [-3, 1]}
    other = reconstructed(sampled(MODELS | {"models": ["CPL", "1CDM"], "priors": priors}))
    assert numbers(other) == before and len(before) > 40
    assert Path(planes_path(other, "1CDM")).read_bytes() == plane


def test_bao_residuals_are_the_data_over_the_best_lcdm(study):
    tabulate_residuals(study)
    best = Cell.read(study.layout.cell("LCDM", BOTH)).best_fit
    (term,) = DataSet.read(study.layout.dataset("desi_dr2")).terms
    fit = simple_lcdm(term.observable.needs, best["omegam"], best["hrd"])
    expected, (mean, covariance) = term.observable(fit)[:, 0], term.moments()
    found = read_table(study, "residuals").query("dataset == 'desi_dr2'")
    # The closed form has no radiation.
    np.testing.assert_allclose(found["residual"], mean / expected - 1, atol=5e-4)
    np.testing.assert_allclose(found["error"], np.sqrt(np.diag(covariance)) / expected, rtol=1e-3)
    cell = Cell.read(study.layout.cell("LCDM", BOTH))
    band = rows(study, "residual_bands", "LCDM").query("quantity == 'DH_over_rs'").iloc[40]

    def horizon(x):
        return 1 / (x["hrd"] * np.sqrt(x["omegam"] * ((1 + band["z"]) ** 3 - 1) + 1))

    levels = weighted_quantiles(horizon(cell.samples), cell.weights, [0.16, 0.84])
    np.testing.assert_allclose([band["q16"], band["q84"]], levels / horizon(best) - 1, atol=2e-4)


def test_supernova_residuals_are_weighted_means_less_the_offset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    z = np.repeat([0.05, 0.3, 0.6, 1.0], 10) + np.tile(np.linspace(0, 1e-3, 10), 4)
    errors = rng.uniform(0.05, 0.2, 40)
    offsets = errors * rng.standard_normal(40) + 0.4
    lengths = [quad(lambda x: (0.3 * (1 + x) ** 3 + 0.7) ** -0.5, 0, end)[0] for end in z]
    mu = 5 * np.log10(4283 * (1 + z) * lengths) + 25 + offsets
    np.savetxt("sn.csv", np.c_[z, mu, errors], delimiter=",", header="zHD,MU,MUERR", comments="")
    config = {"models": ["LCDM"], "always": ["mine"], "optional": [], "fixed": {"omegam": 0.3}}
    study = sampled(config | {"datasets": {"mine": {"kind": "supernovae", "table": "sn.csv"}}})
    tabulate(study)
    tabulate_residuals(study)
    found, weights = read_table(study, "residuals"), errors.reshape(4, 10) ** -2
    means = np.average(offsets.reshape(4, 10), axis=1, weights=weights)
    total = weights.sum(axis=1)
    np.testing.assert_allclose(found["residual"], means - means @ total / total.sum(), atol=1e-3)
    np.testing.assert_allclose(found["error"], np.sqrt(1 / total - 1 / total.sum()), rtol=1e-3)


def test_a_quintessence_prior_makes_no_detection(tmp_path, monkeypatch, store):
    monkeypatch.chdir(tmp_path)
    survey = {"kind": "mock", "like": "desi_dr2", "truth": {"w": -1}}
    config = {"models": ["wCDM", "1CDM"], "priors": {"w": [-1, 0]}, "datasets": {"survey": survey}}
    study = reconstructed(sampled(config | {"always": ["survey"], "optional": []}))
    bands, crossing = read_table(study, "bands"), read_table(study, "crossing")
    assert bands["departure_sigma"].isna().all() and not (bands["sigma_lcdm"] > 1).any()
    assert (rows(study, "bands", "wCDM")["sigma_lcdm"] < 0.6).all()
    assert crossing["set_by_prior"].all()
    words = " ".join(shape_findings(bands, crossing, "survey"))
    assert "the prior keeps w on one side" in words
    assert not any(claim in words for claim in ("σ", "probability", "cross"))
