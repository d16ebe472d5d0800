"""The built-in data sets against published check values."""

from dataclasses import replace

import camb
import numpy as np
import pytest
from helpers import make_prior, simple_lcdm
from released_data import beside, chi2, stored, with_spectra
from scipy.interpolate import CubicSpline, RectBivariateSpline
from scipy.optimize import minimize
from wzgrid.core.arrays import batch_of_one
from wzgrid.data.catalogue import CATALOGUE, RELEASED
from wzgrid.data.dataset import needs_of
from wzgrid.data.observables import Expansion, ParameterValues
from wzgrid.data.splined import Splined
from wzgrid.data.supernovae import Cut
from wzgrid.inference.importance.sampler import integrate
from wzgrid.inference.posterior import Posterior
from wzgrid.theory.fast import FastTheory
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.products import SPEED_OF_LIGHT, Needs, Product

PLANCK_BEST_FIT = {"H0": 67.32, "ombh2": 0.022383, "omch2": 0.12011}
PLANCK_BEST_FIT |= {"tau": 0.0543, "logA": 3.0448, "ns": 0.96605}
AT_BEST_FIT = ["desi_dr1", "sdss_bao", "sdss_baoplus", "pantheon_plus_shoes", "cmb_early"]


@pytest.fixture(scope="module")
def best_fit(store):
    """From plain CAMB, with the N_eff of 3.044 for which the check values hold."""
    needs = needs_of([beside(name) for name in AT_BEST_FIT])
    z, values = needs.redshifts, PLANCK_BEST_FIT | {"nnu": 3.044, "kmax": 2, "WantCls": False}
    values |= {"As": 1e-10 * np.exp(values.pop("logA")), "redshifts": z[Product.F_SIGMA8][::-1]}
    found = camb.get_results(camb.set_params(**values))
    products = {
        Product.DISTANCE: found.comoving_radial_distance(z[Product.DISTANCE])[:, None],
        Product.HUBBLE: found.hubble_parameter(z[Product.HUBBLE])[:, None],
        Product.F_SIGMA8: found.get_fsigma8()[::-1, None],
    }
    parameters = batch_of_one(PLANCK_BEST_FIT | found.get_derived_params())
    return Prediction(needs, parameters, np.array([True]), products)


def toy(dataset, omegam=0.3, h_rd=100.0, hubble=100.0):
    """Flat LCDM without radiation, with f sigma8 = 0.45 at every redshift."""
    redshifts = dict(dataset.needs.redshifts)
    growth = redshifts.pop(Product.F_SIGMA8, [])
    plain, h = simple_lcdm(Needs(redshifts), omegam, h_rd), hubble / 100
    values = {p: x * h if p == Product.HUBBLE else x / h for p, x in plain.values.items()}
    values[Product.F_SIGMA8] = np.full((len(growth), 1), 0.45)
    return Prediction(dataset.needs, {"rdrag": plain.parameters["rdrag"] / h}, plain.valid, values)


def sample_moments(model, datasets, emulator, basis="cmb", size=100_000):
    posterior = Posterior(make_prior(model, basis), datasets, emulator)
    estimate = integrate(posterior, np.random.default_rng(0), size, 5_000_000)
    points, weights = posterior.transform(estimate.x)[0], estimate.weights
    return {n: (weights @ x, np.sqrt(np.cov(x, aweights=weights))) for n, x in points.items()}


@pytest.mark.parametrize("others", [(), ("planck2018",), ("act_dr6_lite", "planck2018")])
@pytest.mark.parametrize("plain", RELEASED, ids=lambda one: one.name)
def test_a_set_declares_what_its_terms_need(store, plain, others):
    likelihood = plain.beside([CATALOGUE[name] for name in others if name != plain.name])
    data = likelihood.used(stored(plain.name))
    assert (data.needs.products, data.needs.parameters) == (likelihood.products, likelihood.reads)
    windows = [w for term in data.terms for w in getattr(term.observable, "windows", [])]
    foregrounds = [w.foreground for w in windows if w.foreground]
    used = {name for w in windows for name in w.calibration}
    used |= {name for one in foregrounds for name in (one.amplitude, one.index)}
    assert used == {p.name for p in likelihood.nuisance}
    assert {row.part for row in data.rows if row.part} == set(likelihood.parts)
    for window in windows:
        assert window.multipoles.max() <= likelihood.accuracy.last_multipole


