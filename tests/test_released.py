"""The built-in data sets against published check values and against cobaya's likelihoods."""

import logging
from pathlib import Path

import numpy as np
import pytest
from cobaya.likelihoods.base_classes import InstallableLikelihood
from cobaya.model import get_model
from helpers import make_prior, simple_lcdm, valid_draws
from scipy.interpolate import RectBivariateSpline
from scipy.optimize import minimize
from wzgrid.data.dataset import DataSet, needs_of
from wzgrid.data.mock import FIDUCIAL
from wzgrid.inference.importance.sampler import integrate
from wzgrid.inference.posterior import Posterior
from wzgrid.theory.emulator import FastTheory
from wzgrid.theory.exact import params_block, read_prediction, requirements, theory_block
from wzgrid.theory.prediction import MULTIPOLES, Needs, Prediction


def with_spectra(tt, te, ee):
    spectra = np.concatenate([tt, te, ee])[:, None]
    return Prediction(Needs(), {}, np.array([True]), np.empty(0), np.empty(0), spectra)


def term_values(dataset, prediction, count):
    return [t.log_likelihood(t.observable(prediction))[0] for t in dataset.terms[:count]]


def test_planck_at_the_reference_spectrum(released, store):
    reference = with_spectra(*np.loadtxt(store("Dl_planck2015fit.dat")).T[1:])
    high, low = term_values(released("planck2015"), reference, 2)
    assert high == pytest.approx(-102.344039, abs=1e-5)
    assert high + low == pytest.approx(-104.595796, abs=1e-5)
    assert term_values(released("planck2018"), reference, 1) == pytest.approx([-291.334812])


def test_planck_2018_low_l(released, store):
    ell, tt, ee = np.loadtxt(store("example_Cl.txt")).T
    spectra = np.zeros((3, len(MULTIPOLES)))
    spectra[[0, 2], : len(ell)] = np.array([tt, ee]) * ell * (ell + 1) / (2 * np.pi)
    values = term_values(released("planck2018"), with_spectra(*spectra), 3)[1:]
    assert values == pytest.approx([-11.660802, 9.656235], abs=1e-5)


def posterior_widths(model, datasets, emulator):
    posterior = Posterior(make_prior(model), datasets, emulator)
    estimate = integrate(posterior, np.random.default_rng(0), 100_000, 5_000_000)
    points = posterior.transform(estimate.x)[0]
    return {name: np.sqrt(np.cov(x, aweights=estimate.weights)) for name, x in points.items()}


def test_posterior_widths_match_plancks_chains(released, store, emulator):
    published = np.sqrt(np.diag(np.loadtxt(store("base_plikHM_TT_lowTEB.covmat"))))
    widths = posterior_widths("LCDM", [released("planck2015")], emulator)
    ours = [widths[name] for name in ("ombh2", "omch2", "theta", "tau", "logA", "ns")]
    np.testing.assert_allclose(ours, published[:6], rtol=0.03)
    alone = posterior_widths("wCDM", [released("planck2015")], emulator)
    with_bao = posterior_widths("wCDM", [released("planck2015"), released("bao_dr11")], emulator)
    assert alone["w"] == pytest.approx(0.280, abs=0.005)
    assert with_bao["w"] == pytest.approx(0.073, abs=0.002)


@pytest.mark.parametrize(
    ("name", "expected"), [("lya_cross", (10.75, 8.93)), ("lya_auto", (11.28, 9.18))]
)
def test_lyman_alpha_minima(released, name, expected):
    (term,) = released(name).terms
    axes = [term.origin[i] + term.step[i] * np.arange(term.table.shape[i]) for i in (0, 1)]
    chi2 = RectBivariateSpline(axes[0] / (1 + term.observable.z[0]), axes[1], -np.log(term.table))
    best = minimize(lambda x: chi2(*x)[0, 0], [11, 9], method="Nelder-Mead").x
    assert best == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("model", "excluded"), [("LCDM", 0.47), ("wCDM", 0.76)])
def test_the_bao_tables_exclude_part_of_the_prior(released, emulator, model, excluded):
    prior = make_prior(model, "acoustic")
    posterior = Posterior(prior, [released("bao_dr11")], emulator)
    prediction = posterior.theory.predict(prior.draw(20_000, np.random.default_rng(0)))
    assert np.isinf(posterior.log_likelihood(prediction)).mean() == pytest.approx(
        excluded, abs=0.02
    )


