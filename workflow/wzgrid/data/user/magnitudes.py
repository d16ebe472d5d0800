"""Read a Hubble diagram: supernovae, or any standard candles."""

from dataclasses import replace

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.data.observables import MAGNITUDES_PER_E_FOLD, Moduli
from wzgrid.data.supernovae import LOWEST_HUBBLE_FLOW, Cut, HubbleDiagram, supernova_term
from wzgrid.data.terms import Gaussian
from wzgrid.data.user.entry import Entry, unsettled
from wzgrid.data.user.formats import bordered_image
from wzgrid.data.user.names import REDSHIFT, SPELLINGS, error_of
from wzgrid.data.user.scatter import Sample, rounding_of
from wzgrid.data.user.table import Table
from wzgrid.data.user.text import Format
from wzgrid.data.user.uncertainty import Uncertainty, uncertainty

_MODULUS = "(?:mu|dist(?:ance)?mod(?:ulus)?)+(?:obs|corr(?:ected)?|final)?"
_CORRECTED = ("(?:mb|mag(?:nitude)?)corr(?:ected)?", _MODULUS, "mush0es")
_APPARENT = ("mb", "mag", "magnitude", "m")
_VOCABULARY = {
    "z": ("zhd", "(?:z|redshift)cmb", *REDSHIFT),
    "zhel": ("zhel(?:io(?:centric)?)?",),
    "mu": (*_CORRECTED, *_APPARENT, "dm"),
}
_LIGHT_CURVE = "x1|stretch|c|colou?r"
_MOST_MAGNITUDES_OFF = 10
"""Enough for any cosmology and for quasars, and too little for a placeholder or a row of totals."""
_SAME_MAGNITUDE = 0.002
"""Two columns differ by a constant if they do so within rounding."""
_COARSEST_REDSHIFT = 1e-3
"""A redshift with fewer decimals was chosen, and not rounded."""
_WRONG_VALUES = "Check `columns`: mu must be a distance modulus or a corrected magnitude."
_WRONG_ERRORS = (
    "the errors belong to another column, or lack the intrinsic scatter; the magnitudes are not "
    "corrected for stretch and colour; contaminants are not weighted down"
)


def read_supernovae(entry: Entry, cut: Cut) -> tuple[Gaussian, list[str]]:
    """Give the term of the rows inside the cut, held against their errors, and notes on them."""
    table, diagram = read_diagram(entry, cut)
    keep = diagram.kept(cut)
    z, magnitude = diagram.z[keep], diagram.magnitude[keep]
    errors = _uncertainty(table, keep)
    smooth = magnitude - 5 * np.log10(z * (1 + diagram.z_helio[keep]))
    plausible = np.ones(len(keep), bool)
    plausible[keep] = np.abs(smooth - np.median(smooth)) < _MOST_MAGNITUDES_OFF
    table.require(plausible, "mu", "mu is {}, far off the Hubble diagram of the other rows")
    lines, rounding = table.lines[keep], _rounding(z, magnitude)
    Sample(
        table.entry, lines, Moduli(z), smooth, rounding, errors, _WRONG_VALUES, _WRONG_ERRORS
    ).vet()
    notes = [table.account(keep.sum(), "" if keep.all() else f" ({cut})"), *errors.notes]
    if entry.scatter:
        notes.append(f"A scatter of {entry.scatter:g} mag is added to each error in quadrature.")
    return supernova_term(z, diagram.z_helio[keep], magnitude, errors.whiten), notes


def read_diagram(entry: Entry, cut: Cut) -> tuple[Table, HubbleDiagram]:
    """Read the table's rows. Those outside the cut need nothing but a redshift."""
    table = _with_columns(entry)
    z = table.redshifts(least=-LOWEST_HUBBLE_FLOW)
    table = replace(table, unused=~cut.supernovae(z))
    # Pantheon's first release has zeros for want of heliocentric redshifts.
    if "zhel" in table.chosen and not np.nan_to_num(table.numbers("zhel")).any():
        del table.chosen["zhel"]
    z_helio = table.redshifts("zhel") if "zhel" in table.chosen else z
    return table, HubbleDiagram(
        z, z_helio, table.numbers("mu"), lambda keep: _uncertainty(table, keep).whiten, cut
    )


