"""Pages for the report, which can show HTML but only offers a CSV file for download."""

import csv
import platform
import re
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from wzgrid.analysis.tables import origin_note
from wzgrid.core.files import write_text
from wzgrid.core.paths import ROOT
from wzgrid.inference.cell import Cell
from wzgrid.models import BASE_PARAMETERS, CALIBRATION_SD
from wzgrid.writeup.document import Block, Grid, Heading, as_html

MAX_ROWS = 500
CAPTIONS = ROOT / "workflow" / "report" / "tables"
_LIBRARIES = ("numpy", "scipy", "matplotlib", "getdist")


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


def typeset_tables(tables: list[str], pages: list[str]) -> None:
    for table, page in zip(tables, pages, strict=True):
        write_text(page, as_html(table_page(table)))


def _priors(cells: list[Cell]) -> list[list[str]]:
    """A row for each prior, with the models that have it."""
    users: dict[tuple[str, str], list[str]] = {}
    for prior in (cell.prior for cell in cells):
        texts = {name: "uniform in [{:g}, {:g}]".format(*r) for name, r in prior.ranges.items()}
        texts |= {name: f"fixed at {value:g}" for name, value in prior.fixed.items()}
        if "y_cal" in prior.ranges:
            texts["y_cal"] = f"Gaussian, 1 ± {CALIBRATION_SD}"
        for name, text in texts.items():
            if name.startswith("u") and name in prior.ranges:
                span = "[{:g}, {:g}]".format(*prior.z_range)
                name, text = "node redshifts", f"sorted, uniform in {prior.placement}, z in {span}"
            elif name.startswith("w") and name in prior.ranges and prior.nodes is not None:
                name = "w at each node"
            data = "without" if prior.base == "late" else "with"
            user = f"all, {data} CMB data" if name in BASE_PARAMETERS[prior.base] else prior.model
            users.setdefault((name, text), []).append(user)
    return [[*key, ", ".join(dict.fromkeys(models))] for key, models in users.items()]


def describe_study(settings: dict[str, Any], cells: list[str], page: str) -> None:
    """`cells` hold each model on each set of base parameters."""
    outline, read = settings["outline"], [Cell.read(path, samples=False) for path in cells]
    low, high = read[0].prior.hubble_range
    versions = {name: number for cell in read for name, number in cell.versions.items()}
    versions = {name: version(name) for name in _LIBRARIES} | versions
    versions |= {"python": platform.python_version(), "snakemake": settings["snakemake"]}
    weights = ", ".join(f"{model} {p:.3g}" for model, p in settings["model_prior"].items())
    how = read[0].settings
    blocks: list[Block] = [
        Heading(f"Priors, data and versions of the study {outline['study']}", 1),
        "The method is that of Hee et al., arXiv:1607.00270. The universe is flat, with one "
        f"neutrino of 0.06 eV. Theory: {how['theory']}. Sampler: {how['sampler']}. "
        f"Seed: {how['seed']}.",
        Heading("Priors"),
        Grid(["Parameter", "Prior", "Models"], _priors(read)),
        f"Each prior is cut to {low:g} < H0 < {high:g}, and CPL's to w0 + wa < 0, and then "
        f"renormalised. The prior over models is: {weights}.",
        Heading("Data"),
        Grid(
            ["Name", "Data set", "Credit", "Note"],
            [
                [name, entry["label"], entry["credit"], origin_note(outline, [name])]
                for name, entry in outline["datasets"].items()
            ],
        ),
        Heading("Versions"),
        Grid(["Software", "Version"], [list(item) for item in sorted(versions.items())]),
    ]
    write_text(page, as_html(blocks))
