import camb
import numpy as np
import pytest
from helpers import make_prior, valid_draws
from wzgrid.core.errors import WzgridError
from wzgrid.core.paths import SHIPPED_EMULATOR
from wzgrid.coverage import Coverage
from wzgrid.data.mock import FIDUCIAL
from wzgrid.theory.background import Background, inside_prior
from wzgrid.theory.emulator import FastTheory
from wzgrid.theory.exact import ExactTheory
from wzgrid.theory.prediction import Needs, planck_like_errors
from wzgrid.theory.regression import Regression

Z = np.array([0.01, 0.05, 0.15, 0.57, 1.3, 2.36, 5.0])


@pytest.mark.parametrize(
    ("model", "base", "nodes"),
    [
        ("LCDM", "acoustic", "z"),
        ("wCDM", "acoustic", "z"),
        ("CPL", "acoustic", "z"),
        ("3CDM", "acoustic", "z"),
        ("3CDM", "acoustic", "a"),
        ("20CDM", "acoustic", "z"),
        ("2CDM", "late", "z"),
        ("CPL", "late", "z"),
    ],
)
def test_distances_and_sound_horizon_match_camb_over_the_prior(model, base, nodes, emulator):
    prior, needs = make_prior(model, base, nodes=nodes), Needs(Z, Z)
    points = valid_draws(prior, 20)
    fast = FastTheory(prior, needs, emulator).predict(points)
    exact = ExactTheory(prior, needs).predict(points)
    np.testing.assert_allclose(fast.distances, exact.distances, rtol=2e-4)
    np.testing.assert_allclose(fast.rates, exact.rates, rtol=2e-4)
    np.testing.assert_allclose(fast.parameters["rdrag"], exact.parameters["rdrag"], rtol=2e-4)
    np.testing.assert_allclose(fast.parameters["omegam"], exact.parameters["omegam"], rtol=4e-4)


def test_both_theories_match_a_plain_camb_call(emulator):
    """CAMB's own theta solver and CPL, with none of our set-up."""
    point = FIDUCIAL | {"w0": -0.8, "wa": -0.7}
    params = camb.set_params(
        **{name: point[name] for name in ("ombh2", "omch2", "tau", "ns", "wa")},
        cosmomc_theta=point["theta"] / 100,
        As=1e-10 * np.exp(point["logA"]),
        w=point["w0"],
        dark_energy_model="ppf",
        nnu=3.046,
        lmax=2508,
        lens_potential_accuracy=1,
        halofit_version="takahashi",
    )
    by_column = camb.get_results(params).get_lensed_scalar_cls(2508, CMB_unit="muK")
    expected = by_column[2:, [0, 3, 1]].T.ravel()
    prior, needs = make_prior("CPL"), Needs(spectra=True)
    points = {name: np.array([value]) for name, value in point.items()}
    exact = ExactTheory(prior, needs).predict(points).spectra[:, 0]
    fast = emulator.modes @ FastTheory(prior, needs, emulator).predict(points).spectra[:, 0]
    errors = planck_like_errors(expected)
    assert np.linalg.norm((exact - expected) / errors) < 0.05
    assert np.linalg.norm((fast - expected) / errors) < 0.1


def test_the_quick_prior_test_agrees_with_solving_for_h0():
    prior = make_prior("2CDM", w=[-3, 1], H0=[55, 85])
    points = prior.draw(4000, np.random.default_rng(3))
    background = Background.of(prior, points)
    assert 0.2 < background.valid.mean() < 0.8
    assert (inside_prior(prior, points) != background.valid).mean() < 0.001
    hubble = background.hubble_today[background.valid]
    assert 55 <= hubble.min() < 55.5 and 84.5 < hubble.max() <= 85


def test_a_point_outside_the_prior_is_an_error_and_not_a_zero_likelihood():
    prior = make_prior("wCDM", "acoustic")
    points = {"ombh2": 0.022, "omch2": 0.1, "theta": 1.05, "w": -2.0}
    with pytest.raises(WzgridError, match="no H0"):
        ExactTheory(prior, Needs()).predict({k: np.array([v]) for k, v in points.items()})


def test_the_emulator_knows_where_it_was_not_trained(emulator):
    points = {name: np.full(4, value) for name, value in FIDUCIAL.items()}
    points |= {"w0": np.full(4, -1.0), "w1": np.array([-1, -1, -1, 0.2])}
    points["omch2"][1], points["tau"][2] = 0.145, 0.35
    theory = FastTheory(make_prior("tCDM"), Needs(spectra=True), emulator)
    assert theory.covers(points).tolist() == [True, False, False, False]


def test_the_shipped_emulator_is_small_and_trained_on_the_default_coverage(emulator):
    assert SHIPPED_EMULATOR.stat().st_size < 5e6
    trained = emulator.provenance["coverage"]
    base = {name: tuple(pair) for name, pair in trained["base"].items()}
    ranges = {name: tuple(pair) for name, pair in trained.items() if name != "base"}
    assert Coverage(**ranges, base=base) == Coverage()


def test_regression_recovers_a_sparse_cubic():
    x, fresh = np.random.default_rng(4).normal(size=(2, 3, 300))

    def cubic(v):
        return np.array([2 + v[0] * v[1] ** 2 - 3 * v[2]])

    fitted = Regression.fit(x, cubic(x), 12, np.ones(300))
    np.testing.assert_allclose(fitted(fresh), cubic(fresh), atol=1e-3)


def test_without_the_cmb_camb_takes_dark_energy_that_dominates_early(emulator):
    prior, needs = make_prior("1CDM", "late", w=[0.3, 2]), Needs(Z, Z)
    points = valid_draws(prior, 10)
    fast = FastTheory(prior, needs, emulator).predict(points)
    np.testing.assert_allclose(
        fast.distances, ExactTheory(prior, needs).predict(points).distances, 2e-4
    )
