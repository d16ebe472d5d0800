import os
import re
import subprocess
from dataclasses import replace

import pytest
import yaml
from conftest import run_snakemake
from helpers import make_spec
from processes import started, wait_until
from wzgrid.core.paths import ROOT
from wzgrid.inference.cell import Cell
from wzgrid.study.cost import Cost

PROFILE = ["--profile", str(ROOT / "slurm")]
EXACT = yaml.safe_load((ROOT / "config" / "exact.yaml").read_text())
GRID = {
    "study": "s",
    "models": ["bent"],
    "dark_energy": {"bent": {"w": "-1 + b * z / (1 + z**2)", "parameters": {"b": [-2, 1]}}},
    "always": [],
    "optional": ["bao_dr11_summary", "jla_summary"],
}


def cost(model, most_ranks=32, **config):
    return Cost(make_spec(model, ["planck2015"], **config), most_ranks)


def test_resources_follow_the_sampler_theory_and_model():
    fast, emulated = cost("3CDM"), cost("3CDM", sampler="polychord")
    small, exact = cost("LCDM", **EXACT), cost("3CDM", **EXACT)
    assert fast.ranks == 1 < emulated.ranks < exact.ranks == 32
    assert fast.minutes(1) < emulated.minutes(1) < small.minutes(1) < exact.minutes(1)
    assert replace(exact, most_ranks=1).ranks == 1
    for each in (fast, emulated, exact):
        assert each.minutes(1) < each.minutes(2) and each.megabytes(1) < each.megabytes(2)


def test_the_profile_sets_nothing_scientific():
    profile = yaml.safe_load((ROOT / "slurm" / "config.yaml").read_text())
    assert not {"config", "configfile", "configfiles", "envvars"} & profile.keys()


@pytest.mark.cluster
@pytest.mark.parametrize("config", [{"study": "paper"}, EXACT], ids=["paper", "exact"])
def test_a_dry_run_plans_the_96_cells(tmp_path, config):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    output = run_snakemake(tmp_path, config, "--dry-run", *PROFILE, env=env).output
    resources = re.findall(r"^\s*rule sample:.*?resources: (.*?)$", output, re.M | re.S)
    assert len(resources) == 96
    for line in resources:
        assert ("mpi=srun" in line and "tasks=32" in line) == (config is EXACT)
    assert output.count("Group job") == (0 if config is EXACT else 6)
    # Cells on CAMB itself need no check.
    assert ("rule check:" in output) == (config is not EXACT)
    # A job that asks for more CPUs than a node has would wait for ever.
    assert not re.search(r"^\s*threads: ", output, re.M)


def test_the_test_cluster_starts_only_on_loopback(tmp_path):
    (getent := tmp_path / "getent").write_text("#!/bin/sh\n")
    getent.chmod(0o755)
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run([ROOT / ".ci/slurm", "true"], env=env, capture_output=True, text=True)
    assert done.returncode and "does not resolve to loopback" in done.stderr


def squeue(*arguments):
    command = ["squeue", "--noheader", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()


def cancel_the_job_in(folder):
    (job,) = (row.split()[0] for row in squeue("-o", "%i %Z") if row.endswith(str(folder)))
    subprocess.run(["scancel", job], check=True)


def jobs_in(folder):
    """The state and CPUs of each."""
    rows = squeue("--states=all", "-o", "%T %C %Z")
    return [tuple(row.split()[:2]) for row in rows if row.endswith(str(folder))]


@pytest.mark.cluster
def test_a_cancelled_group_keeps_its_cells_and_gives_the_numbers_of_a_local_run(tmp_path):
    tables = ["results/s/tables/evidences.csv", "results/s/tables/kl.csv"]
    local, cluster = tmp_path / "local", tmp_path / "cluster"
    local.mkdir(), cluster.mkdir()
    with started(cluster, GRID, *tables, *PROFILE) as process:
        finished = wait_until(lambda: list(cluster.glob("results/s/raw/*/*.h5")), process)
        cancel_the_job_in(cluster)
        run_snakemake(local, GRID, *tables)
        assert process.wait(900) == 0, process.output()

    # Six cells share a job, which runs twice, and each check has one. Downloads have none.
    assert sorted(jobs_in(cluster)) == [("CANCELLED", "1")] + [("COMPLETED", "1")] * 3
    for cell in finished:
        log = cluster / f"results/s/logs/sample/{cell.parent.name}/{cell.stem}.log"
        assert "An earlier job had finished this cell" in log.read_text()
    assert not list(cluster.glob("results/s/raw/*/*.h5"))
    for table in tables:
        assert (cluster / table).read_text() == (local / table).read_text()


@pytest.mark.cluster
@pytest.mark.parametrize(("launcher", "ranks"), [("srun", 3), ("mpirun", 2), ("srun", 1)])
def test_a_cancelled_polychord_job_resumes(tmp_path, launcher, ranks):
    study = GRID | {"models": ["1CDM"], "sampler": "polychord", "polychord": {"nlive": 40}}
    cell = "results/s/cells/1CDM/jla_summary.h5"
    profile = yaml.safe_load((ROOT / "slurm" / "config.yaml").read_text())
    profile["resources"]["tasks"] = ranks
    profile["default-resources"]["launcher"] = launcher
    (tmp_path / "slurm").mkdir()
    (tmp_path / "slurm" / "config.yaml").write_text(yaml.safe_dump(profile))
    with started(tmp_path, study, cell, "--profile", "slurm") as process:
        wait_until(lambda: list(tmp_path.glob("results/s/polychord/*/*/*/run.resume")), process)
        cancel_the_job_in(tmp_path)
        assert process.wait(900) == 0, process.output()

    assert sorted(jobs_in(tmp_path)) == [("CANCELLED", str(ranks)), ("COMPLETED", str(ranks))]
    log = (tmp_path / "results/s/logs/sample/1CDM/jla_summary.log").read_text()
    # Each rank says how it was called, and stops unless MPI joins it to the others.
    assert "Resuming" in log and log.count(f"'ranks': {ranks}") == ranks
    assert Cell.read(tmp_path / cell).ln_z_err < 0.5
