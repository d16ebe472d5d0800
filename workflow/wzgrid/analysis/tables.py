"""Reading and writing tables, and the labels and marks that their rows carry."""

from __future__ import annotations

import csv
import io
import math
from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from wzgrid.core.files import StrPath, write_text
from wzgrid.cosmology.model import ModelName
from wzgrid.data.likelihood import Origin
from wzgrid.study.combination import Combination
from wzgrid.study.grid import Study

if TYPE_CHECKING:
    import pandas as pd

OK, FAILED = "ok", "failed"
"""The values of a `status` column."""
NO_FIT = "no model fits"
NO_FIT_SIGMA = 5.0
"""A model whose `misfit_sigma` is above this does not fit the data."""
RESTARTS_AGREE = 0.1
"""The largest `chi2_spread` at which a best fit counts as found."""
_FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r")
"""A spreadsheet runs text that starts with one, unless an apostrophe comes first."""
_TEXT_COLUMNS = [
    "model",
    "combination",
    "parameter",
    "dataset",
    "first",
    "second",
    "prior_on",
    "prior",
    "failure",
]
_ORIGIN_NOTES = {
    Origin.SIMULATED: "Includes simulated data.",
    Origin.SUMMARY: "From summaries of the data, not the full likelihoods.",
}
_MODEL_LABELS = {
    "LCDM": "ΛCDM",
    "average": "Average with ΛCDM",
    "average_no_lcdm": "Average without ΛCDM",
}


def _origins(study: Study, names: Iterable[str]) -> list[Origin]:
    found = set()
    for name in names:
        source = study.sources[name]
        found |= {source.origin, (source.parent or source).origin}
    return [origin for origin in _ORIGIN_NOTES if origin in found]


def data_origin(study: Study, combination: str) -> str:
    """`measured`, or `summary` or `simulated` if any of its data sets is."""
    return ", ".join(_origins(study, Combination(combination).names)) or str(Origin.MEASURED)


def origin_note(study: Study, names: Iterable[str]) -> str:
    """The warning that results from these data sets carry; empty for measured data."""
    return " ".join(_ORIGIN_NOTES[origin] for origin in _origins(study, names))


def combination_label(study: Study, combination: str) -> str:
    return " + ".join(study.sources[name].label for name in Combination(combination).names)


def model_label(study: Study, model: str) -> str:
    name = ModelName(model).dark_energy
    label = study.definitions.written.get(name, {}).get("label") or _MODEL_LABELS.get(name, name)
    return "+".join([label, *ModelName(model).extensions])


def with_error(value: float, error: float) -> str:
    """A value to the first digit of its error."""
    digits = max(-math.floor(math.log10(error)), 0) if error > 0 else 3
    return f"{value:.{digits}f} ± {error:.{digits}f}"


def unfitted(evidences: pd.DataFrame) -> dict[str, float]:
    """The combinations that no model fits, each with the σ by which its best model misses."""
    least = evidences.groupby("combination", sort=False)["misfit_sigma"].min()
    return least[least > NO_FIT_SIGMA].to_dict()


def stacked(parts: list[dict[str, Any]], columns: list[str]) -> pd.DataFrame:
    """Each part holds arrays of one length, and single values that fill their column."""
    import pandas as pd  # Late, since planning a study must stay quick.

    found: dict[str, list[Any]] = {name: [] for name in chain(columns, *parts)}
    for part in parts:
        size = max((len(x) for x in part.values() if isinstance(x, np.ndarray)), default=1)
        for name, values in found.items():
            value = part.get(name, math.nan)
            values += value.tolist() if isinstance(value, np.ndarray) else [value] * size
    return pd.DataFrame(found)


def _field(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.9g}"
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_SIGNS) else value


def write_csv(path: StrPath, table: pd.DataFrame, study: Study | None = None) -> None:
    """With a study, each row says where its data come from, and whether no model fits them.

    That is read from the study's evidences, unless the table has its own `warning` column.
    """
    if study is not None and "combination" in table:
        origins = {name: data_origin(study, name) for name in table["combination"].unique()}
        table = table.assign(data=table["combination"].map(origins))
        if "warning" not in table:
            marks = dict.fromkeys(unfitted(read_table(study, "evidences")), NO_FIT)
            table = table.assign(warning=table["combination"].map(marks))
    text = io.StringIO()
    # pandas's own formatting of floats takes five times as long.
    rows = zip(*(map(_field, column.tolist()) for _, column in table.items()), strict=True)
    csv.writer(text, lineterminator="\n").writerows([table.columns, *rows])
    write_text(path, text.getvalue())


def read_csv(path: StrPath) -> pd.DataFrame:
    """Names stay text: a data set may be called NA, null or 2024."""
    import pandas as pd  # Late, since planning a study must stay quick.

    names = dict.fromkeys(_TEXT_COLUMNS, str)
    return pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=names)


def read_table(study: Study, name: str) -> pd.DataFrame:
    return read_csv(study.layout.table(name))
