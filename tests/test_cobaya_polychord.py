"""Data sets of kind cobaya on PolyChord's routes, without PolyChord itself."""

import numpy as np
import pytest
import yaml
from cobaya.likelihood import Likelihood
from cobaya_files import EXACT, mine
from helpers import make_cell, make_spec, stored_data
from scipy import stats
from scipy.special import logsumexp
from wzgrid.core.paths import ROOT
from wzgrid.cosmology.basis import PLANCK_2018
from wzgrid.inference.polychord.dead_points import DeadPoints, named_columns
from wzgrid.inference.polychord.inputs import blocking_of, build_model, model_info
from wzgrid.inference.polychord.problem import Problem
from wzgrid.inference.run import data_of
from wzgrid.inference.weights import from_logs
from wzgrid.study.validation import study_from


def test_camb_serves_what_the_fast_theory_lacks(tmp_path):
    power = "lambda _self: _self.provider.get_Pk_grid(nonlinear=False)[2].max()"
    requires = {"Pk_grid": {"z": [0], "k_max": 1, "nonlinear": False}}
    config = mine({"x": {"external": power, "requires": requires}}) | EXACT
    spec = make_spec("LCDM", ["mine"], **config)
    model = build_model(model_info(spec, data_of(spec, stored_data(spec)), tmp_path))
    # The linear spectrum peaks at 2.5e4 (Mpc / h)^3.
    assert model.loglike(PLANCK_2018)[0] == pytest.approx(2.5e4 / 0.674**3, rel=0.05)


class CalibratedBand(Likelihood):
    """Stands in for plik, with its calibration and a foreground."""

    params = {
        "A_planck": {"prior": {"dist": "norm", "loc": 1, "scale": 0.0025}},
        "A_sz": {"prior": {"min": 0, "max": 10}},
    }
    speed = 50

    def get_requirements(self):
        return {"Cl": {"tt": 2508}}

    def logp(self, A_planck, A_sz, **_):
        return self.provider.get_Cl(ell_factor=True)["tt"][220] / A_planck**2 + A_sz


def test_the_plik_config_ties_the_calibration_and_samples_foregrounds_fast(tmp_path):
    config = yaml.safe_load((ROOT / "config" / "exact_plik.yaml").read_text())
    config["datasets"]["plik"]["likelihood"] = {"band": {"external": CalibratedBand}}
    spec = study_from(config | {"always": ["plik"]}).spec("LCDM", "plik")
    model = build_model(model_info(spec, data_of(spec, stored_data(spec)), tmp_path))
    fastest = {name for factor, block in blocking_of(model) if factor > 3 for name in block}
    assert fastest == {"y_cal", "A_sz"}
    peak, scaled = (model.loglike(PLANCK_2018 | {"y_cal": y, "A_sz": 0})[0] for y in (1, 1.01))
    assert 5500 < peak < 6000 and scaled == pytest.approx(peak / 1.01**2)


@pytest.mark.parametrize(("name", "parameter"), [("jla", "alpha_jla"), ("plik", "A_sz")])
def test_a_worked_config_is_planned_before_its_data_are_installed(
    tmp_path, monkeypatch, name, parameter
):
    monkeypatch.setenv("COBAYA_PACKAGES_PATH", str(tmp_path))
    study = study_from(yaml.safe_load((ROOT / "config" / f"exact_{name}.yaml").read_text()))
    assert parameter in study.spec("2CDM", study.fullest[0]).prior.names


def integrated(problem, size=256):
    """What a perfect PolyChord would report, and the share of its box that it would see."""
    box = problem.box
    rows = stats.qmc.scale(stats.qmc.Sobol(len(box.names), seed=1).random(size), *box.bounds.T)
    heights = np.array(list(map(problem.height, rows)))
    order = np.argsort(heights)[np.isneginf(heights).sum() :]
    rows, heights = rows[order], heights[order]
    results = zip(rows, map(problem.model.logposterior, rows), strict=True)
    table = np.array([[*x, *r.derived, *r.logpriors, *r.loglikes] for x, r in results])
    ln_z, weights = logsumexp(heights) - np.log(len(heights)), from_logs(heights)
    columns = named_columns(problem.row_names, table)
    return DeadPoints(ln_z, 0.0, ln_z, columns, weights / weights.sum(), size)


@pytest.mark.parametrize("theory", ["emulator", "camb"])
def test_every_kind_of_prior_is_normalised_as_under_the_default_sampler(tmp_path, emulator, theory):
    """A cut normal prior, a `prior` block with a constant, and a likelihood with a zero region."""
    model = {"w": "w0", "parameters": {"w0": {"normal": [-1, 0.1]}}, "require": "w0 < -0.9"}
    rate = "lambda b, _self: -((_self.provider.get_Hubble(1.0)[0] + b - 120) / 4)**2 / 2"
    likelihood = {"x": {"external": rate, "requires": {"Hubble": {"z": [1.0]}}}}
    likelihood["wall"] = "lambda b: 0 if b < 4 else -np.inf"
    params = {"b": {"prior": {"min": -8, "max": 8}}, "twice": {"derived": "lambda b: 2 * b"}}
    config = mine(likelihood, params=params, prior={"p": "lambda b: 3 - b**2 / 18"})
    config |= {"dark_energy": {"own": model}, "fixed": {"omegam": 0.3, "H0": 70, "rdrag": 147}}
    expected = make_cell("own", ["mine"], **config)

    spec = make_spec("own", ["mine"], sampler="polychord", theory=theory, **config)
    data = data_of(spec, stored_data(spec))
    problem = Problem(spec, data, emulator, model_info(spec, data, tmp_path))
    found = problem.cell(integrated(problem), 12 / 16, 0.0, "none")
    assert found.ln_z == pytest.approx(expected.ln_z, abs=0.04)
    assert found.samples.keys() == expected.samples.keys()
    assert found.best_fit["chi2"] == pytest.approx(expected.best_fit["chi2"], abs=0.02)
    mean = expected.diagnostics["mean_ln_l"]
    assert found.diagnostics["mean_ln_l"] == pytest.approx(mean, abs=0.04)
