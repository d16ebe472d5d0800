"""The parts of the CMB's spectra: the low multipoles, their mocks, and subsets without some."""

import numpy as np
import pytest
from helpers import make_cell, make_spec, stored_data
from released_data import beside, chi2, with_spectra
from scipy.interpolate import CubicSpline
from scipy.stats import multivariate_normal
from wzgrid.core.arrays import batch_of_one
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.basis import PLANCK_2018
from wzgrid.inference.calibration import simplified
from wzgrid.inference.importance.sampler import integrate
from wzgrid.inference.polychord.inputs import build_model, model_info
from wzgrid.inference.posterior import Posterior
from wzgrid.inference.run import data_of
from wzgrid.theory.exact import ExactTheory

UNIT = {"y_cal": 1.0, "A_act": 1.0, "P_act": 1.0}


def part_of(name, part):
    return beside(name).keeping(lambda row: row.part == part)


def without(of, *parts):
    return {"kind": "subset", "of": of, "drop": [{"part": part} for part in parts]}


def cell_data(names, **datasets):
    spec = make_spec("LCDM", names, datasets=datasets)
    return spec, data_of(spec, stored_data(spec))


@pytest.mark.parametrize(
    ("name", "part", "expected", "within"),
    [
        ("planck2018", "low_tt", -12.30344, 1e-5),
        ("planck2018", "low_ee", -200.25837, 0.015),
        ("act_dr6_lite", "low_ee", -196.49625, 0.015),
    ],
)
def test_low_multipoles_on_the_fiducial(store, fiducial, name, part, expected, within):
    """The values for EE are sums of the released staircases' entries, which ours smooths."""
    found = part_of(name, part).log_likelihood(with_spectra(fiducial, **UNIT))
    assert found == pytest.approx([expected], abs=within)


def test_commander_is_scipys_spline_and_zero_off_it(store, fiducial):
    file, (term,) = np.load(store("commander.npz")), part_of("planck2018", "low_tt").terms
    spectra = fiducial[0][:28, None] * np.random.default_rng(0).uniform(0.8, 1.5, (28, 50))
    splines = [CubicSpline(knots, x) for knots, x, _ in file["cl2x"]]
    x, slopes = (np.array([s(d, n) for s, d in zip(splines, spectra, strict=True)]) for n in (0, 1))
    x -= file["mu"][:, None]
    expected = np.log(slopes).sum(0) - (x * np.linalg.solve(file["cov"], x)).sum(0) / 2
    np.testing.assert_allclose(term.log_likelihood(spectra), expected - file["offset"], atol=1e-6)
    spectra[27, :3] = 100, 1e4, np.nan
    assert np.isneginf(term.log_likelihood(spectra[:, :3])).all()


def test_simall_meets_each_step_at_its_centre_and_ends_with_its_table(store):
    table, (term,) = (
        np.load(store("simall_ee.npz"))["c"][:, :, 3],
        part_of("planck2018", "low_ee").terms,
    )
    steps = np.random.default_rng(0).integers(0, 2999, (28, 50))
    spectra, expected = (steps + 0.5) * 1e-4, np.take_along_axis(table, steps, 1).sum(0)
    np.testing.assert_allclose(term.log_likelihood(spectra), expected)
    spectra[10, :3] = -1e-5, 0.31, np.nan
    assert np.isfinite(term.log_likelihood(spectra[:, :3])).tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("name", "part", "row", "amplitudes"),
    [
        ("planck2018", "low_tt", 0, (0.7, 1.3)),
        ("planck2018", "low_ee", 2, (0.05, 3)),
        ("act_dr6_lite", "low_ee", 2, (0.05, 3)),
    ],
)
def test_a_mock_of_low_multipoles_is_as_tight_as_the_data(
    store, fiducial, name, part, row, amplitudes
):
    def scaled(amplitude):
        spectra = [spectrum[:28] for spectrum in fiducial[:3]]
        spectra[row] = amplitude * spectra[row]
        return with_spectra(spectra, **UNIT)

    def measured(data):
        grid = np.linspace(*amplitudes, 60)
        logs = np.concatenate([data.log_likelihood(scaled(amplitude)) for amplitude in grid])
        return grid[logs.argmax()], np.sqrt(np.cov(grid, aweights=np.exp(logs - logs.max())))

    data = part_of(name, part)
    best, error = measured(data)
    found = measured(data.simulated(scaled(best), 0, None))
    assert found == pytest.approx((best, error), rel=0.1)


