import os
import re
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from conftest import run_snakemake
from wzgrid.analysis.tables import read_csv
from wzgrid.core.paths import ROOT

ENV = yaml.safe_load((ROOT / "envs" / "wzgrid.yaml").read_text())


def test_the_environment_has_the_dependencies_of_pyproject():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needed = [*project["dependencies"], *project["optional-dependencies"]["mpi"]]
    wanted = {spec for spec in needed if not spec.startswith("snakemake")}
    wanted |= {"pip", "python=" + project["requires-python"].removeprefix(">=")}
    *conda, pip = ENV["dependencies"]
    assert {spec.replace("-base", "") for spec in conda + pip["pip"]} == wanted
    assert ENV["channels"] == ["conda-forge"]


@pytest.mark.cluster
def test_both_samplers_run_in_the_conda_environment(tmp_path):
    # Snakemake clears PYTHONPATH for conda, so PolyChord is laid out as cobaya-install leaves it.
    build = tmp_path / "packages/code/PolyChordLite/build/lib.linux-cpython-311"
    build.mkdir(parents=True)
    for folder in os.environ["PYTHONPATH"].split(os.pathsep):
        for entry in Path(folder).iterdir():
            if re.match("_?pypolychord|cosmosis", entry.name):
                (build / entry.name).symlink_to(entry)
    study = {"study": "s", "models": ["wCDM"], "always": ["jla_summary"], "optional": []}
    study |= {"sampler": "polychord", "polychord": {"nlive": 30, "repeats": 2}}
    env = os.environ | {"COBAYA_PACKAGES_PATH": str(tmp_path / "packages")}
    prefix = os.environ.get("WZGRID_CONDA_PREFIX", str(tmp_path / "envs"))
    options = ["--sdm", "conda", "--conda-prefix", prefix, "--printshellcmds"]

    result = run_snakemake(tmp_path, study, "all", "crosscheck", *options, env=env)

    assert "Activating conda environment" in result.output
    assert f"{sys.executable} -P" not in result.output
    assert read_csv(tmp_path / "results/s/tables/crosscheck.csv")["agrees"].all()
    assert (tmp_path / "results/s/summary.md").exists()
