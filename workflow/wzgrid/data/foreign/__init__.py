"""`kind: cobaya`: likelihoods that cobaya evaluates. Only a study that has one loads cobaya."""

from wzgrid.data.foreign.declaration import Foreign, foreign
from wzgrid.data.foreign.evaluation import ForeignData

__all__ = ["Foreign", "ForeignData", "foreign"]
