"""The jobs that turn each data set of a study into one checked file."""

from wzgrid.core.records import write_record
from wzgrid.data.catalogue import PAPER_DATA
from wzgrid.data.dataset import DataSet
from wzgrid.data.download import Store
from wzgrid.study.grid import Study

DOWNLOADS = "resources/data"


def prepare(study: Study, name: str) -> str:
    likelihood = study.sources[name]
    source = likelihood.parent
    parent = DataSet.read(study.layout.dataset(source.name)) if source else None
    data = likelihood.build(Store(DOWNLOADS), parent)
    write_record(study.layout.dataset(name), data)
    return "\n".join(data.notes)


def summarise(study: Study) -> None:
    # Late, since scipy takes longer to import than most data sets take to read.
    from wzgrid.data.summarise import fit_summaries

    paths = [study.layout.dataset(name) for name in PAPER_DATA]
    fit_summaries(paths, study.layout.path("summaries.yaml"))
