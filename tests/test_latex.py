import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from tabulated import sampled, tabulate
from wzgrid.writeup.document import Grid, as_html, as_markdown
from wzgrid.writeup.latex import GREEK, escape_latex, latex_math

LABEL = r"[*Ωπ ναό Łódź 暗 50% $a_1^2$ & #{~\input{x}"
COMMANDS = r"\alpha \mathrm \frac \bar \rm \text \input \def \\ \, \_ \log \sqrt"
PIECES = [*COMMANDS.split(), *"{}{}{}__^^ab12'$%#&~[] Ω²\\"]


@pytest.fixture(scope="module")
def pdflatex():
    found = shutil.which("pdflatex")
    assert found or not os.environ.get("CI"), "CI needs pdflatex on PATH"
    return found or pytest.skip("needs pdflatex on PATH")


def compile_body(pdflatex, folder, body):
    """With no package, so that the tables fit into any document."""
    page = rf"\documentclass{{article}}\begin{{document}}{body}" + "\n\\end{document}\n"
    (folder / "page.tex").write_text(page, encoding="ascii")
    command = [pdflatex, "-draftmode", "-no-shell-escape", "-halt-on-error", "page.tex"]
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-1500:]


def test_any_text_and_any_label_compiles(pdflatex, tmp_path):
    rng = np.random.default_rng(1)
    codes = [*range(0x500), *range(0x1E00, 0x2300), *rng.integers(0xE000, sys.maxunicode, 200)]
    lines = [escape_latex(chr(code)) for code in codes]
    labels = ["".join(rng.choice(PIECES, rng.integers(1, 9))) for _ in range(6000)]
    formulas = list(map(latex_math, labels))
    assert sum(x != escape_latex(label) for x, label in zip(formulas, labels, strict=True)) > 300
    compile_body(pdflatex, tmp_path, "\n\n".join(lines + formulas))


def test_the_tables_of_a_study_with_odd_labels_compile(pdflatex, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = {"b": r"\input{missing}", "c": r"Δ_{\rm ξ}"}
    own = {name: {"normal": [0, 0.1], "latex": latex} for name, latex in labels.items()}
    measured = {"kind": "gaussian", "parameter": "omegam", "mean": 0.3, "sd": 0.02, "label": LABEL}
    config = {
        "models": ["my_w-2+omk"],
        "dark_energy": {"my_w-2": {"w": "-1 + b + c * (1 - a)", "parameters": own}},
        "datasets": {"mine": measured},
        "always": ["mine"],
        "optional": ["jla_summary"],
    }
    tabulate(study := sampled(config))
    paths = (study.layout.path(f"tables/{name}.tex") for name in ("evidences", "parameters"))
    text = "\n".join(Path(path).read_text() for path in paths)
    assert r"\input" not in text and r"my\_w-2+omk" in text and r"\Omega\pi" in text
    compile_body(pdflatex, tmp_path, text)


def test_a_parameter_has_one_column_however_its_label_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    own = {"w0": {"uniform": [-3, 1], "latex": "w_0"}, "wa": {"uniform": [-3, 2], "latex": "b"}}
    config = {"models": ["CPL", "mine"], "always": ["jla_summary"], "optional": []}
    config["dark_energy"] = {"mine": {"w": "w0 + wa * tanh(z)", "parameters": own}}
    tabulate(study := sampled(config))
    lines = Path(study.layout.path("tables/parameters.tex")).read_text().splitlines()
    header = next(line for line in lines if line.startswith("Model"))
    assert [cell.strip(" $") for cell in header.split("&")[4:-3]] == ["w_{0}", "w_{a}", "b"]


def test_every_greek_letter_is_set_as_itself():
    assert {chr(code) for code in (*range(0x391, 0x3AA), *range(0x3B1, 0x3CA))} <= GREEK.keys()
    assert (
        escape_latex("αςσωΓΣΩ").replace("$", "") == r"\alpha\varsigma\sigma\omega\Gamma\Sigma\Omega"
    )


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("w_a", "$w_{a}$"),
        (r"\Sigma m_\nu", r"$\Sigma m_{\nu}$"),
        (r"z_\text{t}^2", r"$z_{\mathrm{t}}^{2}$"),
        ("a_b_c", r"a\_b\_c"),
        (r"x}\def", r"x\}\textbackslash{}def"),
        ("^^5cinput", r"\textasciicircum{}\textasciicircum{}5cinput"),
    ],
)
def test_a_label_is_mathematics_only_if_it_is_plain(label, expected):
    assert latex_math(label) == expected


def test_text_stays_text_in_markdown_and_html():
    blocks = ["# <b>$a_1$|", Grid(["x"], [["a|b\n< 0.1"]])]
    assert as_markdown(blocks).splitlines()[::4] == [r"\# \<b\>\$a\_1\$\|", r"| a\|b < 0.1 |"]
    assert as_markdown([["1. a #", "- b"]]) == "- 1\\. a \\#\n- \\- b\n"
    assert "&lt;b&gt;$a_1$|" in as_html(blocks)
