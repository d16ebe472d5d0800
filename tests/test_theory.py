"""Both theories against plain CAMB and cobaya's likelihoods, and against each other."""

import camb
import numpy as np
import pytest
from helpers import make_prior, valid_draws
from test_released_as_cobaya import cobaya_likelihoods
from wzgrid.core.arrays import batch_of_one
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.basis import PLANCK_2018
from wzgrid.theory.background import Background, inside_prior
from wzgrid.theory.exact import ExactTheory
from wzgrid.theory.fast import FastTheory
from wzgrid.theory.prediction import planck_like_errors
from wzgrid.theory.products import GROWTH, PRIMARY, SPECTRA, Accuracy, Needs, Product

Z = np.array([0.01, 0.05, 0.15, 0.57, 1.3, 2.36, 5.0])
EXPANSION = (Product.DISTANCE, Product.HUBBLE)
DISTANCES = Needs.at(Z, *EXPANSION)
FIDUCIAL = PLANCK_2018 | {"y_cal": 1.0}


@pytest.mark.parametrize(
    ("model", "basis", "nodes"),
    [
        ("LCDM", "acoustic", "z"),
        ("wCDM", "acoustic", "z"),
        ("CPL", "acoustic", "z"),
        ("3CDM", "acoustic", "z"),
        ("3CDM", "acoustic", "a"),
        ("20CDM", "acoustic", "z"),
        ("BA+mnu", "acoustic", "z"),
        ("LCDM+omk", "acoustic", "z"),
        ("2CDM", "late", "z"),
        ("CPL", "late", "z"),
        ("JBP+mnu+omk", "late", "z"),
        ("wCDM+mnu", "densities", "z"),
    ],
)
def test_distances_and_sound_horizon_match_camb_over_the_prior(model, basis, nodes, emulator):
    prior = make_prior(model, basis, nodes=nodes)
    points = valid_draws(prior, 12)
    fast = FastTheory(prior, DISTANCES, emulator).predict(points)
    exact = ExactTheory(prior, DISTANCES).predict(points)
    for product in EXPANSION:
        np.testing.assert_allclose(fast.at(product, Z), exact.at(product, Z), rtol=2e-4)
    np.testing.assert_allclose(fast.parameters["rdrag"], exact.parameters["rdrag"], rtol=2e-4)
    np.testing.assert_allclose(fast.parameters["omegam"], exact.parameters["omegam"], rtol=4e-4)


def plain_camb(point, **settings):
    """CAMB's own theta solver and CPL, with none of our set-up."""
    params = camb.set_params(
        **{name: point[name] for name in ("ombh2", "omch2", "tau", "ns", "wa")},
        cosmomc_theta=point["theta"] / 100,
        As=1e-10 * np.exp(point["logA"]),
        w=point["w0"],
        omk=point.get("omk", 0),
        mnu=point.get("mnu", 0.06),
        num_massive_neutrinos=3 if "mnu" in point else 1,
        dark_energy_model="ppf",
        nnu=3.046,
        **settings,
    )
    return camb.get_results(params)


