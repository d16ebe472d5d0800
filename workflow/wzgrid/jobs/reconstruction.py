"""The jobs that turn cells into P(w|z), bands and residuals."""

from wzgrid.analysis.band_tables import tabulate_bands
from wzgrid.analysis.reconstruct import reconstruct
from wzgrid.analysis.residuals import tabulate_residuals

__all__ = ["reconstruct", "tabulate_bands", "tabulate_residuals"]