def _with_columns(entry: Entry) -> Table:
    """Read the table and choose its columns."""
    is_fits = Format.of(entry.table) == Format.FITS
    if is_fits and not entry.covariance and bordered_image(entry.table) is not None:
        entry = replace(entry, covariance=entry.table)
    table = Table.read(entry, _VOCABULARY)
    table.choose("z", "zhel", "mu")
    _require_magnitudes(table)
    if "mu" in table.chosen and table.names:
        _choose_own_error(table)
    table.require_roles("z", "mu")
    _require_standardised(table)
    _require_errors_for_fitting(table)
    return table


def _uncertainty(table: Table, keep: Array) -> Uncertainty:
    return uncertainty(table.entry, table.errors(), keep, comparable=not _for_plots(table))


def _require_magnitudes(table: Table) -> None:
    distances = table.named(SPELLINGS["DL"])
    if distances and table.chosen.get("mu", distances[0]) in distances:
        raise unsettled(
            f"In {table.path}, {table.label(distances[0])} is a luminosity distance, and not a "
            "magnitude. If its scale is free, convert it to mu. Distances in Mpc that measure H0, "
            "as those of standard sirens do, are the quantity DL of another kind:",
            f"{{kind: bao, mean: {table.path}}}",
        )


def _rounding(z: Array, magnitude: Array) -> Array:
    from_redshift = MAGNITUDES_PER_E_FOLD * rounding_of(z, _COARSEST_REDSHIFT) / z
    return np.hypot(rounding_of(magnitude), from_redshift)


def _for_plots(table: Table) -> bool:
    """Tell Pantheon+'s _DIAG errors, which are 1.4 times those of its total covariance."""
    return table.chosen.get("error") in table.named(".*errdiag")


def _require_errors_for_fitting(table: Table) -> None:
    if _for_plots(table) and table.needs_errors and "error" not in table.entry.columns:
        raise unsettled(
            f"In {table.path}, {table.label(table.chosen['error'])} is for plots only: Pantheon+ "
            "is fitted with its `covariance`, which is the total one. To use that column all the "
            "same, say:",
            table.line(table.chosen),
        )


def _choose_own_error(table: Table) -> None:
    """Choose the error of mu. One that is named after another column belongs to that column."""
    own = table.chosen["mu"]
    # SNANA's mBERR is the light curve fit's alone, whether or not the table has mB.
    others = (*_CORRECTED, "mb(?!err)", "mag")
    unclaimed = [name for name in others if table.named(name) in ([], [own])]
    table.choose_error("|".join([table.pattern(own), *unclaimed]))
    # DES gives mB_corr no error, but gives one to MU, which differs from it by a constant.
    for other in table.matching("|".join(_CORRECTED)):
        same = np.ptp(table.column(other) - table.values("mu")) < _SAME_MAGNITUDE
        has_error = table.matching(error_of(table.pattern(other)) + ".*")
        if same and has_error and "error" not in table.chosen:
            table.chosen["mu"] = other
            table.choose_error(table.pattern(other))


def _require_standardised(table: Table) -> None:
    if "mu" in table.entry.columns or table.chosen["mu"] not in table.named("|".join(_APPARENT)):
        return
    varied = [at for at in table.matching(_LIGHT_CURVE) if np.ptp(table.column(at)) > 0]
    if varied:
        name = table.label(table.chosen["mu"])
        raise unsettled(
            f"{table.path} has light curve fits ({', '.join(map(table.label, varied))}) and no mu "
            f"or m_b_corr, so {name} is not standardised. wzgrid does not fit α and β: give "
            f"{name} + α x1 - β colour, with its full error. If {name} is corrected already, say:",
            table.line(table.chosen),
        )
