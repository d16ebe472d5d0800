"""The fast theory in a user's own cobaya input, against cobaya's CAMB."""

import re

import cobaya_files
import numpy as np
import pytest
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
        (WHOLE | {"nrun": 0.01}, SPECTRUM, {}, "nrun"),
        (WHOLE, {"Cl": {"bb": 100}}, {}, "cannot supply Cl bb"),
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
