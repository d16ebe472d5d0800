"""A BAO table as papers print it: a row for each redshift, and a column for each quantity."""

import re

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError
from wzgrid.data.user.cells import to_numbers
from wzgrid.data.user.entry import unsettled
from wzgrid.data.user.expansion import Rows, require_few
from wzgrid.data.user.names import ERROR, REDSHIFT, error_of
from wzgrid.data.user.quantities import GROWTH_RATE, IN_MPC, SPELLINGS
from wzgrid.data.user.table import Table
from wzgrid.data.user.text import at_line

_COEFFICIENT = "(?:r|rho|corr(?:el(?:ation)?)?(?:coeff?(?:icient)?)?)"
_PAIRS = {
    ("DM_over_rs", "DH_over_rs"): "d?md?h|d?hd?m",
    ("DV_over_rs", "F_AP"): "d?v(?:f?ap|d?m/?d?h)",
    ("DA_over_rs", "H_rs"): "d?ah",
}
"""How the name of a correlation may end, to say which quantities it is between."""
CORRELATION = f"{_COEFFICIENT}(?:{'|'.join(_PAIRS.values())}|off)?"
_ABSENT = r"(?i)[-–—.…]*|nan|n/?a|none"
_MAIN_PAIR = ["DM_over_rs", "DH_over_rs"]


def wide_rows(table: Table) -> Rows:
    quantities = _choose_columns(table)
    present = np.array([_present(table, quantity) for quantity in quantities]).T
    _leave_out_repeats(table, quantities, present)
    if len(empty := table.cells.index[~present.any(axis=1)]):
        raise WzgridError(at_line(table.path, empty[0], f"it has none of {', '.join(quantities)}"))
    require_few(table, present.sum())
    values = np.array([table.values(q) for q in quantities]).T
    errors = np.array([table.values(f"{q}_error") for q in quantities]).T
    for at, quantity in enumerate(quantities):
        _require_positive(table, quantity, present[:, at])
        if table.needs_errors:
            _require_positive(table, f"{quantity}_error", present[:, at])
    row, column = np.nonzero(present)
    return Rows(
        table,
        table.cells.index.to_numpy()[row],
        table.redshifts()[row],
        [quantities[at] for at in column],
        values[present],
        errors[present],
        _correlation(table, quantities, present),
    )


def quantities_in_header(table: Table) -> list[str]:
    """List the quantities that have columns. A distance in Mpc beside BAO is derived from those."""
    named = [quantity for quantity, pattern in SPELLINGS.items() if table.matching(pattern)]
    of_bao = {*named} - {*IN_MPC, GROWTH_RATE} or table.matching("quantity")
    return [quantity for quantity in named if not (of_bao and quantity in IN_MPC)]


def _present(table: Table, quantity: str) -> Array:
    """Find the rows that measure a quantity. The others have a blank, a dash, or 0 ± 0."""
    blank = table.cells[table.chosen[quantity]].str.fullmatch(_ABSENT).to_numpy(bool)
    zero = (table.values(quantity) == 0) & (np.nan_to_num(table.values(f"{quantity}_error")) == 0)
    return ~(blank | zero)


def _require_positive(table: Table, role: str, present: Array) -> None:
    values = table.values(role)
    problem = role + " is {}, not a positive number. Write - for what was not measured"
    table.require((np.isfinite(values) & (values > 0)) | ~present, role, problem)


def _choose_columns(table: Table) -> list[str]:
    """Choose the quantities that the config names, or else all that the header does."""
    if misplaced := table.chosen.keys() & {"value", "quantity", "error"}:
        raise WzgridError(f"columns.{min(misplaced)} is for a table with one measurement to a row.")
    if not table.chosen.keys() & SPELLINGS.keys():
        if codes := [at for at in table.matching("(quantity|type).*") if at in table.numeric]:
            raise WzgridError(
                f"In {table.path}, {table.label(codes[0])} seems to hold codes for quantities, "
                f"which differ between programs. Write their names there: {', '.join(SPELLINGS)}."
            )
        table.choose(*quantities_in_header(table))
    quantities = [quantity for quantity in SPELLINGS if quantity in table.chosen]
    _choose_errors(table, [q for q in quantities if f"{q}_error" not in table.chosen])
    errors = [f"{quantity}_error" for quantity in quantities if table.needs_errors]
    table.require_columns("z", *(quantities or _MAIN_PAIR), *errors)
    if not table.entry.columns.keys() & SPELLINGS.keys():
        _require_no_stray_error(table)
    if table.entry.covariance and len(quantities) > 1:
        raise WzgridError(
            f"{table.path} has several quantities to a row, so the order of the covariance's rows "
            "is unknown. Write it with one measurement to a row: z, value, quantity."
        )
    return quantities


