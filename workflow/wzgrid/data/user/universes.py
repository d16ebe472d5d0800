"""The flat CPL universe nearest to some measurements. It serves to vet files, not to infer."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.optimize import least_squares

from wzgrid.core.arrays import Array, Range
from wzgrid.data.observables import Observable
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.products import SPEED_OF_LIGHT, Needs, Product

_SHAPE = {"omegam": (0.001, 1.0), "w0": (-3.0, 1.0), "wa": (-3.0, 2.0), "sigma8": (0.1, 2.0)}
"""Wide enough to stand in for any model. H0 and r_d, which set the scale, take their priors."""
_START = {"H0": 70.0, "H0_rd": 10_000.0, "omegam": 0.3, "w0": -1.0, "wa": 0.0, "sigma8": 0.8}
_GROWTH_INDEX = 0.55
"""f = Omega_m(z)^0.55 (Linder 2005, astro-ph/0507263)."""
_GRID = 400
_MOST_STEPS = 60


def _prediction(needs: Needs, values: Array) -> Prediction:
    hubble, product, omegam, w0, wa, sigma8 = values
    x = np.linspace(0, np.log1p(max(z[-1] for z in needs.redshifts.values())) + 0.01, _GRID)
    matter = omegam * np.exp(3 * x)
    total = matter + (1 - omegam) * np.exp(3 * (1 + w0 + wa) * x + 3 * wa * np.expm1(-x))
    rate, growth = hubble * np.sqrt(total), (matter / total) ** _GROWTH_INDEX
    on_grid = {
        Product.HUBBLE: rate,
        Product.DISTANCE: cumulative_trapezoid(SPEED_OF_LIGHT * np.exp(x) / rate, x, initial=0),
        Product.F_SIGMA8: sigma8 * growth * np.exp(-cumulative_trapezoid(growth, x, initial=0)),
    }
    found = {p: np.interp(np.log1p(z), x, on_grid[p])[:, None] for p, z in needs.redshifts.items()}
    return Prediction(needs, {"rdrag": np.array([product / hubble])}, np.ones(1, bool), found)


def nearest_universe(
    observable: Observable, pulls: Callable[[Array], Array], priors: Mapping[str, Range]
) -> Array:
    """The values of the observable that make the sum of the squared pulls least."""
    # BAO see H0 r_d alone, and a search in both would crawl along that curve.
    ranges = _SHAPE | {"H0": priors["H0"], "H0_rd": np.multiply(priors["H0"], priors["rdrag"])}
    low, high = np.array([ranges[name] for name in _START], float).T
    needs = observable.needs

    def predicted(shares: Array) -> Array:
        return observable(_prediction(needs, low + (high - low) * shares))[:, 0].astype(float)

    start = np.clip((np.array([*_START.values()]) - low) / (high - low), 0.01, 0.99)
    fit = least_squares(
        lambda shares: pulls(predicted(shares)), start, bounds=(0, 1), max_nfev=_MOST_STEPS
    )
    return predicted(fit.x)
