"""The job that writes summary.md."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wzgrid.analysis.tables import origin_note, read_csv
from wzgrid.core.files import write_text
from wzgrid.writeup.document import Block, Heading, as_html, as_markdown
from wzgrid.writeup.findings import Tables, combination_findings, grid_findings, paper_findings
from wzgrid.writeup.significance import SECTIONS

MAX_COMBINATIONS = 4


def _read(paths: list[str]) -> Tables:
    return {Path(path).stem: read_csv(path) for path in paths}


def _data_sets(tables: Tables) -> set[str]:
    naming = (table.filter(["combination", "first", "second"]) for table in tables.values())
    return {name for part in naming for cell in set(part.stack()) for name in cell.split("+")}


def _count(items: list[str], noun: str) -> str:
    return f"{len(items)} {noun}{'s' * (len(items) != 1)}"


def _named_targets(settings: dict[str, Any], study_changed: float) -> Iterator[Block]:
    """Their files are no inputs of this job, or any run would bring them up to date."""
    missing = []
    for target, files in settings["targets"].items():
        title, findings = SECTIONS[target]
        if not all(Path(path).exists() for path in files["tables"]):
            missing.append(f"snakemake {target}")
            continue
        yield Heading(title)
        # A target writes its pages after the evidences, even if its tables needed no change.
        written = (Path(path) for path in files["tables"] + files["pages"])
        tables, outline = _read(files["tables"]), files["outline"]
        old = max(path.stat().st_mtime for path in written if path.exists()) < study_changed
        if old or not _data_sets(tables) <= set(outline["datasets"]):
            yield f"The study has changed since this was found. To update it: snakemake {target}."
        else:
            yield findings(tables, outline)
    if missing and len(settings["outline"]["models"]) > 1:
        yield Heading("Not yet asked")
        yield f"For how far these findings can be trusted, run: {'; '.join(missing)}."


def _blocks(settings: dict[str, Any], paths: list[str]) -> Iterator[Block]:
    outline, tables = settings["outline"], _read(paths)
    yield Heading(f"Findings of the study {outline['study']}", 1)
    yield origin_note(outline, outline["datasets"])
    yield (
        f"{_count(outline['models'], 'model')} on {_count(outline['combinations'], 'combination')} "
        "of data. ln B is against ΛCDM and positive when a model is favoured. Every ± is 1σ."
    )
    for combination in settings["combinations"][:MAX_COMBINATIONS]:
        yield from combination_findings(tables, settings, combination)
    if rest := settings["combinations"][MAX_COMBINATIONS:]:
        yield f"For {_count(rest, 'more combination')}, see tables/evidences.md and figures/."
    yield from grid_findings(tables, settings)
    if "paper_comparison" in tables:
        yield from paper_findings(tables["paper_comparison"])
    yield from _named_targets(settings, Path(paths[0]).stat().st_mtime)


def summarise(settings: dict[str, Any], tables: list[str], markdown: str, page: str) -> None:
    """The evidences come first in `tables`."""
    blocks = list(_blocks(settings, tables))
    write_text(markdown, as_markdown(blocks))
    write_text(page, as_html(blocks))
