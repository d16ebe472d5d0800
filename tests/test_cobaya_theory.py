"""The fast theory in a user's own cobaya input, against cobaya's CAMB."""

import re

import cobaya_files
import numpy as np
import pytest
from cobaya.cosmo_input import create_input
from cobaya.log import LoggedError
from cobaya.model import get_model
from cobaya.run import run
from cobaya.yaml import yaml_load
from wzgrid.core.paths import ROOT
from wzgrid.theory.prediction import planck_like_errors

FAST = "wzgrid.theory.cobaya.FastCAMB"
EARLY = {"ombh2": 0.0224, "omch2": 0.119}
PRIMORDIAL = {"As": 2.1e-9, "ns": 0.966, "tau": 0.056}
DERIVED = dict.fromkeys(["omegam", "omega_de", "rdrag", "thetastar", "zstar", "age"])
DERIVED |= dict.fromkeys(["rstar", "DAstar", "zeq", "omnuh2", "YHe", "Y_p", "DH"])
Z = [0.1, 0.7, 2.3]
DISTANCES = ("Hubble", "angular_diameter_distance", "comoving_radial_distance")
CAMB_OPTIONS = {"dark_energy_model": "ppf", "nnu": 3.046, "num_massive_neutrinos": 1}


def evaluated(theory, params, requires=None, **options):
    likelihood = {"x": {"external": "lambda _self: 0", "requires": requires or ["H0"]}}
    block = {theory: {"extra_args": CAMB_OPTIONS | options}}
    model = get_model({"theory": block, "likelihood": likelihood, "params": params})
    log_like, derived = model.loglike({})
    return (
        log_like,
        dict(zip(model.parameterization.derived_params(), derived, strict=False)),
        model.provider,
    )


@pytest.mark.parametrize(
    ("params", "options"),
    [
        ({"H0": 68}, {}),
        ({"cosmomc_theta": 0.010409, "H0": None, "w": -0.8, "wa": -0.7}, {}),
        ({"H0": 64, "omk": -0.02, "mnu": 0.2}, {"num_massive_neutrinos": 3}),
        ({"H0": 70, "omk": 0.05, "w": -1.2}, {}),
    ],
)
def test_distances_and_derived_parameters_are_cambs(params, options):
    requires = {name: {"z": Z} for name in DISTANCES}
    (_, ours, fast), (_, theirs, camb) = (
        evaluated(theory, EARLY | DERIVED | params, requires, **options)
        for theory in (FAST, "camb")
    )
    assert ours == pytest.approx(theirs, rel=2e-4)
    for name in DISTANCES:
        found, expected = (getattr(one, f"get_{name}")(Z) for one in (fast, camb))
        np.testing.assert_allclose(found, expected, rtol=1e-4)
    assert fast.get_Hubble(0.7, "1/Mpc") == pytest.approx(camb.get_Hubble(0.7, "1/Mpc"), rel=1e-4)


def test_spectra_and_growth_are_cambs():
    requires = {"Cl": dict.fromkeys(["tt", "te", "ee", "pp"], 2500), "fsigma8": {"z": Z}}
    params = EARLY | PRIMORDIAL | {"H0": 66, "w": -0.8, "wa": -0.6, "sigma8": None}
    options = {"halofit_version": "mead2020", "lens_potential_accuracy": 1, "lmax": 2508}
    (_, ours, fast), (_, theirs, camb) = (
        evaluated(theory, params, requires, **options) for theory in (FAST, "camb")
    )
    assert ours == pytest.approx(theirs, rel=1e-3)
    np.testing.assert_allclose(fast.get_fsigma8(Z), camb.get_fsigma8(Z), rtol=2e-3)
    found, expected = (
        np.array([one.get_Cl(ell_factor=True)[name][:2501] for name in ("tt", "te", "ee", "bb")])
        for one in (fast, camb)
    )
    assert np.sum(((found - expected) / planck_like_errors(expected).clip(1e-9))[:, 2:] ** 2) < 0.5
    for arguments in ({}, {"units": "K2"}, {"units": "1", "ell_factor": True}):
        for name in ("tt", "pp"):
            found, expected = (one.get_Cl(**arguments)[name][8:400] for one in (fast, camb))
            np.testing.assert_allclose(found, expected, rtol=5e-3)


