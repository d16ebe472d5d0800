"""Which priors and pairs the named targets try, and what they find."""

import re
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from conftest import run_snakemake
from scipy import stats
from tabulated import fail_cell, pass_checks, reconstructed, sample_all, sampled, tabulate
from wzgrid.analysis.false_alarms import largest_deviations
from wzgrid.analysis.tables import read_table
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.parameters import Normal, Uniform
from wzgrid.inference import calibration
from wzgrid.inference.calibration import Mocks
from wzgrid.inference.cell import Cell
from wzgrid.jobs.named_targets import (
    analyse_mocks,
    reweight,
    tabulate_false_alarms,
    tabulate_sensitivity,
    tabulate_tension,
)
from wzgrid.study.data_pairs import tension_pairs, tension_studies
from wzgrid.study.side_studies import SideStudies
from wzgrid.study.targets import State, state
from wzgrid.study.validation import study_from
from wzgrid.study.variations import OWN_PRIORS, WIDER_PRIORS, prior_variations
from wzgrid.study.widening import widest_sound
from wzgrid.theory.emulator import Emulator
from wzgrid.writeup.document import as_html
from wzgrid.writeup.target_findings import sensitivity, tension

BOTH = "desi_dr2+union3"
DESI = {"models": ["CPL"], "always": ["desi_dr2", "union3"], "optional": []}
MINE = {"mine": {"w": "w0 + b * z * a", "parameters": {"w0": [-1.2, 0], "b": {"normal": [0, 1]}}}}


def varied(config):
    study = sampled(config)
    tabulate(study)
    for variation in prior_variations(study):
        side = variation.study(study)
        for model, combination in side.cells:
            reweight(study, variation.side, model, combination)
        pass_checks(side)
    tabulate_sensitivity(study)
    return study


def test_every_model_has_its_own_priors_varied():
    models = ["wCDM", "CPL+mnu", "thawing", "1CDM", "LCDM+omk", "mine", "shells"]
    own = MINE | {"shells": {"bins": [1]}}
    study = study_from(DESI | {"models": models, "dark_energy": own})
    variations = {one.label: one for one in prior_variations(study)}
    assert {label: one.models for label, one in variations.items()} == {
        "w in [-1.5, -0.5]": ["wCDM", "1CDM", "shells"],
        "w in [-3, -0.01]": ["wCDM", "1CDM", "shells"],
        "w0 in [-2, 0], wa in [-3, 1]": ["CPL+mnu", "thawing"],
        "w0 in [-5, 2], wa in [-5.5, 4.5]": ["CPL+mnu", "thawing"],
        "mnu in [0, 2]": ["CPL+mnu"],
        "omk in [-0.6, 0.6]": ["LCDM+omk"],
        WIDER_PRIORS: ["mine"],
        "mnu in [0, 0.5]": ["CPL+mnu"],
        "omk in [-0.15, 0.15]": ["LCDM+omk"],
        OWN_PRIORS: ["mine"],
        "nodes in a": ["1CDM"],
    }
    halved = variations[OWN_PRIORS].study(study).prior("mine", BOTH).dark_energy
    assert [p.prior for p in halved.parameters] == [Uniform(-1.2, -0.6), Normal(0, 0.5)]
    wider = variations[WIDER_PRIORS].study(study).prior("mine", BOTH).dark_energy
    assert [p.prior for p in wider.parameters] == [Uniform(-3, 1), Normal(0, 2)]


def test_a_prior_is_widened_only_as_far_as_the_model_is_sound():
    """The formula has no value beyond b = 1.3."""
    entry = {"w": "w0 + a * sqrt(1.3 - b) / 9", "parameters": {"w0": [-1.2, -0.8], "b": [-1, 1]}}
    config = study_from(DESI | {"models": ["mine"], "dark_energy": {"mine": entry}}).config
    assert widest_sound(config, "mine") == {"w0": [-1.4, -0.6], "b": [-2, 1.25]}


def test_a_range_that_ends_at_lcdm_is_widened_on_both_sides():
    ranges = {"w0": [-1, 0], "b": [0, 1], "p": [1, 3]}
    own = {"mine": {"w": "w0 + b * a * (1 - a)**p", "parameters": ranges}}
    config = study_from(DESI | {"models": ["mine"], "dark_energy": own}).config
    assert widest_sound(config, "mine") == {"w0": [-3, 1], "b": [0, 2], "p": [1, 5]}


