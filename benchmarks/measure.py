"""CPU time in the benchmark's unit, the CAMB spectrum, and the studies that it times."""

import os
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


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _spectrum() -> None:
    params = camb.set_params(
        H0=67.5, ombh2=0.022, omch2=0.12, tau=0.06, As=2e-9, lmax=2508, lens_potential_accuracy=1
    )
    camb.get_results(params).get_lensed_scalar_cls(2508)


@dataclass
class Clock:
    """Times a spectrum on both sides of each piece of work, since machines drift."""

    folder: Path
    units: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        _spectrum()  # The first call also builds CAMB's Bessel tables.
        self.units += [cpu_seconds(_spectrum) for _ in range(2)]

    def spectra(self, seconds: float) -> float:
        self.units.append(cpu_seconds(_spectrum))
        return seconds / statistics.median(self.units[-3:])

    def command(self, *words: Any) -> tuple[float, float]:
        """CPU seconds of a command with all its processes, and the largest one's peak in MB."""
        with open(self.folder / "benchmark.log", "a") as log:
            process = subprocess.Popen(
                list(map(str, words)), cwd=self.folder, stdout=log, stderr=log
            )
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit((self.folder / "benchmark.log").read_text()[-3000:])
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024

    def snakemake(self, title: str, config: dict[str, Any], *words: str, target: str = "") -> float:
        """Print the cost of one call of the workflow."""
        (self.folder / "study.yaml").write_text(yaml.safe_dump(config))
        flags = ["--snakefile", ROOT / "Snakefile", "--cores", "all", "--configfile", "study.yaml"]
        seconds, megabytes = self.command(sys.executable, "-m", "snakemake", *words, *flags)
        cost = self.spectra(seconds)
        report(title, f"{cost:.1f} spectra, {megabytes:.0f} MB", target)
        return cost


def shipped(name: str) -> dict[str, Any]:
    return yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_text())


def report(title: str, value: str, target: str = "") -> None:
    print(f"{title:<52} {value:<44} {target and 'target: ' + target}", flush=True)
