"""Pages for the report, which can show HTML but only offers a CSV file for download."""

import csv
import platform
import re
from importlib.metadata import version
from itertools import islice
from pathlib import Path

from wzgrid.analysis.tables import origin_note
from wzgrid.core.paths import ROOT
from wzgrid.inference.results import Checked, Results
from wzgrid.study.grid import Study
from wzgrid.writeup.data_notes import cmb_meaning, reading_notes
from wzgrid.writeup.document import Block, Grid, Heading
from wzgrid.writeup.prior_rows import model_prior_rows, shared_prior_rows

MAX_ROWS = 500
CAPTIONS = ROOT / "workflow" / "report" / "tables"
_LIBRARIES = ("numpy", "scipy", "pandas", "matplotlib", "getdist", "camb")


def _rounded(field: str) -> str:
    try:
        return f"{float(field):.5g}" if "." in field else field
    except ValueError:
        return field


def table_page(path: str) -> list[Block]:
    with open(path, newline="", encoding="utf-8") as stream:
        reader = csv.reader(stream)
        header, *rows = (list(map(_rounded, row)) for row in islice(reader, MAX_ROWS + 1))
        more = sum(1 for _ in reader)
    caption = (CAPTIONS / Path(path).with_suffix(".rst").name).read_text(encoding="utf-8")
    cut = f"These are the first {MAX_ROWS} rows. The CSV file has {more:,} more."
    paragraphs = re.sub("``(.*?)``", r"‘\1’", caption).split("\n\n")
    return [Heading(Path(path).name, 1), *paragraphs, cut if more else "", Grid(header, rows)]


def _versions(study: Study, snakemake: str) -> dict[str, str]:
    """Those that a cell records count above those that are installed now."""
    outcomes = (Results(study).outcome(model, study.combinations[0]) for model in study.models)
    recorded = (found.header.versions for found in outcomes if isinstance(found, Checked))
    installed = {name: version(name) for name in _LIBRARIES}
    installed |= {"python": platform.python_version(), "snakemake": snakemake}
    return installed | next(recorded, {})


def study_page(study: Study, snakemake: str) -> list[Block]:
    low, high = study.definitions.range("H0")
    weights = ", ".join(f"{model} {p:.3g}" for model, p in study.model_prior.items())
    sources = (study.sources[name] for name in study.dataset_names)
    return [
        Heading(f"Priors, data and versions of the study {study.name}", 1),
        "Nodal models are those of Hee et al., arXiv:1607.00270. The universe is flat unless a "
        "model has +omk, and has one neutrino of 0.06 eV unless it has +mnu. "
        f"Theory: {study.theory}. Sampler: {study.sampler.name}. Seed: {study.seed}.",
        Heading("Priors"),
        Grid(
            ["Parameter", "Prior", "Used for"], shared_prior_rows(study) + model_prior_rows(study)
        ),
        f"Each prior is cut to {low:g} < H0 < {high:g} and to its restriction, and then "
        f"renormalised. The prior over models is: {weights}.",
        Heading("Data"),
        Grid(
            ["Name", "Data set", "Credit", "Note"],
            [[one.name, one.label, one.credit, origin_note(study, [one.name])] for one in sources],
        ),
        cmb_meaning(study),
        reading_notes(study),
        Heading("Versions"),
        Grid(["Software", "Version"], list(map(list, sorted(_versions(study, snakemake).items())))),
    ]
