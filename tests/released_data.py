"""Built-in data sets in the form that they take beside others. Tests must ask for `store` too."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from wzgrid.core.arrays import batch_of_one
from wzgrid.core.paths import ROOT
from wzgrid.core.records import write_record
from wzgrid.data.catalogue import CATALOGUE
from wzgrid.data.dataset import DataSet
from wzgrid.data.likelihood import built
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.products import Needs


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


def with_spectra(rows, **nuisance):
    """A prediction of TT, TE, EE and perhaps PP and BB, which start at l = 2."""
    names = ["tt", "te", "ee", "pp", "bb"]
    values = {name: np.pad(row, (2, 0))[:, None] for name, row in zip(names, rows, strict=False)}
    return Prediction(Needs(), batch_of_one(nuisance), np.array([True]), values)