@pytest.mark.parametrize(
    ("name", "mean", "sd", "chi2"),
    [
        ("jla", 0.297, 0.034, 33.21),
        ("union3", 0.356, 0.027, None),
        ("pantheon_plus", 0.332, 0.018, 1402.9),
        ("des_dovekie", 0.331, 0.015, 1631.4),
    ],
)
def test_supernovae_under_lcdm(released, name, mean, sd, chi2):
    data, omegam = released(name), np.linspace(0.1, 0.6, 1001)
    log_like = data.log_likelihood(simple_lcdm(needs_of([data]), omegam))
    weights = np.exp(log_like - log_like.max())
    estimates = (omegam[log_like.argmax()], np.average(omegam, weights=weights))
    assert min(estimates) - 0.001 < mean < max(estimates) + 0.001
    assert np.sqrt(np.cov(omegam, aweights=weights)) == pytest.approx(sd, abs=0.001)
    assert chi2 is None or -2 * log_like.max() == pytest.approx(chi2, abs=0.06)


def test_desi_under_lcdm(released):
    data = released("desi_dr2")
    best = minimize(
        lambda x: -2 * data.log_likelihood(simple_lcdm(needs_of([data]), *x))[0],
        [0.3, 101],
        method="Nelder-Mead",
    )
    assert [*best.x, best.fun] == pytest.approx([0.2975, 101.54, 10.27], rel=6e-4)


@pytest.mark.parametrize("name", ["pantheon_plus", "des_dovekie"])
@pytest.mark.parametrize("model", ["CPL", "3CDM", "20CDM"])
def test_the_smooth_basis_moves_ln_l_by_under_two_hundredths(released, emulator, name, model):
    prior, data = make_prior(model, "late"), released(name)
    fast = Posterior(prior, [data], emulator)
    estimate = integrate(fast, np.random.default_rng(0), 300, 5_000_000)
    points = fast.transform(estimate.x[:, :300])[0]
    full = data.log_likelihood(FastTheory(prior, needs_of([data]), emulator).predict(points))
    assert np.abs(fast.log_likelihood(fast.theory.predict(points)) - full).max() < 0.02


def cobaya_likelihoods(store, folder):
    def root(ending, levels):
        return str(store(ending).parents[levels])

    store("Union3/full_long.dataset"), store("PantheonPlus/config.dataset")
    plik = Path(root("planck2018_plik_lite/blmin.dat", 0))
    names = {"data": "cl_cmb_plik_v22", "blmin": "blmin", "blmax": "blmax", "weights": "bweight"}
    lines = [f"{key} = {plik / name}.dat" for key, name in names.items()]
    lines += [f"cov_file_binary = {plik}/c_matrix_plik_v22.dat", "use_cl = tt te ee", "lmax = 2508"]
    lines += ["nbintt = 215", "nbinte = 199", "nbinee = 199", "bin_lmin_offset = 30"]
    (folder / "plik.dataset").write_text("\n".join(lines))
    (folder / "data").mkdir()
    (folder / "data" / "bao_data").symlink_to(root("desi_gaussian_bao_ALL_GCcomb_mean.txt", 1))
    (folder / "data" / "sn_data").symlink_to(root("DES-Dovekie/config.dataset", 1))
    return {
        "desi_dr2": ("bao.desi_dr2", None),
        "union3": ("sn.union3", None),
        "pantheon_plus": ("sn.pantheonplus", None),
        "des_dovekie": ("sn.desdovekie", None),
        "planck2018": (
            "planck_2018_highl_plik.TTTEEE_lite_native",
            {"path": str(folder), "dataset_file": str(folder / "plik.dataset")},
        ),
    }


def test_todays_data_agree_with_cobayas_likelihoods(released, store, tmp_path, monkeypatch):
    # cobaya would look for the version files that its own installer leaves.
    monkeypatch.setattr(InstallableLikelihood, "is_installed", classmethod(lambda *a, **k: True))
    theirs = cobaya_likelihoods(store, tmp_path)
    ours = {name: DataSet(name, released(name).terms[:1]) for name in theirs}
    prior, needs = make_prior("2CDM"), needs_of(list(ours.values()))
    params = params_block(prior) | {"A_planck": {"value": "lambda y_cal: y_cal"}}
    params["y_cal"]["drop"] = True
    info = {"params": params, "theory": theory_block(prior, True), "debug": logging.ERROR}
    model = get_model(info | {"likelihood": dict(theirs.values()), "packages_path": str(tmp_path)})
    model.add_requirements(requirements(prior, needs))
    differences = []
    for seed in (1, 2):
        nodes = valid_draws(make_prior("2CDM", w=[-1.2, -0.8]), 1, seed)
        point = {name: nodes[name][0] for name in prior.names} | FIDUCIAL | {"y_cal": 1.001}
        expected = model.loglikes(point, return_derived=False)
        prediction = read_prediction(model.provider, needs, point)
        differences.append([d.log_likelihood(prediction)[0] for d in ours.values()] - expected)
    # Union3 alone keeps the constant of its marginalised offset in cobaya.
    np.testing.assert_allclose(differences[0], differences[1], atol=2e-3)
    np.testing.assert_allclose(np.delete(differences[0], 1), 0, atol=2e-3)
