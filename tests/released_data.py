"""Built-in data sets in the form that they take beside others. Tests must ask for `store` too."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from wzgrid.core.paths import ROOT
from wzgrid.core.records import write_record
from wzgrid.data.catalogue import CATALOGUE
from wzgrid.data.dataset import DataSet
from wzgrid.data.likelihood import built


@cache
def stored(name):
    """With all its forms, after a round trip through its file."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "data.h5")
        write_record(path, built(CATALOGUE[name], ROOT / "resources" / "data"))
        return DataSet.read(path)


def beside(name, *others):
    return CATALOGUE[name].beside([CATALOGUE[other] for other in others]).used(stored(name))


def chi2(dataset, prediction, count=None):
    """Of each of the first terms."""
    return [-2 * t.log_likelihood(t.observable(prediction))[0] for t in dataset.terms[:count]]
