"""The importance sampler against PolyChord, cell by cell."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from wzgrid.analysis.evidence import QUANTILES, weighted_quantiles
from wzgrid.analysis.tables import read_csv, write_csv
from wzgrid.core.arrays import Array
from wzgrid.cosmology.model import REFERENCE
from wzgrid.inference.cell import Cell

REDSHIFTS = (0.3, 1.0, 2.0)
LEVELS = ("q16", "q50", "q84")
MOST_SIGMA = 3
_ROUNDING = 1e-4

Weighted = tuple[Array, Array]


def quantile_with_error(
    sample: Weighted, level: float, nlive: int | None, reference: Weighted
) -> tuple[float, float]:
    """A quantile and its Monte Carlo error. Nested samples come in order, with their `nlive`.

    The error in probability becomes one in value through the density of `reference`, since the
    spacing of a few hundred nested samples is too noisy for that.
    """
    values, weights = sample
    (quantile,) = weighted_quantiles(values, weights, [level])
    pull = weights * ((values <= quantile) - level)
    variance = pull @ pull
    if nlive:
        # Each shrinkage is uncertain by 1 / nlive, and rescales the weights of all later points.
        variance += np.sum((np.cumsum(pull) / nlive) ** 2)
    low, high = weighted_quantiles(*reference, [level + s * variance**0.5 for s in (-1, 1)])
    return float(quantile), float(high - low) / 2


def _w(cell: Cell) -> list[Weighted]:
    rows = cell.prior.equation_of_state(cell.points()).w(np.array(REDSHIFTS))
    return [(values, cell.weights) for values in rows]


def _measurements(cell: Cell, fast: Cell, check: Any) -> Iterator[tuple[str, float, float]]:
    shift = check["camb_shift"] if cell.settings["theory"] == "emulator" else 0.0
    yield "ln_z", cell.ln_z + shift, cell.ln_z_err
    if cell.model != REFERENCE:
        nlive = cell.settings["options"].get("nlive")
        for z, sample, reference in zip(REDSHIFTS, _w(cell), _w(fast), strict=True):
            for level in LEVELS:
                found = quantile_with_error(sample, QUANTILES[level], nlive, reference)
                yield f"w({z:g}) {level}", *found


def comparison(fast: Cell, nested: Cell, check: Any) -> pd.DataFrame:
    """`check` is the cell's row of the CAMB check, which holds for either sampler's posterior."""
    ours, theirs = (
        pd.DataFrame(_measurements(cell, fast, check), columns=["quantity", name, f"{name}_err"])
        for name, cell in (("importance", fast), ("polychord", nested))
    )
    table = ours.merge(theirs)
    if nested.settings["theory"] == "camb":
        table.loc[0, "importance_err"] = np.hypot(fast.ln_z_err, check["camb_shift_err"])
    # What `fixed` holds has no error but that of single precision.
    error = np.maximum(np.hypot(table["importance_err"], table["polychord_err"]), _ROUNDING)
    table["sigma"] = (table["polychord"] - table["importance"]) / error
    table["agrees"] = table["sigma"].abs() < MOST_SIGMA
    where = {"model": fast.model, "combination": fast.combination}
    return pd.DataFrame(where | {"theory": nested.settings["theory"]} | dict(table))


def crosscheck(
    settings: dict[str, Any], fast: list[str], nested: list[str], checks: list[str], table: str
) -> str:
    shifts = pd.concat(map(read_csv, checks)).set_index(["model", "combination"]).sort_index()
    rows = pd.concat(
        comparison(ours, theirs, shifts.loc[ours.model, ours.combination])
        for ours, theirs in zip(map(Cell.read, fast), map(Cell.read, nested), strict=True)
    )
    write_csv(table, rows, settings["outline"])
    worst = rows.iloc[rows["sigma"].abs().argmax()]
    return (
        f"{rows['agrees'].sum()} of {len(rows)} numbers agree within {MOST_SIGMA} sigma. The "
        f"furthest, {worst['quantity']} of {worst['model']} on {worst['combination']}, is off by "
        f"{abs(worst['sigma']):.1f}. See {table}"
    )