SPECTRUM = {"Cl": {"tt": 2000}}
WHOLE = EARLY | PRIMORDIAL | {"H0": 68}


@pytest.mark.parametrize(
    ("params", "requires", "options", "message"),
    [
        (WHOLE | {"omch2": 0.25}, SPECTRUM, {}, "omch2 = 0.25.* outside its coverage"),
        (WHOLE | {"ns": 0.8}, SPECTRUM, {}, "outside its coverage"),
        (WHOLE | {"H0": 150}, SPECTRUM, {}, "outside its coverage"),
        (EARLY | {"H0": 68, "ombh2": 0.3, "rdrag": None}, None, {}, "outside its coverage"),
        (WHOLE | {"mnu": 0.3}, SPECTRUM, {}, "num_massive_neutrinos: 3"),
        (WHOLE, SPECTRUM, {"nnu": 3.5}, "nnu is always"),
        (WHOLE, SPECTRUM, {"Alens": 1.2}, "cannot have Alens"),
        (WHOLE | {"nrun": 0.01}, SPECTRUM, {}, "nrun is always 0"),
        (WHOLE, SPECTRUM, {"lens_potential_accuracy": 0}, "cannot have lens_potential"),
        (WHOLE, SPECTRUM, {"halofit_version": "mead2016"}, "cannot have halofit"),
        (WHOLE, {"Cl": {"tp": 100}}, {}, "cannot supply Cl tp"),
        (WHOLE, {"Pk_grid": {"z": [0], "k_max": 1}}, {}, "Pk_grid"),
        (EARLY | {"H0": 68}, SPECTRUM, {}, "needs the parameter As"),
    ],
)
def test_what_it_cannot_do_is_an_error_and_no_zero_likelihood(params, requires, options, message):
    with pytest.raises(LoggedError, match=message):
        evaluated(FAST, params, requires, **options)


@pytest.mark.parametrize("params", [{"H0": 68, "w": -0.5, "wa": 1}, {"cosmomc_theta": 0.02}])
def test_it_rejects_the_points_that_camb_rejects(params):
    for theory in (FAST, "camb"):
        assert evaluated(theory, EARLY | params, {"Hubble": {"z": Z}})[0] == -np.inf


def test_get_cl_has_the_keys_of_cambs_at_one_length():
    for asked in ({"ee": 29}, {"tt": 1000, "bb": 300}, {"pp": 2000}):
        provider = evaluated(FAST, WHOLE, {"Cl": asked})[2]
        found = provider.get_Cl()
        assert found.keys() == {"ell", "tt", "te", "et", "ee", "bb", *asked}
        assert {len(values) for values in found.values()} == {max(asked.values()) + 1}
        assert np.isfinite(list(found.values())).all()
        assert provider.get_Cl(ell_factor=True)["tt"][20] == pytest.approx(900, rel=0.05)


def test_lensing_alone_reaches_beyond_the_lensed_spectra():
    found = evaluated(FAST, WHOLE | {"tau": 0.7}, {"Cl": {"pp": 400}})[2].get_Cl()
    assert np.isfinite(found["pp"]).all() and np.isnan(found["tt"]).all()


def test_a_stray_point_goes_to_camb_but_many_stop_the_run():
    likelihood = {"x": {"external": "lambda _self: 0", "requires": SPECTRUM}}
    params = WHOLE | {
        "ns": {"prior": [0, 2]},
        "tau": 0.06,
        "w": -1.02,
        "sigma8": None,
        "zrei": None,
    }
    options = CAMB_OPTIONS | {"lens_potential_accuracy": 1, "lmax": 2508}
    fast, camb = (
        get_model(
            {"theory": {t: {"extra_args": options}}, "likelihood": likelihood, "params": params}
        )
        for t in (FAST, "camb")
    )
    for tilt in np.linspace(0.96, 0.97, 10):
        fast.loglike({"ns": tilt})
    ours, theirs = (model.loglike({"ns": 0.5})[1] for model in (fast, camb))
    assert ours == pytest.approx(theirs, rel=1e-3)
    found, expected = (model.provider.get_Cl()["tt"][:2001] for model in (fast, camb))
    np.testing.assert_allclose(found, expected, rtol=1e-3)
    with pytest.raises(LoggedError, match="outside its coverage"):
        fast.loglike({"ns": 0.51})


