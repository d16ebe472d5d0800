import numpy as np
import pytest
from helpers import PAPER, evidence, make_cell, make_prior, make_spec
from scipy import stats
from wzgrid.core.errors import WzgridError
from wzgrid.inference.importance.sampler import adapt, integrate
from wzgrid.inference.narrow import narrowed
from wzgrid.inference.posterior import Posterior, prior_volume
from wzgrid.inference.weights import effective_size, from_logs, pareto_k, thinned


class Gaussians:
    """A sum of round Gaussians on the unit cube, whose evidence is a product of error functions."""

    amplitudes = np.empty(0, int)
    slopes = np.empty((2, 0), int)

    def __init__(self, modes, loose, rugged=False):
        self.modes, self.loose, self.rugged = modes, np.array(loose), rugged
        self.extents = np.tile([[0.5], [12**-0.5]], len(loose))

    def trends(self, unit):
        return unit[self.loose]

    def evaluate(self, unit):
        logs = [
            np.log(share) + stats.norm.logpdf(unit, np.array(centre)[:, None], width).sum(axis=0)
            for share, centre, width in self.modes
        ]
        inside = ((unit >= 0) & (unit <= 1)).all(axis=0)
        return np.where(inside, 0, -np.inf), np.logaddexp.reduce(logs)

    def masses(self):
        return np.array(
            [
                share * np.prod(stats.norm.cdf(1, centre, width) - stats.norm.cdf(0, centre, width))
                for share, centre, width in self.modes
            ]
        )


