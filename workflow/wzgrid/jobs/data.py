"""The jobs that turn each data set of a study into one checked file."""

from dataclasses import replace
from typing import Any

from wzgrid.core.files import sha256
from wzgrid.core.records import write_record
from wzgrid.data.dataset import DataSet
from wzgrid.data.download import Store
from wzgrid.data.released import read_released
from wzgrid.data.summaries import read_summary
from wzgrid.data.user import measured_terms, without
from wzgrid.study.sources import files_of


def prepare_built_in(name: str, settings: dict[str, Any], downloads: str, dataset: str) -> None:
    summary = settings["kind"] == "summary"
    write_record(dataset, read_summary(name) if summary else read_released(name, Store(downloads)))


def prepare_own(name: str, settings: dict[str, Any], dataset: str, parent: str = "") -> None:
    if settings["kind"] == "mock":
        # CAMB takes longer to import than most data sets take to read.
        from wzgrid.data.mock import simulate

        data = simulate(name, settings, DataSet.read(parent) if parent else None)
    elif settings["kind"] == "subset":
        whole = DataSet.read(parent)
        data = replace(whole, name=name, terms=without(whole.terms, settings["drop"]))
    else:
        files = files_of(settings)
        data = DataSet(name, measured_terms(settings), {path: sha256(path) for path in files})
    write_record(dataset, data)
