"""Tension between two data sets, from three evidences (Handley & Lemos 2019, arXiv:1902.04029)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from wzgrid.analysis.tables import NO_FIT, data_origin, read_table, unfitted, write_csv
from wzgrid.analysis.wilks import wilks_sigma
from wzgrid.inference.cell import Cell, Failure
from wzgrid.inference.results import Results
from wzgrid.inference.verdict import Verdict
from wzgrid.study.data_pairs import Pair, tension_pairs, tension_side, tension_studies
from wzgrid.study.grid import Study

_LEAST_DIMENSIONS, _LEAST_ERRORS = 0.5, 3
"""A p-value needs this dimensionality, and so many of its errors. A chi-squared law with a small
fraction of a degree of freedom makes much of any ln S, and then mostly measures the priors' edges.
"""
_COLUMNS = [
    *("model", "first", "second", "ln_r", "ln_r_err", "ln_suspiciousness"),
    *("ln_suspiciousness_err", "dimensions", "dimensions_err", "p_value", "sigma"),
    *("failure", "data", "warning"),
]


@dataclass(frozen=True)
class Information:
    """Each is a value and its error."""

    ln_z: tuple[float, float]
    mean_ln_l: tuple[float, float]
    dimensions: tuple[float, float]
    """d = 2 var(ln L), the Bayesian model dimensionality."""

    @classmethod
    def of(cls, cell: Cell, verdict: Verdict) -> Self:
        weights, log_like = cell.weights, cell.samples["log_like"].astype(float)
        deviation = log_like - weights @ log_like
        variance = weights @ deviation**2

        def shifted(value: float, error: Any) -> tuple[float, float]:
            return value + verdict.camb_shift, np.hypot(error, verdict.camb_shift_err)

        return cls(
            shifted(cell.ln_z, cell.ln_z_err),
            shifted(cell.diagnostics["mean_ln_l"], np.linalg.norm(weights * deviation)),
            (2 * variance, 2 * float(np.linalg.norm(weights * (deviation**2 - variance)))),
        )


def tension(joint: Information, first: Information, second: Information) -> dict[str, float]:
    """ln R = ln Z_AB - ln Z_A - ln Z_B, ln S the same in <ln L>, and d = d_A + d_B - d_AB."""

    def excess(name: str) -> tuple[float, float]:
        values, errors = np.transpose([getattr(one, name) for one in (joint, first, second)])
        return values @ [1, -1, -1], float(np.linalg.norm(errors))

    ln_r, ln_s, lost = excess("ln_z"), excess("mean_ln_l"), excess("dimensions")
    dimensions = -lost[0]
    # For Gaussian posteriors d - 2 ln S follows a chi-squared law with d degrees of freedom.
    chi2 = max(dimensions - 2 * ln_s[0], 0)
    shared = dimensions > max(_LEAST_DIMENSIONS, _LEAST_ERRORS * lost[1])
    return {
        "ln_r": ln_r[0],
        "ln_r_err": ln_r[1],
        "ln_suspiciousness": ln_s[0],
        "ln_suspiciousness_err": ln_s[1],
        "dimensions": dimensions,
        "dimensions_err": lost[1],
        "p_value": chdtrc(dimensions, chi2) if shared else np.nan,
        "sigma": wilks_sigma(-chi2, dimensions) if shared else np.nan,
    }


def _numbers(results: Results, model: str, pair: Pair) -> dict[str, Any]:
    found = []
    for combination in (pair.joint, *pair):
        if isinstance(outcome := results.outcome(model, combination), Failure):
            return {"failure": outcome.cause}
        found.append(Information.of(outcome.read(), outcome.verdict))
    return tension(*found)


def _pair_rows(side: Study, pair: Pair) -> list[dict[str, Any]]:
    results, misfits = Results(side), unfitted(read_table(side, "evidences"))
    warning = "" if misfits.keys().isdisjoint([pair.joint, *pair]) else NO_FIT
    shared = pair._asdict() | {"data": data_origin(side, pair.joint), "warning": warning}
    return [{"model": model} | shared | _numbers(results, model, pair) for model in side.models]


def tabulate_tension(study: Study) -> None:
    sides, rows = tension_studies(study), []
    for pair in tension_pairs(study):
        rows += _pair_rows(sides[tension_side(study, pair)], pair)
    write_csv(study.layout.table("tension"), pd.DataFrame(rows, columns=_COLUMNS))
