"""Read a table of H(z), in km/s/Mpc."""

from wzgrid.data.terms import Gaussian
from wzgrid.data.user.entry import Entry
from wzgrid.data.user.expansion import Rows
from wzgrid.data.user.names import REDSHIFT
from wzgrid.data.user.table import Table

_RATE = "(?:hz?|hofz|hubble(?:parameter|rate)?|expansionrate)+(?:obs(?:erved)?|data|mean)?"
_VOCABULARY = {"z": REDSHIFT, "H": (_RATE, "value")}
_WRONG_VALUES = "H must be in km/s/Mpc and not scaled. Check the columns too, and priors.H0."


def read_hubble(entry: Entry) -> tuple[Gaussian, list[str]]:
    table = Table.read(entry, _VOCABULARY)
    table.choose("z", "H")
    table.choose_error(f"{_RATE}|value")
    table.choose_in_order("z", "H", "error")
    table.require_roles("z", "H")
    z, lines = table.redshifts(least=0), table.cells.index.to_numpy()
    rows = Rows(table, lines, z, ["H"] * len(z), table.positive("H"), table.errors())
    return rows.term(_WRONG_VALUES)
