"""Hold a user's measurements against their own errors, before anything is sampled.

The nearest flat CPL universe takes out the trend, and polynomials in ln(1 + z) whatever else is
smooth, so that no form of dark energy is taken for scatter.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.optimize import least_squares
from scipy.special import chdtr, chdtrc

from wzgrid.core.arrays import Array, Range
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.dark_energy.piecewise import Piecewise
from wzgrid.data.observables import MAGNITUDES_PER_E_FOLD, Expansion, Moduli, Observable
from wzgrid.data.user.entry import Entry, Matrix, matrix_lines, unsettled
from wzgrid.data.user.text import at_line
from wzgrid.data.user.uncertainty import Uncertainty
from wzgrid.theory.background import Background, Redshifts
from wzgrid.theory.grid import GRID, LATE, LOG_Y
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.products import Product

_MOST_TERMS = 12
"""Of a quantity's polynomial, which has one for every two redshifts, or three for moduli."""
_UNIVERSE_TERMS = 3
"""About how many of the universe's parameters distances can set."""
_FAR_ABOVE, _CHANCE_ABOVE = 2.5, 1e-4
_FAR_BELOW, _CHANCE_BELOW = 0.04, 1e-3
"""chi^2 for each degree of freedom, and its probability. A refusal must pass both."""
_NO_NOISE, _BETWEEN_ROWS = (0.002, 0.007), 0.05
"""The relative scatter of a forecast without noise: the least allows for its code, and the most
for kinks in w(z) that few rows cannot resolve. Between them it is this over their number."""
_SURELY_NOISE, _SMOOTH_SHARE = 1.5, 0.3
"""Scatter is too small only if it is noise: this many times a forecast's, and at least this share
of what the polynomials started from."""
_IMPOSSIBLE, _IMPOSSIBLE_SIGMAS = 0.2, 5
"""A smooth departure from the nearest universe: relative, and in units of the error."""
_TRUST = "trust_errors: true"
_SCATTER = "the intrinsic scatter in mag, as the authors give it; this is an estimate"

_SHAPE = {"omegam": (0.001, 1.0), "w0": (-3.0, 1.0), "wa": (-3.0, 2.0), "sigma8": (0.1, 2.0)}
"""Wide enough to stand in for any model. H0 and r_d, which set the scale, take their priors."""
_START = {"H0": 70.0, "H0_rd": 10_000.0, "omegam": 0.3, "w0": -1.0, "wa": 0.0, "sigma8": 0.8}
_GROWTH_INDEX = 0.55
"""f = Omega_m(z)^0.55 (Linder 2005, astro-ph/0507263)."""
_MOST_STEPS = 60
_STEP = 1e-3
"""Of a derivative, as a share of each range: the background has single precision."""


