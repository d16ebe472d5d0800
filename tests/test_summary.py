import re
import shlex
from contextlib import chdir
from pathlib import Path

import pytest
from tabulated import (
    edit_cell,
    fail_cell,
    reconstructed,
    sampled,
    tabulate,
    working_copy,  # noqa: F401
)
from wzgrid.analysis.tables import read_table
from wzgrid.jobs import named_targets, reconstruction, writeup
from wzgrid.study.side_studies import SideStudies
from wzgrid.study.targets import write_stamp
from wzgrid.study.validation import study_from
from wzgrid.writeup.advice import repeated_options
from wzgrid.writeup.data_notes import cmb_meaning
from wzgrid.writeup.headlines import MOST_LINES, screen_findings
from wzgrid.writeup.pages import MAX_ROWS, table_page

OPTIONS = "--configfile 'my study.yaml'"
ERRORS = r"± [\d.]+|\+[\d.]+/-[\d.]+"
CLASH = "low+high"
"""Two sets that are each sound, and disagree."""


def hubble(mean, **entry):
    return {"kind": "gaussian", "parameter": "H0", "mean": mean, "sd": 1} | entry


STUDY = {
    "models": ["wCDM"],
    "always": ["low"],
    "optional": [["jla_summary", "bao_dr11_summary", "near", "nearer", "high"]],
    "datasets": {
        "low": hubble(60, label="<b>$a_1$|"),
        "near": hubble(62),
        "nearer": hubble(61),
        "high": hubble(80),
    },
}


def summary_of(study, **shifts):
    tabulate(study, **shifts)
    reconstruction.tabulate_bands(study)
    writeup.summarise(study, OPTIONS)
    return Path(study.layout.path("summary.md")).read_text()


def finished(config):
    return reconstructed(sampled(config))


def section(text, title):
    return next(part for part in text.split("\n#") if part.splitlines()[0].endswith(title))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("summary")):
        study = finished(STUDY)
        return folder, study, summary_of(study)


def test_the_summary_opens_with_each_models_numbers(study, stored):
    first = study.fullest[0]
    evidence = read_table(study, "evidences").set_index(["model", "combination"]).loc["wCDM", first]
    means = read_table(study, "parameters").set_index(["model", "combination", "parameter"])["mean"]
    row = next(line for line in stored[2].splitlines() if line.startswith("| wCDM"))
    numbers = [float(x) for x in re.findall(r"[+-]?\d+\.\d+", re.sub(ERRORS, "", row))]
    expected = [means["wCDM", first, name] for name in ("w", "omegam", "H0")]
    expected += list(evidence[["delta_chi2", "sigma", "ln_bayes"]])
    assert numbers[:6] == pytest.approx(expected, abs=0.051)
    assert stored[2].count("\n| wCDM") == len(study.combinations) == 6


@pytest.mark.parametrize(
    ("ln_bayes", "sentence"),
    [
        (6.0, "wCDM is favoured over ΛCDM (ln B = +6.00"),
        (0.5, "do not choose between ΛCDM and its best rival, wCDM (ln B = +0.50"),
        (-3.0, "ΛCDM is favoured over wCDM (ln B = -3.00"),
    ],
)
def test_the_verdict_follows_the_numbers(study, ln_bayes, sentence):
    factors = read_table(study, "evidences").set_index(["model", "combination"])["ln_bayes"]
    text = summary_of(study, wCDM=ln_bayes - factors["wCDM", "low+jla_summary"])
    assert sentence in section(text, "JLA (summary)") and "From summaries" in text


def test_data_that_no_model_fits_are_marked_everywhere_and_get_no_verdict(study):
    text = summary_of(study, wCDM=50)
    assert "No model fits" in text.split("\n## ")[0] and "The highest is +" in text
    assert not re.search(r"The highest is .* high", text)
    assert not re.search("decisive|favoured", section(text, "high (no model fits)"))
    for name in ("evidences", "parameters", "bands", "kl", "crossing"):
        table = read_table(study, name)
        assert set(table["combination"][table["warning"] == "no model fits"]) == {CLASH}
    verdicts = read_table(study, "evidences").set_index("combination")["jeffreys"]
    assert set(verdicts.index[verdicts.isna()]) == {CLASH}
    for name in ("evidences.md", "evidences.tex", "parameters.md", "parameters.tex"):
        lines = Path(study.layout.path(f"tables/{name}")).read_text().splitlines()
        shown = [line for line in lines if "+ high" in line]
        assert shown and all("no model fits" in x and "decisive" not in x for x in shown)
    screen = screen_findings(study)
    assert len(screen) <= MOST_LINES and any("No model fits" in x and "high" in x for x in screen)


def test_the_screen_names_every_combination_that_no_model_fits(study):
    for model, combination in study.cells:
        edit_cell(study, model, combination, diagnostics={"misfit_sigma": 9.0})
    tabulate(study)
    screen = screen_findings(study)
    warnings = " ".join(line for line in screen if line.startswith(("No model fits", "Nor does")))
    assert all(study.sources[name].label in warnings for name in study.dataset_names)
    assert len(screen) <= MOST_LINES


