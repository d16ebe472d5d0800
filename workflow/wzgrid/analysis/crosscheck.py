"""The importance sampler against PolyChord, cell by cell."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from wzgrid.analysis.quantiles import QUANTILES, weighted_quantiles
from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError
from wzgrid.inference.cell import Cell, Failure
from wzgrid.inference.results import Checked, Results
from wzgrid.study.grid import Study
from wzgrid.study.side_studies import (
    CROSSCHECK_FAST,
    CROSSCHECK_NESTED,
    SideStudies,
    crosscheck_cells,
)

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
    return [(values, cell.weights) for values in cell.history().w(np.array(REDSHIFTS))]


def _measurements(one: Checked, reference: Cell) -> Iterator[tuple[str, float, float]]:
    yield "ln_z", one.ln_z, one.ln_z_err
    model = one.spec.prior.dark_energy
    if model.parameters and model.has_w(max(REDSHIFTS)):
        cell = one.read()
        nlive = cell.settings["options"].get("nlive")
        for z, sample, dense in zip(REDSHIFTS, _w(cell), _w(reference), strict=True):
            for level in LEVELS:
                found = quantile_with_error(sample, QUANTILES[level], nlive, dense)
                yield f"w({z:g}) {level}", *found


def comparison(fast: Checked, nested: Checked) -> pd.DataFrame:
    reference = fast.read()
    ours, theirs = (
        pd.DataFrame(_measurements(one, reference), columns=["quantity", name, f"{name}_err"])
        for name, one in (("importance", fast), ("polychord", nested))
    )
    table = ours.merge(theirs)
    # What `fixed` holds has no error but that of single precision.
    error = np.maximum(np.hypot(table["importance_err"], table["polychord_err"]), _ROUNDING)
    table["sigma"] = (table["polychord"] - table["importance"]) / error
    table["agrees"] = table["sigma"].abs() < MOST_SIGMA
    spec = nested.spec
    where = {"model": spec.model, "combination": spec.combination, "theory": spec.theory}
    return pd.DataFrame(where | dict(table))


def _checked(results: Results, model: str, combination: str) -> Checked:
    if isinstance(found := results.outcome(model, combination), Failure):
        raise WzgridError(f"The crosscheck has nothing to compare: {found.cause}")
    return found


def crosscheck_table(study: Study) -> pd.DataFrame:
    """A study that PolyChord samples is itself the slow half of each pair."""
    sides = SideStudies(study)
    routes = Results(sides[CROSSCHECK_FAST]), Results(sides.get(CROSSCHECK_NESTED, study))
    pairs = ([_checked(route, *cell) for route in routes] for cell in crosscheck_cells(study))
    return pd.concat(comparison(*pair) for pair in pairs)


def headline(table: pd.DataFrame) -> str:
    worst = table.iloc[table["sigma"].abs().argmax()]
    return (
        f"{table['agrees'].sum()} of {len(table)} numbers agree within {MOST_SIGMA} sigma. The "
        f"furthest, {worst['quantity']} of {worst['model']} on {worst['combination']}, is off by "
        f"{abs(worst['sigma']):.1f}."
    )