def test_planck_at_the_reference_spectrum(store):
    reference = with_spectra(np.loadtxt(store("Dl_planck2015fit.dat")).T[1:], y_cal=1.0)
    high, low = chi2(beside("planck2015"), reference, 2)
    assert [-high / 2, -(high + low) / 2] == pytest.approx([-102.344039, -104.595796], abs=1e-5)
    assert chi2(beside("planck2018"), reference, 1) == pytest.approx([2 * 291.334812])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("planck2018_lensing", [10.8205, 9.8567, 9.6588]),
        ("planck_pr4_lensing", [11.9648, 10.3819, 9.9438]),
    ],
)
def test_plancks_lensing(store, fiducial, name, expected):
    full = beside(name, "planck2018")
    found = [chi2(full, with_spectra(fiducial, y_cal=y_cal))[0] for y_cal in (1.0, 1.0025)]
    found += chi2(beside(name, "desi_dr2"), with_spectra(fiducial))
    assert found == pytest.approx(expected, abs=1e-4)
    with_act = beside(name, "planck2018", "act_dr6_lite")
    assert chi2(with_act, with_spectra(fiducial, A_act=1.0025)) == pytest.approx(found[1:2])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("act_lensing", 14.0579),
        ("act_planck_lensing", 21.0716),
        ("act_planck_spt_lensing", 38.1705),
    ],
)
def test_lensing_with_act(store, fiducial, name, expected):
    assert chi2(beside(name), with_spectra(fiducial)) == pytest.approx([expected], abs=1e-4)


@pytest.mark.parametrize(
    ("name", "expected", "within"),
    [
        ("act_lensing", 14.131, 1e-3),
        ("act_planck_lensing", 21.462, 1e-3),
        ("act_planck_spt_lensing", 38.67, 0.01),
    ],
)
def test_lensing_with_act_beside_spectra(store, fiducial, name, expected, within):
    """The authors' own tests have 14.13, 21.46 and 38.67."""
    found = chi2(beside(name, "planck2018"), with_spectra(fiducial))
    assert found == pytest.approx([expected], abs=within)


def test_lensing_bands_follow_the_square_of_the_spectra_that_they_are_made_from(store, fiducial):
    """A quadratic estimator's power goes as four maps. SPT's method is not normalised so."""
    (term,) = beside("act_planck_spt_lensing", "planck2018").terms
    (plain,) = beside("act_planck_spt_lensing").terms
    tt, te, ee, pp, bb = fiducial
    usual, brighter = (
        term.observable(with_spectra([scale * tt, scale * te, scale * ee, pp, scale * bb]))[:, 0]
        for scale in (1, 1.01)
    )
    gain = (brighter - usual) / plain.observable(with_spectra(fiducial))[:, 0]
    np.testing.assert_allclose(gain[:19], 0.02, rtol=0.25)
    assert not gain[19:].any()


def test_act_alone_and_with_planck(store, fiducial):
    usual = with_spectra(fiducial, A_act=1.0, P_act=1.0)
    shifted = with_spectra(fiducial, A_act=1.003, P_act=1.01)
    assert chi2(beside("act_dr6_lite"), usual, 1) == pytest.approx([171.5534], abs=1e-4)
    with_planck = beside("act_dr6_lite", "planck2018")
    assert chi2(with_planck, shifted, 1) == pytest.approx([189.8175], abs=1e-4)
    cut = beside("planck2018", "act_dr6_lite")
    assert chi2(cut, usual, 1) == pytest.approx([219.9661], abs=1e-4)
    _, commander, _ = chi2(beside("planck2018"), with_spectra(fiducial, y_cal=1.003))
    assert chi2(cut, shifted)[1:] == pytest.approx([commander])


FOREGROUNDS = {"amp_143": 20, "amp_217": 13, "amp_143x217": 10}
FOREGROUNDS |= {"n_143": 1, "n_217": 1.3, "n_143x217": 1.3}


def test_binned_camspec(store, fiducial):
    data, unit = beside("planck_pr4"), {"y_cal": 1, "calTE": 1, "calEE": 1} | FOREGROUNDS
    found = chi2(data, with_spectra(fiducial, **unit))
    assert found[0] == pytest.approx(671.623, abs=1e-3)
    assert found[1:] == chi2(beside("planck2018"), with_spectra(fiducial, **unit))[1:]
    # Calibrations that undo a scaling of the spectra and foregrounds.
    tt, te, ee, *_ = fiducial
    scaled = {name: 4 * x if name.startswith("amp") else x for name, x in unit.items()}
    scaled |= {"y_cal": 2, "calTE": 3, "calEE": 5}
    assert chi2(data, with_spectra([4 * tt, 12 * te, 20 * ee], **scaled), 1) == pytest.approx(
        found[:1]
    )


