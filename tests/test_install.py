"""`wzgrid init`, the installed package, and the workflow as a module."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from conftest import SMALL_STUDY
from wzgrid.analysis.tables import read_csv
from wzgrid.core.errors import WzgridError
from wzgrid.core.paths import ROOT
from wzgrid.inference.cell import Cell
from wzgrid.init import init


def run(*command, cwd):
    own = {"WZGRID_MIRROR", "PYTHONDONTWRITEBYTECODE"}
    own |= set() if command[0] == sys.executable else {"PYTHONPATH"}
    env = {key: value for key, value in os.environ.items() if key not in own}
    result = subprocess.run(
        list(map(str, command)), cwd=cwd, env=env, text=True, capture_output=True
    )
    assert result.returncode == 0, (result.stdout + result.stderr)[-4000:]
    return result.stdout + result.stderr


def test_init_never_replaces_a_users_file(tmp_path):
    init(tmp_path)
    assert (tmp_path / "config/quickstart.yaml").exists() and any((tmp_path / "slurm").iterdir())
    (tmp_path / "config/config.yaml").write_text("study: mine\n")
    (tmp_path / "Snakefile").unlink()
    with pytest.raises(WzgridError, match="Nothing was written.*config.yaml"):
        init(tmp_path)
    assert (tmp_path / "config/config.yaml").read_text() == "study: mine\n"


def test_the_wheel_lists_every_resource_and_every_part_of_the_workflow():
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    wheel = build["targets"]["wheel"]
    paths = [*ROOT.glob("resources/*.*"), *ROOT.glob("workflow/[!._]*")]
    listed = {*wheel["packages"], *wheel["force-include"]}
    assert not {str(path.relative_to(ROOT)) for path in paths} - listed


def test_the_manuals_module_example_runs(tmp_path):
    manual = (ROOT / "docs/configuration.md").read_text()
    (example,) = re.findall(r"```python\n(from wzgrid.common.*?)```", manual, re.S)
    (tmp_path / "Snakefile").write_text(example)
    (tmp_path / "host.yaml").write_text(yaml.safe_dump({"wzgrid": SMALL_STUDY}))
    snakemake = [
        sys.executable,
        "-m",
        "snakemake",
        "--cores",
        "1",
        "--configfile",
        "host.yaml",
        "--",
    ]
    cell = "results/small/cells/wCDM/jla_summary.h5"
    run(*snakemake, cell, cwd=tmp_path)
    assert Cell.read(tmp_path / cell).model == "wCDM"
    assert re.search(
        r"wzgrid_sample +8", run(*snakemake[:-1], "-n", "--", "wzgrid_all", cwd=tmp_path)
    )


def installed(source, folder):
    """A new environment with a space in its path, and a folder that its wzgrid has set up."""
    venv = folder / "my env"
    run("uv", "venv", "--quiet", venv, cwd=folder)
    run("uv", "pip", "install", "--quiet", "--python", venv, source, cwd=folder)
    run(venv / "bin/wzgrid", "init", "my study", cwd=folder)
    return venv, folder / "my study"


def files_under(folder):
    paths = (path for path in Path(folder).rglob("*") if "__pycache__" not in path.parts)
    return {path: path.stat().st_mtime_ns for path in paths if path.is_file()}


@pytest.mark.slow
def test_a_wheel_runs_the_quick_start_and_writes_nothing_into_itself(tmp_path):
    run("uv", "build", "--quiet", "--wheel", "--out-dir", tmp_path, cwd=ROOT)
    venv, study = installed(*tmp_path.glob("*.whl"), tmp_path)
    before = files_under(venv)
    quick_start = ["--cores", "all", "--configfile", "config/quickstart.yaml"]
    screen = run(venv / "bin/snakemake", *quick_start, cwd=study).splitlines()
    assert len(screen) <= 60 and "quickstart/summary.md" in screen[-1]
    table = read_csv(study / "results/quickstart/tables/evidences.csv")
    assert len(table) == 96 and (table["data"] == "summary").all()
    assert (table["ln_bayes_err"] < 0.03).all() and (table["camb_scatter"] < 0.1).all()
    assert files_under(venv) == before


@pytest.mark.slow
def test_an_install_from_git_runs_a_study_and_its_report(tmp_path):
    venv, study = installed(f"git+{ROOT.as_uri()}", tmp_path)
    (study / "config/config.yaml").write_text(yaml.safe_dump(SMALL_STUDY))
    run(venv / "bin/snakemake", "--cores", "all", cwd=study)
    run(venv / "bin/snakemake", "--report", "report.html", cwd=study)
    assert len(read_csv(study / "results/small/tables/evidences.csv")) == 9
    assert (study / "report.html").stat().st_size > 500_000