def test_an_impossible_variation_stops_no_other(tmp_path, monkeypatch, store):
    """The posterior lies against w0 = -0.4, so ln B changes by the ratio of the allowed ranges."""
    monkeypatch.chdir(tmp_path)
    hole = {"w": "w0", "parameters": {"w0": [-2, 0.2]}, "require": "w0 > -0.4"}
    config = {"models": ["hole"], "dark_energy": {"hole": hole}, "always": ["union3"]}
    study = varied(DESI | config)
    rows = read_table(study, "sensitivity").query("model == 'hole'").set_index("variation")
    assert rows.loc[OWN_PRIORS, "method"] == "impossible"
    assert rows.loc[WIDER_PRIORS, "ln_bayes_change"] == pytest.approx(np.log(0.6 / 1.8), abs=0.04)
    text = as_html(list(sensitivity(study)))
    assert "With w0 uniform in [-1.55, -0.45]" in text and "no room for w0" in text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"priors": [{"wa": [1, -1]}]}, "is not a range"),
        ({"parameters": {"mine": {"w1": [-2, 0]}}}, "mine.w1 is no parameter"),
    ],
)
def test_a_bad_variation_is_refused(settings, message):
    with pytest.raises(WzgridError, match=message):
        SideStudies(study_from(DESI | {"dark_energy": MINE, "sensitivity": settings}))


def test_sensitivity_is_what_sampling_under_the_other_prior_gives(tmp_path, monkeypatch, store):
    monkeypatch.chdir(tmp_path)
    config = DESI | {"models": ["CPL", "mine"], "dark_energy": MINE}
    study = varied(config)
    changed = read_table(study, "sensitivity").query("prior.notna()")
    found, wider = (changed.groupby("model").nth(row).set_index("model") for row in (0, 1))
    # The posterior is the same, and w0 + wa < 0 leaves 15.5 of the old box and 48.875 of the new.
    assert wider.loc["CPL", "ln_bayes_change"] == pytest.approx(np.log(15.5 / 48.875), abs=0.04)
    assert wider.loc["mine", "ln_bayes_change"] < -1 and wider["posterior_cut"].max() == 0
    cell = Cell.read(study.layout.cell("mine", BOTH))
    assert found.loc["mine", "posterior_cut"] == pytest.approx(
        cell.weights @ (cell.samples["w0"] > -0.6)
    )
    # From an independent integral.
    assert found.loc["CPL", "ln_bayes"] == pytest.approx(1.25, abs=0.04)
    assert found.loc["CPL", "method"] == "reweighted"
    text = as_html(list(sensitivity(study)))
    assert re.search(
        r"CPL: ln B = \+0.5\d becomes \+1.2\d with w0 uniform in \[-2, 0] and wa", text
    )
    assert re.search(r"b Gaussian, 0 ± 0.5, which cuts off \d+% of the posterior", text)
    assert "b Gaussian, 0 ± 2" in text and "No other prior" not in text

    assert state(study, "sensitivity") == State.CURRENT and state(study, "tension") == State.ABSENT
    edits = [{"seed": 7}, {"priors": {"wa": [-3, 1]}}, {"sensitivity": {"priors": []}}]
    assert all(state(study_from(config | edit), "sensitivity") == State.STALE for edit in edits)
    assert state(study_from(config | {"calibration": {"mocks": 20}}), "sensitivity") == "current"

    side = SideStudies(study)["side/own_mine/"]
    fail_cell(side, "mine", BOTH, "It did not converge.")
    tabulate_sensitivity(study)
    failed = read_table(study, "sensitivity").query("method == 'failed'")
    assert len(failed) == 1 and failed.select_dtypes("number").isna().all(axis=None)
    assert "A result is missing for mine" in as_html(list(sensitivity(study)))

    tabulate(direct := sampled(side.config | {"study": "direct", "models": ["mine"]}))
    expected = read_table(direct, "evidences")["ln_bayes"].iloc[1]
    assert found.loc["mine", "ln_bayes"] == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize(
    "pair",
    [
        ["desi_dr2", "union3"],
        ["desi_dr2+bbn", "sh0es"],
        ["sdss_baoplus", "union3"],
        ["cmb_early", "sdss_baoplus"],
        ["planck2018+planck2018_lensing", "desi_dr2"],
        ["planck2018_lensing", "desi_dr2"],
        ["planck2018+act_lensing", "union3"],
    ],
)
def test_the_sides_of_a_tension_have_the_prior_of_their_joint(pair):
    (side,) = tension_studies(study_from(DESI | {"tensions": [pair]})).values()
    joint = side.prior("CPL", "+".join(pair))
    for name in pair:
        prior = side.prior("CPL", name)
        assert set(prior.parameters) <= set(joint.parameters)
        # None that is left out can change which universes exist.
        assert {p.name for p in {*joint.parameters} - {*prior.parameters}} <= {
            *("tau", "ns", "logA", "y_cal")
        }


