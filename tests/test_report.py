import html
import json
import os
import re
import shutil
import subprocess

import pytest
from conftest import run_snakemake

LABEL = r"</script><b>{x} $\no$ *a_"
STUDY = {
    "study": "shown_",
    "models": ["wCDM+omk"],
    "always": ["mine", "jla_summary"],
    "optional": [],
    "datasets": {
        "mine": {"kind": "gaussian", "parameter": "omegam", "mean": 0.3, "sd": 0.02, "label": LABEL}
    },
}
# Opens every result as a click on its eye would, and leaves what it saw in the page.
TOUR = """<script>(async () => {
  const pause = () => new Promise(resolve => setTimeout(resolve, 100));
  await pause();
  const seen = {front: document.querySelector("#app").innerText, results: {}};
  for (const [path, result] of Object.entries(results)) {
    const content = path.endsWith(".png") ? "img" : "html";
    const shown = path.endsWith(".csv") ? {} : {content, contentPath: result.data_uri};
    ReactDOM.flushSync(() => app.setView({...shown, navbarMode: "resultinfo", resultPath: path}));
    await pause();
    seen.results[path] = {
      caption: document.querySelector(".prose-invert")?.innerText,
      width: document.querySelector("img[src^='data:image/png']")?.naturalWidth,
      text: path.endsWith(".html") ? await (await fetch(result.data_uri)).text() : "",
    };
  }
  seen.fetched = performance.getEntriesByType("resource").map(entry => entry.name);
  document.body.innerHTML = "<pre id=seen></pre>";
  document.querySelector("#seen").textContent = JSON.stringify(seen);
})()</script>"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A study after its default target and then `tension`, with the summary of each."""
    folder = tmp_path_factory.mktemp("report")
    summary = folder / "results" / "shown_" / "summary.md"
    output = run_snakemake(folder, STUDY).output
    before = summary.read_text()
    run_snakemake(folder, STUDY, "tension")
    return folder, output, before, summary.read_text()


@pytest.fixture(scope="module")
def chromium():
    found = shutil.which("chromium") or shutil.which("chromium-browser")
    assert found or not os.environ.get("CI"), "CI needs chromium on PATH"
    return found or pytest.skip("needs chromium on PATH")


def tour(chromium, page, profile):
    command = [chromium, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]
    command += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command += [f"--user-data-dir={profile}", "--virtual-time-budget=60000", "--dump-dom"]
    page.write_text(page.read_text() + TOUR)
    done = subprocess.run([*command, page.as_uri()], capture_output=True, text=True, timeout=120)
    seen = re.search(r'<pre id="seen">(.*)</pre>', done.stdout, re.DOTALL)
    assert seen, done.stderr[-2000:]
    return json.loads(html.unescape(seen[1]))


def test_a_run_points_to_the_summary_and_a_target_refreshes_it(finished):
    _, output, before, after = finished
    assert "The findings are in results/shown_/summary.md" in output
    assert "ln R" not in before and "ln R" in after
    advice = next(line for line in before.splitlines() if "snakemake tension" in line)
    assert advice.endswith("--configfile study.yaml") and "snakemake tension" not in after


def test_then_neither_target_has_anything_to_do(finished):
    assert "Nothing to be done" in run_snakemake(finished[0], STUDY, "all", "tension").output


def test_a_changed_study_does_not_rerun_a_named_target_unasked(finished):
    plan = run_snakemake(finished[0], STUDY | {"seed": 2}, "--dry-run").output
    assert "summarise" in plan and "tabulate_tension" not in plan


def test_the_report_shows_everything_offline(chromium, finished, tmp_path):
    folder = finished[0]
    run_snakemake(folder, STUDY, "--report", "report.html")
    seen = tour(chromium, folder / "report.html", tmp_path)
    assert "the study shown_" in seen["front"] and "System Message" not in seen["front"]
    assert not [name for name in seen["fetched"] if not name.startswith("data:")]
    out = folder / "results" / "shown_"
    expected = [*out.glob("figures/**/*.png"), *out.glob("tables/*.csv"), *out.glob("pages/*")]
    assert set(seen["results"]) == {str(path.relative_to(folder)) for path in expected}
    assert "results/shown_/figures/tension.png" in seen["results"]
    assert any("wCDM+omk" in path for path in seen["results"])
    for path, result in seen["results"].items():
        assert len(result["caption"]) > 60 and "System Message" not in result["caption"]
        assert not path.endswith(".png") or result["width"] > 500
    study = seen["results"]["results/shown_/pages/study.html"]["text"]
    for text in (html.escape(LABEL), "Betoule", "uniform in [-2, -0.01]", "snakemake", "camb"):
        assert text in study
