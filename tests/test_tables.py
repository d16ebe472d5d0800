from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from getdist import MCSamples
from helpers import make_prior
from scipy import stats
from tabulated import (
    edit_cell,
    fail_cell,
    sampled,
    tabulate,
    working_copy,  # noqa: F401
)
from wzgrid.analysis.constraints import Kind, constraints
from wzgrid.analysis.evidence import jeffreys
from wzgrid.analysis.tables import read_csv, read_table, write_csv
from wzgrid.analysis.wilks import extra_parameters, wilks_sigma
from wzgrid.core.errors import WzgridError
from wzgrid.inference.cell import Cell
from wzgrid.inference.verdict import Verdict, write_verdicts
from wzgrid.jobs.reconstruction import reconstruct
from wzgrid.jobs.tabulation import tabulate_evidences, tabulate_parameters
from wzgrid.study.validation import study_from
from wzgrid.writeup.headlines import MOST_LINES, failures, screen_findings
from wzgrid.writeup.printed import Printed, estimate

BOTH = "desi_dr2+union3"
DESI = {"models": ["CPL", "1CDM"], "always": ["desi_dr2"], "optional": ["union3"]}


@pytest.fixture(scope="module")
def stored(tmp_path_factory, store):
    with chdir(folder := tmp_path_factory.mktemp("tables")):
        tabulate(study := sampled(DESI))
    return folder, study


def evidences(study):
    return read_table(study, "evidences").set_index(["combination", "model"]).sort_index()


def parameters(study, model, combination):
    table = read_table(study, "parameters")
    own = table[(table["model"] == model) & (table["combination"] == combination)]
    return own.set_index("parameter")


def reconstruct_cpl(study):
    reconstruct(study, "CPL")


def printed(study, name):
    return Path(study.layout.path(f"tables/{name}")).read_text()


@pytest.mark.parametrize(("gain", "extra"), [(0, 1), (4, 1), (12.5, 2), (21, 2), (30, 5), (900, 3)])
def test_sigma_is_the_two_sided_tail_of_the_chi_squared_law(gain, extra):
    expected = stats.norm.isf(stats.chi2.sf(gain, extra) / 2)
    assert wilks_sigma(-gain, extra) == pytest.approx(expected, abs=1e-8)


def test_sigma_holds_beyond_the_smallest_float_and_is_never_negative():
    assert wilks_sigma(-1e4, 1) == pytest.approx(100, abs=1e-4)
    assert wilks_sigma(0.02, 2) == 0 and np.isnan(wilks_sigma(-9, 0))


def formula(w, require="", **ranges):
    entry = {"w": w, "parameters": ranges} | ({"require": require} if require else {})
    return {"dark_energy": {"mine": entry}}


@pytest.mark.parametrize(
    ("model", "settings", "extra"),
    [
        ("LCDM", {}, 0),
        ("wCDM", {}, 1),
        ("tCDM", {}, 2),
        ("BA", {}, 2),
        ("thawing", {}, 1),
        ("LCDM+omk", {}, 1),
        ("CPL+omk", {}, 3),
        ("CPL", {"fixed": {"w0": -1}}, 1),
        ("1CDM", {"fixed": {"z1": 0.5}}, 3),
        ("1CDM", {}, 0),
        ("LCDM+mnu", {}, 0),
        ("CPL+mnu", {}, 0),
        ("CPL", {"fixed": {"w0": -0.9}}, 0),
        ("CPL+omk", {"fixed": {"omk": 0.1}}, 0),
        ("wCDM", {"w": [-1, 0]}, 0),
        ("wCDM", {"w": [-0.9, 0]}, 0),
        ("mine", formula("-1.2 + b * (1 - a)", b=[-1, 1]), 0),
        ("mine", formula("-1 + b * tanh(z - c)", b=[-0.5, 0.5], c=[0, 2]), 0),
        ("mine", formula("-1 + b * (1 - a)", "b > 0.1", b=[-1, 1]), 0),
    ],
)
def test_wilks_theorem_is_used_only_where_it_holds(model, settings, extra):
    assert extra_parameters(make_prior(model, "late", **settings)) == extra


