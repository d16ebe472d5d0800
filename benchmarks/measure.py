"""CPU time in the benchmark's unit, a spectrum of CAMB 2.1."""

import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import camb
import yaml
from wzgrid.core.paths import ROOT
from wzgrid.inference.cell import Cell
from wzgrid.study.validation import study_from

Config = dict[str, Any]
PAPER_DATA = ["planck2015", "lya_cross", "lya_auto", "bao_dr11", "jla"]
TODAY = ["planck2018", "desi_dr2", "union3"]
LENSED = [*TODAY, "planck2018_lensing"]
NO_CMB = ["desi_dr2", "union3"]
_TIMINGS = 3


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _spectrum() -> None:
    params = camb.set_params(
        H0=67.5, ombh2=0.022, omch2=0.12, tau=0.06, As=2e-9, lmax=2508, lens_potential_accuracy=1
    )
    camb.get_results(params).get_lensed_scalar_cls(2508)


@dataclass(frozen=True)
class Usage:
    """Of a command with all its processes."""

    cpu: float
    wall: float
    megabytes: float
    """The peak of the largest process."""
    output: str


@dataclass
class Clock:
    """Times a spectrum on both sides of each piece of work, since machines drift."""

    folder: Path
    units: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        _spectrum()  # The first call also builds CAMB's Bessel tables.
        self.units += [cpu_seconds(_spectrum) for _ in range(_TIMINGS)]

    def spectra(self, seconds: float) -> float:
        self.units += [cpu_seconds(_spectrum) for _ in range(_TIMINGS)]
        return seconds / statistics.median(self.units[-2 * _TIMINGS :])

    def command(self, *words: Any) -> Usage:
        log, start = self.folder / "benchmark.log", time.perf_counter()
        with log.open("w") as stream:
            process = subprocess.Popen(
                list(map(str, words)), cwd=self.folder, stdout=stream, stderr=stream
            )
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(log.read_text()[-3000:])
        cpu, wall = usage.ru_utime + usage.ru_stime, time.perf_counter() - start
        return Usage(cpu, wall, usage.ru_maxrss / 1024, log.read_text())

    def run(self, config: Config, *words: str) -> Usage:
        (self.folder / "study.yaml").write_text(yaml.safe_dump(config))
        flags = ["--snakefile", ROOT / "Snakefile", "--cores", "all", "--configfile", "study.yaml"]
        return self.command(sys.executable, "-m", "snakemake", *words, *flags)

    def snakemake(self, title: str, config: Config, *words: str, target: str = "") -> float:
        """Print the cost of one call of the workflow."""
        kept = self.kept_spectra(config)
        usage = self.run(config, *words)
        cost, added = self.spectra(usage.cpu), self.kept_spectra(config) - kept
        value = f"{cost:.1f} spectra ({added} solved), {usage.megabytes:.0f} MB, "
        report(title, f"{value}{usage.wall:.0f} s = {usage.wall / usage.cpu:.2f} of CPU", target)
        return cost

    def evidences(self, title: str, config: Config, target: str = "") -> float:
        table = study_from(config).layout.table("evidences")
        return self.snakemake(title, config, table, target=target)

    def kept_spectra(self, config: Config) -> int:
        return len([*(self.folder / "results" / config["study"] / "spectra").rglob("*.h5")])

    def cell_job(self, config: Config) -> tuple[float, Cell]:
        """The CPU seconds of the last cell's `sample` job, best fit and file included."""
        study = study_from(config)
        path, log = study.layout.cell(*study.cells[-1]), study.layout.cell_log(*study.cells[-1])
        self.run(config, path, "--force")
        seconds = re.findall(r"Done in (\S+) s of CPU", (self.folder / log).read_text())[-1]
        return float(seconds), Cell.read(self.folder / path)

    def python(self, code: str) -> float:
        """The cost of some code in a new interpreter that has imported `fit`."""
        timed = f"start = process_time()\n{code}\nprint(process_time() - start)"
        imports = "from time import process_time\nfrom wzgrid.api import fit"
        usage = self.command(sys.executable, "-c", f"{imports}\n{timed}")
        return self.spectra(float(usage.output.split()[-1]))


def shipped(name: str) -> Config:
    return yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_text())


def one_combination(study: str, models: list[str], data: list[str], **more: Any) -> Config:
    return {"study": study, "models": models, "always": data, "optional": []} | more


def report(title: str, value: str, target: str = "") -> None:
    print(f"{title:<50} {value:<58} {target and 'target: ' + target}", flush=True)