@pytest.mark.parametrize("dropped", [["tt"], ["te", "low_ee"], ["te", "ee", "low_tt"]])
def test_dropping_parts_cuts_the_covariance(store, fiducial, dropped):
    _, (data,) = cell_data(["mine"], mine=without("planck2018", *dropped))
    prediction, whole = with_spectra(fiducial, y_cal=1.001), beside("planck2018")
    plik = whole.terms[0]
    inverse = np.linalg.inv(plik.matrix)
    keep = ~np.isin(["tt"] * 215 + ["te"] * 199 + ["ee"] * 199, dropped)
    residual = (plik.observable(prediction)[:, 0] - inverse @ plik.data)[keep]
    high = residual @ np.linalg.solve((inverse @ inverse.T)[np.ix_(keep, keep)], residual)
    _, *low = chi2(whole, prediction)
    low = [x for x, part in zip(low, ["low_tt", "low_ee"], strict=True) if part not in dropped]
    assert chi2(data, prediction) == pytest.approx([high, *low])


def test_a_subset_takes_the_form_of_its_whole(store, fiducial):
    names = ["planck", "act", "planck2018_lensing"]
    sets = {"planck": without("planck2018", "low_tt"), "act": without("act_dr6_lite", "te", "ee")}
    spec, (act, planck, lensing) = cell_data(names, **sets)
    assert {p.name for p in spec.prior.others if p.role == "nuisance"} == {"A_act"}
    assert {row.part for row in act.rows} == {"tt", "low_ee"}
    prediction = with_spectra(fiducial, A_act=1.0)
    assert chi2(planck, prediction) + chi2(lensing, prediction) == pytest.approx(
        [219.9661, 10.8205], abs=1e-4
    )


def test_a_mock_of_a_subset_lacks_the_same_part(store, fiducial):
    _, (data,) = cell_data(["mine"], mine=without("planck2015", "low_ee"))
    mock = data.simulated(with_spectra(fiducial, **UNIT), 0, None)
    assert {row.part for row in mock.rows} == {"low_tt", "tt"}


@pytest.mark.parametrize(
    ("entry", "others", "message"),
    [
        (without("planck2018", "low_ee"), ["act_dr6_lite"], "Drop it from act_dr6_lite"),
        (without("planck2018", "tt"), ["planck2018"], "cannot be combined"),
        (without("planck2015", "te"), [], "has the parts low_tt, low_ee, tt,"),
        (without("planck2015", "tt", "low_tt", "low_ee"), [], "leaves no part"),
        (without("planck2015_summary", "tt"), [], "has no parts"),
        (without("desi_dr2", "tt"), [], "has no parts"),
    ],
)
def test_a_drop_without_meaning_is_refused_when_planning(entry, others, message):
    with pytest.raises(WzgridError, match=message):
        make_spec("LCDM", ["mine", *others], datasets={"mine": entry})


@pytest.mark.parametrize(
    ("dropped", "gone"), [("te", {"calTE"}), ("tt", {"amp_143", "n_143", "n_217", "amp_143x217"})]
)
def test_a_dropped_part_takes_its_nuisance_parameters_along(dropped, gone):
    spec = make_spec("LCDM", ["mine"], datasets={"mine": without("planck_pr4", dropped)})
    assert {"y_cal", "calEE"} <= set(spec.prior.names)
    assert gone.isdisjoint(spec.prior.names)


