import numpy as np
import pandas as pd
import pytest
import yaml
from wzgrid.analysis import claims
from wzgrid.analysis.comparison import compare_with_paper, published
from wzgrid.analysis.marginals import Marginals, Plane, equally_weighted
from wzgrid.analysis.tables import write_csv
from wzgrid.core.paths import ROOT
from wzgrid.core.records import write_record
from wzgrid.inference.cell import Cell
from wzgrid.study.grid import Study
from wzgrid.study.paper import ALL_DATA, MODELS, paper_combinations

PAPER = Study.from_config({})
TILTED = PAPER.prior("tCDM", "planck2015")
PLANE = Plane.covering([TILTED], 3)


def gaussian(at_zero, at_three, width=0.05):
    noise = np.random.default_rng(0).normal(0, width, 20_000)
    return equally_weighted(PLANE, TILTED, {"w0": at_zero + noise, "w1": at_three + noise})


def test_the_comparison_is_made_for_any_study_with_the_papers_cells():
    quickstart = yaml.safe_load((ROOT / "config" / "quickstart.yaml").read_text())
    reordered = {
        "optional": ["jla", "bao_dr11", "lya_auto", "lya_cross"],
        "models": [*MODELS, "CPL"],
    }
    for config, expected in (
        ({}, "planck2015+lya_cross+jla"),
        (quickstart, "planck2015_summary+lya_cross_summary+jla_summary"),
        (reordered, "planck2015+jla+lya_cross"),
    ):
        found = paper_combinations(Study.from_config(config))
        assert set(found) == set(published()["kl"]) and found["PaS"] == expected


@pytest.mark.parametrize(
    "change", [{"models": MODELS[:-1]}, {"optional": ["jla"]}, {"priors": {"w": [-3, -0.01]}}]
)
def test_other_studies_have_no_comparison(change):
    assert not paper_combinations(Study.from_config(change))


def test_a_second_mode_must_be_separate_and_phantom():
    central = gaussian(-1, -1)
    for other, expected in ((-1.8, True), (-1.05, False), (-0.2, False)):
        mixed = Marginals.mix([central, gaussian(-1, other)], np.array([0.5, 0.5]))
        assert claims.second_mode(PLANE, mixed).holds == expected


@pytest.mark.parametrize(("share", "sigma", "holds"), [(0.6827, 1, True), (0.9545, 2, False)])
def test_the_phantom_branch_lies_behind_the_point_mass(share, sigma, holds):
    lcdm = equally_weighted(PLANE, PAPER.prior("LCDM", "planck2015"), {"theta": np.ones(1)})
    mixed = Marginals.mix([lcdm, gaussian(-1, -1.8)], np.array([share, 1 - share]))
    verdict = claims.phantom_branch(PLANE, mixed)
    assert verdict.holds == holds and verdict.value == pytest.approx(sigma, abs=0.05)


@pytest.mark.parametrize("sigma", [1.5, 2.5])
def test_the_departure_is_that_of_the_furthest_model(sigma):
    verdict = claims.no_departure(PLANE, [gaussian(-1, -1), gaussian(-1, -1 - 0.1 * sigma, 0.1)])
    assert verdict.holds == (sigma < 2) and verdict.value == pytest.approx(sigma, abs=0.1)


def test_the_papers_own_numbers_pass_the_occam_rule_and_no_fall_does_not():
    paper = published()
    rule = paper["occam_factor"], paper["ln_bayes_err"]
    assert claims.occam_step(paper["ln_bayes"], *rule).holds
    assert not claims.occam_step({"2CDM": -3, "3CDM": -3}, *rule).holds


def compare(folder, data=""):
    """The comparison for cells whose posterior is their prior, and tables of the paper's values."""
    letters, paper, rng = paper_combinations(PAPER), published(), np.random.default_rng(1)
    cells, evidences, kl, bands = [], [], [], []
    wanted = [("2CDM", key) for key in letters] + [(m, ALL_DATA) for m in MODELS if m != "2CDM"]
    for model, key in wanted:
        name = letters[key]
        samples, weights = PAPER.prior(model, name).draw(2000, rng), np.full(2000, 1 / 2000)
        cell = Cell(0, 0, samples, weights, {}, {}, PAPER.cell_settings(model, name), {}, {})
        cells.append(str(folder / f"{len(cells)}.h5"))
        write_record(cells[-1], cell)
        place = {"model": model, "combination": name}
        evidences.append(place | {"ln_bayes": paper["ln_bayes"].get(model, 0), "ln_bayes_err": 0})
        totals = dict(zip(("kl_prior", "kl_flat"), paper["kl"][key], strict=True))
        kl.append(place | totals | {"kl_prior_err": 0, "kl_flat_err": 0})
        bands += [place | {"z": z} | dict.fromkeys(totals, 3 - abs(z - 1)) for z in PLANE.z]
    tables = [str(folder / f"{name}.csv") for name in ("evidences", "kl", "bands")]
    for path, rows in zip(tables, (evidences, kl, bands), strict=True):
        write_csv(path, pd.DataFrame(rows))
    settings = {"outline": PAPER.outline(), "letters": letters, "seed": 1}
    compare_with_paper(settings, cells, tables, folder / "out.csv", data=data)
    return pd.read_csv(folder / "out.csv").set_index("quantity")


def test_each_published_number_meets_its_own_cell(tmp_path):
    table = compare(tmp_path)
    totals = table.loc[["ln_bayes", "kl_prior", "kl_flat"]]
    assert len(totals) == 37 and (totals["difference"] == 0).all()
    assert list(table.loc["kl_prior_peak", "ours"]) == [3] * 4
    assert list(table.loc["kl_prior_peak_z", "ours"]) == [1] * 4
    assert table["reproduced"].count() == 4 and table["truncated"].isna().all()


def test_truncation_by_bao_favours_the_extensions_and_moves_the_prior(tmp_path, released):
    write_record(tmp_path / "bao.h5", released("bao_dr11"))
    table = compare(tmp_path, tmp_path / "bao.h5")
    shifts = table.loc["ln_bayes"].set_index("model")["truncated_difference"]
    # An independent prototype found these.
    assert list(shifts) == pytest.approx([0.71, 0.51, 0.44, 0.39, 0.35], abs=0.03)
    assert (table.loc["kl_prior", "truncated"] > 0.03).all()
    assert (table.loc["kl_flat", "truncated_difference"] == 0).all()
