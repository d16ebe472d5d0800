"""The job that trains a study's own emulator."""

from wzgrid.core.records import write_record
from wzgrid.study.grid import Study
from wzgrid.theory.design import PLANCK_REGION, Design
from wzgrid.theory.training import train

SPECTRA = "results/emulators/spectra"
"""Shared by all studies."""


def train_emulator(study: Study, workers: int) -> None:
    training = study.config["training"]
    moved = {name: (mean, sd) for name, (mean, sd) in training["base"].items()}
    design = Design(study.seed, PLANCK_REGION | moved)
    write_record(study.layout.emulator, train(design, training["spectra"], SPECTRA, workers))
