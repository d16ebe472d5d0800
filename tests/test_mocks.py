"""Simulated data, the shared bank, and simulation-based calibration."""

import numpy as np
import pytest
from helpers import PAPER, make_cell, make_prior, make_spec, stored_data, valid_draws
from scipy import stats
from wzgrid.analysis.false_alarms import p_value
from wzgrid.core.arrays import select
from wzgrid.data.observables import ParameterValue
from wzgrid.data.terms import Tabulated
from wzgrid.inference.bank import Bank
from wzgrid.inference.calibration import (
    MODEL_ERROR,
    noise_free,
    simulate,
    typical_posterior,
    uncovered_share,
)
from wzgrid.inference.importance.sampler import integrate
from wzgrid.inference.posterior import Posterior

NARROW = {
    "ombh2": [0.022, 0.0226],
    "omch2": [0.116, 0.122],
    "theta": [1.0404, 1.0414],
    "tau": [0.05, 0.08],
    "ns": [0.96, 0.972],
    "logA": [3.05, 3.08],
}


def test_p_values_count_ties_and_never_reach_zero():
    null = np.arange(9.0)
    assert [p_value(x, null)["p_value"] for x in (100, 7, -1)] == [0.1, 0.3, 1]


def test_a_simulated_table_puts_the_truth_where_the_table_says():
    skewed = stats.gamma(3)
    table = Tabulated(ParameterValue("H0"), np.r_[5.0], np.r_[0.1], skewed.pdf(np.arange(250) / 10))
    rng = np.random.default_rng(0)
    offsets = [42 - table.simulated(np.r_[42.0], rng).origin[0] for _ in range(3000)]
    assert stats.kstest(offsets, skewed.cdf).pvalue > 0.001


def null_setting(datasets, emulator, size):
    names = [data.name for data in datasets]
    lcdm = make_cell("LCDM", names)
    null = Posterior(lcdm.prior, datasets, emulator)
    best = {name: np.array([value]) for name, value in lcdm.best_fit.items()}
    return null, lcdm.draw(size, np.random.default_rng(1)), noise_free(null, best)


@pytest.mark.slow
def test_the_bank_agrees_with_sampling_each_mock(released, emulator):
    datasets, rng = list(map(released, PAPER)), np.random.default_rng(0)
    null, truths, typical = null_setting(datasets, emulator, 10)
    mocks = list(simulate(null, truths, 1, "test"))
    found = {}
    for model in ("LCDM", "2CDM"):
        posterior = Posterior(make_prior(model), datasets, emulator)
        banked = list(Bank(posterior.with_data(typical), rng).analyse(iter(mocks), MODEL_ERROR))
        assert sum(result.redone for result in banked) <= 2
        alone = [integrate(posterior.with_data(data), rng, 10_000, 10**7) for data in mocks]
        found[model] = np.array(
            [(b.ln_z - a.ln_z, b.ln_z_err, a.ln_z_err) for b, a in zip(banked, alone, strict=True)]
        )
    errors = np.linalg.norm(np.hstack([found["LCDM"][:, 1:], found["2CDM"][:, 1:]]), axis=1)
    assert (np.abs(found["2CDM"][:, 0] - found["LCDM"][:, 0]) < 3 * errors).all()
    assert (errors < 0.1).all()


def test_the_bank_follows_a_normal_prior_as_far_as_lcdm_mocks_draw_it(emulator):
    """The same model with a uniform prior, reweighted by the normal one, gives the right ln Z."""
    entry = {"kind": "gaussian", "parameter": ["omegam", "H0", "age"], "mean": [0.3, 70, 13.46]}
    config = {"datasets": {"mine": entry | {"sd": [0.0003, 0.03, 0.005]}}}
    data = list(stored_data(make_spec("LCDM", ["mine"], **config)).values())
    rng, mean, sd = np.random.default_rng(0), -0.75, 0.025

    def prior(w0):
        return make_prior("m", "late", dark_energy={"m": {"w": "w0", "parameters": {"w0": w0}}})

    posterior = typical_posterior(prior({"normal": [mean, sd]}), data, data, emulator, rng)
    (banked,) = Bank(posterior, rng).analyse(iter([data]), MODEL_ERROR)
    flat = Posterior(prior([-1.1, -0.8]), data, emulator)
    estimate = integrate(flat, rng, 20_000, 10**7)
    w0 = flat.transform(estimate.x)[0]["w0"]
    ratio = estimate.weights @ stats.norm.pdf(w0, mean, sd) * 0.3
    assert posterior.transform(banked.unit)[0]["w0"] @ banked.weights < mean - 8 * sd
    assert banked.ln_z == pytest.approx(estimate.ln_z + np.log(ratio), abs=0.2)


