"""How often a LCDM universe shows as much as the real data do."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from wzgrid.analysis.planes import AVERAGE_WITHOUT_LCDM
from wzgrid.analysis.reconstruct import average_shares, bayes_factors
from wzgrid.analysis.tables import read_csv, write_csv
from wzgrid.core.arrays import Array
from wzgrid.cosmology.model import REFERENCE
from wzgrid.inference.mocks import Mocks


def p_value(observed: float, null: Array) -> dict[str, float]:
    """(k + 1) / (n + 1) for k of n mocks at least as large, with its binomial error."""
    p = (np.count_nonzero(null >= observed) + 1) / (len(null) + 1)
    return {
        "p_value": p,
        "p_value_err": np.sqrt(p * (1 - p) / (len(null) + 2)),
        "n_mocks": len(null),
    }


def deviations(offset: Array, sd: Array) -> Array:
    """|mean w + 1| / sd; zero where w is held fixed."""
    return np.abs(offset) / np.where(sd > 1e-3, sd, np.inf)


def _largest_deviations(
    by_model: dict[str, Mocks], ln_bayes: pd.DataFrame, prior: dict[str, float]
) -> Array:
    rows = ln_bayes.to_dict("records")
    shares = np.array([average_shares(row, prior)[AVERAGE_WITHOUT_LCDM] for row in rows])
    moments = sum(
        s[:, None, None] * by_model[m].moments for m, s in zip(ln_bayes, shares.T, strict=True)
    )
    mean, square = np.swapaxes(moments, 0, 1)
    return deviations(mean, np.sqrt(np.maximum(square - mean**2, 0))).max(axis=1)


def tabulate_false_alarms(
    settings: dict[str, Any],
    results: list[str],
    evidences: str,
    bands: str,
    factors: str,
    deviation: str,
    mocks: str,
) -> None:
    grid: dict[str, dict[str, Mocks]] = defaultdict(dict)
    for result in map(Mocks.read, results):
        grid[result.combination][result.model] = result
    averages = read_csv(bands).query("model == @AVERAGE_WITHOUT_LCDM")
    factor_rows, deviation_rows, every_mock = [], [], []
    for combination, by_model in grid.items():
        observed, lcdm = bayes_factors(read_csv(evidences), combination), by_model[REFERENCE]
        null = pd.DataFrame({model: result.ln_z - lcdm.ln_z for model, result in by_model.items()})
        for model in null.columns.drop(REFERENCE):
            result, cell = by_model[model], {"model": model, "combination": combination}
            chance = p_value(observed[model], null[model].to_numpy())
            factor_rows.append(cell | {"ln_bayes": observed[model]} | chance)
            columns = {
                "mock": null.index,
                "ln_bayes": null[model],
                "ln_bayes_err": np.hypot(result.ln_z_err, lcdm.ln_z_err),
                "redone": (result.redone | lcdm.redone).astype(int),
            }
            every_mock.append(pd.DataFrame(cell | columns))
        band = averages[averages["combination"] == combination]
        seen = deviations(band["mean"].to_numpy() + 1, band["sd"].to_numpy())
        largest = _largest_deviations(by_model, null, settings["model_prior"])
        cell = {"model": AVERAGE_WITHOUT_LCDM, "combination": combination}
        peak = {"max_deviation": seen.max(), "z": band["z"].iloc[seen.argmax()]}
        deviation_rows.append(cell | peak | p_value(seen.max(), largest))
        every_mock.append(pd.DataFrame(cell | {"mock": null.index, "max_deviation": largest}))
    write_csv(factors, pd.DataFrame(factor_rows), settings["outline"])
    write_csv(deviation, pd.DataFrame(deviation_rows), settings["outline"])
    write_csv(mocks, pd.concat(every_mock), settings["outline"])
