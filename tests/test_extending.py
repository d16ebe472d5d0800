"""The manual's pages on models and on extending the code, followed to the letter."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from conftest import run_snakemake
from direct import MATTER, MATTER_STEP, Distances
from helpers import make_cell
from scipy import stats
from scipy.linalg import block_diag
from scipy.optimize import brentq
from wzgrid.core.paths import ROOT
from wzgrid.study.validation import study_from


def code_blocks(page):
    """Each block's language and text, and the last file that was named before it."""
    text = (ROOT / "docs" / page).read_text()
    for block in re.finditer(r"^```(\w+)\n(.*?)^```", text, re.S | re.M):
        named = re.findall(r"`([\w/]+\.(?:py|yaml))`", text[: block.start()])
        yield block[1], block[2], named[-1]


@pytest.fixture(scope="module")
def direct(store):
    return Distances.desi_and_union3(store)


def test_a_data_set_and_a_model_are_each_one_file_and_its_registration(tmp_path, direct):
    shutil.copytree(ROOT / "workflow", tmp_path / "workflow")
    (tmp_path / "resources").symlink_to(ROOT / "resources")
    *edits, (_, script, _) = (b for b in code_blocks("extending.md") if b[0] != "sh")
    for language, text, name in edits:
        if language == "diff":
            old, new = (line[1:] + "\n" for line in text.splitlines())
            text = (tmp_path / name).read_text().replace(old, old + new, 1)
        (tmp_path / name).write_text(text)
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "workflow")}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    ln_z, error = map(float, printed.split())

    # The same measurement as D_V / r_d, which is Gaussian enough for a third of a sigma.
    mean = 153.9 / 149.8 / 0.336
    covariance = block_diag(direct.bao_covariance, (mean * 0.015 / 0.336) ** 2)
    bao = np.append(direct.bao_z, 0.106), np.append(direct.quantities, "DV_over_rs")
    both = Distances(
        *bao,
        np.append(direct.bao, mean),
        covariance,
        direct.sn_z,
        direct.moduli,
        direct.sn_covariance,
    )
    priors = {"w0": stats.uniform(-2, 1.99), "b": stats.uniform(0, 1)}
    expected = both.evidence(lambda z, w0, b: w0 / (1 + b * np.log1p(z)) ** 2, priors)[0]
    assert ln_z == pytest.approx(expected, abs=0.05) and error < 0.02


def algebraic(z, w0, p):
    return -1 + (1 + w0) * (1 + z) ** -p * (1.5 / (1 + 0.5 * (1 + z) ** 3)) ** (1 - p / 3)


def emergent_evidence(direct):
    """From the density's closed form, with z_t where it equals matter's."""

    def density(z, delta, transition):
        turn = 1 - np.tanh(delta * np.log10((1 + z) / (1 + transition)))
        return turn / (1 + np.tanh(delta * np.log10(1 + transition)))

    def excess(z, delta, omegam):
        return (1 - omegam) * density(z, delta, z) - omegam * (1 + z) ** 3

    total, deltas = 0, np.arange(-2.9, 10, 0.2)
    for omegam in MATTER[MATTER > 0.2]:
        transitions = [brentq(excess, -0.9, 1e6, (delta, omegam)) for delta in deltas]
        densities = density(np.expm1(direct.x)[:, None], deltas, np.array(transitions))
        total += direct.likelihood(densities, omegam).mean()
    return np.log(total * MATTER_STEP / 0.98)


@pytest.fixture
def examples(tmp_path, monkeypatch):
    """The page's studies, by file name, with its function saved in the working folder."""
    monkeypatch.chdir(tmp_path)
    found = {}
    for language, text, name in code_blocks("models.md"):
        if language == "python":
            (tmp_path / name).write_text(text)
        elif language == "yaml":
            found.setdefault(name, yaml.safe_load(text))
    return found


def test_the_worked_examples_have_the_evidences_of_direct_integrals(examples, direct):
    priors = {"w0": stats.uniform(-1, 1), "p": stats.uniform(0, 15)}
    expected = direct.evidence(algebraic, priors)[0], emergent_evidence(direct)
    for name, ln_z in zip(("thaw.yaml", "emergent.yaml"), expected, strict=True):
        study = examples[name]
        cell = make_cell(study["models"][-1], study["always"], dark_energy=study["dark_energy"])
        assert cell.ln_z == pytest.approx(ln_z, abs=0.03)


def test_the_example_of_each_physical_kind_is_taken(examples):
    study = study_from(examples["physical.yaml"])
    kinds = {type(study.definitions.dark_energy(model)).__name__ for model in study.models[1:]}
    assert kinds == {"Field", "Coupled", "Density", "Rate", "Process"}


@pytest.mark.slow
def test_the_worked_examples_run_and_an_edit_to_the_function_reruns_its_cell(examples, tmp_path):
    config = examples["emergent.yaml"] | {"models": ["algebraic", "emergent"]}
    config["dark_energy"] |= examples["thaw.yaml"]["dark_energy"]
    folder, table = tmp_path / "results" / "emergent", "results/emergent/tables/evidences.csv"

    def state():
        cells = {path.parent.name: path.stat().st_mtime_ns for path in folder.glob("cells/*/*.h5")}
        return cells, pd.read_csv(table).set_index("model")["ln_bayes"]

    run_snakemake(tmp_path, config)
    assert all(model in (folder / "summary.md").read_text() for model in config["models"])
    cells, ln_bayes = state()
    source = tmp_path / "emergent.py"
    source.write_text(source.read_text().replace("return -1 -", "return -1.7 -"))
    run_snakemake(tmp_path, config, table)
    later_cells, later = state()
    assert [model for model in cells if cells[model] != later_cells[model]] == ["emergent"]
    assert abs(later["emergent"] - ln_bayes["emergent"]) > 0.5