CASES = {
    "narrow": Gaussians([(1, [0.3] * 7, 0.002)], [False] * 7),
    "bimodal": Gaussians([(0.8, [0.25] * 4, 0.02), (0.2, [0.7] * 4, 0.03)], [True] * 4),
    "edge": Gaussians([(1, [0, 1.05, 0.5, -0.02], 0.04)], [False, True, True, True]),
    "needles": Gaussians(
        [(0.9, [0.4] * 3, 0.1), (0.05, [0.9, 0.1, 0.8], 0.012), (0.05, [0.1, 0.85, 0.9], 0.012)],
        [True] * 3,
        rugged=True,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_closed_form_evidences(case):
    target = CASES[case]
    estimates = [integrate(target, np.random.default_rng(s), 10_000, 10**7) for s in range(4)]
    for estimate in estimates:
        assert estimate.ln_z == pytest.approx(
            np.log(target.masses().sum()), abs=4 * estimate.ln_z_err
        )
        assert estimate.ln_z_err < 0.011 and estimate.pareto_k < 0.7
        assert effective_size(estimate.weights) >= 10_000
        if case == "bimodal":
            assert estimate.weights @ (estimate.x[0] > 0.5) == pytest.approx(0.2, abs=0.015)


def test_a_cell_that_does_not_converge_fails():
    with pytest.raises(WzgridError, match="Not converged"):
        integrate(CASES["bimodal"], np.random.default_rng(0), 10_000, 5000)


@pytest.mark.parametrize("shape", [-0.3, 0.3, 0.9])
def test_pareto_k_recovers_the_tail(shape):
    weights = stats.genpareto(shape).rvs((20, 100_000), random_state=1)
    assert np.mean(list(map(pareto_k, weights))) == pytest.approx(shape, abs=0.04)


def test_thinning_keeps_means():
    rng = np.random.default_rng(0)
    weights = rng.exponential(size=200_000)
    rows, kept = thinned(weights, 2.0, rng.random(len(weights)))
    assert len(rows) < len(weights) / 2
    assert kept.sum() == pytest.approx(weights.sum(), rel=0.01)
    assert kept @ weights[rows] == pytest.approx(weights @ weights, rel=0.01)


@pytest.mark.parametrize("model", ["2CDM", "8CDM"])
def test_the_transport_inverts_and_knows_its_jacobian(model, summary, emulator):
    rng = np.random.default_rng(0)
    posterior = Posterior(make_prior(model, "late"), [summary("jla")], emulator)
    transport = adapt(posterior, rng)[0].transport
    assert len(transport.measurements)
    x = rng.normal(size=(len(posterior.loose), 1))
    unit, stretch = transport.forward(x)
    back, same = transport.inverse(unit)
    np.testing.assert_allclose([*back[:, 0], *same], [*x[:, 0], *stretch], atol=2e-5)
    steps = 1e-6 * np.eye(len(x))
    jacobian = (transport.forward(x + steps)[0] - transport.forward(x - steps)[0]) / 2e-6
    assert np.linalg.slogdet(jacobian)[1] == pytest.approx(stretch[0], abs=1e-4)


@pytest.mark.slow
def test_errors_are_honest_and_match_a_long_run_with_nodes_from_the_prior(released, emulator):
    posterior = Posterior(make_prior("3CDM"), list(map(released, PAPER)), emulator)
    runs = [integrate(posterior, np.random.default_rng(s), 15_000, 10**7) for s in range(14)]
    ln_z, errors = np.array([(run.ln_z, run.ln_z_err) for run in runs]).T
    assert 0.6 < ln_z.std(ddof=1) / errors.mean() < 1.5

    rng, tight = np.random.default_rng(99), ~posterior.loose
    base, weights = runs[0].x[tight], runs[0].weights
    gaussian = stats.multivariate_normal(base @ weights, 1.4 * np.cov(base, aweights=weights))
    logs = []
    for _ in range(40):
        unit = rng.random((len(tight), 50_000))
        unit[tight] = gaussian.rvs(50_000, random_state=rng).T
        logs.append(sum(posterior.evaluate(unit)) - gaussian.logpdf(unit[tight].T))
    logs = np.concatenate(logs)
    assert effective_size(from_logs(logs)) > 10_000
    assert ln_z.mean() == pytest.approx(np.logaddexp.reduce(logs) - np.log(len(logs)), abs=0.03)


def test_the_papers_bayes_factors_match_an_independent_prototype(released, emulator):
    data = list(map(released, PAPER))
    prototype = {"wCDM": -2.72, "tCDM": -2.50, "1CDM": -2.90, "2CDM": -3.04, "3CDM": -3.14}
    lcdm = evidence(make_prior("LCDM"), data, emulator)
    ours = {model: evidence(make_prior(model), data, emulator) - lcdm for model in prototype}
    assert ours == pytest.approx(prototype, abs=0.08)


@pytest.mark.parametrize(
    ("names", "delta_chi2", "ln_bayes"),
    [
        (["desi_dr2"], -4.7, -1.47),
        (["desi_dr2", "union3"], -10.1, 0.25),
        (["desi_dr2", "pantheon_plus"], -4.9, -2.77),
    ],
)
def test_cpl_matches_ong_yallup_and_handley(store, names, delta_chi2, ln_bayes):
    lcdm, cpl = (make_cell(model, names) for model in ("LCDM", "CPL"))
    assert cpl.best_fit["chi2"] - lcdm.best_fit["chi2"] == pytest.approx(delta_chi2, abs=0.3)
    assert cpl.ln_z - lcdm.ln_z == pytest.approx(ln_bayes, abs=0.4)


def test_the_cpl_prior_is_renormalised_by_its_area():
    volume, error = prior_volume(make_prior("CPL", "late"), np.random.default_rng(0))
    assert volume == pytest.approx(1 - 4.5 / 20, rel=4 * error) and error < 0.0035


def test_cutting_a_cell_equals_sampling_the_narrower_prior():
    names, narrow = ["jla_summary"], {"w": [-1.4, -0.5]}
    wide, sampled = make_cell("wCDM", names), make_cell("wCDM", names, priors=narrow)
    cut = narrowed(wide, make_spec("wCDM", names, priors=narrow))
    assert cut.ln_z == pytest.approx(sampled.ln_z, abs=4 * np.hypot(cut.ln_z_err, sampled.ln_z_err))
    for invalid in ([-2.5, -0.5], [-1.02, -0.98]):
        assert narrowed(wide, make_spec("wCDM", names, priors={"w": invalid})) is None


def test_a_posterior_beyond_the_emulators_training_is_marked_and_still_has_its_best_fit():
    cell = make_cell("LCDM", ["planck2015_summary"], fixed={"tau": 0.39})
    assert cell.diagnostics["outside"] > 0.5 and cell.diagnostics["chi2_spread"] < 1


def test_bounds_on_the_calibration_cut_its_posterior_and_renormalise_its_prior():
    names = ["planck2015_summary"]
    whole, cut = make_cell("LCDM", names), make_cell("LCDM", names, priors={"y_cal": [1, 1.1]})
    assert cut.samples["y_cal"].min() >= 1 > whole.samples["y_cal"].min()
    kept = whole.weights @ (whole.samples["y_cal"] > 1)
    assert cut.ln_z - whole.ln_z == pytest.approx(np.log(kept / 0.5), abs=0.035)


def test_the_best_fit_of_three_nodes_is_the_same_on_every_seed(store):
    cells = [make_cell("3CDM", ["desi_dr2", "union3"], seed=seed) for seed in (1, 2, 3, 4)]
    lcdm = make_cell("LCDM", ["desi_dr2", "union3"]).best_fit["chi2"]
    assert [cell.best_fit["chi2"] - lcdm for cell in cells] == pytest.approx([-17.1] * 4, abs=0.1)
    assert all(cell.diagnostics["chi2_spread"] < 0.1 for cell in cells)


def test_restarts_that_disagree_say_so(store):
    assert make_cell("10CDM", ["union3"]).diagnostics["chi2_spread"] > 0.1


@pytest.mark.parametrize(("other", "least"), [("bbn", 0.015), ("union3", 0.05)])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_thin_ridge_at_the_end_of_a_formulas_prior_is_found_at_once(store, seed, other, least):
    priors = {"w0": [-3, 1], "wa": {"normal": [0, 1]}}
    own = {
        "mine": {"w": "w0 + wa * z**2 / (1 + z**2)", "parameters": priors, "require": "w0 + wa < 0"}
    }
    budget = {"max_calls": 1_000_000}
    cell = make_cell("mine", ["desi_dr2", other], dark_energy=own, seed=seed, importance=budget)
    assert cell.weights @ (cell.samples["omegam"] < 0.25) > least


@pytest.mark.slow
def test_twenty_bins_and_ten_parameters_converge_to_one_evidence_on_two_seeds(store):
    priors = {f"c{i}": [-1, 1] for i in range(10)}
    waves = "-1 + " + " + ".join(f"c{i} * cos({i} * pi * (1 - a))" for i in range(10))
    for entry in ({"bins": np.linspace(0.1, 2.4, 19)}, {"w": waves, "parameters": priors}):
        config = {"dark_energy": {"mine": entry}, "importance": {"max_calls": 2_000_000}}
        one, other = (make_cell("mine", ["desi_dr2", "union3"], seed=s, **config) for s in (1, 2))
        assert one.ln_z == pytest.approx(other.ln_z, abs=4 * np.hypot(one.ln_z_err, other.ln_z_err))


@pytest.mark.parametrize("model", ["1CDM", "2CDM"])
def test_the_ridge_where_dark_energy_mimics_matter_is_found(released, emulator, model):
    """Against plain draws from the prior, with H0 r_d integrated in closed form."""
    prior, data, rng = make_prior(model, "late"), released("desi_dr2"), np.random.default_rng(0)
    posterior, (term,), batches = Posterior(prior, [data], emulator), data.terms, []
    for _ in range(400):
        points = prior.draw(4096, rng) | {"H0": np.full(4096, 68.0), "rdrag": np.full(4096, 150.0)}
        shape = term.matrix @ term.observable(posterior.theory.predict(points)) * (68 * 150)
        curvature, overlap = (shape**2).sum(axis=0), term.data @ shape
        product = curvature / overlap
        span = np.log(np.minimum(200, product / 20) / np.maximum(100, product / 100))
        peak = np.exp((overlap**2 / curvature - term.data @ term.data) / 2)
        width = product**2 * np.sqrt(2 * np.pi / curvature)
        batches.append([peak * width * np.maximum(span, 0) / (80 * 100), points["omegam"]])
    weights, omegam = np.hstack(batches)
    estimate = integrate(posterior, rng, 15_000, 10**7)
    error = np.hypot(effective_size(weights) ** -0.5, estimate.ln_z_err)
    assert estimate.ln_z == pytest.approx(np.log(weights.mean()), abs=3 * error)
    on_ridge = estimate.weights @ (posterior.transform(estimate.x)[0]["omegam"] < 0.2)
    assert on_ridge == pytest.approx(np.average(omegam < 0.2, weights=weights), abs=0.01)


def test_data_that_nothing_fits_are_marked():
    rulers = {
        name: {"kind": "gaussian", "parameter": "H0", "mean": mean, "sd": 1}
        for name, mean in (("low", 50), ("near", 51), ("high", 90))
    }

    def misfit(*names):
        return make_cell("LCDM", list(names), datasets=rulers).diagnostics["misfit_sigma"]

    expected = stats.norm.isf(stats.chi2.sf([0.5, 800], 2))
    assert [misfit("low", "near"), misfit("low", "high")] == pytest.approx(expected, abs=0.04)