def test_the_forests_full_shape_takes_the_place_of_its_bao(store):
    prediction = toy(plain := beside("desi_dr2"), 0.31, 101)
    (values,), z = plain.terms[0].observable(prediction).T, plain.terms[0].observable.z
    measured = np.loadtxt(store("desi_gaussian_bao_ALL_GCcomb_mean.txt"), usecols=1)
    covariance = np.loadtxt(store("desi_gaussian_bao_ALL_GCcomb_cov.txt"))
    # The file has D_H before D_M at this redshift.
    measured[z == 2.33], cross = [8.600, 39.32], 0.225 * 0.066 * 0.33
    covariance[-2:, -2:] = [[0.066**2, cross], [cross, 0.33**2]]
    expected = (values - measured) @ np.linalg.solve(covariance, values - measured)
    assert sum(chi2(beside("desi_dr2_lya_fs"), prediction)) == pytest.approx(expected)


def test_des_y6_bao_is_its_table_and_holds_its_ends(store):
    path = store("likelihood_DESY6_DR1tiles_noDESI.csv")
    nodes, table = np.loadtxt(path, delimiter=",", skiprows=1).T
    (term,), alphas = beside("des_y6_bao").terms, np.linspace(0.7, 1.3, 601)
    found = 82.6382 - 2 * term.log_likelihood(20.384795 * alphas[None])
    np.testing.assert_allclose(found, np.interp(alphas, nodes, table), atol=1e-3)
    assert alphas[found.argmin()] == pytest.approx(0.969)
    assert term.observable.rows == [("DM_over_rs", 0.851, "")]


@pytest.mark.parametrize(
    ("name", "at_best_fit", "in_toy"),
    [
        ("desi_dr1", [21.6757], [22.3183]),
        (
            "sdss_bao",
            [3.0312, 3.3041, 0.5304, 0.9050, 0.3840, 1.7286, 3.2381],
            [2.3874, 3.9752, 0.2915, 1.3609, 0.4195, 1.2026, 2.3490],
        ),
        (
            "sdss_baoplus",
            [5.9696, 10.5701, 0.9050, 0.3840, 1.7286, 3.2381],
            [6.8629, 0.6461, 1.3609, 0.4195, 1.2026, 2.3490],
        ),
    ],
)
def test_each_term_of_a_bao_survey(store, best_fit, name, at_best_fit, in_toy):
    data = beside(name)
    assert chi2(data, toy(data)) == pytest.approx(in_toy, abs=1e-4)
    assert chi2(data, best_fit) == pytest.approx(at_best_fit, abs=0.01)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("desi_dr2", [0.2975, 101.54, 10.27]),
        ("desi_dr1", [0.294, 101.9, 12.74]),
        ("sdss_bao", [0.297, 100.6, 11.52]),
    ],
)
def test_bao_under_lcdm(store, name, expected):
    data = beside(name)
    best = minimize(lambda x: sum(chi2(data, toy(data, *x))), [0.3, 101], method="Nelder-Mead")
    assert (np.abs(np.subtract([*best.x, best.fun], expected)) < [5e-4, 0.05, 0.006]).all()


def test_pantheon_plus_with_shoes(store, best_fit):
    data = beside("pantheon_plus_shoes")
    assert chi2(data, best_fit) == pytest.approx([1495.927], abs=0.005)
    best = minimize(
        lambda x: chi2(data, toy(data, x[0], hubble=x[1]))[0], [0.3, 70], method="Nelder-Mead"
    )
    assert (
        np.abs([*best.x, best.fun] - np.array([0.332, 73.5, 1452.02])) < [5e-4, 0.05, 0.01]
    ).all()


def test_a_range_of_redshifts_keeps_the_calibrators(store):
    far = CATALOGUE["pantheon_plus_shoes"].within(store, Cut(0.023, 0.15))
    assert far.needs.redshifts[Product.DISTANCE][[0, -1]] == pytest.approx([0.023, 0.15], abs=0.002)
    hubble = np.linspace(70, 77, 71)
    # The distance ladder's own range, on which Riess et al. 2022 find 73.04 +- 1.04.
    assert hubble[np.argmin([chi2(far, toy(far, hubble=h)) for h in hubble])] == pytest.approx(
        73.04, abs=0.7
    )