@dataclass(frozen=True)
class Sample:
    entry: Entry
    lines: Array
    observable: Expansion | Moduli
    values: Array
    """Of the observable. Moduli have a free offset."""
    rounding: Array
    """The error that the file's last digits give them."""
    uncertainty: Uncertainty
    wrong_values: str
    wrong_errors: str
    """The likely causes, for this kind of data."""
    if_inverse: Array | None = None
    """The whitening matrix, had an unlabelled covariance been an inverse one."""

    @cached_property
    def _residuals(self) -> Array:
        errors = self.uncertainty.errors

        def residuals(predicted: Array) -> Array:
            gap = self.values - predicted
            return gap - np.average(gap, weights=errors**-2) if self._in_magnitudes else gap

        return residuals(
            _nearest_universe(self.observable, lambda p: residuals(p) / errors, self.entry.priors)
        )

    @property
    def _in_magnitudes(self) -> bool:
        return isinstance(self.observable, Moduli)

    @cached_property
    def _scale(self) -> Array:
        """The change in each value for an e-fold in the distance or rate."""
        if self._in_magnitudes:
            return np.full(len(self.values), MAGNITUDES_PER_E_FOLD)
        return np.maximum(self.values, self.values - self._residuals)

    @cached_property
    def _curves(self) -> Array:
        """Columns that span the smooth departures from the nearest universe."""
        x = np.log1p(self.observable.z)
        names = np.broadcast_to(getattr(self.observable, "quantities", "mu"), x.shape)
        columns = []
        for own in (names == name for name in np.unique(names)):
            terms = min(ceil(len(np.unique(x[own])) / (2 + self._in_magnitudes)), _MOST_TERMS)
            position = 2 * (x - x[own].min()) / (np.ptp(x[own]) or 1) - 1
            powers = np.polynomial.legendre.legvander(position * own, terms - 1)
            columns.append(powers * (own * self._scale)[:, None])
        return np.hstack(columns)

    def _smooth(self, errors: Array) -> Array:
        """Fit the part of the residuals that is smooth, if these are their errors."""
        fit = np.linalg.lstsq(self._curves / errors[:, None], self._residuals / errors)
        return self._curves @ fit[0]

    @property
    def _freedom(self) -> int:
        return len(self.values) - self._curves.shape[1]

    def _rms(self, left: Array) -> float:
        """Give the root mean square of what a fit of the polynomials leaves."""
        return float(np.sqrt(left @ left / max(self._freedom, 1)))

    @property
    def _lacking_scatter(self) -> float:
        """What `scatter` would have to be for the rows to match their errors, roughly."""
        errors = self.uncertainty.own_errors
        seen = self._rms(self._residuals - self._smooth(np.ones(len(errors))))
        return float(np.sqrt(abs(seen**2 - np.median(errors) ** 2 + self.entry.scatter**2)))

    def vet(self) -> None:
        self._require_possible()
        if self.entry.trust_errors:
            return
        self._require_informative()
        floor = np.clip(_BETWEEN_ROWS / len(np.unique(self.observable.z)), *_NO_NOISE)
        allowance = np.hypot(floor * self._scale, 2 * self.rounding)
        noise = self._rms((self._residuals - self._smooth(allowance)) / allowance)
        if noise < 1:
            return
        whitened = self.uncertainty.whiten(np.column_stack([self._residuals, self._curves]))
        pulls, curves = whitened[:, 0], whitened[:, 1:]
        chi2 = _least_chi2(curves, pulls)
        self._require_not_above(chi2)
        whole = np.sqrt(np.mean((self._residuals / allowance) ** 2))
        if noise > max(_SURELY_NOISE, _SMOOTH_SHARE * whole):
            self._require_not_below(float(pulls @ pulls))
            self._require_not_inverse(chi2)

    def _require_possible(self) -> None:
        smooth = self._smooth(self.uncertainty.errors)
        # Errors that are too small must not make scatter look like a trend.
        excess = max(1, self._rms((self._residuals - smooth) / self.uncertainty.errors))
        relative = np.abs(smooth) / self._scale
        far = np.abs(smooth) > _IMPOSSIBLE_SIGMAS * excess * self.uncertainty.errors
        if (far & (relative > _IMPOSSIBLE)).any():
            row = np.argmax(relative * far)
            gap = self._residuals[row]
            how = f"{self.values[row]:.4g}, where the nearest has {self.values[row] - gap:.4g}"
            how = f"{gap:+.2g} mag from the nearest" if self._in_magnitudes else how
            problem = f"no universe in the prior gives these values: this one is {how}"
            raise WzgridError(
                f"{at_line(self.entry.table, self.lines[row], problem)} {self.wrong_values}"
            )

    def _require_informative(self) -> None:
        """Refuse an inverse covariance by its size, which needs no noise and few rows."""
        typical = np.median(self.uncertainty.own_errors / self._scale)
        if self.entry.unlabelled_covariance and typical > 1:
            raise self._maybe_inverse("gives errors of over 100%, as an inverse covariance would")

    def _require_not_above(self, chi2: float) -> None:
        freedom = self._freedom
        if chi2 > _FAR_ABOVE * freedom and chdtrc(freedom, chi2) < _CHANCE_ABOVE:
            errors = self.uncertainty.errors
            worst = self.lines[np.argmax(np.abs(self._residuals) / errors)]
            causes = f"Line {worst} is furthest off. Likely causes: {self.wrong_errors}"
            raise self._refusal("more", chi2, freedom, causes, Matrix.SYSTEMATIC, Matrix.INVERSE)

    def _require_not_below(self, chi2: float) -> None:
        freedom = len(self.values) - _UNIVERSE_TERMS
        if chi2 < _FAR_BELOW * freedom and chdtr(freedom, chi2) < _CHANCE_BELOW:
            causes = "Likely causes: the errors are variances, percentages or in another unit"
            raise self._refusal("less", chi2, freedom, causes, Matrix.INVERSE)

    def _require_not_inverse(self, chi2: float) -> None:
        """Refuse an inverse by its likelihood: BAO errors are near 1, so its size says little."""
        if (whitening := self.if_inverse) is None:
            return
        narrower = np.linalg.slogdet(whitening)[1] + np.log(self.uncertainty.own_errors).sum()
        other = _least_chi2(whitening @ self._curves, whitening @ self._residuals)
        if narrower + (chi2 - other) / 2 > -np.log(_CHANCE_BELOW):
            raise self._maybe_inverse("suits the scatter of the rows far better as an inverse")

    def _maybe_inverse(self, sign: str) -> Exception:
        problem = f"{self.entry.covariance} {sign}. Say what it holds:"
        return unsettled(problem, *matrix_lines(Matrix.INVERSE, Matrix.TOTAL))

    def _refusal(
        self, how: str, chi2: float, freedom: int, causes: str, *may_be: Matrix
    ) -> Exception:
        others = [meaning for meaning in Matrix if meaning in may_be or self.entry.covariance_is]
        others = [m for m in others if self.entry.covariance and m != self.entry.covariance_is]
        causes += "; or the covariance is not what it was taken for" if others else ""
        lines = matrix_lines(*others)
        if self._in_magnitudes and chi2 > freedom:
            lines.append(f"{f'scatter: {self._lacking_scatter:.2g}':25}  # {_SCATTER}")
        return unsettled(
            f"The rows of {self.entry.table} scatter far {how} than their errors allow: about a "
            f"smooth curve, χ² = {chi2:.3g} for {freedom} degrees of freedom. {causes}. "
            "Mend the file, or say what holds:",
            *lines,
            f"{_TRUST:25}  # the errors are meant as they are",
        )


