"""The CAMB check passes the shipped emulator, stops damaged ones, and mends what it can."""

import time
from dataclasses import replace

import numpy as np
import pytest
from helpers import make_spec, stored_data
from wzgrid.data.dataset import DataSet
from wzgrid.inference.check import check_cells
from wzgrid.inference.checking.stopping import BAD_SCATTER, Agreement
from wzgrid.inference.run import sample
from wzgrid.theory import exact
from wzgrid.theory.fast import FastTheory
from wzgrid.theory.products import PRIMARY

PLANCK, WITH_JLA = ["planck2015_summary"], ["planck2015_summary", "jla_summary"]


class Case:
    """Some cells of one model. Unless it may `refine`, a check has to judge the emulator as is."""

    def __init__(self, model, combinations, emulator, refine=False, **config):
        self.specs = [make_spec(model, names, **config) for names in combinations]
        if not refine:
            self.specs = [replace(s, check=replace(s.check, budget=0)) for s in self.specs]
        self.stored = {name: x for spec in self.specs for name, x in stored_data(spec).items()}
        self.emulator = emulator
        self.cells = [sample(spec, self.stored, emulator) for spec in self.specs]

    def results(self, emulator=None, cells=None, **options):
        emulator, cells = emulator or self.emulator, cells or self.cells
        return check_cells(self.specs, cells, self.stored, emulator, **options)

    def verdicts(self, *arguments, **options):
        return [verdict for _, verdict in self.results(*arguments, **options)]


@pytest.fixture(scope="module")
def nodal(emulator):
    return Case("2CDM", [PLANCK, WITH_JLA], emulator)


@pytest.fixture(scope="module")
def known_solutions():
    return {}


@pytest.fixture(autouse=True)
def solved(monkeypatch, known_solutions):
    """The universes that a test asks CAMB for. Tests share draws, so each is computed once."""
    asked, solve = [], exact.solve

    def remembered(universe, *accuracies):
        asked.append(universe)
        if (key := (universe.key, accuracies)) not in known_solutions:
            known_solutions[key] = solve(universe, *accuracies)
        return known_solutions[key]

    monkeypatch.setattr(exact, "solve", remembered)
    return asked


def distort_tail(monkeypatch, factor):
    """Scale the emulator's spectra where w is above -0.2 beyond the last node."""
    predict = FastTheory.predict

    def distorted(self, points, *arguments):
        found = predict(self, points, *arguments)
        scale = np.where(points.get("w3", -1) > -0.2, factor, 1)
        values = {p: x * scale if p in PRIMARY else x for p, x in found.values.items()}
        return replace(found, values=values)

    monkeypatch.setattr(FastTheory, "predict", distorted)


def with_noise(regression, size):
    noise = np.random.default_rng(0).normal(0, size, regression.coefficients.shape)
    return replace(regression, coefficients=(regression.coefficients + noise).astype("f4"))


def with_noisy_spectra(emulator, size):
    """The first mode is the mean spectrum, and the others are in units of Planck's errors."""
    noisy = {scope: with_noise(regression, size) for scope, regression in emulator.primary.items()}
    for scope, regression in noisy.items():
        regression.coefficients[0] = emulator.primary[scope].coefficients[0]
    return replace(emulator, primary=noisy)


def passes(scatter, rng, wanted_error=0.015):
    errors = rng.normal(0, scatter, 4)
    while True:
        agreement = Agreement.of(errors, np.ones(len(errors)))
        if (more := int(np.ceil(agreement.wanted(wanted_error) - 1e-9)) - len(errors)) <= 0:
            return agreement.scatter < 0.1, agreement
        errors = np.append(errors, rng.normal(0, scatter, more))


@pytest.mark.parametrize("wanted_error", [0.015, 1.0])
def test_a_scatter_of_twice_the_bar_passes_less_than_once_in_a_hundred(wanted_error):
    rng = np.random.default_rng(1)
    assert np.mean([passes(BAD_SCATTER, rng, wanted_error)[0] for _ in range(6000)]) < 0.01


def test_a_good_emulator_passes_early_and_its_shift_has_an_honest_error():
    rng, spent = np.random.default_rng(2), []
    for scatter in (0.005, 0.02, 0.05):
        passed, agreements = zip(*(passes(scatter, rng) for _ in range(600)), strict=True)
        assert np.mean(passed) > 0.99
        shifts, errors = np.transpose([(a.shift, a.shift_error()) for a in agreements])
        assert 0.5 < np.sqrt(np.mean(shifts**2) / np.mean(errors**2)) < 1.15
        spent.append(np.mean([a.effective for a in agreements]))
    assert spent[0] < 4.1 and spent[0] < spent[1] < spent[2]


def test_the_shipped_emulator_passes_on_draws_that_reach_the_tail(nodal, solved):
    for verdict in nodal.verdicts():
        assert not verdict.failure and verdict.camb_scatter < 0.05
        assert abs(verdict.camb_shift) < 0.03 and 0 < verdict.camb_shift_err < 0.02
    assert sum(universe.dark_energy.early_w[0] > -0.2 for universe in solved) >= 2