@pytest.mark.parametrize(
    ("ln_bayes", "grade"),
    [(0.99, "none"), (1, "slight for"), (-2.5, "significant against"), (5, "decisive for")],
)
def test_the_jeffreys_scale_is_the_papers(ln_bayes, grade):
    assert jeffreys(ln_bayes) == grade


def test_desi_gets_the_significances_that_it_quotes(study):
    """From arXiv:2503.14738."""
    table = evidences(study)["sigma"]
    assert [table["desi_dr2", "CPL"], table[BOTH, "CPL"]] == pytest.approx([1.7, 2.7], abs=0.06)
    assert np.isnan([table[BOTH, "1CDM"], table[BOTH, "LCDM"]]).all()


def test_the_dic_and_the_shift_follow_from_the_samples(study):
    def dic(model):
        cell = Cell.read(study.layout.cell(model, BOTH))
        return -4 * cell.weights @ cell.samples["log_like"] - cell.best_fit["chi2"]

    before = evidences(study).loc[BOTH, "CPL"]
    assert before["delta_dic"] == pytest.approx(dic("CPL") - dic("LCDM"), abs=1e-3)
    tabulate(study, CPL=0.25)
    moved = ["ln_bayes", "ln_bayes_raw", "delta_chi2", "delta_dic", "occam_penalty"]
    change = evidences(study).loc[BOTH, "CPL"][moved] - before[moved]
    assert list(change) == pytest.approx([0.25, 0, -0.5, -0.5, 0], abs=1e-6)


def test_the_pivot_is_where_w_and_wa_are_uncorrelated(study):
    cell, rows = Cell.read(study.layout.cell("CPL", BOTH)), parameters(study, "CPL", BOTH)
    (var_w0, cov), (_, var_wa) = np.cov(
        cell.samples["w0"], cell.samples["wa"], aweights=cell.weights
    )
    lever = -cov / var_wa
    assert rows.loc["z_pivot", "mean"] == pytest.approx(lever / (1 - lever), abs=1e-3)
    w0, wa = rows.loc[["w0", "wa"], "mean"]
    expected = [w0 + lever * wa, np.sqrt(var_w0 - cov**2 / var_wa)]
    assert list(rows.loc["w_pivot", ["mean", "sd"]]) == pytest.approx(expected, abs=5e-4)
    for model in ("LCDM", "1CDM"):
        assert not {"w_pivot", "z_pivot", "sigma8"} & set(parameters(study, model, BOTH).index)


def test_bao_alone_measure_h_rd_and_not_h0(study):
    rows = parameters(study, "LCDM", "desi_dr2")
    assert set(rows.index[rows["constraint"] == "prior"]) == {"H0", "rdrag", "age"}
    assert set(rows.loc[["omegam", "hrd", "q0"], "constraint"]) == {"data"}
    for name in ("parameters.md", "parameters.tex"):
        line = next(line for line in printed(study, name).splitlines() if "DESI DR2" in line)
        assert "prior" in line and "101.5" in line and line.count("±") + line.count("pm") == 2


def test_a_posterior_against_its_edge_gets_getdists_limit(study):
    cell = Cell.read(study.layout.cell("CPL", "desi_dr2"))
    theirs = MCSamples(
        samples=cell.samples["wa"], weights=cell.weights, names=["wa"], ranges={"wa": [-3, 2]}
    )
    limit = theirs.getMargeStats().parWithName("wa").limits[1]
    row = parameters(study, "CPL", "desi_dr2").loc["wa"]
    assert limit.limitTag() == ">" and (row["limit"], row["prior_edge"]) == ("upper", -3)
    assert row["limit_95"] == pytest.approx(limit.upper, abs=0.02)
    assert f"< {row['limit_95']:.2f} (95%)" in printed(study, "parameters.md")
    assert pd.isna(parameters(study, "CPL", BOTH).loc["wa", "limit"])


