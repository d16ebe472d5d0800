"""The flat CPL universe nearest to some measurements. It serves to vet files, not to infer."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.optimize import least_squares

from wzgrid.core.arrays import Array, Range
from wzgrid.cosmology.dark_energy.piecewise import Piecewise
from wzgrid.data.observables import Observable
from wzgrid.theory.background import Background, Redshifts
from wzgrid.theory.grid import GRID, LATE, LOG_Y
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.products import Product

_SHAPE = {"omegam": (0.001, 1.0), "w0": (-3.0, 1.0), "wa": (-3.0, 2.0), "sigma8": (0.1, 2.0)}
"""Wide enough to stand in for any model. H0 and r_d, which set the scale, take their priors."""
_START = {"H0": 70.0, "H0_rd": 10_000.0, "omegam": 0.3, "w0": -1.0, "wa": 0.0, "sigma8": 0.8}
_GROWTH_INDEX = 0.55
"""f = Omega_m(z)^0.55 (Linder 2005, astro-ph/0507263)."""
_MOST_STEPS = 60
_STEP = 1e-3
"""Of a derivative, as a share of each range: the background has single precision."""


def _growth(background: Background, z: Array) -> Array:
    """Estimate f sigma8(z) / sigma8(0), for which the fast theory would need its emulator."""
    rate = (1 - background.dark_energy_fraction(slice(None))).clip(0) ** _GROWTH_INDEX
    on_grid = rate * np.exp(-cumulative_trapezoid(rate, LOG_Y, axis=0, initial=0))
    return np.array([np.interp(z, GRID[:LATE], universe) for universe in on_grid.T]).T


def nearest_universe(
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
