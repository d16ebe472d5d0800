"""Kill -9 on the fast route, then the same command."""

import os
import re
import signal

import psutil
import pytest
from conftest import run_snakemake
from processes import stamps, started, wait_until
from wzgrid.core.locks import lock
from wzgrid.inference.cell import Cell

STUDY = {"study": "s", "models": ["1CDM"], "always": [], "optional": ["jla_summary"]}
MODELS = ("LCDM", "1CDM")
CELLS = [f"results/s/cells/{model}/jla_summary.h5" for model in MODELS]
ONE_AT_A_TIME = ("--printshellcmds", "--resources", "lanes=1")


def finished_cells(folder, process):
    done = len(re.findall(r"Finished jobid: \d+ \(Rule: sample\)", process.output()))
    written = [folder / cell for cell in CELLS if (folder / cell).exists()]
    return sorted(written, key=lambda path: path.stat().st_mtime_ns)[:done]


def test_a_kill_while_sampling_keeps_finished_cells_and_no_partial_one(tmp_path):
    arguments = [*CELLS, *ONE_AT_A_TIME]
    with started(tmp_path, STUDY, *arguments) as process:
        logs = tmp_path / "results/s/logs/sample"
        wait_until(lambda: len(list(logs.glob("*/*.log"))) == 2, process)
    kept = stamps(finished_cells(tmp_path, process))
    (unfinished,) = {tmp_path / cell for cell in CELLS} - set(kept)
    unfinished.write_bytes(b"\x89HDF\r\n")

    run_snakemake(tmp_path, STUDY, *arguments)

    assert stamps(kept) == kept
    assert Cell.read(unfinished).diagnostics["ess"] > 10_000


@pytest.mark.slow
@pytest.mark.parametrize("how", ["Ctrl-C", "kill -9 of Snakemake alone"])
def test_no_job_outlives_its_run(tmp_path, how):
    long = STUDY | {"models": ["20CDM"], "importance": {"ess": 500_000}}
    cell, log = (f"results/s/{kind}/20CDM/jla_summary" for kind in ("cells", "logs/sample"))
    with started(tmp_path, long, f"{cell}.h5") as process:
        wait_until((tmp_path / f"{log}.log").exists, process)
        jobs = process.children(recursive=True)
        if how == "Ctrl-C":
            os.killpg(process.pid, signal.SIGINT)
        else:
            process.kill()
        assert process.wait(120) and not psutil.wait_procs(jobs, 120)[1]
    assert process.output().endswith("goes on from here.\n") == (how == "Ctrl-C")
    assert "Traceback" not in process.output() and not (tmp_path / f"{cell}.h5").exists()


@pytest.mark.cluster
def test_a_kill_at_each_stage_gives_the_numbers_of_an_unbroken_run(tmp_path):
    targets = ["results/s/tables/evidences.csv", "results/s/tables/bands.csv"]
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    whole.mkdir(), broken.mkdir()
    run_snakemake(whole, STUDY, *targets)
    for stage in ("data/*", "sample/*/*", "check/*", "evidences", "reconstruct/*"):
        with started(broken, STUDY, *targets) as process:
            wait_until(lambda s=stage: list(broken.glob(f"results/s/logs/{s}.log")), process)
        if stage == "evidences":
            kept = stamps(broken / cell for cell in CELLS)

    run_snakemake(broken, STUDY, *targets)

    assert stamps(kept) == kept
    for target in targets:
        assert (broken / target).read_text() == (whole / target).read_text()


def test_a_second_run_of_a_running_study_is_refused(tmp_path):
    with lock(tmp_path / "results/s/lock", wait=False):
        result = run_snakemake(tmp_path, STUDY, *CELLS, check=False)
    assert result.returncode and "Another run is at work on results/s" in result.output
    assert not (tmp_path / "results/s/data").exists()