def _choose_errors(table: Table, quantities: list[str]) -> None:
    """Choose each quantity's error. A plain `error` belongs to the column before it.

    That is not safe to assume where two values stand side by side.
    """
    places = {table.chosen[quantity] for quantity in quantities}
    alternating = places.isdisjoint(at + 1 for at in places)
    for quantity in quantities:
        short = re.sub("_over_rs|_rs|_", "", quantity).lower()
        alone = "|bao" if len(quantities) == 1 else ""
        named = table.matching(error_of(f"{SPELLINGS[quantity]}|{short}{alone}"))
        beside = [at for at in table.matching(ERROR) if at == table.chosen[quantity] + 1]
        table.choose_among(f"{quantity}_error", named + beside if alternating else named)


def _require_no_stray_error(table: Table) -> None:
    """Refuse an error without a role: a measurement, or part of an error, would be lost."""
    of_redshift = table.matching(error_of("|".join(REDSHIFT)))
    for at in table.matching(f"{ERROR}.*|.*{ERROR}(?:stat|syst?)?"):
        if at in table.numeric and at not in of_redshift:
            raise unsettled(
                f"In {table.path}, {table.label(at)} seems to be an error, but not the whole one "
                f"of any of {', '.join(SPELLINGS)}. Name its quantity under `columns`, or, to "
                "leave it out, say:",
                table.line(table.chosen),
            )


def _leave_out_repeats(table: Table, quantities: list[str], present: Array) -> None:
    """Keep two distances at a redshift, which say all that BAO can; DESI prints four."""
    distance = np.array(quantities) != GROWTH_RATE
    crowded = present[:, distance].sum(axis=1) > 2
    if not crowded.any():
        return
    main = np.isin(quantities, _MAIN_PAIR)
    problem = "more than two distances at one redshift would count the data twice"
    problem = at_line(table.path, table.cells.index[crowded][0], problem)
    if (present[crowded][:, main].sum(axis=1) < 2).any():
        raise WzgridError(f"{problem} Name two of them under `columns`.")
    if not table.entry.columns.keys() >= {*_MAIN_PAIR}:
        raise unsettled(
            f"{problem} To use D_M and D_H, and the others only in rows without those, say:",
            table.line(table.chosen),
        )
    present[np.ix_(crowded, distance & ~main)] = False


def _correlation(table: Table, quantities: list[str], present: Array) -> Array | None:
    """Build the correlation matrix of all the measurements, from each row's coefficient."""
    paired = present.sum(axis=1) > 1
    if not paired.any():
        return None
    pairs = {tuple(np.array(quantities)[row].tolist()) for row in present[paired]}
    if "correlation" not in table.chosen:
        _choose_correlation(table, pairs)
    if "correlation" not in table.chosen:
        return None
    if max(map(len, pairs)) > 2:
        raise WzgridError(
            f"One correlation cannot describe three quantities. Write {table.path} with one "
            "measurement to a row, and give a `covariance`."
        )
    rho = table.values("correlation")
    problem = "the correlation is {}, but must lie between -1 and 1"
    table.require((np.abs(rho) < 1) | ~paired, "correlation", problem)
    row = np.nonzero(present)[0]
    matrix = np.where(row[:, None] == row, rho[row], 0.0)
    np.fill_diagonal(matrix, 1)
    return matrix


def _choose_correlation(table: Table, pairs: set[tuple[str, ...]]) -> None:
    endings = [ending for pair, ending in _PAIRS.items() if pairs == {pair}]
    own = table.matching(f"{_COEFFICIENT}(?:{'|'.join([*endings, 'off'])})?")
    table.choose_among("correlation", own)
    free = [at for at in table.numeric if at not in table.chosen.values()]
    alike = [at for at in free if np.nanmax(np.abs(to_numbers(table.cells[at]))) < 1]
    alike += [at for at in table.matching("(?:corr|rho).*") if at in free]
    if alike and not own:
        raise unsettled(
            f"In {table.path}, {table.label(alike[-1])} may be the correlation. If it is a "
            "covariance or a percentage, convert it, and if it is none of these, delete it. For a "
            "coefficient between -1 and 1, say:",
            table.line(table.chosen | {"correlation": alike[-1]}),
        )
