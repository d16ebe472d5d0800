"""Tension between two data sets, from three evidences (Handley & Lemos 2019, arXiv:1902.04029)."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from wzgrid.analysis.tables import data_origin, read_csv, write_csv
from wzgrid.inference.cell import Cell

_LEAST_DIMENSIONS = 0.1
"""Below this the two sets constrain nothing in common, and no p-value exists."""


def _dimensionality(cell: Cell) -> tuple[float, float]:
    """Twice the posterior variance of ln L, and the error on the posterior mean of ln L."""
    deviation = cell.samples["log_like"] - cell.diagnostics["mean_ln_l"]
    return 2 * cell.weights @ deviation**2, float(np.linalg.norm(cell.weights * deviation))


def tension(joint: pd.Series, first: pd.Series, second: pd.Series) -> dict[str, float]:
    """ln R = ln Z_AB - ln Z_A - ln Z_B, and ln S the same in the posterior mean of ln L."""
    three = pd.DataFrame([joint, first, second])
    signs = np.array([1, -1, -1])
    ln_s, dimensions = signs @ three["mean_ln_l"], -signs @ three["dimensions"]
    # For Gaussian posteriors d - 2 ln S follows a chi-squared law with d degrees of freedom.
    chi2 = max(dimensions - 2 * ln_s, 0)
    p_value = chdtrc(dimensions, chi2) if dimensions > _LEAST_DIMENSIONS else np.nan
    return {
        "ln_r": signs @ three["ln_z"],
        "ln_r_err": float(np.linalg.norm(three["ln_z_err"])),
        "ln_suspiciousness": ln_s,
        "ln_suspiciousness_err": float(np.linalg.norm(three[["mean_err", "camb_shift_err"]])),
        "dimensions": dimensions,
        "p_value": p_value,
        "sigma": abs(ndtri(p_value / 2)),
    }


def tabulate_tension(
    settings: dict[str, Any], cells: list[str], evidences: str, table: str
) -> None:
    found = read_csv(evidences).set_index(["model", "combination"])
    for cell in map(Cell.read, cells):
        found.loc[(cell.model, cell.combination), ["dimensions", "mean_err"]] = _dimensionality(
            cell
        )
    rows = [
        {"model": model, "first": first, "second": second}
        | tension(*(found.loc[model, name] for name in (f"{first}+{second}", first, second)))
        | {"data": data_origin(settings["outline"], f"{first}+{second}")}
        for first, second in settings["pairs"]
        for model in settings["outline"]["models"]
    ]
    write_csv(table, pd.DataFrame(rows))
