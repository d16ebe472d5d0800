"""What a run shows, and what it does when a part of it fails."""

import os
import pty
import re
import shutil
import subprocess
import termios
from contextlib import suppress

import pytest
from conftest import SMALL_STUDY, run_snakemake
from processes import command, planned
from wzgrid.analysis.tables import read_csv

ONE_CELL = {"study": "s", "models": ["LCDM"], "always": ["jla_summary"], "optional": []}
CELL = "results/s/cells/LCDM/jla_summary.h5"


def test_a_run_shows_its_steps_and_then_its_findings(small_run):
    screen = (small_run / "screen.txt").read_text()
    assert len(screen.splitlines()) <= 25 and "\r" not in screen
    order = r"Reading the data.*Sampling \(9 jobs\).*Checking against CAMB.*wCDM +ln B = "
    assert re.search(order + r".*results/small/summary.md\n$", screen, re.S)
    (log,) = small_run.glob(".snakemake/log/*")
    assert log.read_text().count("rule sample:") == 9


def test_a_terminal_gets_a_bar_and_snakemake_speaks_when_asked(tmp_path):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    words, shown = command(tmp_path, ONE_CELL, CELL), b""
    with subprocess.Popen(words, cwd=tmp_path, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        with suppress(OSError):
            while text := os.read(screen, 4096):
                shown += text
    os.close(screen)
    assert process.returncode == 0 and re.search(rb"\d+%\|.*\| [12]/3 jobs", shown)
    assert b"rule sample" not in shown
    assert "rule sample:" in run_snakemake(tmp_path, ONE_CELL, CELL, "--force", "-p").output


def test_one_failed_cell_costs_only_what_needs_it(tmp_path):
    config = SMALL_STUDY | {"models": ["wCDM", "6CDM"], "always": [*SMALL_STUDY["optional"]]}
    config["optional"] = []
    failed = run_snakemake(tmp_path, config | {"importance": {"max_calls": 120_000}}, check=False)

    root, lines = tmp_path / "results/small", failed.output.splitlines()
    assert failed.returncode and len(lines) <= 25 and "Traceback" not in failed.output
    assert "importance.max_calls" in lines[-2] and "logs/sample/6CDM/" in lines[-1]
    table = read_csv(root / "tables/evidences.csv").set_index("model")
    assert list(table["status"]) == ["ok", "ok", "failed"]
    assert list(table["ln_bayes"].isna()) == list(table["ln_z"].isna()) == [False, False, True]
    assert set(read_csv(root / "tables/bands.csv")["model"]) == {"LCDM", "wCDM"}
    assert "6CDM" in (root / "summary.md").read_text()
    again = {path for path in planned(tmp_path, config) if "/cells/" in path}
    assert again == {"results/small/cells/6CDM/bao_dr11_summary+jla_summary.h5"}


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"modles": ["LCDM"]}, "Did you mean 'models'?"),
        ({"figures": {"combinations": ["jla+union3"]}}, "not a combination of this study"),
    ],
)
def test_a_config_error_is_one_short_message(tmp_path, config, cause):
    failed = run_snakemake(tmp_path, config, check=False)
    assert failed.returncode and cause in failed.output.splitlines()[-1]
    assert "Traceback" not in failed.output


def test_a_read_only_folder_is_one_short_message(tmp_path):
    (tmp_path / "results").mkdir(0o555)
    # Root writes anywhere, until it gives up that power.
    as_user = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    if as_user and not shutil.which("setpriv"):
        pytest.skip("as root, needs setpriv")
    words = [*as_user, *command(tmp_path, ONE_CELL)]
    failed = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert failed.returncode and "Traceback" not in failed.stderr
    assert failed.stderr.endswith("wzgrid: Cannot use results/s: Permission denied.\n")
