"""The table that sets our results beside DESI DR2's."""

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import make_cell
from wzgrid.analysis.desi_comparison import desi_table
from wzgrid.analysis.estimates import parameter_rows
from wzgrid.analysis.quantiles import weighted_quantiles
from wzgrid.core.paths import ROOT
from wzgrid.study.desi import PUBLISHED, desi_cells
from wzgrid.study.validation import study_from

CMB = ["planck_pr4", "act_planck_lensing"]


def study_of(models, names, **config):
    return study_from({"models": models, "always": names, "optional": []} | config)


def test_the_config_runs_every_published_row():
    study = study_from(yaml.safe_load((ROOT / "config" / "desi_dr2.yaml").read_text()))
    tables = yaml.safe_load(PUBLISHED.read_text())["tables"]
    assert len(desi_cells(study)) == sum(len(x) for t in tables for x in t["rows"].values())


@pytest.mark.parametrize(
    ("config", "compared"),
    [
        ({}, ["LCDM", "wCDM", "CPL"]),
        ({"priors": {"wa": [-3, 1]}}, ["LCDM", "wCDM"]),
        ({"priors": {"tau": [0.02, 0.2]}}, ["LCDM", "wCDM", "CPL"]),
        ({"priors": {"omegam": [0.2, 0.4]}}, []),
        ({"fixed": {"w0": -1}}, ["LCDM", "wCDM"]),
    ],
)
def test_only_cells_under_the_default_priors_are_compared(config, compared):
    study = study_of(["wCDM", "CPL", "1CDM"], ["desi_dr2"], **config)
    assert [model for _, model, _ in desi_cells(study)] == compared


def test_rows_hold_differences_limits_and_evidences_but_no_failed_number():
    study = study_of(["CPL", "LCDM+mnu"], ["desi_dr2", *CMB])
    same = {"combination": study.combinations[0]}
    fit = same | {"status": "ok", "ln_bayes": 1.5, "delta_chi2": -10.0, "sigma": 2.7}
    evidences = [same | {"model": "LCDM", "status": "failed"}]
    evidences += [fit | {"model": model} for model in ("CPL", "LCDM+mnu")]
    means = {"omegam": 0.353, "H0": 61.5, "w0": -0.21, "wa": -1.75}
    parameters = [{"model": "CPL", "parameter": n, "mean": x, "sd": 1} for n, x in means.items()]
    limit = {"model": "LCDM+mnu", "parameter": "mnu", "limit": "upper", "limit_95": 0.07}
    parameters = pd.DataFrame([*parameters, limit, {"model": "LCDM"}]).assign(**same)
    table = desi_table(study, pd.DataFrame(evidences), parameters).set_index(["model", "quantity"])
    cpl = table.loc["CPL"]
    assert cpl["difference_sigma"][list(means)].tolist() == pytest.approx([0, -1, 1, 0])
    assert cpl["difference"]["delta_chi2"] == 2.5 and set(cpl["ln_bayes"]) == {1.5}
    mass = table.loc["LCDM+mnu"].loc["mnu_upper_95"]
    assert (mass["ours"], mass["second_hand"], cpl["second_hand"].min()) == (0.07, 0, 1)
    assert table.loc["LCDM"][["ours", "difference"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("model", "names"),
    [
        ("LCDM", ["desi_dr2", "bbn"]),
        ("LCDM+omk", ["desi_dr2"]),
        ("CPL", ["desi_dr2", "pantheon_plus"]),
        ("CPL", ["desi_dr2", "cmb_early"]),
    ],
)
def test_with_desis_own_likelihoods_the_means_are_theirs(store, model, names):
    *_, (published, found, _) = desi_cells(study_of([model], names))
    assert found == model
    rows = {row["parameter"]: row for row in parameter_rows(make_cell(model, names), 3)}
    for name in rows.keys() & published.values.keys():
        mean, error, *_ = published.values[name]
        assert rows[name]["mean"] == pytest.approx(mean, abs=0.15 * error)


def test_planck_2018_agrees_with_an_independent_calculation(store):
    """From separate programs on the same files and CAMB 2.1."""
    names = ["planck2018", "planck2018_lensing", "desi_dr2"]
    lcdm, massive = (make_cell(model, names) for model in ("LCDM", "LCDM+mnu"))
    for name, (mean, sd) in {"H0": (68.43, 0.30), "tau": (0.0609, 0.0074)}.items():
        assert lcdm.weights @ lcdm.samples[name] == pytest.approx(mean, abs=0.1 * sd)
        width = np.sqrt(np.cov(lcdm.samples[name], aweights=lcdm.weights))
        assert width == pytest.approx(sd, rel=0.05)
    assert massive.ln_z - lcdm.ln_z == pytest.approx(-1.16, abs=0.06)
    (limit,) = weighted_quantiles(massive.samples["mnu"], massive.weights, [0.95])
    assert limit == pytest.approx(0.074, abs=0.003)


@pytest.mark.parametrize(
    ("spectra", "gain", "hubble", "matter"),
    [("planck2018", -10.82, 68.40, 0.3012), ("planck_pr4", -11.83, 68.18, 0.3027)],
)
def test_best_fits_with_acts_lensing_agree_with_an_independent_calculation(
    store, spectra, gain, hubble, matter
):
    """From a separate minimiser on the same files and CAMB 2.1, with HMcode 2020."""
    names = [spectra, "act_planck_lensing", "desi_dr2"]
    lcdm, cpl = (make_cell(model, names).best_fit for model in ("LCDM", "CPL"))
    assert cpl["chi2"] - lcdm["chi2"] == pytest.approx(gain, abs=0.15)
    assert lcdm["H0"] == pytest.approx(hubble, abs=0.03)
    assert lcdm["omegam"] == pytest.approx(matter, abs=0.0004)