@pytest.mark.parametrize(
    ("name", "rows", "expected"), [("chronometers", 15, 6.4098), ("chronometers32", 32, 14.9625)]
)
def test_chronometers(store, name, rows, expected):
    data = beside(name)
    assert len(data.terms[0].data) == rows
    assert chi2(data, toy(data, hubble=70)) == pytest.approx([expected], abs=1e-4)


def test_the_early_cmb(store, best_fit):
    assert chi2(beside("cmb_early"), best_fit) == pytest.approx([2.410], abs=0.01)


def test_bbn_with_desi_measures_the_expansion_rate(store, emulator):
    data = [beside("bbn"), beside("desi_dr2")]
    found = sample_moments("LCDM", data, emulator, "densities", 30_000)
    # 68.52 is the best fit at N_eff = 3.044. Our 3.046 adds 0.01, and the mean lies 0.02 above it.
    assert found["H0"] == pytest.approx((68.52 + 0.03, 0.60), abs=0.02)


def test_shoes(store, emulator):
    found = sample_moments("LCDM", [beside("sh0es")], emulator, "late", 30_000)
    assert found["H0"] == pytest.approx((73.04, 1.04), abs=0.02)


def test_posterior_widths_match_plancks_chains(store, emulator):
    published = np.sqrt(np.diag(np.loadtxt(store("base_plikHM_TT_lowTEB.covmat"))))
    found = sample_moments("LCDM", [beside("planck2015")], emulator)
    ours = [found[name][1] for name in ("ombh2", "omch2", "theta", "tau", "logA", "ns")]
    np.testing.assert_allclose(ours, published[:6], rtol=0.03)
    alone = sample_moments("wCDM", [beside("planck2015")], emulator)
    with_bao = sample_moments("wCDM", [beside("planck2015"), beside("bao_dr11")], emulator)
    assert alone["w"][1] == pytest.approx(0.280, abs=0.005)
    assert with_bao["w"][1] == pytest.approx(0.073, abs=0.002)


@pytest.mark.parametrize(
    ("name", "expected"), [("lya_cross", (10.75, 8.93)), ("lya_auto", (11.28, 9.18))]
)
def test_lyman_alpha_minima(store, name, expected):
    (term,) = beside(name).terms
    axes = [term.origin[i] + term.step[i] * np.arange(term.table.shape[i]) for i in (0, 1)]
    spline = RectBivariateSpline(axes[0] / (1 + term.observable.z[0]), axes[1], -np.log(term.table))
    best = minimize(lambda x: spline(*x)[0, 0], [11, 9], method="Nelder-Mead").x
    assert best == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("model", "excluded"), [("LCDM", 0.47), ("wCDM", 0.76)])
def test_the_bao_tables_exclude_part_of_the_prior(store, emulator, model, excluded):
    prior = make_prior(model, "acoustic")
    posterior = Posterior(prior, [beside("bao_dr11")], emulator)
    prediction = posterior.theory.predict(prior.draw(20_000, np.random.default_rng(0)))
    share = np.isinf(posterior.log_likelihood(prediction)).mean()
    assert share == pytest.approx(excluded, abs=0.02)


@pytest.mark.parametrize(
    ("name", "mean", "sd", "least"),
    [
        ("jla", 0.297, 0.034, 33.21),
        ("union3", 0.356, 0.027, None),
        ("pantheon_plus", 0.332, 0.018, 1402.9),
        ("des_dovekie", 0.331, 0.015, 1631.4),
    ],
)
def test_supernovae_under_lcdm(store, name, mean, sd, least):
    data, omegam = beside(name), np.linspace(0.1, 0.6, 1001)
    log_like = data.log_likelihood(simple_lcdm(data.needs, omegam))
    weights = np.exp(log_like - log_like.max())
    estimates = (omegam[log_like.argmax()], np.average(omegam, weights=weights))
    assert min(estimates) - 0.001 < mean < max(estimates) + 0.001
    assert np.sqrt(np.cov(omegam, aweights=weights)) == pytest.approx(sd, abs=0.001)
    assert least is None or -2 * log_like.max() == pytest.approx(least, abs=0.06)