@pytest.mark.parametrize("seed", range(4))
def test_each_shape_of_posterior_gets_its_kind(seed):
    rng, size = np.random.default_rng(seed), 20_000
    prior, weights = make_prior("CPL+mnu+omk", "growth"), rng.uniform(0.5, 1.5, size)
    ombh2, ns, noise = rng.uniform(0.019, 0.025, size), rng.uniform(0.885, 1.04, size), rng.normal
    samples = {
        "ombh2": (ombh2, Kind.PRIOR),
        "ns": (ns, Kind.PRIOR),
        "H0": (68 + 800 * (ombh2 - 0.022) + noise(0, 0.3, size), Kind.PRIOR),
        "sigma8": (0.8 + 0.5 * (ns - 0.96) + noise(0, 0.02, size), Kind.LEANS),
        "mnu": (np.abs(noise(0, rng.uniform(0.01, 0.2), size)), Kind.LIMIT),
        "omk": (noise(0, rng.uniform(0.001, 0.05), size), Kind.DATA),
        "w0": (noise(-1, 0.05, size), Kind.DATA),
        "wa": (stats.truncnorm.rvs(-1.5, 9, -2.25, 0.5, size, random_state=rng), Kind.LEANS),
    }
    found = constraints(prior, {n: x for n, (x, _) in samples.items()}, weights / weights.sum())
    assert {n: one.kind for n, one in found.items()} == {n: k for n, (_, k) in samples.items()}
    assert (found["H0"].prior_on, found["sigma8"].prior_on) == ("ombh2", "ns")


def test_a_degeneracy_cut_by_two_priors_gives_no_limit():
    rdrag = np.random.default_rng(0).uniform(101, 200, 20_000)
    prior, weights = make_prior("LCDM", "late", rdrag=[10, 200]), np.full(20_000, 1 / 20_000)
    found = constraints(prior, {"rdrag": rdrag, "H0": 10_100 / rdrag}, weights)
    assert found["rdrag"].kind == found["H0"].kind == Kind.PRIOR


@pytest.mark.parametrize(("z1", "w1", "flagged"), [(0.016, -0.1, 1), (0.016, -1, 0), (1, -0.1, 0)])
def test_a_spike_between_close_nodes_is_flagged(study, z1, w1, flagged):
    edit_cell(study, "1CDM", BOTH, best_fit={"w0": -1, "w1": w1, "w2": -1, "z1": z1})
    edit_cell(study, "1CDM", "desi_dr2", best_fit={"z1": 1})
    tabulate(study)
    assert ("nodes 0.016 apart" in str(evidences(study).loc[BOTH, "1CDM"]["warning"])) == flagged
    assert ("‡" in printed(study, "evidences.md")) == flagged


@pytest.mark.parametrize(("model", "signs"), [("CPL", "≤≥"), ("LCDM", "≥≤")])
def test_a_best_fit_on_which_restarts_disagree_is_a_bound(study, model, signs):
    gain = f"{evidences(study).loc[BOTH, 'CPL']['delta_chi2']:.1f}"
    assert f"Δχ² {gain}, 2.7σ" in printed(study, "evidences.md")
    edit_cell(study, model, BOTH, diagnostics={"chi2_spread": 0.2})
    tabulate(study)
    assert f"Δχ² {signs[0]} {gain}, {signs[1]} 2.7σ" in printed(study, "evidences.md")


