"""What a change to the config, a file, the code or CAMB makes a run do again."""

import os
import random
import re
import shutil
import subprocess
import sys

import pytest
from conftest import SMALL_STUDY, run_snakemake
from processes import planned, stamps
from wzgrid.analysis.tables import read_csv
from wzgrid.api import load_cell, load_study
from wzgrid.api.samples import ResultWarning
from wzgrid.core.paths import ROOT
from wzgrid.inference.cell import Cell

EVIDENCES = "results/s/tables/evidences.csv"
HUBBLE_RATES = "0.15 68.5 6.8\n0.39 91.7 13\n0.62 121.4 11.4\n1.09 127 15\n1.56 172.2 13.4\n"
OWN = {
    "study": "s",
    "models": ["wCDM"],
    "always": ["mine"],
    "optional": [],
    "datasets": {"mine": {"kind": "hubble", "table": "--my $(hz).txt"}},
}


def save_rates(folder, text=HUBBLE_RATES):
    """With an old time, as `cp -p` or an archive leaves it."""
    path = folder / OWN["datasets"]["mine"]["table"]
    path.write_text(text)
    os.utime(path, (1e9, 1e9))


def sampled(outputs):
    return {re.sub(r".*cells/(.*)\.h5", r"\1", path) for path in outputs if "/cells/" in path}


def test_a_change_of_data_and_prior_at_once_and_then_a_refused_file(tmp_path):
    save_rates(tmp_path)
    run_snakemake(tmp_path, OWN, EVIDENCES)
    before = stamps(tmp_path.glob("results/s/cells/LCDM/*"))
    changed = OWN | {"optional": ["jla_summary"], "priors": {"w": [-1.2, -0.7]}}
    run_snakemake(tmp_path, changed, EVIDENCES)
    assert len(read_csv(tmp_path / EVIDENCES)) == 4 and stamps(before) == before
    for combination in ("mine", "mine+jla_summary"):
        w = Cell.read(tmp_path / f"results/s/cells/wCDM/{combination}.h5").samples["w"]
        assert w.min() >= -1.2 and w.max() <= -0.7

    cells = stamps(tmp_path.glob("results/s/cells/*/*"))
    save_rates(tmp_path, HUBBLE_RATES.replace("68.5", "79.9").replace("0.62", "oops"))
    for _ in range(2):
        refused = run_snakemake(tmp_path, changed, EVIDENCES, check=False)
        *_, cause, log = refused.output.splitlines()
        assert refused.returncode and "(hz).txt, line 3" in cause and "logs/data/mine.log" in log
        assert "Traceback" not in refused.output and "Sampling" not in refused.output
        assert not (tmp_path / EVIDENCES).exists() and stamps(cells) == cells
    assert (tmp_path / "results/s/outdated/tables/evidences.csv").exists()


def edited(config, rates, rng):
    """One of the changes that a user makes between runs."""
    priors, data = config.get("priors", {}), config["datasets"]
    ruler = {"kind": "gaussian", "parameter": "H0", "mean": rng.choice([68, 73]), "sd": 2}
    changes = [
        {"models": rng.sample(["wCDM", rng.choice(["CPL", "bent"])], 2)},
        {"optional": rng.sample(["jla_summary", "ruler"], rng.randint(0, 1))},
        {"priors": priors | {"w": rng.choice([[-1.5, -0.5], [-2, -0.3]])}},
        {"priors": priors | {"w0": rng.choice([[-2, 0], [-1.5, -0.5]])}},
        {"priors": priors | {"omegam": rng.choice([[0.1, 0.6], [0.05, 0.8]])}},
        {"seed": rng.randint(2, 4)},
        {"model_prior": {"LCDM": rng.randint(2, 4)}},
        {"dark_energy": bent(rng.choice(["z", "(1 - a)"]))},
        {"datasets": data | {"ruler": ruler}},
        {"datasets": data | {"mine": data["mine"] | {"label": rng.choice("AB")}}},
    ]
    if rng.random() < 0.25:
        found = config, HUBBLE_RATES.replace("91.7", rng.choice(["85.0", "99.0", "oops"]))
    else:
        found = config | rng.choice(changes), rates
    return edited(config, rates, rng) if found == (config, rates) else found


def bent(shape):
    return {"bent": {"w": f"-1 + slope * {shape} / (1 + z)", "parameters": {"slope": [-1, 0.5]}}}


def tables_in(folder):
    paths = [*folder.glob("results/s/tables/*.*"), folder / "results/s/summary.md"]
    return {path.name: path.read_bytes() for path in paths if path.suffix != ".h5"}


@pytest.mark.slow
@pytest.mark.parametrize("seed", [3])
def test_after_any_edits_one_run_gives_what_an_empty_folder_gives(tmp_path, seed):
    rng, (used, empty) = random.Random(seed), (tmp_path / name for name in ("used", "empty"))
    used.mkdir(), empty.mkdir()
    ruler = {"kind": "gaussian", "parameter": "H0", "mean": 70, "sd": 2}
    config = OWN | {"dark_energy": bent("z"), "datasets": OWN["datasets"] | {"ruler": ruler}}
    everything = ["results/s/summary.md", "results/s/tables/residuals.csv"]
    parts = [everything, everything, [EVIDENCES], ["results/s/cells/LCDM/mine.h5"]]
    rates = HUBBLE_RATES
    for turn in range(4):
        save_rates(used, rates)
        run = run_snakemake(used, config, *(rng.choice(parts) if turn else everything), check=False)
        assert bool(run.returncode) == ("oops" in rates), run.output
        if rng.random() < 0.4:
            shutil.rmtree(used / ".snakemake")
        if rng.random() < 0.3:
            rng.choice(sorted(used.glob("results/s/[cdt]*/**/*.*"))).unlink()
        for _ in range(rng.randint(1, 3)):
            config, rates = edited(config, rates, rng)

    for folder in (used, empty):
        save_rates(folder, rates.replace("oops", "90"))
        run_snakemake(folder, config, *everything)
    assert len(tables_in(empty)) > 10 and tables_in(used) == tables_in(empty)


