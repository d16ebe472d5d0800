"""Read a table of BAO and growth: a row for each measurement, or for each redshift."""

import re

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError
from wzgrid.data.observables import QUANTITIES
from wzgrid.data.terms import Gaussian
from wzgrid.data.user.entry import Entry, unsettled
from wzgrid.data.user.expansion import MAX_MEASUREMENTS, Rows
from wzgrid.data.user.names import ERROR, GROWTH_RATE, REDSHIFT, SPELLINGS, error_of, quantity_named
from wzgrid.data.user.table import Table
from wzgrid.data.user.text import at_line, require_shape
from wzgrid.theory.products import GROWTH_Z

_COEFFICIENT = "(?:r|rho|corr(?:el(?:ation)?)?(?:coeff?(?:icient)?)?)"
_PAIRS = {
    ("DM_over_rs", "DH_over_rs"): "d?md?h|d?hd?m",
    ("DV_over_rs", "F_AP"): "d?v(?:f?ap|d?m/?d?h)",
    ("DA_over_rs", "H_rs"): "d?ah",
}
"""How the name of a correlation may end, to say which quantities it is between."""
_CORRELATION = f"{_COEFFICIENT}(?:{'|'.join(_PAIRS.values())}|off)?"
_VALUE = "value(?:atz)?|mean|measurement"
_VOCABULARY = {
    "z": REDSHIFT,
    "value": (_VALUE,),
    "quantity": ("quantity", "observable", "type", "kind"),
    "correlation": (_CORRELATION,),
} | {quantity: (pattern,) for quantity, pattern in SPELLINGS.items()}
_AS_RATIOS = (
    "Check each row's quantity, and priors.H0 and priors.rdrag. If the file gives D_M r_fid / r_d "
    "in Mpc and H r_d / r_fid in km/s/Mpc, give its fiducial sound horizon, as for BOSS DR12:\n"
    "    rdrag_fiducial: 147.78"
)
_AS_SCALED = (
    "With `rdrag_fiducial`, distances must be in Mpc and H in km/s/Mpc. If the file gives ratios "
    "such as D_M / r_d, leave that key out."
)
_IN_MPC = ("DL", "DA")
"""Distances with no ruler, which measure H0."""
_ABSENT = r"(?i)[-–—.…]*|nan|n/?a|none"
_MAIN_PAIR = ["DM_over_rs", "DH_over_rs"]


def read_bao(entry: Entry) -> tuple[Gaussian, list[str]]:
    rows = bao_rows(entry)
    in_mpc = " and ".join(quantity for quantity in _IN_MPC if quantity in rows.quantities)
    if not (fiducial := entry.rdrag_fiducial):
        if not in_mpc:
            return rows.term(_AS_RATIOS)
        term, notes = rows.term(f"{in_mpc} must be in Mpc. Check priors.H0 too.")
        return term, [*notes, f"It gives {in_mpc} in Mpc, with no r_d, and so measures H0."]
    if in_mpc or "theta_BAO" in rows.quantities:
        raise WzgridError(
            f"`rdrag_fiducial` cannot scale {in_mpc or 'theta_BAO'}. If a column of {entry.table} "
            "is D_A r_fid / r_d, its quantity is DA_over_rs."
        )
    powers = np.array([QUANTITIES[quantity].ruler for quantity in rows.quantities])
    term, notes = rows.term(_AS_SCALED, float(fiducial) ** powers)
    return term, [*notes, f"Its values are scaled by a fiducial r_d of {fiducial:g} Mpc."]


def bao_rows(entry: Entry) -> Rows:
    table = Table.read(entry, _VOCABULARY, MAX_MEASUREMENTS)
    table.choose("z")
    named = {*entry.columns} - {"z"} or {*_quantities_in_header(table)}
    rows = _wide_rows(table) if named - {"value", "quantity", "error"} else _long_rows(table)
    late = (np.array(rows.quantities) == GROWTH_RATE) & (rows.z > GROWTH_Z[-1] + 1e-9)
    if late.any():
        problem = f"growth is known to z = {GROWTH_Z[-1]:g}"
        raise WzgridError(at_line(table.path, rows.lines[late][0], problem))
    return rows


