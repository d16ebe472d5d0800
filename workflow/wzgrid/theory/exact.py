"""The exact theory: CAMB, a point at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import camb
import numpy as np
from camb.baseconfig import CAMBError

from wzgrid.core.arrays import Array, Parameters, batch_of_one, batch_size, concatenate, point_at
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.basis import Basis
from wzgrid.cosmology.prior import Prior
from wzgrid.theory.camb_setup import SETTINGS, camb_parameters
from wzgrid.theory.early import NEED_RECOMBINATION, RECOMBINATION, abundances
from wzgrid.theory.exact_universe import background_of, universe_at
from wzgrid.theory.prediction import Prediction, combinations, growth_at
from wzgrid.theory.products import GROWTH, GROWTH_Z, SPECTRA, Accuracy, Needs, Product
from wzgrid.theory.universe import Solution, Universe

_GROWTH_KMAX = 2.0
_SLOPE_STEP = 1e-4


@contextmanager
def _failing_loudly(universe: Universe) -> Iterator[None]:
    try:
        yield
    except CAMBError as error:
        w0, w1 = universe.dark_energy.w(np.array([0.0, 1.0]))[:, 0]
        values = ", ".join(f"{name} = {value:.5g}" for name, value in universe.values.items())
        raise WzgridError(
            f"CAMB failed at {values}, with w = {w0:.3g} today and {w1:.3g} at z = 1: "
            f"{' '.join(str(error).split())} Is the prior on w too wide?"
        ) from error


def solve(universe: Universe, accuracy: Accuracy | None, **settings: Any) -> Solution:
    """Run CAMB for growth and, given an accuracy, for spectra."""
    spectra = np.empty((len(SPECTRA), 0), np.float32)
    with _failing_loudly(universe):
        params = camb_parameters(universe, **SETTINGS.get(accuracy, {}) | settings)
        params.WantTransfer, params.WantCls = True, accuracy is not None
        params.Transfer.PK_num_redshifts = len(GROWTH_Z)
        params.Transfer.PK_redshifts = GROWTH_Z[::-1]
        if accuracy is None:
            params.Transfer.kmax, params.Transfer.high_precision = _GROWTH_KMAX, True
        results = camb.get_results(params)
        if accuracy is not None:
            last = accuracy.last_multipole
            tt, ee, bb, te = results.get_lensed_scalar_cls(last, CMB_unit="muK").T
            pp = results.get_lens_potential_cls(last)[:, 0]
            spectra = np.array([tt, te, ee, bb, pp], np.float32)
        growth = np.array([results.get_sigma8()[::-1], results.get_fsigma8()[::-1]])
    return Solution(universe, spectra, growth)


def solve_for(universe: Universe, needs: Needs) -> Solution:
    return solve(universe, needs.solved_accuracy)


def expansion(universe: Universe, recombination: bool) -> Any:
    """CAMB's background. Without recombination, w may be anything at early times."""
    with _failing_loudly(universe):
        return background_of(universe, recombination)


def perturbation_values(solution: Solution, needs: Needs) -> dict[Product, Array]:
    values = {
        product: growth_at(
            needs.redshifts[product], solution.growth[GROWTH.index(product), :, None]
        )
        for product in needs.products.intersection(GROWTH)
    }
    for product in needs.spectra:
        values[product] = solution.spectra[SPECTRA.index(product), :, None].astype(float)
    return values


class ExactTheory:
    def __init__(self, prior: Prior, needs: Needs) -> None:
        if needs.perturbations:
            prior.dark_energy.require_perturbations(prior.model)
        self._prior, self._needs = prior, needs

    def predict(self, points: Parameters) -> Prediction:
        """Every point must lie inside the prior: there a CAMB failure is an error."""
        parts = [self._predict_one(point_at(points, row)) for row in range(batch_size(points))]
        return Prediction(
            self._needs,
            concatenate([part.parameters for part in parts]),
            np.ones(len(parts), bool),
            {name: np.hstack([part.values[name] for part in parts]) for name in parts[0].values},
        )

    def universe(self, point: dict[str, float]) -> Universe:
        if (universe := universe_at(self._prior, point)) is None:
            raise WzgridError(f"CAMB finds no H0 inside the prior at {point}.")
        return universe

    def _predict_one(self, point: dict[str, float]) -> Prediction:
        universe = self.universe(point)
        solution = solve_for(universe, self._needs) if self._needs.perturbations else None
        parameters = self._prior.complete(batch_of_one(point), 1)
        return prediction_of(universe, solution, parameters, self._prior.basis, self._needs)


def background_values(
    background: Any, basis: Basis, needs: Needs
) -> tuple[dict[Product, Array], dict[str, float]]:
    """The distances, rates and derived parameters in CAMB's results."""
    values, derived = {}, _derived(background, basis)
    if (z := needs.redshifts.get(Product.DISTANCE)) is not None:
        # Not the radial distance, from which curvature sets it apart.
        values[Product.DISTANCE] = ((1 + z) * background.angular_diameter_distance(z))[:, None]
    if (z := needs.redshifts.get(Product.HUBBLE)) is not None:
        values[Product.HUBBLE] = background.hubble_parameter(z)[:, None]
    return values, derived


def prediction_of(
    universe: Universe, solution: Solution | None, given: Parameters, basis: Basis, needs: Needs
) -> Prediction:
    """A batch of one. `solution` holds the perturbations, if any are needed."""
    values, derived = background_values(expansion(universe, basis.has_recombination), basis, needs)
    if solution:
        values |= perturbation_values(solution, needs)
        derived["sigma8"] = solution.growth[0, 0]
    wanted = {"H0", "omegam", "rdrag", "sigma8", *needs.parameters}
    if not wanted.isdisjoint(NEED_RECOMBINATION):
        wanted.update(RECOMBINATION)
    wanted &= derived.keys()
    parameters = given | batch_of_one({n: derived[n] for n in basis.derived if n in wanted})
    parameters |= combinations(parameters, needs.parameters)
    return Prediction(needs, parameters, np.array([True]), values)


def _derived(background: Any, basis: Basis) -> dict[str, float]:
    params = background.Params
    slope = (background.hubble_parameter(_SLOPE_STEP) / params.H0 - 1) / _SLOPE_STEP
    derived = {"H0": params.H0, "omegam": params.omegam, "omch2": params.omch2, "q0": slope - 1}
    derived |= {"age": background.physical_time(0), "omnuh2": params.omnuh2}
    if basis.has_recombination:
        found = background.get_derived_params()
        derived |= {name: found[name] for name in (*RECOMBINATION, "zeq")}
        derived |= abundances(params.ombh2, params.N_eff) | {"zrei": params.Reion.redshift}
        derived["theta"] = 100 * background.cosmomc_theta()
    return derived
