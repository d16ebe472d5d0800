"""The shipped studies, and what a change to one costs."""

from functools import partial

import numpy as np
from measure import PAPER_DATA, Clock, cpu_seconds, report, shipped
from wzgrid.api import load_study

PAPER, DESI = shipped("config"), shipped("desi")


def paper(clock: Clock) -> None:
    clock.snakemake("Dry run of the full grid", PAPER, "-n")
    clock.snakemake("Paper study from an empty folder", PAPER, target="800")
    figure = "results/paper/figures/bayes_factors.png"
    clock.snakemake("One figure redrawn", PAPER, figure, "--force")
    clock.snakemake("The report", PAPER, "--report", "report.html")
    samples = partial(load_study(clock.folder / "results/paper").cell, "3CDM", PAPER_DATA)
    cost = clock.spectra(cpu_seconds(lambda: samples().bands(np.linspace(0, 3, 100))))
    report("A cell loaded, and bands at 100 redshifts", f"{cost:.2f} spectra")


def desi(clock: Clock) -> None:
    clock.snakemake("DESI study from an empty folder", DESI)
    more = DESI | {"optional": [*DESI["optional"], "chronometers"]}
    clock.snakemake("The same with chronometers added", more, target="few solved")


def desi_dr2(clock: Clock) -> None:
    clock.snakemake("DESI DR2's rows from an empty folder", shipped("desi_dr2"), target="2,500")


def quickstart(clock: Clock) -> None:
    clock.snakemake("Quick start", shipped("quickstart"), target="120 s on two cores")


def calibration(clock: Clock) -> None:
    clock.run(PAPER)
    clock.snakemake("Calibration, 1,000 mocks", PAPER, "calibration")