@pytest.mark.parametrize("cause", ["It did not converge.", "`precision`", "CAMB disagrees."])
def test_a_failed_or_imprecise_cell_holds_no_number(study, cause):
    before = evidences(study)
    if "precision" in cause:
        edit_cell(study, "CPL", BOTH, ln_z_err=0.5)
    elif "CAMB" in cause:
        first, last = Verdict.read(study.layout.check("CPL"))
        write_verdicts(study.layout.check("CPL"), [first, replace(last, failure=cause)])
    else:
        fail_cell(study, "CPL", BOTH, cause)
    tabulate_evidences(study)
    tabulate_parameters(study)
    table, rows = evidences(study), parameters(study, "CPL", BOTH)
    assert table.select_dtypes("number").loc[BOTH, "CPL"].isna().all()
    assert rows.select_dtypes("number").isna().all(axis=None) and list(rows["status"]) == ["failed"]
    assert table["ln_bayes"].dropna().equals(before["ln_bayes"].drop((BOTH, "CPL")))
    for name in ("evidences.md", "evidences.tex", "parameters.md", "parameters.tex"):
        assert printed(study, name).count("failed") == 1 and "+0.5" not in printed(study, name)
    (line,) = failures(study)
    assert f"CPL on {BOTH}" in line and cause in line and line in screen_findings(study)


def test_without_lcdm_a_combination_has_no_bayes_factors(study):
    fail_cell(study, "LCDM", BOTH, "No.")
    tabulate(study)
    rivals = evidences(study).loc[BOTH].drop("LCDM")
    against = ["ln_bayes", "ln_bayes_err", "jeffreys", "delta_chi2", "sigma", "delta_dic"]
    assert rivals[against].isna().all(axis=None) and rivals["ln_z"].notna().all()
    assert printed(study, "evidences.md").count("ΛCDM failed") == 2
    assert "there are no Bayes factors" in screen_findings(study)[0]


def test_a_study_in_which_every_cell_failed_is_still_tabulated(study):
    columns = list(read_table(study, "evidences"))
    for model, combination in study.cells:
        fail_cell(study, model, combination, "No.")
    tabulate(study)
    assert set(read_table(study, "evidences")) <= set(columns)
    assert len(failures(study)) == 6 and len(screen_findings(study)) <= MOST_LINES


def test_small_numbers_and_odd_names_survive_a_file(tmp_path):
    rows = pd.DataFrame({"combination": ["NA", "null"], "p_value": [2e-9, 0.25]})
    write_csv(tmp_path / "table.csv", rows)
    assert read_csv(tmp_path / "table.csv").to_dict() == rows.to_dict()


def test_a_spreadsheet_runs_no_text(tmp_path):
    rows = pd.DataFrame({"failure": ["=1+1", "@x", 'a, "b"\n=c'], "ln_z": [-1.5, -2, np.nan]})
    write_csv(tmp_path / "table.csv", rows)
    found = pd.read_csv(tmp_path / "table.csv")
    assert list(found["failure"]) == ["'=1+1", "'@x", 'a, "b"\n=c']
    assert found["ln_z"].equals(rows["ln_z"])


@pytest.mark.parametrize(
    ("law", "text", "latex"),
    [
        (stats.norm(0.3, 0.0123), "0.300 ± 0.012", r"$0.300 \pm 0.012$"),
        (stats.lognorm(0.8), "1.38 +0.84/-0.93", "$1.38^{+0.84}_{-0.93}$"),
    ],
)
def test_a_skewed_posterior_is_printed_with_the_ends_of_its_68_percent(law, text, latex):
    numbers = {"mean": law.mean(), "sd": law.std(), "q16": law.ppf(0.16), "q84": law.ppf(0.84)}
    assert estimate(SimpleNamespace(constraint=Kind.DATA, **numbers)) == Printed(text, latex)


@pytest.mark.parametrize("job", [tabulate_evidences, tabulate_parameters, reconstruct_cpl])
@pytest.mark.parametrize("fault", ["other prior", "other check", "sampled since", "no check"])
def test_a_table_refuses_a_cell_that_is_stale_or_unchecked(study, job, fault):
    if fault == "other prior":
        study = study_from(DESI | {"priors": {"wa": [-3, 1]}})
    elif fault == "other check":
        study = study_from(DESI | {"check": {"draws": 50}})
    elif fault == "sampled since":
        edit_cell(study, "CPL", BOTH, ln_z=-1.0)
    else:
        write_verdicts(study.layout.check("CPL"), [])
    with pytest.raises(WzgridError, match="other settings, data or code"):
        job(study)