def test_a_pairs_tension_does_not_depend_on_the_other_pairs(tmp_path, monkeypatch, store):
    """In LCDM the two sides' values of H0 are 3.74 sigma apart."""
    monkeypatch.chdir(tmp_path)
    pairs = [["cmb_early", "desi_dr2"], ["desi_dr2+bbn", "sh0es"], ["union3", "sh0es"]]
    study = study_from(DESI | {"models": ["LCDM"], "tensions": pairs})
    for side in tension_studies(study).values():
        tabulate(sample_all(side))
    tabulate_tension(study)
    sigma = read_table(study, "tension")["sigma"]
    assert sigma[1] == pytest.approx(3.74, abs=0.15) and np.isnan(sigma[2])
    assert "There is no σ, since" in as_html(list(tension(study)))


@pytest.mark.parametrize("other", ["planck2018_lensing", "act_lensing", "act_dr6_lite"])
def test_data_whose_joint_is_no_product_are_not_compared(other):
    config = DESI | {"always": ["planck2018", other, "desi_dr2"]}
    assert tension_pairs(study_from(config)) == [("planck2018", "desi_dr2")]
    with pytest.raises(WzgridError, match=f"planck2018 and {other} cannot be compared"):
        SideStudies(study_from(config | {"tensions": [["planck2018", other]]}))


def test_the_largest_deviation_pays_for_every_independent_redshift():
    """Two like models, whose means at four redshifts are independent unit normals."""
    mean, zeros = np.random.default_rng(0).standard_normal((2000, 4)), np.zeros(2000)
    moments = 0.1 * np.stack([mean, 0.1 * (mean**2 + 1)], axis=1)
    by_model = {model: Mocks(model, "", zeros, zeros, zeros, moments) for model in "AB"}
    by_model["LCDM"] = Mocks("LCDM", "", zeros + 5, zeros, zeros, 0 * moments)
    largest = largest_deviations(by_model, dict.fromkeys(by_model, 1.0))
    assert stats.kstest(largest, lambda x: stats.halfnorm.cdf(x) ** 4).pvalue > 0.001


def test_the_largest_deviation_weighs_models_by_their_evidence():
    def one(ln_z, mean, sd):
        return Mocks("", "", np.log([ln_z]), [0], [0], np.array([[[mean], [mean**2 + sd**2]]]))

    by_model = {"LCDM": one(9, 0, 0), "A": one(3, 0.2, 0.1), "B": one(2, -0.2, 0.1)}
    # Shares of 3/4 and 1/4: a mean of 0.1, and a variance of 0.05 - 0.01.
    assert largest_deviations(by_model, {"LCDM": 2, "A": 2, "B": 1}) == pytest.approx([0.5])


def test_with_every_parameter_fixed_the_bayes_factors_of_mocks_are_gaussian(tmp_path, monkeypatch):
    """Between two points that are chi^2 apart, ln B has the mean -chi^2 / 2 and variance chi^2."""
    monkeypatch.chdir(tmp_path)
    survey = {"kind": "mock", "z": [0.5], "errors": {"H": [0.02]}}
    survey["truth"] = {"H0": 70, "omegam": 0.3}
    fixed = {"w": -0.8, "H0": 70, "omegam": 0.3, "rdrag": 147}
    config = {"models": ["wCDM"], "always": ["survey"], "optional": [], "fixed": fixed}
    config |= {"datasets": {"survey": survey}, "calibration": {"mocks": 300}}
    study = reconstructed(sampled(config))
    for cell in study.cells:
        analyse_mocks(study, *cell)
    tabulate_false_alarms(study)
    ratio = np.sqrt((0.3 * 1.5**3 + 0.7 * 1.5**0.6) / (0.3 * 1.5**3 + 0.7))
    distance = (ratio - 1) / 0.02
    law = stats.norm(-(distance**2) / 2, distance)
    assert stats.kstest(read_table(study, "mocks")["ln_bayes"], law.cdf).pvalue > 0.001
    assert read_table(study, "false_alarm")["p_value"][0] == pytest.approx(0.5, abs=0.1)