def _require_no_correlations(table: Table) -> None:
    for at in table.matching(_CORRELATION):
        if table.needs_errors and np.nan_to_num(table.column(at)).any():
            raise WzgridError(
                f"{table.path} has one measurement to a row, so it is unknown which pairs "
                f"{table.label(at)} correlates. Give a `covariance`, or write a row for each "
                "redshift with a column for each quantity."
            )


def _long_rows(table: Table) -> Rows:
    """Read a table with one measurement to a row, whose quantity a column names."""
    table.choose("value")
    if "quantity" not in table.chosen:
        # Whatever its name and place, no other column holds the names of quantities.
        naming = [at for at in table.cells if any(map(quantity_named, set(table.cells[at])))]
        table.choose_among("quantity", naming)
    table.choose("quantity")
    table.choose_error(_VALUE)
    if not (table.names or "quantity" in table.chosen) and 2 not in table.numeric:
        table.choose_among("quantity", table.cells.columns[2:3].tolist())
    if "quantity" not in table.chosen:
        raise WzgridError(
            f"{table.contents} None names the quantity of each row: one of {', '.join(SPELLINGS)}. "
            "Numeric codes differ between programs, and tabulated likelihoods are not read. "
            "If each quantity has a column of its own, say which, as in:\n"
            "    columns: {z: 1, DV_over_rs: 2, DV_over_rs_error: 3}"
        )
    table.choose_in_order("z", "value", "error")
    table.require_roles("z", "value", "quantity")
    _require_no_correlations(table)
    quantities = [quantity_named(cell) for cell in table.cells[table.chosen["quantity"]]]
    problem = "unknown quantity {}; use " + ", ".join(SPELLINGS)
    table.require(np.array(quantities) != "", "quantity", problem)
    z = table.redshifts()
    return Rows(table, table.lines, z, quantities, table.positive("value"), table.errors())


def _wide_rows(table: Table) -> Rows:
    """Read a table as papers print it, with a column for each quantity."""
    quantities = _choose_columns(table)
    present = np.array([_present(table, quantity) for quantity in quantities]).T
    _leave_out_repeats(table, quantities, present)
    if len(empty := table.lines[~present.any(axis=1)]):
        raise WzgridError(at_line(table.path, empty[0], f"it has none of {', '.join(quantities)}"))
    require_shape(table.path, present.sum(), most_rows=MAX_MEASUREMENTS)
    values = np.array([table.values(q) for q in quantities]).T
    errors = np.array([table.values(f"{q}_error") for q in quantities]).T
    for at, quantity in enumerate(quantities):
        _require_positive(table, quantity, present[:, at])
        if table.needs_errors:
            _require_positive(table, f"{quantity}_error", present[:, at])
    row, column = np.nonzero(present)
    z, names = table.redshifts()[row], [quantities[at] for at in column]
    correlation = _correlation(table, quantities, present)
    return Rows(table, table.lines[row], z, names, values[present], errors[present], correlation)


def _quantities_in_header(table: Table) -> list[str]:
    """List the quantities that have columns. A distance in Mpc beside BAO is derived from those."""
    named = [quantity for quantity, pattern in SPELLINGS.items() if table.matching(pattern)]
    of_bao = {*named} - {*_IN_MPC, GROWTH_RATE} or table.matching("quantity")
    return [quantity for quantity in named if not (of_bao and quantity in _IN_MPC)]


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
        table.choose(*_quantities_in_header(table))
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
    problem = at_line(table.path, table.lines[crowded][0], problem)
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
    alike = [at for at in free if np.nanmax(np.abs(table.column(at))) < 1]
    alike += [at for at in table.matching("(?:corr|rho).*") if at in free]
    if alike and not own:
        raise unsettled(
            f"In {table.path}, {table.label(alike[-1])} may be the correlation. If it is a "
            "covariance or a percentage, convert it, and if it is none of these, delete it. For a "
            "coefficient between -1 and 1, say:",
            table.line(table.chosen | {"correlation": alike[-1]}),
        )
