"""What a run says of a user's files."""

from pathlib import Path

from conftest import run_snakemake

CASES = Path(__file__).parent / "cases"


def study_of(kind, table):
    datasets = {"mine": {"kind": kind, "table": str(CASES / table)}}
    return {"study": "s", "models": ["LCDM"], "always": ["mine"], "optional": []} | {
        "datasets": datasets
    }


def test_the_screen_and_the_summary_say_what_was_read(tmp_path):
    config = study_of("supernovae", "sn-nearby-rows-kept/sn.txt")
    screen = run_snakemake(tmp_path, config, "results/s/summary.md").output
    for text in (screen, (tmp_path / "results/s/summary.md").read_text()):
        words = " ".join(text.replace("\\", "").split())
        assert "24 of 32 rows of" in words
        assert "(z > 0.01), using" in words


def test_a_refused_file_stops_the_run_before_any_sampling(tmp_path):
    result = run_snakemake(tmp_path, study_of("hubble", "hz-errors-too-small/bad.txt"), check=False)
    assert result.returncode != 0
    assert "trust_errors: true" in result.output
    assert "Traceback" not in result.output
    assert not list(tmp_path.glob("results/s/**/*.h5"))