def test_the_draws_in_a_config_are_a_floor(emulator):
    case = Case("wCDM", [["jla_summary"]], emulator, check={"draws": 30})
    assert case.verdicts()[0].camb_draws >= 30


def test_a_known_error_in_ln_l_comes_back_as_the_shift(nodal, monkeypatch):
    clean, compressed = nodal.verdicts(), DataSet.compressed

    def too_high(self, modes):
        fast, offset = compressed(self, modes), 0.25 * (self.name == "jla_summary")
        return replace(fast, terms=[replace(t, constant=t.constant + offset) for t in fast.terms])

    monkeypatch.setattr(DataSet, "compressed", too_high)
    raised = [nodal.cells[0], replace(nodal.cells[1], ln_z=nodal.cells[1].ln_z + 0.25)]
    found = nodal.verdicts(cells=raised)
    change = [new.camb_shift - old.camb_shift for new, old in zip(found, clean, strict=True)]
    assert change == pytest.approx([0, -0.25], abs=1e-4)


def test_a_damaged_emulator_fails_and_an_upgrade_of_camb_is_named(nodal, emulator):
    damaged = replace(with_noisy_spectra(emulator, 0.05), provenance={"camb": "1.0"})
    for verdict in nodal.verdicts(damaged):
        assert "check failed for 2CDM" in verdict.failure and "CAMB 1.0" in verdict.failure


def test_an_emulator_wrong_only_in_the_tail_fails(nodal, monkeypatch):
    distort_tail(monkeypatch, 1.0004)
    assert "early dark energy tail" in nodal.verdicts()[1].failure


def test_an_emulator_that_wrongly_rules_out_the_tail_is_probed(emulator, monkeypatch):
    distort_tail(monkeypatch, 1.1)
    case = Case("2CDM", [PLANCK], emulator)
    assert case.cells[0].weights @ (case.cells[0].samples["w3"] > -0.2) < 1e-4
    assert "early dark energy tail" in case.verdicts()[0].failure


def test_data_too_precise_for_the_background_trip_the_check(emulator):
    sharp = {"kind": "mock", "z": [0.02, 0.3, 1.0, 2.0, 5.0], "errors": {"DV_over_rs": [3e-7]}}
    config = {"datasets": {"sharp": sharp}, "fixed": {"H0": 67.3}}
    assert "too precise" in Case("LCDM", [["sharp"]], emulator, **config).verdicts()[0].failure


def test_a_posterior_beyond_the_training_never_passes_unrefined(emulator, solved):
    case = Case("LCDM", [PLANCK], emulator, fixed={"tau": 0.35})
    assert "outside the emulator's training" in case.verdicts()[0].failure and not solved


def test_kept_draws_serve_other_data_and_a_neighbouring_model(emulator, solved, tmp_path):
    Case("wCDM", [WITH_JLA], emulator).verdicts(folder=tmp_path)
    assert len(solved) >= 4
    for model, names in (("wCDM", [*WITH_JLA, "lya_auto_summary"]), ("LCDM", WITH_JLA)):
        solved.clear()
        (verdict,) = Case(model, [names], emulator).verdicts(folder=tmp_path, before=time.time())
        assert not verdict.failure and len(solved) <= 1


def check_refinement(case, damaged, solved):
    """The damaged emulator's ln Z is wrong, and the check makes it that of the shipped one."""
    (expected,), raw = case.cells, sample(case.specs[0], case.stored, damaged)
    assert abs(raw.ln_z - expected.ln_z) > 0.2
    ((cell, verdict),) = case.results(damaged, [raw])
    assert not verdict.failure and verdict.added_spectra and verdict.ln_z_checked == cell.ln_z
    assert cell.ln_z + verdict.camb_shift == pytest.approx(expected.ln_z, abs=0.05)
    # No universe both trains and checks.
    assert len({universe.key for universe in solved}) == len(solved)


def test_a_wrong_sound_horizon_is_refined_and_sampled_again(emulator, store, solved):
    case = Case("wCDM", [["bbn", "desi_dr2", "sh0es"]], emulator, refine=True)
    damaged = replace(emulator, recombination=with_noise(emulator.recombination, 0.02))
    check_refinement(case, damaged, solved)


@pytest.mark.slow
def test_wrong_spectra_are_refined_and_sampled_again(emulator, solved):
    def tilted(regression):
        coefficients = regression.coefficients.copy()
        linear = regression.degrees <= 1
        coefficients[1:, linear] = with_noise(regression, 0.6).coefficients[1:, linear]
        return replace(regression, coefficients=coefficients)

    damaged = replace(emulator, primary={k: tilted(r) for k, r in emulator.primary.items()})
    check_refinement(Case("LCDM", [WITH_JLA], emulator, refine=True), damaged, solved)
