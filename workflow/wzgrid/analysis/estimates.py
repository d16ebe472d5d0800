"""The table of parameters."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from wzgrid.analysis.constraints import Constraint, Kind, constraints
from wzgrid.analysis.pivot import pivot_columns
from wzgrid.analysis.quantiles import QUANTILES, weighted_quantiles
from wzgrid.analysis.tables import FAILED, OK
from wzgrid.core.arrays import Array
from wzgrid.cosmology.basis import DERIVED
from wzgrid.inference.cell import Cell
from wzgrid.inference.results import Checked, Results
from wzgrid.study.grid import Study

LIMIT_LEVEL = 0.95
UPPER, LOWER = "upper", "lower"
_COLUMNS = [
    *("model", "combination", "parameter", "mean", "sd", *QUANTILES, "best_fit"),
    *("limit", "limit_95", "constraint", "prior_on", "prior_edge", "status", "warning"),
]
_ONLY_IF_MEASURED = {DERIVED["hrd"].name}
"""Without a ruler in the data, h r_d is the product of two priors."""


def _statistics(values: Array, weights: Array, constraint: Constraint) -> dict[str, Any]:
    mean = weights @ values
    one_sided = LIMIT_LEVEL if constraint.side < 0 else 1 - LIMIT_LEVEL
    *levels, limit = weighted_quantiles(values, weights, [*QUANTILES.values(), one_sided])
    row = {"mean": mean, "sd": np.sqrt(weights @ (values - mean) ** 2) * (np.ptp(values) > 0)}
    row |= dict(zip(QUANTILES, levels, strict=True))
    if constraint.side:
        row |= {"limit": UPPER if constraint.side < 0 else LOWER, "limit_95": limit}
    whose = {"prior_on": constraint.prior_on, "prior_edge": constraint.edge}
    return row | {"constraint": str(constraint.kind)} | whose


def parameter_rows(cell: Cell, z_max: float) -> Iterator[dict[str, Any]]:
    """One for each parameter that varies and means something physical."""
    pivot, best_pivot = pivot_columns(cell, z_max)
    samples = {p.name: cell.samples[p.name].astype(float) for p in cell.shown} | pivot
    best = cell.best_fit | best_pivot
    for name, constraint in constraints(cell.prior, samples, cell.weights).items():
        if not (name in _ONLY_IF_MEASURED and constraint.kind == Kind.PRIOR):
            row = _statistics(samples[name], cell.weights, constraint)
            yield {"parameter": name, "best_fit": best[name]} | row


def parameter_table(study: Study, evidences: pd.DataFrame) -> pd.DataFrame:
    """A cell that failed has one row, with no number. Each keeps its evidence's warning."""
    results, rows = Results(study), []
    for own in evidences[["model", "combination", "status", "warning"]].to_dict("records"):
        found = results.outcome(own["model"], own["combination"])
        if own["status"] == OK and isinstance(found, Checked):
            rows += [own | row for row in parameter_rows(found.read(), study.z_max)]
        else:
            rows.append(own | {"status": FAILED})
    return pd.DataFrame(rows, columns=_COLUMNS)
