"""How often a LCDM universe shows as much as the real data do."""

from typing import Any

import numpy as np
import pandas as pd

from wzgrid.analysis.averages import Shares, average_shares, finished_evidences
from wzgrid.analysis.planes import AVERAGE_WITHOUT_LCDM
from wzgrid.analysis.tables import read_table, stacked, write_csv
from wzgrid.core.arrays import Array
from wzgrid.cosmology.model import REFERENCE
from wzgrid.inference.calibration import Mocks
from wzgrid.inference.cell import Failure
from wzgrid.study.grid import Study
from wzgrid.study.targets import mocks_path

_HELD = 1e-6
"""A w with a smaller standard deviation is held by the prior."""
_CHANCE = ["p_value", "p_value_err", "n_mocks"]
_COLUMNS = {
    "false_alarm": ["ln_bayes", *_CHANCE, "failure"],
    "false_alarm_deviation": ["max_deviation", "z", *_CHANCE, "null_median"],
    "mocks": ["mock", "ln_bayes", "ln_bayes_err", "redone", "max_deviation"],
}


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
    return np.abs(offset) / np.where(sd > _HELD, sd, np.inf)


def largest_deviations(by_model: dict[str, Mocks], model_prior: Shares) -> Array:
    """For each mock, the largest deviation over z of the average without LCDM."""
    largest = []
    for mock in range(len(by_model[REFERENCE].ln_z)):
        ln_z = {model: found.ln_z[mock] for model, found in by_model.items()}
        shares = average_shares(ln_z, model_prior)[AVERAGE_WITHOUT_LCDM]
        mean, square = np.sum([x * by_model[m].moments[mock] for m, x in shares.items()], axis=0)
        largest.append(deviations(mean, np.sqrt(np.maximum(square - mean**2, 0))).max())
    return np.array(largest)


def _rows(
    study: Study, combination: str, evidences: pd.DataFrame, band: pd.DataFrame
) -> list[tuple[str, dict[str, Any]]]:
    """Each with the name of its table. `band` is that of the real average without LCDM."""
    outcomes = {str(m): Mocks.read(mocks_path(study, m, combination)) for m in study.models}
    observed, rows = finished_evidences(evidences, combination), list[tuple[str, dict[str, Any]]]()
    causes = evidences[evidences["combination"] == combination].set_index("model")["failure"]
    failures = {m: causes[m] for m in outcomes if m not in observed}
    failures |= {m: found.cause for m, found in outcomes.items() if isinstance(found, Failure)}
    mocks = {m: x for m, x in outcomes.items() if isinstance(x, Mocks) and m not in failures}
    for model in study.models[1:]:
        if cause := failures.get(model, failures.get(REFERENCE)):
            rows.append(("false_alarm", {"model": model, "failure": cause}))
            continue
        own, lcdm = mocks[model], mocks[REFERENCE]
        seen, null = observed[model] - observed[REFERENCE], own.ln_z - lcdm.ln_z
        each = {
            "mock": np.arange(len(null)),
            "ln_bayes": null,
            "ln_bayes_err": np.hypot(own.ln_z_err, lcdm.ln_z_err),
            "redone": (own.redone | lcdm.redone).astype(int),
        }
        rows.append(("false_alarm", {"model": model, "ln_bayes": seen} | p_value(seen, null)))
        rows.append(("mocks", {"model": model} | each))
    with_w = {model: share for model, share in study.model_prior.items() if study.has_w(model)}
    averages = average_shares(dict.fromkeys(mocks, 0.0), with_w)
    if REFERENCE in mocks and AVERAGE_WITHOUT_LCDM in averages and (band["sd"] > _HELD).any():
        by_z = deviations(band["mean"].to_numpy() + 1, band["sd"].to_numpy())
        null, name = largest_deviations(mocks, with_w), {"model": AVERAGE_WITHOUT_LCDM}
        peak = {"max_deviation": by_z.max(), "z": band["z"].iloc[by_z.argmax()]}
        chance = p_value(by_z.max(), null) | {"null_median": np.median(null)}
        rows.append(("false_alarm_deviation", name | peak | chance))
        rows.append(("mocks", name | {"mock": np.arange(len(null)), "max_deviation": null}))
    return rows


def tabulate_false_alarms(study: Study) -> None:
    evidences, bands = read_table(study, "evidences"), read_table(study, "bands")
    averages = bands[bands["model"] == AVERAGE_WITHOUT_LCDM]
    parts: dict[str, list[dict[str, Any]]] = {name: [] for name in _COLUMNS}
    for combination in study.picked("calibration"):
        band = averages[averages["combination"] == combination]
        for name, columns in _rows(study, combination, evidences, band):
            parts[name].append(columns | {"combination": combination})
    for name, wanted in _COLUMNS.items():
        table = stacked(parts[name], ["model", "combination", *wanted])
        write_csv(study.layout.table(name), table, study)
