"""One posterior, whether just fitted or read from a study."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wzgrid.analysis.chains import getdist_samples
from wzgrid.analysis.quantiles import QUANTILES, weighted_quantiles
from wzgrid.analysis.tables import NO_FIT_SIGMA
from wzgrid.core.arrays import Array, blocks
from wzgrid.core.errors import WzgridError, suggestion
from wzgrid.inference.cell import Cell
from wzgrid.inference.verdict import Verdict
from wzgrid.theory.background import Background, Redshifts
from wzgrid.theory.grid import Z_END
from wzgrid.theory.products import Needs, Product
from wzgrid.writeup.settings import prior_notes

_CURVES = (
    "w",
    "apparent_w",
    "density",
    "hubble",
    "comoving_distance",
    "angular_diameter_distance",
    "luminosity_distance",
)


class ResultWarning(UserWarning):
    """A result that should not be quoted as it stands."""


def misfit_caveats(cell: Cell) -> list[str]:
    misfit = cell.diagnostics["misfit_sigma"]
    return [f"the model does not fit these data, by {misfit:.1f}σ"] * (misfit > NO_FIT_SIGMA)


def _distinct(z: ArrayLike) -> tuple[Array, Array]:
    """The redshifts in order, and the rows that undo the sorting."""
    try:
        distinct, order = np.unique(np.asarray(z, float).ravel(), return_inverse=True)
    except (TypeError, ValueError) as error:
        raise WzgridError(f"Redshifts must be numbers: {error}") from error
    if not (len(distinct) and (np.isfinite(distinct) & (distinct >= 0)).all()):
        raise WzgridError("Redshifts must be finite and not negative.")
    return distinct, order


def _expansion_factor(z: ArrayLike) -> Array:
    return 1 + np.asarray(z, float).reshape(-1, 1)


@dataclass(frozen=True, repr=False, eq=False)
class Samples:
    """Functions of redshift have the shape (redshifts, samples), to be used with `weights`."""

    cell: Cell
    """The raw evidence, best fit, diagnostics and settings."""
    check: Verdict | None = None
    """What the CAMB check found; None if it has not seen this cell."""
    caveats: tuple[str, ...] = ()
    """Why this result should not be quoted. It is empty for a current and checked one."""

    @property
    def model(self) -> str:
        return self.cell.model

    @property
    def combination(self) -> str:
        return self.cell.combination

    @property
    def weights(self) -> Array:
        return self.cell.weights

    @property
    def _correction(self) -> tuple[float, float]:
        if self.check is None or self.check.failure or self.cell.walls:
            return np.nan, np.nan
        return self.check.camb_shift, self.check.camb_shift_err

    @property
    def ln_z(self) -> float:
        """With the CAMB check's shift, as in the tables. NaN where they show no number."""
        return self.cell.ln_z + self._correction[0]

    @property
    def ln_z_err(self) -> float:
        return float(np.hypot(self.cell.ln_z_err, self._correction[1]))

    def __repr__(self) -> str:
        parts = [f"{len(self.weights):,} samples", *prior_notes(self.cell.prior), *self.caveats]
        if np.isfinite(self.ln_z):
            parts.insert(0, f"ln Z = {self.ln_z:.3f} ± {self.ln_z_err:.3f}")
        return " ".join(f"<{self.model} on {self.combination}: {'; '.join(parts)}>".split())

    def to_pandas(self) -> pd.DataFrame:
        """A row a sample: the parameters, `log_like`, and a `weight` that sums to one."""
        names = [*(parameter.name for parameter in self.cell.shown), "log_like"]
        columns = {name: self.cell.samples[name] for name in names}
        return pd.DataFrame(columns, dtype=float).assign(weight=self.weights)

    def to_anesthetic(self) -> Any:
        """An `anesthetic.Samples`."""
        import anesthetic  # Late, since it takes longer to import than a fit takes to run.

        table, labels = self.to_pandas(), {p.name: f"${p.latex}$" for p in self.cell.shown}
        return anesthetic.Samples(
            table[list(labels)].to_numpy(),
            columns=list(labels),
            weights=self.weights,
            logL=table["log_like"].to_numpy(),
            labels=labels,
        )

    def to_getdist(self) -> Any:
        """A `getdist.MCSamples` that knows the prior's edges."""
        return getdist_samples(self.cell, self.cell.shown)

    def w(self, z: ArrayLike) -> Array:
        """The equation of state. It is NaN where a density has passed through zero."""
        distinct, order = _distinct(z)
        history = self.cell.history()
        w = history.w(distinct)
        if not self.cell.prior.dark_energy.has_w(distinct[-1]):
            w = np.where(history.density(distinct) > 0, w, np.nan)
        return w[order]

    def apparent_w(self, z: ArrayLike) -> Array:
        """The w that an observer would infer who took today's matter to be conserved.

        Without a coupling that is `w`. It is NaN beyond a zero of the density so inferred.
        """
        distinct, order = _distinct(z)
        found = self.cell.history().apparent_w(distinct)
        return self.w(z) if found is None else found[order]

    def density(self, z: ArrayLike) -> Array:
        """rho_DE(z) / rho_DE(0)."""
        distinct, order = _distinct(z)
        return self.cell.history().density(distinct)[order]

    def _predicted(self, product: Product, z: ArrayLike) -> Array:
        distinct, order = _distinct(z)
        if distinct[-1] > Z_END:
            raise WzgridError(f"Distances and expansion rates are known up to z = {Z_END:g}.")
        at, cell = Redshifts(Needs.at(distinct, product)), self.cell
        batches = (cell.points(rows) for rows in blocks(len(self.weights)))
        parts = [at(Background.of(cell.prior, points))[product] for points in batches]
        return np.hstack(parts, dtype=float)[order]

    def hubble(self, z: ArrayLike) -> Array:
        """H(z), in km/s/Mpc."""
        return self._predicted(Product.HUBBLE, z)

    def comoving_distance(self, z: ArrayLike) -> Array:
        """The transverse comoving distance D_M, in Mpc."""
        return self._predicted(Product.DISTANCE, z)

    def angular_diameter_distance(self, z: ArrayLike) -> Array:
        """D_M / (1 + z), in Mpc."""
        return self.comoving_distance(z) / _expansion_factor(z)

    def luminosity_distance(self, z: ArrayLike) -> Array:
        """(1 + z) D_M, in Mpc."""
        return self.comoving_distance(z) * _expansion_factor(z)

    def bands(self, z: ArrayLike, of: str = "w") -> pd.DataFrame:
        """The mean, sd and quantiles of any function of redshift above; for w, also P(w < -1)."""
        if of not in _CURVES:
            raise WzgridError(f"There are no bands of {of!r}. {suggestion(of, _CURVES)}")
        values, weights = getattr(self, of)(z), self.weights
        mean = values @ weights
        sd = np.sqrt((values - mean[:, None]) ** 2 @ weights)
        levels = [weighted_quantiles(row, weights, list(QUANTILES.values())) for row in values]
        table = pd.DataFrame(
            {"z": np.ravel(z), "mean": mean, "sd": sd}
            | dict(zip(QUANTILES, np.transpose(levels), strict=True))
            | ({"p_phantom": (values < -1) @ weights} if of == "w" else {})
        )
        # Where w has a pole in some samples, its band would be a claim about the others alone.
        table.loc[np.isnan(mean), table.columns[1:]] = np.nan
        return table
