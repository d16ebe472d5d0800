"""`wzgrid init DIR`: set up a folder in which `snakemake` runs the installed workflow."""

import argparse
import sys
from pathlib import Path

from wzgrid import __version__
from wzgrid.core.errors import WzgridError
from wzgrid.core.paths import ROOT

_FOLDERS = ("config", "profiles", "slurm")


def _files() -> dict[Path, bytes]:
    copied = [p for name in _FOLDERS for p in (ROOT / name).rglob("*") if p.is_file()]
    files = {path.relative_to(ROOT): path.read_bytes() for path in copied}
    local = 'include: "workflow/Snakefile"'
    installed = 'include: str(ROOT / "workflow" / "Snakefile")'
    text = (ROOT / "Snakefile").read_text().replace(local, installed)
    return files | {Path("Snakefile"): f"from wzgrid.common import ROOT\n\n\n{text}".encode()}


def init(folder: Path) -> None:
    """Write the files, unless that would replace one that differs."""
    files = {folder / path: content for path, content in _files().items()}
    changed = [str(p) for p, content in files.items() if p.exists() and p.read_bytes() != content]
    if changed:
        raise WzgridError(f"Nothing was written, since it would replace {', '.join(changed)}.")
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def main() -> None:
    parser = argparse.ArgumentParser(prog="wzgrid", description="Set up a folder for wzgrid.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    command = commands.add_parser("init", help="write a Snakefile, configs and the Slurm profile")
    command.add_argument("folder", type=Path, metavar="DIR")
    folder = parser.parse_args().folder
    try:
        init(folder)
    except (WzgridError, OSError) as error:
        sys.exit(f"wzgrid: {error}")
    print(f"In {folder}, run: snakemake --cores all --configfile config/quickstart.yaml")