def test_settings_and_parameters_that_equal_ours_are_accepted():
    requires, held = {"Cl": {"pp": 400}}, {"Alens": 1, "nrun": 0, "r": 0}
    act = {"lens_potential_accuracy": 8, "lens_margin": 2050, "lAccuracyBoost": 1.2, "kmax": 10}
    plain, same, finer, finest = (
        evaluated(FAST, WHOLE | params, requires, **options)[2].get_Cl()["pp"]
        for params, options in [
            ({}, {}),
            (held, {"AccuracyBoost": 1, "TCMB": 2.7255, "nonlinear": True}),
            ({}, {"lens_potential_accuracy": 8}),
            ({}, act),
        ]
    )
    assert (plain == same).all() and (finer == finest).all() and (plain != finer).any()


def test_acts_own_lensing_likelihood_runs_as_it_does_on_camb(store, tmp_path):
    folder = tmp_path / "data" / "ACT_dr6_likelihood" / "v1.2"
    folder.mkdir(parents=True)
    for name in ("clkk_bandpowers_act", "binning_matrix_act", "covmat_act", "covmat_act_cmbmarg"):
        (folder / f"{name}.txt").symlink_to(store(f"{name}.txt"))
    likelihood = {"act_dr6_lenslike.ACTDR6LensLike": {"lens_only": True}}
    options = CAMB_OPTIONS | {"lens_potential_accuracy": 4, "lens_output_margin": 1250}
    info = {"likelihood": likelihood, "params": WHOLE | {"w": -0.9}, "packages_path": str(tmp_path)}
    with pytest.warns(UserWarning, match="Hartlap"):
        models = [
            get_model(info | {"theory": {t: {"extra_args": options}}}) for t in (FAST, "camb")
        ]
    ours, theirs = (model.loglike({}, return_derived=False) for model in models)
    assert ours == pytest.approx(theirs, abs=0.03)


@pytest.mark.parametrize("preset", ["planck_2018_camb", "planck_NPIPE_CamSpec_camb"])
def test_cobayas_preset_for_planck_needs_only_the_theorys_name(preset):
    info = create_input(preset=preset, dark_energy="de_w_wa")
    # In place of Planck's likelihoods, whose files are not at hand, one that asks what they do.
    requires = {"Cl": dict.fromkeys(["tt", "te", "ee", "bb", "pp"], 2508)}
    info["likelihood"] = {"x": {"external": "lambda _self: 0", "requires": requires}}
    point = EARLY | {"logA": 3.05, "ns": 0.966, "tau": 0.056, "theta_MC_100": 1.041}
    ours, theirs = (
        get_model(info | {"theory": {theory: info["theory"]["camb"]}}).logposterior(
            point | {"w": -0.8, "wa": -0.6}, as_dict=True
        )["derived"]
        for theory in (FAST, "camb")
    )
    assert {"YHe", "Y_p", "DHBBN", "zrei"} < ours.keys()
    assert ours == pytest.approx(theirs, rel=2e-3)


def test_the_manuals_input_runs_as_it_does_on_camb(store, tmp_path):
    cobaya_files.install(store, tmp_path)
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/cobaya.md").read_text(), re.DOTALL)
    (text,) = (block for block in blocks if FAST in block)
    point = {"H0": 66, "omch2": 0.12, "ombh2": 0.0222, "w": -0.8, "wa": -0.6}
    found = []
    for theory in (FAST, "camb"):
        info = yaml_load(text.replace(FAST, theory))
        info |= {"sampler": {"evaluate": {"override": point}}, "packages_path": str(tmp_path)}
        found.append(run(info)[1].products()["sample"]["chi2"].iloc[0])
    assert found[0] == pytest.approx(found[1], abs=0.05)
