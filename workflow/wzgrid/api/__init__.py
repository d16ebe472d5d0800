"""Fit a model, hand its likelihood to another sampler, or read a finished study."""

from wzgrid.api.fitting import fit
from wzgrid.api.log_likelihood import LogLikelihood, likelihood
from wzgrid.api.samples import ResultWarning, Samples
from wzgrid.api.stored import Results, load_cell, load_study
from wzgrid.core.errors import WzgridError

__all__ = [
    "LogLikelihood",
    "ResultWarning",
    "Results",
    "Samples",
    "WzgridError",
    "fit",
    "likelihood",
    "load_cell",
    "load_study",
]
