"""Read a table of BAO and growth measurements, with one to a row or one to a column."""

import numpy as np

from wzgrid.core.errors import WzgridError
from wzgrid.data.observables import QUANTITIES
from wzgrid.data.terms import Gaussian
from wzgrid.data.user.cells import to_numbers
from wzgrid.data.user.entry import Entry
from wzgrid.data.user.expansion import Rows, require_few
from wzgrid.data.user.names import REDSHIFT
from wzgrid.data.user.quantities import GROWTH_RATE, IN_MPC, SPELLINGS, quantity_named
from wzgrid.data.user.table import Table
from wzgrid.data.user.text import at_line
from wzgrid.data.user.wide import CORRELATION, quantities_in_header, wide_rows
from wzgrid.theory.products import GROWTH_Z

_VALUE = "value(?:atz)?|mean|measurement"
_VOCABULARY = {
    "z": REDSHIFT,
    "value": (_VALUE,),
    "quantity": ("quantity", "observable", "type", "kind"),
    "correlation": (CORRELATION,),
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


def read_bao(entry: Entry) -> tuple[Gaussian, list[str]]:
    rows = bao_rows(entry)
    in_mpc = " and ".join(quantity for quantity in IN_MPC if quantity in rows.quantities)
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
    table = Table.read(entry, _VOCABULARY)
    require_few(table, len(table.cells))
    table.choose("z")
    named = {*entry.columns} - {"z"} or {*quantities_in_header(table)}
    rows = wide_rows(table) if named - {"value", "quantity", "error"} else _long_rows(table)
    late = (np.array(rows.quantities) == GROWTH_RATE) & (rows.z > GROWTH_Z[-1] + 1e-9)
    if late.any():
        problem = f"growth is known to z = {GROWTH_Z[-1]:g}"
        raise WzgridError(at_line(table.path, rows.lines[late][0], problem))
    return rows


def _require_no_correlations(table: Table) -> None:
    for at in table.matching(CORRELATION):
        if table.needs_errors and np.nan_to_num(to_numbers(table.cells[at])).any():
            raise WzgridError(
                f"{table.path} has one measurement to a row, so it is unknown which pairs "
                f"{table.label(at)} correlates. Give a `covariance`, or write a row for each "
                "redshift with a column for each quantity."
            )


def _long_rows(table: Table) -> Rows:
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
    z, lines = table.redshifts(), table.cells.index.to_numpy()
    return Rows(table, lines, z, quantities, table.positive("value"), table.errors())