def _least_chi2(curves: Array, pulls: Array) -> float:
    left = pulls - curves @ np.linalg.lstsq(curves, pulls)[0]
    return float(left @ left)


def rounding_of(values: Array, coarsest: float = 1.0) -> float:
    """Give the standard deviation of rounding to the last decimal that any value uses."""
    steps = coarsest * 0.1 ** np.arange(7)
    whole = (s for s in steps if np.allclose(values / s, np.round(values / s), rtol=0, atol=1e-4))
    return next(whole, 0.0) / np.sqrt(12)


def _growth(background: Background, z: Array) -> Array:
    """Estimate f sigma8(z) / sigma8(0), for which the fast theory would need its emulator."""
    rate = (1 - background.dark_energy_fraction(slice(None))).clip(0) ** _GROWTH_INDEX
    on_grid = rate * np.exp(-cumulative_trapezoid(rate, LOG_Y, axis=0, initial=0))
    return np.array([np.interp(z, GRID[:LATE], universe) for universe in on_grid.T]).T


def _nearest_universe(
    observable: Observable, pulls: Callable[[Array], Array], priors: Mapping[str, Range]
) -> Array:
    """Give the values of the observable that make the sum of the squared pulls least."""
    # BAO see H0 r_d alone, and a search in both would crawl along that curve.
    ranges = _SHAPE | {"H0": priors["H0"], "H0_rd": np.multiply(priors["H0"], priors["rdrag"])}
    low, high = np.array([ranges[name] for name in _START], float).T
    needs = observable.needs
    distances = Redshifts(needs)

    def predicted(shares: Array) -> Array:
        """Predict the observable, with a row for each row of `shares`."""
        hubble, product, omegam, w0, wa, sigma8 = (low + (high - low) * np.atleast_2d(shares)).T
        matter = omegam * (hubble / 100) ** 2
        background = Background.from_hubble(
            Piecewise.cpl(w0, wa), (), {"H0": hubble}, matter, recombination=False
        )
        values = distances(background)
        if Product.F_SIGMA8 in needs.products:
            z = needs.redshifts[Product.F_SIGMA8]
            values[Product.F_SIGMA8] = sigma8 * _growth(background, z)
        prediction = Prediction(needs, {"rdrag": product / hubble}, background.valid, values)
        return observable(prediction).T.astype(float)

    def slopes(shares: Array) -> Array:
        here, *stepped = map(pulls, predicted(shares + _STEP * np.eye(len(low) + 1, len(low), -1)))
        return (np.array(stepped) - here).T / _STEP

    start = np.clip((np.array([*_START.values()]) - low) / (high - low), 0.01, 0.99)
    fit = least_squares(
        lambda shares: pulls(predicted(shares)[0]), start, slopes, (0, 1), max_nfev=_MOST_STEPS
    )
    return predicted(fit.x)[0]