@pytest.mark.parametrize("amplitude", [0.0, 12.0, 50.0])
def test_a_foregrounds_evidence_is_that_of_its_uniform_priors(store, emulator, amplitude):
    """Against the amplitude's truncated Gaussian, integrated on a grid of indices."""
    fixed = {name: PLANCK_2018[name] for name in ("ombh2", "omch2", "theta", "tau", "ns", "logA")}
    fixed |= {"y_cal": 1, "calTE": 1, "calEE": 1, "amp_143": 20, "n_143": 1, "n_143x217": 1}
    spec = make_spec("LCDM", ["planck_pr4"], fixed=fixed)
    real = Posterior(spec.prior, data_of(spec, stored_data(spec)), emulator)

    def predicted(amp, n, cross):
        values = np.broadcast_arrays(np.atleast_1d(amp), n, cross)
        points = dict(zip(["amp_217", "n_217", "amp_143x217"], values, strict=True))
        return real.theory.predict(spec.prior.complete(points, len(values[0])))

    (mock,) = (data.simulated(predicted(amplitude, 1.5, 9.0), 0, None) for data in real.datasets)
    found = integrate(real.with_data([mock]), np.random.default_rng(0), 5000, 10**6)
    term, indices, evidences = mock.terms[0], np.linspace(0, 5, 251), []
    for n in indices:
        base, *more = (term.matrix @ term.observable(predicted([0, 1, 0], n, [0, 0, 1]))).T
        templates, residual = np.transpose(more) - base[:, None], term.data - base
        best, (least,), *_ = np.linalg.lstsq(templates, residual)
        covariance = np.linalg.inv(templates.T @ templates)
        inside = multivariate_normal(best, covariance).cdf([50, 50], lower_limit=[0, 0])
        volume = 2 * np.pi * np.sqrt(np.linalg.det(covariance)) / 50**2
        evidences.append(np.exp(-least / 2) * volume * inside)
    assert found.ln_z == pytest.approx(np.log(np.trapezoid(evidences, indices) / 5), abs=0.04)


def test_linearised_foregrounds_leave_the_posterior_of_the_cosmology(store, emulator):
    """The calibration's mocks are made and analysed so."""
    fixed = {"n_143": 1.0}
    spec = make_spec("LCDM", ["planck_pr4"], fixed=fixed)
    cell = make_cell("LCDM", ["planck_pr4"], fixed=fixed)
    data, prior, _ = simplified(spec, data_of(spec, stored_data(spec)), cell, emulator)
    assert prior.names == [*prior.basis.sampled, "y_cal"]
    posterior = Posterior(prior, data, emulator)
    found = integrate(posterior, np.random.default_rng(0), 10_000, 10**6)
    points = posterior.transform(found.x)[0]
    for name in prior.names:
        sd = np.cov(cell.samples[name], aweights=cell.weights) ** 0.5
        assert found.weights @ points[name] == pytest.approx(cell.best_fit[name], abs=0.1 * sd)
        assert np.cov(points[name], aweights=found.weights) ** 0.5 == pytest.approx(sd, rel=0.04)


@pytest.mark.parametrize(("theory", "within"), [("emulator", 1e-3), ("camb", 0.3)])
def test_polychords_components_see_the_same_likelihood(store, emulator, tmp_path, theory, within):
    names = ["planck_pr4", "act_planck_lensing", "des_y6_bao"]
    spec = make_spec("LCDM", names, sampler="polychord", theory=theory)
    datasets = data_of(spec, stored_data(spec))
    point = {p.name: sum(p.bounds) / 2 for p in spec.prior.sampled} | PLANCK_2018
    point |= {"amp_143": 18, "amp_217": 12, "amp_143x217": 9, "n_143": 1, "n_217": 1.5}
    point |= {"n_143x217": 1.7}
    found = build_model(model_info(spec, datasets, tmp_path)).loglike(point, return_derived=False)
    fast = Posterior(spec.prior, datasets, emulator)
    (expected,) = fast.log_likelihood(fast.theory.predict(batch_of_one(point)))
    assert found == pytest.approx(expected, abs=within)


def test_a_mock_like_camspec_peaks_at_its_truth(store):
    truth = {"w": -0.9, "amp_217": 12, "n_217": 1.5, "calEE": 1.005}
    spec, (data,) = cell_data(["mine"], mine={"kind": "mock", "like": "planck_pr4", "truth": truth})
    universe = spec.likelihoods[0].truth
    point = universe.complete({}, 1)
    prediction = ExactTheory(universe, data.needs).predict(point)
    assert chi2(data, prediction) == pytest.approx([0, 0, 0], abs=1e-6)
    prediction.parameters["amp_217"] = np.array([13.0])
    assert chi2(data, prediction)[0] > 4