@pytest.mark.parametrize(
    ("model", "extra", "accuracy", "halofit"),
    [
        ("CPL", {}, Accuracy.PAPER, "takahashi"),
        ("CPL+mnu", {"mnu": 0.0}, Accuracy.STANDARD, "mead2020"),
        ("CPL+mnu+omk", {"mnu": 0.2, "omk": -0.02}, Accuracy.STANDARD, "mead2020"),
    ],
)
def test_both_theories_match_a_plain_camb_call(model, extra, accuracy, halofit, emulator):
    point, z = FIDUCIAL | {"w0": -0.8, "wa": -0.7} | extra, np.array([0.57, 1.3])
    finer = {"Accuracy.IntkAccuracyBoost": 2} if "omk" in extra else {}
    lensed = {"lmax": 2508, "lens_potential_accuracy": 1, "halofit_version": halofit}
    results = plain_camb(point, **lensed, **finer)
    matter = plain_camb(point, redshifts=[1.3, 0.57, 0], kmax=2, WantCls=False)
    spectra = results.get_lensed_scalar_cls(2508, CMB_unit="muK")[:, [0, 3, 1, 2]].T
    potential, errors = results.get_lens_potential_cls(2508)[:, 0], planck_like_errors(spectra)
    expected = {
        Product.DISTANCE: (1 + z) * results.angular_diameter_distance(z),
        Product.HUBBLE: results.hubble_parameter(z),
        Product.SIGMA8: matter.get_sigma8()[1::-1],
        Product.F_SIGMA8: matter.get_fsigma8()[1::-1],
    }
    prior, points = make_prior(model), batch_of_one(point)
    needs = Needs.at(z, *expected) | Needs(spectra=frozenset(SPECTRA), accuracy=accuracy)
    fast = FastTheory(prior, needs, emulator)
    for theory, limit in ((ExactTheory(prior, needs), 0.05), (fast, 0.15)):
        found = theory.predict(points)
        for product, values in expected.items():
            tolerance = 2e-3 if product in GROWTH else 2e-4
            np.testing.assert_allclose(found.at(product, z)[:, 0], values, rtol=tolerance)
        ours = {p: found.spectrum(p)[:, 0] for p in SPECTRA}
        if theory is fast:
            ours = {p: fast.modes[p] @ amplitudes for p, amplitudes in ours.items()}
        misses = (np.array([ours[p] for p in PRIMARY]) - spectra)[:, 2:] / errors[:, 2:]
        assert np.linalg.norm(misses) < limit
        np.testing.assert_allclose(ours[Product.PP][8:401], potential[8:401], rtol=3e-3)


@pytest.mark.parametrize("omk", [-0.15, 0.2])
def test_curvature_and_neutrinos_give_cobayas_own_bao_and_supernova_likelihoods(
    omk, emulator, released, store, tmp_path, monkeypatch
):
    from cobaya import get_model
    from cobaya.likelihoods.base_classes import InstallableLikelihood

    # cobaya would look for the version files that its own installer leaves.
    monkeypatch.setattr(InstallableLikelihood, "is_installed", classmethod(lambda *a, **k: True))
    known, names = cobaya_likelihoods(store, tmp_path), ("desi_dr2", "des_dovekie")
    values = {"ombh2": 0.0222, "H0": 68.0, "mnu": 0.4, "omk": omk}
    settings = {"num_massive_neutrinos": 3, "nnu": 3.046, "dark_energy_model": "ppf"}
    model = get_model(
        {
            "theory": {"camb": {"extra_args": settings}},
            "likelihood": known[names[0]] | known[names[1]],
            "packages_path": str(tmp_path),
            "params": values | {"omch2": 0.115, "w": -0.8, "wa": -0.6, "omegam": None},
        }
    )
    theirs, derived = model.loglikes({})
    point = batch_of_one(values | {"omegam": derived[0], "w0": -0.8, "wa": -0.6})
    prior = make_prior("CPL+mnu+omk", "densities")
    for name, expected in zip(names, theirs, strict=True):
        data = released(name)
        for theory in (ExactTheory(prior, data.needs), FastTheory(prior, data.needs, emulator)):
            found = data.log_likelihood(theory.predict(point))[0]
            assert found == pytest.approx(expected, abs=0.003, rel=3e-4)


def test_a_prediction_never_answers_for_a_neighbouring_redshift(emulator):
    prior = make_prior("LCDM", "late")
    found = FastTheory(prior, DISTANCES, emulator).predict(valid_draws(prior, 2))
    with pytest.raises(WzgridError, match="not asked for distance at z = 0.571"):
        found.at(Product.DISTANCE, np.array([0.571]))
    with pytest.raises(WzgridError, match="not asked for tt"):
        found.spectrum(Product.TT)


@pytest.mark.parametrize("model", ["2CDM", "CPL+omk"])
def test_the_quick_prior_test_agrees_with_solving_for_h0(model):
    prior = make_prior(model, w=[-3, 1], H0=[55, 85])
    points = prior.draw(8000, np.random.default_rng(3))
    background = Background.of(prior, points)
    valid = background.valid & prior.dark_energy.allows(points)
    assert 0.02 < valid.mean() < 0.8
    assert (inside_prior(prior, points) != valid).mean() < 0.001
    hubble = background.hubble_today[valid]
    assert 55 <= hubble.min() < 55.5 and 84.5 < hubble.max() <= 85


