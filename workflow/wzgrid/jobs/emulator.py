"""The job that trains a study's own emulator."""

from wzgrid.core.records import write_record
from wzgrid.study.grid import Study
from wzgrid.theory.training import train

SPECTRA = "results/emulators/spectra"
"""Shared by all studies."""


def train_emulator(study: Study, workers: int) -> None:
    training = study.config["training"]
    moved = {name: (mean, sd) for name, (mean, sd) in training["base"].items()}
    highest = max(study.sources[name].accuracy for name in study.dataset_names)
    emulator = train(training["spectra"], moved, highest, SPECTRA, workers)
    write_record(study.layout.emulator, emulator)