def test_a_study_with_no_result_has_a_summary_and_no_number(study):
    for cell in study.cells:
        fail_cell(study, *cell, "No.")
    for side in SideStudies(study).values():
        for cell in side.cells:
            fail_cell(side, *cell, "No.")
        tabulate(side)
    reconstructed(study)
    for cell in study.cells:
        named_targets.analyse_mocks(study, *cell)
    for table in ("tension", "false_alarms", "sensitivity"):
        getattr(named_targets, f"tabulate_{table}")(study)
    text = summary_of(study)
    assert text.count("A result is missing") > 3 and not re.search(r"\d(σ| ±)", text)


def test_a_failed_cell_is_named_and_gets_no_probability(study):
    fail_cell(study, "wCDM", "low+near", "It did not converge.")
    text = summary_of(study)
    assert "wCDM on low+near failed: It did not converge." in text.split("\n## ")[0]
    rows = [line for line in section(text, "+ near").splitlines() if line.startswith("| ")]
    assert "failed" in rows[-1] and not re.search(r"\d", rows[-1]) and rows[-2].endswith("|  |")


def test_the_summary_says_what_the_prior_sets(stored):
    assert "the prior, not the data, sets Ωm" in section(stored[2], "+ near")
    assert r"| w | uniform in \[-2, -0.01\] | wCDM |" in section(stored[2], "What was run")
    assert "sets Ωm" not in section(stored[2], "BAO DR11 (summary)").split("In wCDM")[0]


def test_a_prior_that_ends_at_lcdm_gives_no_detection(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    survey = {"kind": "mock", "like": "bao_dr11_summary", "truth": {"w": -1}}
    config = {"models": ["wCDM"], "priors": {"w": [-1, 0]}, "datasets": {"survey": survey}}
    text = summary_of(finished(config | {"always": ["survey"], "optional": []}))
    assert "snakemake sensitivity" in text and "snakemake tension" not in text
    assert not re.search(r"\dσ|say most|probability that", text)
    assert "w lies against its prior's lower bound, -1" in text


def test_the_summary_says_how_a_file_was_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("h.txt").write_text("# z H error\n0.1 70 9\n0.5 97 9\n1.0 119 9\n1.5 168 9\n")
    config = {"models": ["LCDM"], "always": ["mine"], "optional": []}
    study = finished(config | {"datasets": {"mine": {"kind": "hubble", "table": "h.txt"}}})
    assert re.search(r"4 .*rows.*error", section(summary_of(study), "What was run"))


def test_labels_stay_text(study, stored):
    page = Path(study.layout.path("pages/summary.html")).read_text()
    assert r"\<b\>\$a\_1\$\|" in stored[2] and "&lt;b&gt;$a_1$|" in page and "<b>" not in page


def test_findings_of_an_earlier_config_are_not_repeated(study):
    assert f"\n    snakemake tension {OPTIONS}\n" in section(summary_of(study), "Not yet asked")
    Path(study.layout.table("tension")).write_text(
        "first,second,model,sigma,ln_r,ln_suspiciousness,failure,warning\n"
        "low,near,LCDM,3.21,-1,-4,,\n"
    )
    write_stamp(study, "tension")
    assert "3.2σ" in section(summary_of(study), "Tension between data sets")
    writeup.summarise(study_from(STUDY | {"seed": 2}), OPTIONS)
    found = section(Path(study.layout.path("summary.md")).read_text(), "Tension between data sets")
    assert "3.2σ" not in found and f"snakemake tension {OPTIONS}" in found


@pytest.mark.parametrize(
    ("command", "repeated"),
    [
        ("all --dry-run -F", ""),
        ("--configfile 'a b.yaml' c.yaml -c2 -- all", "--cores 2 --configfile 'a b.yaml' c.yaml"),
        ("x.csv -C seed=2 'm=[a]' --profile slurm -k", "--profile slurm --config seed=2 'm=[a]'"),
        (
            "-s /w/Snakefile --directory=there -c",
            "--snakefile /w/Snakefile --directory there --cores",
        ),
    ],
)
def test_advice_repeats_the_options_that_choose_the_study(command, repeated):
    assert repeated_options(shlex.split(command)) == repeated


@pytest.mark.parametrize(
    ("always", "optional", "meaning"),
    [
        (["planck2018"], [], "means Planck 2018, without CMB lensing"),
        (["planck2018", "act_lensing"], ["union3"], "with CMB lensing (ACT DR6 lensing)."),
        (["planck2018"], ["act_lensing"], "only in the combinations that name it"),
        (["act_lensing", "desi_dr2", "bbn"], [], "The only CMB data in this study are of lensing"),
        (["desi_dr2"], [["planck2018", "cmb_early"]], "means Planck 2018 or Early CMB, without"),
        (["planck2018", "act_dr6_lite"], [], "means Planck 2018 + ACT DR6, without"),
        (["cmb_early"], [], "a few parameters in place of the spectra"),
        (["desi_dr2", "bbn"], [], "No CMB data are used."),
    ],
)
def test_the_summary_says_what_cmb_means(always, optional, meaning):
    assert meaning in cmb_meaning(study_from({"always": always, "optional": optional}))


def test_a_long_table_says_that_its_page_is_cut(study):
    _, *paragraphs, grid = table_page(study.layout.table("bands"))
    rest = len(read_table(study, "bands")) - MAX_ROWS
    assert len(grid.rows) == MAX_ROWS and f"{rest:,} more" in paragraphs[-1]