def test_both_theories_keep_the_same_closed_universes():
    """Here theta diverges inside the range of H0, as last scattering nears the antipode."""
    prior = make_prior("wCDM+omk", "acoustic", omk=[-0.3, -0.05])
    points, theory = prior.draw(40, np.random.default_rng(5)), ExactTheory(prior, Needs())
    background = Background.of(prior, points)
    assert 5 < background.valid.sum() < 40
    for row, valid in enumerate(background.valid):
        point = {name: float(values[row]) for name, values in points.items()}
        if valid:
            hubble = theory.universe(point).values["H0"]
            assert background.hubble_today[row] == pytest.approx(hubble, rel=5e-4)
        else:
            with pytest.raises(WzgridError, match="no H0"):
                theory.universe(point)


def test_a_point_outside_the_prior_is_an_error_and_not_a_zero_likelihood():
    points = batch_of_one({"ombh2": 0.022, "omch2": 0.1, "theta": 1.05, "w": -2.0})
    with pytest.raises(WzgridError, match="no H0"):
        ExactTheory(make_prior("wCDM", "acoustic"), Needs()).predict(points)


@pytest.mark.parametrize("model", ["CPL", "CPL+mnu+omk"])
def test_the_thermal_history_and_distance_priors_match_plain_camb(model, emulator):
    point = FIDUCIAL | {"w0": -0.8, "wa": -0.7, "ombh2": 0.0228, "tau": 0.08}
    point |= {"mnu": 0.3, "omk": -0.03} if "+" in model else {}
    results = plain_camb(point, lmax=200)
    params, found = results.Params, results.get_derived_params()
    expected = {name: found[name] for name in ("rstar", "DAstar", "zeq", "zstar", "zdrag")}
    bbn = camb.set_params(H0=70, ombh2=point["ombh2"], nnu=3.046)
    expected |= {"YHe": params.YHe, "Y_p": bbn.get_Y_p(), "DHBBN": 1e5 * bbn.get_DH()}
    expected |= {"omnuh2": params.omnuh2, "zrei": params.get_zrei()}
    distance = (1 + found["zstar"]) * results.angular_diameter_distance(found["zstar"])
    expected["R"] = np.sqrt(params.omegam) * params.H0 * distance / 299792.458
    expected["lA"] = np.pi * distance / found["rstar"]
    prior, needs = make_prior(model), Needs(parameters=frozenset(expected))
    for theory in (ExactTheory(prior, needs), FastTheory(prior, needs, emulator)):
        ours = theory.predict(batch_of_one(point)).parameters
        for name, value in expected.items():
            tolerance = {"zrei": 2e-3, "lA": 2e-5}.get(name, 2e-4)
            assert ours[name][0] == pytest.approx(value, rel=tolerance), name


def test_a_curvature_too_small_to_matter_gives_cambs_flat_spectra():
    needs, prior = Needs(spectra=frozenset(PRIMARY)), make_prior("LCDM+omk")
    points = {name: np.full(3, value) for name, value in FIDUCIAL.items()}
    found = ExactTheory(prior, needs).predict(points | {"omk": np.array([0, -1e-5, 1e-5])})
    spectra = np.array([found.spectrum(product) for product in PRIMARY])
    misses = (spectra - spectra[..., :1])[:, 2:] / planck_like_errors(spectra[..., 0])[:, 2:, None]
    assert np.linalg.norm(misses, axis=(0, 1)).max() < 0.015


def test_without_the_cmb_camb_takes_dark_energy_that_dominates_early(emulator):
    prior = make_prior("1CDM", "late", w=[0.3, 2])
    points = valid_draws(prior, 10)
    fast = FastTheory(prior, DISTANCES, emulator).predict(points)
    expected = ExactTheory(prior, DISTANCES).predict(points)
    np.testing.assert_allclose(*(x.at(Product.DISTANCE, Z) for x in (fast, expected)), 2e-4)
