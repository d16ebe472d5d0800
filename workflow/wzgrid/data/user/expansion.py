"""Turn measurements of BAO or H(z) into their Gaussian term, and read a table of H(z)."""

from dataclasses import dataclass

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.data.observables import Expansion
from wzgrid.data.terms import Gaussian
from wzgrid.data.user.entry import Entry
from wzgrid.data.user.names import REDSHIFT
from wzgrid.data.user.scatter import Sample, rounding_of
from wzgrid.data.user.table import Table
from wzgrid.data.user.uncertainty import Uncertainty, uncertainty

MAX_MEASUREMENTS = 1000
_WRONG_ERRORS = (
    "a wrong value or label; errors that are fractions, variances or only a part of the whole"
)

_RATE = "(?:hz?|hofz|hubble(?:parameter|rate)?|expansionrate)+(?:obs(?:erved)?|data|mean)?"
_VOCABULARY = {"z": REDSHIFT, "H": (_RATE, "value")}
_WRONG_VALUES = "H must be in km/s/Mpc and not scaled. Check the columns too, and priors.H0."


@dataclass(frozen=True)
class Rows:
    """A measurement to a row, in the file's units."""

    table: Table
    lines: Array
    z: Array
    quantities: list[str]
    values: Array
    errors: Array
    """NaN if the table has none."""
    correlation: Array | None = None
    """A matrix, if the table gives it."""

    def term(self, wrong_values: str, units: Array | float = 1.0) -> tuple[Gaussian, list[str]]:
        """Vet the rows, and give their term and notes. Values times `units` are the quantities."""
        entry, size = self.table.entry, len(self.z)
        if self.correlation is None:
            given = uncertainty(entry, self.errors, np.ones(size, bool))
        else:
            factor = self.errors[:, None] * np.linalg.cholesky(self.correlation)
            given = Uncertainty.from_factor(factor)
        in_file = given.whiten(np.eye(size))
        whitening = in_file / units
        if_inverse = np.linalg.inv(in_file).T / units if entry.unlabelled_covariance else None
        scaled = Uncertainty(whitening.__matmul__, given.errors * units, given.own_errors * units)
        names = np.array(self.quantities)
        steps = {name: rounding_of(self.values[names == name]) for name in set(self.quantities)}
        rounding = np.array([steps[name] for name in self.quantities]) * units
        observable, values = Expansion(self.z, self.quantities), self.values * units
        causes = wrong_values, _WRONG_ERRORS
        Sample(entry, self.lines, observable, values, rounding, scaled, *causes, if_inverse).vet()
        notes = [self.table.account(len(set(self.lines))), *given.notes]
        if self.correlation is None and not entry.covariance and len(set(self.lines)) < size:
            notes.append("It gives no correlation, so the values in a row count as independent.")
        return Gaussian(observable, whitening, whitening @ values), notes


def read_hubble(entry: Entry) -> tuple[Gaussian, list[str]]:
    """Read a table of H(z), in km/s/Mpc."""
    table = Table.read(entry, _VOCABULARY, MAX_MEASUREMENTS)
    table.choose("z", "H")
    table.choose_error(f"{_RATE}|value")
    table.choose_in_order("z", "H", "error")
    table.require_roles("z", "H")
    z = table.redshifts(least=0)
    rows = Rows(table, table.lines, z, ["H"] * len(z), table.positive("H"), table.errors())
    return rows.term(_WRONG_VALUES)
