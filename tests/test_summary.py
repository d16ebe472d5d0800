import os
import shutil

import pandas as pd
import pytest
from conftest import SMALL_STUDY
from wzgrid.study.grid import Study
from wzgrid.writeup.pages import CAPTIONS, MAX_ROWS, table_page
from wzgrid.writeup.summary import summarise

BOTH = "bao_dr11_summary+jla_summary"
CORE = ["evidences", "bands", "kl", "crossing"]
TARGETS = {
    "tension": ["tension"],
    "calibration": ["false_alarm", "false_alarm_deviation"],
    "sensitivity": ["sensitivity", "sensitivity_bands"],
}


@pytest.fixture
def folder(small_run, tmp_path):
    for name in CORE:
        shutil.copy2(small_run / "results" / "small" / "tables" / f"{name}.csv", tmp_path)
    return tmp_path


def summary_of(folder, label="JLA"):
    def paths(names):
        return [str(folder / f"{name}.csv") for name in names]

    study = Study.from_config(SMALL_STUDY)
    outline = study.outline()
    outline["datasets"]["jla_summary"]["label"] = label
    settings = {"outline": outline, "combinations": [BOTH], "model": "1CDM"} | study.averaging()
    settings["targets"] = {
        target: {"tables": paths(names), "pages": [], "outline": outline}
        for target, names in TARGETS.items()
    }
    summarise(settings, paths(CORE), folder / "summary.md", folder / "summary.html")
    return (folder / "summary.md").read_text()


def write(folder, name, rows):
    pd.DataFrame(rows).to_csv(folder / f"{name}.csv", index=False)


def write_tension(folder, second="jla_summary"):
    row = {"first": "bao_dr11_summary", "second": second, "ln_r": -1, "ln_suspiciousness": -4}
    rows = [row | {"model": "LCDM", "sigma": 3.21}, row | {"model": "wCDM", "sigma": 0.4}]
    write(folder, "tension", rows)


@pytest.mark.parametrize(
    ("ln_bayes", "jeffreys", "sentence"),
    [
        (6.0, "decisive for", "1CDM is favoured over ΛCDM (ln B = +6.00"),
        (0.5, "none", "do not choose between ΛCDM and its best rival, 1CDM"),
        (-3.0, "significant against", "ΛCDM is favoured over every other model"),
    ],
)
def test_the_verdict_follows_the_numbers(folder, ln_bayes, jeffreys, sentence):
    table = pd.read_csv(folder / "evidences.csv")
    table.loc[table["model"] == "wCDM", "ln_bayes"] = -9.0
    table.loc[table["model"] == "1CDM", ["ln_bayes", "jeffreys"]] = ln_bayes, jeffreys
    write(folder, "evidences", table)
    text = summary_of(folder)
    assert sentence in text and "From summaries" in text


def test_labels_stay_text(folder):
    assert r"\<b\>\$a\_1\$\|" in summary_of(folder, "<b>$a_1$|")
    page = (folder / "summary.html").read_text()
    assert "&lt;b&gt;$a_1$|" in page and "<b>" not in page


def test_named_targets_are_taken_in_once_they_exist(folder):
    assert "snakemake tension; snakemake calibration; snakemake sensitivity" in summary_of(folder)
    write_tension(folder)
    shared = {"combination": BOTH, "p_value_err": 0.01, "n_mocks": 99}
    alarms = [
        shared | {"model": "wCDM", "p_value": 0.5},
        shared | {"model": "1CDM", "p_value": 0.07},
    ]
    write(folder, "false_alarm", alarms)
    write(
        folder, "false_alarm_deviation", [shared | {"max_deviation": 2.3, "z": 1, "p_value": 0.12}]
    )
    columns = ["variation", "model", "ln_bayes", "ln_bayes_change", "probability"]
    rows = [
        ("baseline", "LCDM", 0, 0, 0.8),
        ("nodes in a", "LCDM", 0, 0, 0.9),
        ("nodes in a", "1CDM", -3, -0.75, 0.1),
    ]
    write(folder, "sensitivity", pd.DataFrame(rows, columns=columns).assign(combination=BOTH))
    band = {"model": "average_no_lcdm", "combination": BOTH, "z": 2}
    means = {"baseline": -1.1, "nodes in a": -1.4}
    write(folder, "sensitivity_bands", [band | {"variation": v, "mean": means[v]} for v in means])
    text = summary_of(folder)
    for finding in (
        "3.2σ in ΛCDM",
        "least in wCDM, at 0.4σ",
        "that of 1CDM: p = 0.07",
        "all redshifts, p = 0.12",
        "1CDM with nodes in a: by -0.75",
        "from 0.80 to 0.90",
        "at most 0.30, at z = 2",
    ):
        assert finding in text
    assert "snakemake" not in text


def test_findings_from_before_the_study_changed_are_not_repeated(folder):
    write_tension(folder)
    os.utime(folder / "tension.csv", (0, 0))
    assert "To update it: snakemake tension" in summary_of(folder)
    write_tension(folder, second="dropped")
    text = summary_of(folder)
    assert "To update it: snakemake tension" in text and "3.2σ in" not in text


def test_a_long_table_says_that_its_page_is_cut(folder):
    _, *paragraphs, grid = table_page(str(folder / "bands.csv"))
    rest = len(pd.read_csv(folder / "bands.csv")) - MAX_ROWS
    assert len(grid.rows) == MAX_ROWS and f"{rest:,} more" in paragraphs[-1]


def test_captions_name_only_columns_that_exist(small_run):
    tables = small_run / "results" / "small" / "tables"
    for name in ("evidences", "parameters", "kl", "crossing"):
        quoted = (CAPTIONS / f"{name}.rst").read_text().split("``")[1::2]
        assert quoted and set(quoted) <= set(pd.read_csv(tables / f"{name}.csv"))