@pytest.mark.parametrize("name", ["pantheon_plus", "pantheon_plus_shoes", "des_dovekie"])
@pytest.mark.parametrize("model", ["CPL", "3CDM", "20CDM"])
def test_the_smooth_basis_moves_ln_l_by_under_two_hundredths(store, emulator, name, model):
    prior, data = make_prior(model, "late"), beside(name)
    fast = Posterior(prior, [data], emulator)
    estimate = integrate(fast, np.random.default_rng(0), 300, 5_000_000)
    points = fast.transform(estimate.x[:, :300])[0]
    full = data.log_likelihood(FastTheory(prior, data.needs, emulator).predict(points))
    assert np.abs(fast.log_likelihood(fast.theory.predict(points)) - full).max() < 0.02


@pytest.mark.parametrize(
    "names", [["planck_pr4", "planck_pr4_lensing"], ["act_dr6_lite", "planck2018", "act_lensing"]]
)
def test_projecting_onto_the_modes_changes_no_likelihood(store, emulator, names):
    datasets = [beside(name, *(other for other in names if other != name)) for name in names]
    prior = make_prior("LCDM")
    theory = FastTheory(prior, needs_of(datasets), emulator)
    point = PLANCK_BEST_FIT | {"theta": 1.041, "y_cal": 1.002, "A_act": 0.998, "P_act": 1.01}
    point |= FOREGROUNDS | {"calTE": 1.01, "calEE": 0.98, "n_143": 0.1, "n_217": 4.9}
    fast = theory.predict(batch_of_one(point))
    whole = replace(fast, values={p: theory.modes[p] @ x for p, x in fast.values.items()})
    for data in datasets:
        projected = data.compressed(theory.modes).log_likelihood(fast)
        assert projected == pytest.approx(data.log_likelihood(whole), abs=1e-3)


def test_every_quantity_follows_its_definition():
    z, distance, rate, ruler = 0.7, 2600.0, 101.0, 147.0
    horizon = SPEED_OF_LIGHT / rate
    volume = (z * horizon * distance**2) ** (1 / 3)
    expected = {"DM_over_rs": distance / ruler, "DA_over_rs": distance / (1 + z) / ruler}
    expected |= {"DH_over_rs": horizon / ruler, "DV_over_rs": volume / ruler}
    expected |= {"rs_over_DV": ruler / volume, "F_AP": distance / horizon}
    expected |= {"H": rate, "H_rs": rate * ruler, "f_sigma8": 0.46}
    observable = Expansion(np.full(len(expected), z), list(expected))
    given = {Product.DISTANCE: distance, Product.HUBBLE: rate, Product.F_SIGMA8: 0.46}
    values = {product: np.array([[value]]) for product, value in given.items()}
    prediction = Prediction(observable.needs, {"rdrag": np.array([ruler])}, np.ones(1), values)
    assert observable(prediction)[:, 0] == pytest.approx(list(expected.values()))
    mixed = Expansion(np.array([0.0, 1.0]), ["H", "f_sigma8"]).needs.redshifts
    assert mixed == {Product.HUBBLE: [0.0], Product.F_SIGMA8: [1.0]}


def test_splines_are_scipys_and_zero_off_the_table():
    rng = np.random.default_rng(0)
    axes, table = [np.linspace(1, 2, 7), np.linspace(-3, 5, 11)], rng.normal(size=(7, 11))
    points = rng.uniform([1, -3], [2, 5], (200, 2)).T
    surface = Splined.through(ParameterValues(["x", "y"]), axes, table)
    expected = RectBivariateSpline(*axes, table).ev(*points)
    np.testing.assert_allclose(surface.log_likelihood(points), expected, atol=1e-10)
    line = Splined.through(ParameterValues(["x"]), axes[:1], table[:, 0])
    expected = CubicSpline(axes[0], table[:, 0])(points[0])
    np.testing.assert_allclose(line.log_likelihood(points[:1]), expected, atol=1e-10)
    assert np.isneginf(line.log_likelihood(np.array([[0.99, 2.01, np.nan]]))).all()


def test_mocks_of_a_splined_table_scatter_as_its_likelihood(store):
    forest, rng = beside("sdss_bao").terms[-1], np.random.default_rng(0)
    mean, covariance = forest.moments()
    shifts = np.array([forest.simulated(mean, rng).origin - forest.origin for _ in range(4000)])
    assert shifts.mean(axis=0) / shifts.std(axis=0) == pytest.approx([0, 0], abs=0.05)
    np.testing.assert_allclose(np.cov(shifts.T), covariance, rtol=0.1)
    exact = forest.simulated(mean, None)
    best = minimize(lambda x: -exact.log_likelihood(x[:, None])[0], mean, method="Nelder-Mead").x
    assert (best - mean) / shifts.std(axis=0) == pytest.approx([0, 0], abs=0.02)
