import os

# Before numpy and CAMB load: the tests run side by side, and threads would only compete.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import yaml
from wzgrid.core.paths import ROOT, SHIPPED_EMULATOR
from wzgrid.data.catalogue import CATALOGUE, RELEASED
from wzgrid.data.download import Store
from wzgrid.theory.emulator import Emulator

DOWNLOADS = ROOT / "resources" / "data"
# Without the CMB the CAMB check needs backgrounds alone, so a whole run takes seconds.
SMALL_STUDY = {
    "study": "small",
    "models": ["LCDM", "wCDM", "1CDM"],
    "always": [],
    "optional": ["bao_dr11_summary", "jla_summary"],
}


def run_snakemake(folder, config, *arguments, check=True, env=None):
    """Run the checkout's workflow in a scratch folder. `output` holds both streams."""
    Path(folder, "study.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", ROOT / "Snakefile"]
    command += ["--cores", "2", "--configfile", "study.yaml"]
    # Not the inherited one: once a test has started MPI, that makes mpirun exit in silence.
    env = env or os.environ
    result = subprocess.run(
        command, cwd=folder, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    result.output = result.stdout
    assert not check or result.returncode == 0, result.output[-4000:]
    return result


@pytest.fixture(scope="session")
def small_run(tmp_path_factory):
    """The folder of a finished run of SMALL_STUDY. Copy it before changing anything."""
    folder = tmp_path_factory.mktemp("a run")
    (folder / "screen.txt").write_text(run_snakemake(folder, SMALL_STUDY).output)
    return folder


@pytest.fixture(scope="session")
def emulator():
    return Emulator.read(SHIPPED_EMULATOR)


@pytest.fixture(scope="session")
def store():
    """The released files. A test that needs them skips if they are absent, but never in CI."""
    lines = Path(__file__).with_name("reference_files.txt").read_text().splitlines()[1:]
    pins = dict(map(str.split, lines)) | {n: s for one in RELEASED for n, s in one.pins.items()}
    downloaded = all((DOWNLOADS / name).exists() for name in pins)
    if not (downloaded or os.environ.get("WZGRID_MIRROR") or os.environ.get("CI")):
        pytest.skip("needs the released data files: set WZGRID_MIRROR")
    return Store(DOWNLOADS, pins=pins)


@pytest.fixture(scope="session")
def fiducial(store):
    """TT, TE, EE, PP and BB of the cosmology for which check values are given, from l = 2."""
    tt, ee, bb, te = np.loadtxt(store("cosmo2017_10K_acc3_lensedCls.dat")).T[1:]
    return tt, te, ee, np.loadtxt(store("cosmo2017_10K_acc3_lenspotentialCls.dat"), usecols=5), bb


@pytest.fixture(scope="session")
def released(store):
    """A built-in data set by name, in its plain form."""
    return cache(lambda name: CATALOGUE[name].used(CATALOGUE[name].build(Store(DOWNLOADS), None)))


@pytest.fixture(scope="session")
def summary():
    return cache(lambda name: CATALOGUE[f"{name}_summary"].build(Store(DOWNLOADS), None))
