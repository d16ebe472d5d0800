import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import make_prior, valid_draws
from wzgrid.analysis import claims
from wzgrid.analysis.marginals import Marginals
from wzgrid.analysis.paper_comparison import paper_comparison, published
from wzgrid.analysis.planes import Planes, Reconstruction, planes_path
from wzgrid.analysis.reconstruct import posterior_key, write_marginals
from wzgrid.analysis.tables import write_csv
from wzgrid.core.paths import ROOT
from wzgrid.core.records import write_record
from wzgrid.cosmology.dark_energy.history import redshift_grid
from wzgrid.inference.cell import Cell
from wzgrid.study.paper import ALL_DATA, KL_MODEL, MODELS, PRIORS, paper_combinations
from wzgrid.study.validation import study_from
from wzgrid.writeup.published import paper_findings

Z = redshift_grid(3)
QUICKSTART = yaml.safe_load((ROOT / "config" / "quickstart.yaml").read_text())


def marginals_of(model, size=20_000, **values):
    prior = make_prior(model, "late")
    return Marginals.of(Z, prior, valid_draws(prior, size) | values, np.full(size, 1 / size))


def gaussian(at_zero, at_three, width=0.05):
    noise = np.random.default_rng(0).normal(0, width, 20_000)
    return marginals_of("tCDM", w0=at_zero + noise, w1=at_three + noise)


def test_the_comparison_is_made_for_any_study_with_the_papers_cells():
    reordered = {
        "optional": ["jla", "bao_dr11", "lya_auto", "lya_cross"],
        "models": [*MODELS, "CPL"],
    }
    for config, expected in (
        ({}, "planck2015+lya_cross+jla"),
        (QUICKSTART, "planck2015_summary+lya_cross_summary+jla_summary"),
        (reordered, "planck2015+jla+lya_cross"),
    ):
        found = paper_combinations(study_from(config))
        assert set(found) == set(published()["kl"]) and found["PaS"] == expected


@pytest.mark.parametrize(
    "change",
    [{"models": MODELS[:-1]}, {"optional": ["jla"]}, {"nodes": "a"}, {"fixed": {"tau": 0.06}}]
    + [{"priors": {name: [low, (low + 9 * high) / 10]}} for name, (low, high) in PRIORS.items()],
)
def test_other_studies_have_no_comparison(change):
    assert not paper_combinations(study_from(change))


def test_a_second_mode_must_be_separate_and_phantom():
    central = gaussian(-1, -1)
    for other, expected in ((-1.8, True), (-1.05, False), (-0.2, False)):
        mixed = Marginals.mix([central, gaussian(-1, other)], np.array([0.5, 0.5]))
        assert claims.second_mode(Z, mixed).holds == expected


@pytest.mark.parametrize(("share", "sigma", "holds"), [(0.6827, 1, True), (0.9545, 2, False)])
def test_the_phantom_branch_lies_behind_the_point_mass(share, sigma, holds):
    lcdm = marginals_of("LCDM")
    mixed = Marginals.mix([lcdm, gaussian(-1, -1.8)], np.array([share, 1 - share]))
    verdict = claims.phantom_branch(Z, mixed)
    assert verdict.holds == holds and verdict.value == pytest.approx(sigma, abs=0.05)


@pytest.mark.parametrize("sigma", [1.5, 2.5])
def test_the_departure_is_that_of_the_furthest_model(sigma):
    verdict = claims.no_departure(Z, [gaussian(-1, -1), gaussian(-1, -1 - 0.1 * sigma, 0.1)])
    assert verdict.holds == (sigma < 2) and verdict.value == pytest.approx(sigma, abs=0.1)


def test_the_papers_own_numbers_pass_the_occam_rule_and_no_fall_does_not():
    paper = published()
    rule = paper["occam_factor"], paper["ln_bayes_err"]
    assert claims.occam_step(paper["ln_bayes"], *rule).holds
    assert not claims.occam_step({"2CDM": -3, "3CDM": -3}, *rule).holds


def compare(config, failed=None):
    """The comparison for cells whose posterior is their prior, and tables of the paper's values."""
    study, paper, size = study_from(config), published(), 2000
    letters, weights = paper_combinations(study), np.full(size, 1 / size)
    evidences, planes = [], Planes(Z, {}, {}, {})
    for model in MODELS:
        spec, stored = study.spec(model, letters[ALL_DATA]), {}
        samples = valid_draws(spec.prior, size)
        marginals = Marginals.of(Z, spec.prior, samples, weights)
        for key, name in letters.items():
            own = {"ln_bayes": paper["ln_bayes"].get(model, 0), "ln_bayes_err": 0, "status": "ok"}
            own = {"status": "failed"} if (model, key) == failed else own
            evidences.append({"model": model, "combination": name} | own)
            if model == KL_MODEL or key == ALL_DATA:
                stored[posterior_key(name)] = marginals
            if model == KL_MODEL:
                cell = Cell(0, 0, samples, weights, {}, {}, spec.settings(), {}, {})
                write_record(study.layout.cell(model, name), cell)
                planes.posteriors[name] = {model: published_plane(*paper["kl"][key])}
        write_marginals(study, model, stored)
    write_record(planes_path(study, KL_MODEL), planes)
    write_csv(study.layout.table("evidences"), pd.DataFrame(evidences))
    return paper_comparison(study)


def published_plane(kl_prior, kl_flat):
    totals = {"kl_prior": kl_prior, "kl_flat": kl_flat}
    curves = dict.fromkeys(totals, 3 - abs(Z - 1))
    return Reconstruction(0, Z, Z, Z, Z, totals | {f"{name}_err": 0 for name in totals}, curves)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_each_published_number_meets_its_own_cell():
    table = compare(QUICKSTART)
    text, verdicts = paper_findings(table)
    assert "by at most 0.00" in text and verdicts[-1].endswith("factor: reproduced.")
    table = table.set_index("quantity")
    totals = table.loc[["ln_bayes", "kl_prior", "kl_flat"]]
    assert len(totals) == 37 and (totals["difference"] == 0).all()
    assert list(table.loc["kl_prior_peak", "ours"]) == [3] * 4
    assert list(table.loc["kl_prior_peak_z", "ours"]) == [1] * 4
    assert table["reproduced"].count() == 4 and table["truncated"].isna().all()


def test_what_needs_a_failed_cell_is_not_compared():
    table = compare(QUICKSTART, failed=(KL_MODEL, ALL_DATA))
    lost = table[table["status"] == "failed"]
    assert set(lost["letters"]) == {ALL_DATA} and len(lost) == 1 + 6 + 4
    assert table["reproduced"].isna().all() and "have failed" in next(paper_findings(table))


def test_truncation_by_bao_favours_the_extensions_and_moves_the_prior(released):
    write_record(study_from({}).layout.dataset("bao_dr11"), released("bao_dr11"))
    table = compare({}).set_index("quantity")
    shifts = table.loc["ln_bayes"].set_index("model")["truncated_difference"]
    # An independent prototype found these.
    assert list(shifts) == pytest.approx([0.71, 0.51, 0.44, 0.39, 0.35], abs=0.03)
    assert (table.loc["kl_prior", "truncated"] > 0.03).all()
    assert (table.loc["kl_flat", "truncated_difference"] == 0).all()