def test_a_dropped_model_is_moved_aside_and_a_narrowed_one_redraws_no_other(small_run, tmp_path):
    folder = shutil.copytree(small_run, tmp_path / "copy")
    root, config = folder / "results/small", SMALL_STUDY | {"models": ["wCDM", "CPL"]}
    (notes := root / "figures/my notes.txt").write_text("mine")
    kept = stamps([notes, *root.glob("cells/*/*"), *root.glob("figures/**/*_wCDM.*")])
    dropped = {path.relative_to(root) for path in root.glob("[ft]*/**/*1CDM.*")}

    assert "results/small/outdated/" in run_snakemake(folder, config).output

    aside = root / "outdated"
    assert {path.relative_to(aside) for path in aside.rglob("*.*")} == dropped
    assert len(dropped) > 5 and not any((root / path).exists() for path in dropped)
    assert stamps(kept) == kept and "1CDM" not in (root / "summary.md").read_text()
    with pytest.warns(ResultWarning, match="no longer has this cell"):
        load_cell(root / "cells/1CDM/jla_summary.h5")

    narrowed = config | {"priors": {"wa": [-2, 1]}, "importance": {"max_calls": 90_000_000}}
    outputs = planned(folder, narrowed)
    assert {cell.split("/")[0] for cell in sampled(outputs)} == {"CPL"}
    assert any("corner_CPL" in path for path in outputs)
    assert not [path for path in outputs if re.search("[Lw]CDM", path)]
    report = run_snakemake(folder, narrowed, "--report", "report.html", check=False)
    assert report.returncode and "Run the study before its report" in report.output


def test_an_edit_to_the_code_or_a_new_camb_reruns_what_rests_on_it(small_run, tmp_path):
    folder, tree = shutil.copytree(small_run, tmp_path / "copy"), tmp_path / "tree"
    for name in ("workflow", "config", "profiles", "envs", "resources"):
        skipped = shutil.ignore_patterns("data") if name == "resources" else None
        shutil.copytree(ROOT / name, tree / name, ignore=skipped)
    shutil.copy(ROOT / "Snakefile", tree)
    env = os.environ | {"PYTHONPATH": str(tree / "workflow")}

    def edit(module, old, new):
        path = tree / "workflow/wzgrid" / module
        text, count = re.subn(old, new, path.read_text(), count=1)
        assert count
        path.write_text(text)

    def rerun():
        return planned(folder, SMALL_STUDY, root=tree, env=env)

    edit("theory/background.py", '"""', '# A comment.\n\n"""More words. ')
    edit("figures/phantom.py", r"\Z", "\nWIDTH = 2\n")
    assert {os.path.basename(path) for path in rerun()} == {"phantom.pdf", "phantom.png"}

    (release := tree / "workflow/camb-99.dist-info").mkdir()
    (release / "METADATA").write_text("Name: camb\nVersion: 99\n")
    outputs = rerun()
    assert "results/small/checks/wCDM.csv" in outputs and not sampled(outputs)

    edit("cosmology/radiation.py", r"(?m)^N_EFF = ", "N_EFF = 0.1 + ")
    assert len(sampled(rerun())) == 9


@pytest.mark.parametrize("version", [1, 2])
def test_a_study_of_an_earlier_release_is_kept_whole_and_made_anew(version, tmp_path):
    root = tmp_path / "results/s"
    (root / "cells/LCDM").mkdir(parents=True), (root / "tables").mkdir()
    stored = next(ROOT.glob(f"tests/formats/study_{version}/cells/LCDM*/*.h5"))
    cell = shutil.copy(stored, root / "cells/LCDM/mine.h5")
    (tmp_path / EVIDENCES).write_text("model,ln_bayes\nLCDM,0\n")
    before = {path.relative_to(root): path.read_bytes() for path in root.rglob("*.*")}
    save_rates(tmp_path)

    assert f"outdated/wzgrid-0.{version}" in run_snakemake(tmp_path, OWN, EVIDENCES).output

    kept = root / f"outdated/wzgrid-0.{version}"
    assert {path.relative_to(kept): path.read_bytes() for path in kept.rglob("*.*")} == before
    assert load_study(kept).cells == [("LCDM", "mine")]
    assert Cell.read(cell).fingerprint and len(read_csv(tmp_path / EVIDENCES)) == 2


TRAINER = """
import sys
from pathlib import Path
from wzgrid.theory.design import PLANCK_REGION, Design, Sample
from wzgrid.theory.products import Accuracy
from wzgrid.theory.store import SolutionStore

store = SolutionStore(Path("spectra"))
for ns in (0.96, float(sys.argv[1])):
    universe = Design(1, PLANCK_REGION | {"ns": (ns, 1e-4)}).universe(Sample.SPECTRA, 0)
    assert store.solution(Accuracy.PAPER, universe).universe.key == universe.key
"""


@pytest.mark.slow
def test_two_trainings_at_once_share_the_spectra_of_equal_points_and_no_others(tmp_path):
    runs = [
        subprocess.Popen([sys.executable, "-c", TRAINER, ns], cwd=tmp_path)
        for ns in ("0.95", "0.97")
    ]
    assert [run.wait() for run in runs] == [0, 0]
    assert [path.suffix for path in tmp_path.glob("spectra/*/*")] == [".h5"] * 3
