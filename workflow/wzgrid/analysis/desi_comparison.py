"""Our results beside those that DESI published for its second data release."""

from typing import Any

import numpy as np
import pandas as pd

from wzgrid.analysis.tables import OK
from wzgrid.study.desi import desi_cells
from wzgrid.study.grid import Study

_AGAINST_LCDM = ("delta_chi2", "sigma")
_UPPER_LIMIT = "_upper_95"
_COLUMNS = [
    *("model", "combination", "desi_data", "quantity"),
    *("published", "published_plus", "published_minus", "ours", "ours_sd"),
    *("difference", "difference_sigma", "ln_z", "ln_z_err", "ln_bayes", "ln_bayes_err"),
    *("source", "second_hand", "status", "warning"),
]


def _ours(quantity: str, evidence: pd.Series, parameters: pd.DataFrame) -> dict[str, float]:
    if evidence["status"] != OK:
        return {"ours": np.nan}
    if quantity in _AGAINST_LCDM:
        return {"ours": evidence[quantity]}
    row = parameters.loc[quantity.removesuffix(_UPPER_LIMIT)]
    if quantity.endswith(_UPPER_LIMIT):
        return {"ours": row["limit_95"] if row["limit"] == "upper" else np.nan}
    return {"ours": row["mean"], "ours_sd": row["sd"]}


def _beside(ours: float, published: float, *errors: float) -> dict[str, float]:
    """The difference, also in units of the published error on the side where ours lies."""
    row = {"published": published, "difference": ours - published}
    if errors:
        plus, minus = errors[0], errors[-1]
        row |= {"published_plus": plus, "published_minus": minus}
        row["difference_sigma"] = row["difference"] / (plus if ours > published else minus)
    return row


def desi_table(study: Study, evidences: pd.DataFrame, parameters: pd.DataFrame) -> pd.DataFrame:
    """A row for each published number. Every row carries its cell's evidence."""
    by_cell = evidences.set_index(["model", "combination"], drop=False)
    posteriors = parameters.set_index("parameter").groupby(["model", "combination"])
    rows: list[dict[str, Any]] = []
    for published, model, combination in desi_cells(study):
        evidence = by_cell.loc[(model, combination)]
        shared = {"desi_data": published.data, "source": published.source}
        for quantity, numbers in published.values.items():
            ours = _ours(quantity, evidence, posteriors.get_group((model, combination)))
            own = {"quantity": quantity, "second_hand": int(published.second_hand)}
            rows.append({**evidence, **shared, **own, **ours, **_beside(ours["ours"], *numbers)})
    return pd.DataFrame(rows, columns=_COLUMNS)