def test_independent_lcdm_mocks_get_uniform_p_values(summary, emulator):
    datasets = [summary("bao_dr11"), summary("jla")]
    null, truths, typical = null_setting(datasets, emulator, 500)
    truths = select(truths, np.random.default_rng(2).permutation(500))
    ln_bayes = []
    for seed, rows in ((1, slice(400)), (2, slice(400, None))):
        ln_z = []
        for model in ("LCDM", "wCDM"):
            posterior = Posterior(make_prior(model, "late"), datasets, emulator).with_data(typical)
            mocks = simulate(null, select(truths, rows), seed, "test")
            results = Bank(posterior, np.random.default_rng(seed)).analyse(mocks, MODEL_ERROR)
            ln_z.append([result.ln_z for result in results])
        ln_bayes.append(np.subtract(ln_z[1], ln_z[0]))
    p_values = [p_value(observed, ln_bayes[0])["p_value"] for observed in ln_bayes[1]]
    assert stats.kstest(p_values, "uniform").pvalue > 0.001
    # Under LCDM a Bayes factor exceeds b with probability under 1 / b.
    assert np.mean(ln_bayes[0] > np.log(10)) < 0.1 and np.median(ln_bayes[0]) < 0


@pytest.mark.slow
def test_simulation_based_calibration(released, emulator):
    prior, rng = make_prior("2CDM", **NARROW), np.random.default_rng(0)
    posterior = Posterior(prior, list(map(released, PAPER)), emulator)
    truths, z = valid_draws(prior, 120, seed=5), np.array([0.3, 1, 2])
    from_prior = valid_draws(prior, 400, seed=6)

    def statistics(target, points):
        log_like = target.log_likelihood(target.theory.predict(points))
        return np.vstack([prior.history(points).w(z), log_like])

    ranks, lazy_ranks = [], []
    for index, data in enumerate(simulate(posterior, truths, 1, "calibration")):
        target = posterior.with_data(data)
        true = statistics(target, select(truths, slice(index, index + 1)))
        estimate = integrate(target, rng, 300, 10**7)
        ranks.append(
            (statistics(target, target.transform(estimate.x)[0]) < true) @ estimate.weights
        )
        lazy_ranks.append((statistics(target, from_prior) < true).mean(axis=1))
    p_values, lazy = (stats.kstest(r, "uniform", axis=0).pvalue for r in (ranks, lazy_ranks))
    print("KS p for w(0.3), w(1), w(2), ln L:", p_values, "and for the prior:", lazy)
    assert p_values.min() > 0.001
    # A sampler that returns the prior ranks w uniformly too; ln L gives it away.
    assert lazy[-1] < 1e-10


def test_mocks_beyond_the_emulators_training_are_noticed(released, emulator):
    prior = make_prior("LCDM", **NARROW)
    posterior, draws = Posterior(prior, [released("planck2015")], emulator), valid_draws(prior, 100)
    assert uncovered_share(posterior, [draws]) == 0
    assert uncovered_share(posterior, [draws, draws | {"ombh2": 2 * draws["ombh2"]}]) == 0.5


def test_an_injected_step_is_found_at_its_redshift():
    step = {
        "kind": "mock",
        "z": np.linspace(0.1, 2, 20).round(2).tolist(),
        "errors": {"DM_over_rs": [0.001], "DH_over_rs": [0.001]},
        "truth": {"nodes": [[0, -0.7], [0.59, -0.7], [0.61, -1.4], [3, -1.4]]},
        "noise_seed": 1,
    }
    cells = {m: make_cell(m, ["step"], datasets={"step": step}) for m in ("LCDM", "tCDM", "2CDM")}
    assert cells["2CDM"].ln_z > max(cells["LCDM"].ln_z, cells["tCDM"].ln_z) + 5
    crossing = cells["2CDM"].history().first_crossing(3)
    assert cells["2CDM"].weights @ (np.abs(crossing - 0.6) < 0.06) > 0.9


def test_scaling_a_data_set_scales_its_errors(summary):
    better = {"kind": "mock", "like": "bao_dr11_summary", "error_scale": 0.1}
    scaled = stored_data(make_spec("LCDM", ["better"], datasets={"better": better}))["better"]
    for old, new in zip(summary("bao_dr11").terms, scaled.terms, strict=True):
        np.testing.assert_allclose(new.moments()[1], 0.01 * old.moments()[1])
        np.testing.assert_allclose(new.moments()[0], old.moments()[0], rtol=0.08)


@pytest.mark.parametrize(
    ("definition", "model", "truth"),
    [
        (
            {"w": "-1 + b * z * a", "parameters": {"b": [-1, 1]}},
            "mine+omk",
            {"b": 0.2, "omk": 0.04},
        ),
        ({"density": "1 + b * z * a", "parameters": {"b": [-0.9, 2]}}, "mine", {"b": 0.5}),
        ({"bins": [0.5]}, "mine", {"w0": -0.8, "w1": -1.2}),
    ],
)
def test_any_model_is_recovered_from_a_mock_of_itself(definition, model, truth):
    truth = truth | {"H0": 71, "omegam": 0.28}
    errors = {name: [0.002] for name in ("DM_over_rs", "DH_over_rs", "H")}
    survey = {"kind": "mock", "z": [0.2, 0.5, 0.8, 1.2, 2], "errors": errors}
    datasets = {"survey": survey | {"truth": truth | {"model": model}}}
    best = make_cell(
        model, ["survey"], dark_energy={"mine": definition}, datasets=datasets
    ).best_fit
    assert {name: best[name] for name in truth} == pytest.approx(truth, rel=2e-3, abs=0.01)
    assert best["chi2"] < 0.05
