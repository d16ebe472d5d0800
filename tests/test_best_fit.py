"""The minimiser against scipy's, and the best fits that it finds."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import make_cell, make_prior, make_spec, stored_data
from scipy import stats
from scipy.optimize import minimize
from scipy.special import logsumexp
from wzgrid.inference.best_fit import best_fit
from wzgrid.inference.minimiser import minimise
from wzgrid.inference.misfit import chi_squared_sigma
from wzgrid.inference.objective import Evaluation, FastObjective, Objective
from wzgrid.inference.posterior import Posterior
from wzgrid.inference.run import data_of
from wzgrid.inference.search_space import SearchSpace

DESI = ["desi_dr2", "union3"]
HELD = {"H0": 70, "rdrag": 147}


def mine(w="w0 + wa * (1 - a)", require="", **parameters):
    entry = {"w": w, "parameters": parameters} | ({"require": require} if require else {})
    return {"dark_energy": {"mine": entry}}


def banana(omegam, w0, wa):
    """Residuals whose least squares lie at 0.3, -0.7 and -1."""
    return np.array(
        [(omegam - 0.3 - 0.1 * (w0 + 0.7) ** 2) / 0.01, (w0 + 0.7) / 0.1, wa + 3 * w0 + 3.1]
    )


class Toy(Objective):
    """With residuals, as our likelihoods are, or without, as cobaya's are."""

    def __init__(self, prior, batched, residuals=banana):
        self.prior, self.most_starts, self.calls = prior, None if batched else 4, 0
        self._residuals = residuals

    def __call__(self, points):
        residuals = self._residuals(*(points[name] for name in self.prior.names))
        chi2 = np.where(self.prior.dark_energy.allows(points), (residuals**2).sum(axis=0), np.inf)
        self.calls += len(chi2)
        derived = {"hrd": points["w0"] - points["wa"]}
        return Evaluation(chi2, [] if self.most_starts else [residuals], points | derived)

    def posterior(self):
        points = self.prior.draw(200_000, np.random.default_rng(0))
        found = self(points)
        chi2 = np.where(self.prior.within_limits(found.parameters), found.chi2, np.inf)
        rows, self.calls = np.argsort(chi2)[:2000], 0
        weights = np.exp((chi2.min() - chi2[rows]) / 2)
        columns = found.parameters | {"log_like": -chi2 / 2}
        return {name: x[rows] for name, x in columns.items()}, weights / weights.sum()


@pytest.mark.parametrize("batched", [True, False])
@pytest.mark.parametrize(
    ("require", "top", "limits", "margins"),
    [
        ("", 1, (), lambda w0, wa: [1]),
        ("", -0.9, (), lambda w0, wa: [1]),
        ("w0 + wa > -1", 1, (), lambda w0, wa: [w0 + wa + 1]),
        ("w0 + wa > -1", -0.9, (), lambda w0, wa: [w0 + wa + 1]),
        ("9 * (w0 + 1)**2 + wa**2 < 0.5", 1, (), lambda w0, wa: [0.5 - 9 * (w0 + 1) ** 2 - wa**2]),
        ("w0 < -0.9 and wa > 0.1", 1, (), lambda w0, wa: [-0.9 - w0, wa - 0.1]),
        ("", 1, (("hrd", (-9, -1)),), lambda w0, wa: [wa - w0 - 1]),
    ],
)
def test_the_minimum_is_scipys_along_every_kind_of_edge(batched, require, top, limits, margins):
    prior = make_prior("mine", "late", HELD, **mine(require=require, w0=[-2, top], wa=[-3, 2]))
    toy = Toy(replace(prior, limits=limits), batched)
    found = best_fit(toy, *toy.posterior(), np.random.default_rng(1))
    expected = minimize(
        lambda x: (banana(*x) ** 2).sum(),
        [0.3, -1, 0.3],
        bounds=[p.bounds for p in prior.sampled],
        constraints={"type": "ineq", "fun": lambda x: margins(*x[1:])},
    )
    assert found.point["chi2"][0] == pytest.approx(expected.fun, abs=0.02)
    assert found.spread < 0.02 and toy.calls < 1000


@pytest.mark.parametrize("batched", [True, False])
def test_each_start_keeps_its_own_value_of_a_held_parameter(batched):
    toy = Toy(make_prior("CPL", "late", HELD), batched)
    space, w0 = SearchSpace.around(toy.prior, *toy.posterior()), np.linspace(-1.2, -0.2, 11)
    starts = {"omegam": np.full(11, 0.3), "w0": w0, "wa": np.full(11, -1.0)}
    ends, chi2 = minimise(toy, space, starts, held=["w0"])
    assert ends["w0"] == pytest.approx(w0, abs=1e-12)
    assert chi2 == pytest.approx(((w0 + 0.7) / 0.1) ** 2, abs=0.01)


def test_a_profile_point_matches_an_independent_fit(store, emulator):
    """A separate program on the released files gives 2.04 above the best fit at w0 = -0.85."""
    spec, cell = make_spec("CPL", DESI), make_cell("CPL", DESI)
    objective = FastObjective(Posterior(spec.prior, data_of(spec, stored_data(spec)), emulator))
    space = SearchSpace.around(spec.prior, cell.points(), cell.weights)
    chi2 = minimise(objective, space, cell.points(slice(1)) | {"w0": np.array([-0.85])}, ["w0"])[1]
    assert chi2[0] - cell.best_fit["chi2"] == pytest.approx(2.04, abs=0.02)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_best_fit_is_found_far_out_in_normal_priors(store, seed):
    """A plain numpy fit of CPL to these data has chi^2 = 28.783, 3 and 5 sd out."""
    priors = mine(w0={"normal": [-1, 0.1]}, wa={"normal": [0, 0.2]})
    best = make_cell("mine", DESI, seed=seed, **priors).best_fit
    assert [best["chi2"], best["w0"], best["wa"]] == pytest.approx([28.78, -0.696, -1.0], abs=0.02)


@pytest.mark.parametrize(("mean", "sd"), [(-1.32, 0.04), (-0.68, 0.04), (-2, 0.05)])
def test_a_posterior_far_out_in_a_normal_prior_has_its_whole_evidence(emulator, mean, sd):
    """Against a sum over a fine grid in w. The posteriors lie 7 to 19 sd out."""
    survey = {"kind": "mock", "z": [0.5], "errors": {"H": [0.004]}}
    survey["truth"] = {"H0": 70, "omegam": 0.3}
    config = {"datasets": {"survey": survey}, "fixed": HELD | {"omegam": 0.3}}
    config |= mine("w0", w0={"normal": [mean, sd]})
    w = np.linspace(-3, 0.5, 7001)
    rate = np.sqrt((0.3 * 1.5**3 + 0.7 * 1.5 ** (3 + 3 * w)) / (0.3 * 1.5**3 + 0.7))
    log_posterior = stats.norm.logpdf(w, mean, sd) - ((rate - 1) / 0.004) ** 2 / 2
    assert abs(w[log_posterior.argmax()] - mean) > 6.5 * sd
    cell = make_cell("mine", ["survey"], **config)
    assert cell.ln_z == pytest.approx(logsumexp(log_posterior) + np.log(w[1] - w[0]), abs=0.06)


@pytest.mark.parametrize("count", [1, 2, 4, 34, 600])
@pytest.mark.parametrize("sigma", [-1, 0.01, 3, 8, 30])
def test_a_misfit_follows_the_chi_squared_law(count, sigma):
    chi2 = stats.chi2.isf(stats.norm.sf(sigma), count)
    assert chi_squared_sigma(chi2, count) == pytest.approx(sigma, abs=0.04)