@pytest.mark.slow
def test_mocks_beyond_the_training_get_more_of_it_or_no_p_value(tmp_path, monkeypatch, store):
    monkeypatch.chdir(tmp_path)
    config = {"models": ["wCDM"], "always": ["desi_dr2", "bbn"], "optional": []}
    config |= {"calibration": {"mocks": 20}, "training": {"spectra": 60}}
    study = reconstructed(sampled(config))

    def p_value_if_uncovered(*shares):
        """The first call asks about the truths, and the others about the posteriors."""
        monkeypatch.setattr(calibration, "uncovered_share", Mock(side_effect=(0, *shares)))
        analyse_mocks(study, "wCDM", "desi_dr2+bbn")
        tabulate_false_alarms(study)
        return read_table(study, "false_alarm").iloc[0], read_table(study, "mocks")["ln_bayes"]

    analyse_mocks(study, "LCDM", "desi_dr2+bbn")
    (row, plain), (_, refined) = p_value_if_uncovered(0), p_value_if_uncovered(0.5, 0)
    assert row["p_value"] == pytest.approx(((plain >= row["ln_bayes"]).sum() + 1) / 21)
    assert 0 < (refined - plain).abs().max() < 0.25
    row = p_value_if_uncovered(0.5, 0.25)[0]
    assert np.isnan(row["p_value"]) and "25.0% of the posteriors on the mocks" in row["failure"]


@pytest.mark.slow
def test_the_three_targets_run_on_a_formula_with_growth_data(tmp_path, store):
    config = {
        "study": "named",
        "models": ["mine"],
        "dark_energy": {"mine": {"w": "-1 + c * omegam * a", "parameters": {"c": [-1, 1]}}},
        "always": ["sdss_baoplus", "union3"],
        "optional": [],
        "calibration": {"mocks": 20},
    }
    names = ("tension", "false_alarm", "false_alarm_deviation", "sensitivity", "residuals")
    paths = [f"results/named/tables/{name}.csv" for name in names]
    run_snakemake(tmp_path, config, *paths)
    tension, alarm, deviation, moved, residuals = (pd.read_csv(tmp_path / path) for path in paths)
    assert tension["sigma"].between(0, 3).all() and len(tension) == 2
    assert alarm["n_mocks"].tolist() == deviation["n_mocks"].tolist() == [20]
    assert moved["ln_bayes_change"].abs().max() > 0.05
    assert "f_sigma8" in set(residuals["quantity"])


@pytest.mark.slow
def test_each_named_target_runs_with_the_cmb(tmp_path, store):
    config = {"study": "named", "models": ["tCDM"], "always": ["planck2015", "bao_dr11"]}
    config |= {"optional": [], "calibration": {"mocks": 40}}
    config |= {"sensitivity": {"w_ranges": [[-1.5, -0.5]]}}
    names = ("tension", "false_alarm", "sensitivity")
    paths = [f"results/named/tables/{name}.csv" for name in names]
    run_snakemake(tmp_path, config, *paths)
    tension, alarm, moved = (pd.read_csv(tmp_path / path) for path in paths)
    assert len(tension) == 2 and (tension["ln_r"] > 0).all()
    assert alarm["n_mocks"].tolist() == [40] and alarm["p_value"].between(0.02, 1).all()
    assert moved["ln_bayes_change"].abs().max() > 0.3


@pytest.mark.slow
def test_mocks_with_the_cmb_refine_the_emulator_and_stay_the_same_mocks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["planck2015_summary", "bao_dr11_summary"]
    config = {"models": ["wCDM"], "always": names, "optional": [], "calibration": {"mocks": 20}}
    study, combination = sampled(config), "+".join(names)
    tabulate(study)
    emulator = Emulator.read(study.emulator)
    plain = calibration.analyse_mocks(study, "wCDM", combination, emulator)
    monkeypatch.setattr(calibration, "uncovered_share", Mock(side_effect=(0, 0.5, 0)))
    refined = calibration.analyse_mocks(study, "wCDM", combination, emulator)
    assert plain.ln_z.std() > 1 and 0 < np.abs(refined.ln_z - plain.ln_z).max() < 0.3
