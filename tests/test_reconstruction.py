"""The tables of bands and residuals, from sampled cells."""

from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from helpers import simple_lcdm
from scipy.integrate import quad
from tabulated import (
    fail_cell,
    reconstructed,
    sampled,
    tabulate,
    working_copy,  # noqa: F401
)
from wzgrid.analysis.averages import finished_evidences
from wzgrid.analysis.planes import AVERAGE, AVERAGE_WITHOUT_LCDM, Planes, planes_path
from wzgrid.analysis.quantiles import QUANTILES, weighted_quantiles
from wzgrid.analysis.tables import read_table
from wzgrid.data.dataset import DataSet
from wzgrid.inference.cell import Cell
from wzgrid.jobs.reconstruction import reconstruct, tabulate_bands, tabulate_residuals
from wzgrid.study.validation import study_from
from wzgrid.writeup.pages import CAPTIONS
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
LEVELS = " ".join(QUANTILES)
BAND = f"model z mean sd {LEVELS} p_phantom sigma_lcdm rho_q025 rho_q50 rho_q975"
FIRST_COLUMNS = {
    "evidences": "ln_z ln_z_err ln_z_raw ln_z_raw_err ln_bayes ln_bayes_err ln_bayes_raw jeffreys "
    "chi2 delta_chi2 misfit_sigma mean_ln_l occam_penalty camb_shift camb_shift_err camb_scatter "
    "camb_tail_scatter camb_draws camb_effective_draws ess pareto_k evaluations outside "
    "prior_volume nodes parameters theory sampler data",
    "parameters": f"model combination parameter mean sd {LEVELS} best_fit data",
    "kl": "model combination kl_prior kl_prior_err kl_flat kl_flat_err data",
    "bands": f"{BAND} combination kl_prior kl_prior_err kl_flat kl_flat_err data",
    "prior_bands": f"{BAND} base",
    "contours": "model combination sigma z w_low w_high data",
    "crossing": "model combination p_cross z_q025 z_q16 z_q50 z_q84 z_q975 data",
    "residuals": "combination dataset quantity z residual error data",
    "residual_bands": f"model combination quantity z {LEVELS} data",
}


def shape(study, combination):
    ln_z = finished_evidences(read_table(study, "evidences"), combination)
    tables = read_table(study, "bands"), read_table(study, "crossing")
    return " ".join(shape_findings(study, *tables, ln_z, combination, set()))


def rows(study, name, model):
    return read_table(study, name).query("model == @model")


@pytest.fixture(scope="module")
def stored(tmp_path_factory, store):
    with chdir(folder := tmp_path_factory.mktemp("reconstruction")):
        return folder, reconstructed(sampled(MODELS))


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
    settled = read_table(study, "crossing").query("set_by_prior == 1")["model"]
    assert set(settled) == {"LCDM+omk", "mirage", "fading", "tracker"}
    assert "In mirage the prior makes w cross −1, whatever the data." in shape(study, BOTH)
    assert "average" not in shape(study, BOTH)
    # A bin's w is below -1 with the chance 1 / 1.99, and w crosses if just one of the two is.
    chance = rows(study, "crossing", "shells").iloc[0]
    assert chance["prior_p_cross"] == pytest.approx(2 * 0.99 / 1.99**2, abs=0.01)
    assert chance["z_q50"] == pytest.approx(0.5, abs=1e-3)


def test_the_summary_describes_an_average_only_if_no_prior_speaks_in_it(study):
    def with_models(*models):
        tabulate(other := study_from(MODELS | {"models": [*models], "fixed": {}}))
        tabulate_bands(other)
        return shape(other, BOTH), rows(other, "crossing", AVERAGE_WITHOUT_LCDM).iloc[0]

    assert "In the average without ΛCDM, w crosses" in with_models("CPL", "shells")[0]
    words, crossing = with_models("mirage", "LCDM+omk")
    assert 0.01 < crossing["prior_p_cross"] < 0.99 and crossing["set_by_prior"]
    # Its formula pins w at z = 0.38, where the band is narrowest.
    assert "In mirage, the data say most about w at z = 0:" in words and "crosses" not in words


def test_the_tables_keep_the_columns_of_the_first_release(study):
    tabulate_residuals(study)
    for name, columns in FIRST_COLUMNS.items():
        assert set(columns.split()) <= set(read_table(study, name))


@pytest.mark.parametrize("name", ["evidences", "parameters", "bands", "kl", "crossing"])
def test_captions_name_only_columns_that_exist(study, name):
    quoted = (CAPTIONS / f"{name}.rst").read_text().split("``")[1::2]
    assert quoted and set(quoted) <= set(read_table(study, name))


def test_many_models_get_a_row_each(study):
    lines = Path(study.layout.path("tables/evidences.md")).read_text().splitlines()
    assert "| Model | DESI DR2 + Union3 |" in lines and lines[4].startswith("| CPL | +0.5")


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
    fixed = {"omegam": 0.3, "H0": 70}
    config = {"models": ["LCDM"], "always": ["mine"], "optional": [], "fixed": fixed}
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
    assert rows(study, "bands", AVERAGE_WITHOUT_LCDM)["sigma_lcdm"].iloc[-1] < 0.6
    assert crossing["set_by_prior"].all()
    words = shape(study, "survey")
    assert "the prior keeps w away from −1 or on one side" in words
    assert not any(claim in words for claim in ("σ", "probability", "cross"))
