"""The fast theory: the batched background, and the emulator's regressions on it."""

import numpy as np

from wzgrid.core.arrays import Array, Parameters
from wzgrid.cosmology.basis import ABUNDANCES
from wzgrid.cosmology.prior import Prior
from wzgrid.cosmology.radiation import N_EFF, OMEGA_RADIATION
from wzgrid.theory import early
from wzgrid.theory.background import Background, Redshifts
from wzgrid.theory.emulator import Emulator, Quantity
from wzgrid.theory.grid import HUBBLE_LENGTH
from wzgrid.theory.prediction import Prediction, combinations, growth_at
from wzgrid.theory.products import GROWTH, GROWTH_Z, PRIMARY, Needs, Product
from wzgrid.theory.regression import added
from wzgrid.theory.variables import Variables, amplitude

_MOST_LOG = 30
"""Far outside its training a regression can give anything, which must not overflow."""


def _exp(logs: Array) -> Array:
    return np.exp(np.clip(logs, -_MOST_LOG, _MOST_LOG))


class FastTheory:
    def __init__(self, prior: Prior, needs: Needs, emulator: Emulator) -> None:
        if needs.perturbations:
            prior.dark_energy.require_perturbations(prior.model)
        self.prior, self.needs, self.emulator = prior, needs, emulator
        self._redshifts = Redshifts(needs)
        self.regressions = {
            quantity: emulator.regressions(quantity, prior, needs)
            for quantity in Quantity.needed(prior, needs)
        }

    @property
    def modes(self) -> dict[Product, Array]:
        return self.emulator.modes(self.needs)

    def _variables(self, points: Parameters, background: Background | None = None) -> Variables:
        background = background or Background.of(self.prior, points)
        return Variables(points, background, self.prior.extensions)

    def predict(self, points: Parameters, background: Background | None = None) -> Prediction:
        # Outside the restricted prior the numbers mean nothing, and may not be finite.
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            at = self._variables(points, background)
            parameters, growth = self._parameters(at)
            values = self._redshifts(at.background) | self._spectra(at) | growth
            valid = at.background.valid & self.prior.dark_energy.allows(points)
        return Prediction(self.needs, parameters, valid, values)

    def parameters(self, points: Parameters) -> Parameters:
        """Add the derived parameters to the points, at less cost than a prediction."""
        return self._parameters(self._variables(points))[0]

    def _parameters(self, at: Variables) -> tuple[Parameters, dict[Product, Array]]:
        """Give the points with their derived parameters, and the growth that sigma8 comes with."""
        parameters, values = at.points | self._derived(at), {}
        if self.needs.growth:
            logs = added(self.regressions[Quantity.GROWTH], at) + at.linear.log_growth
            growth = _exp(logs + at.linear.log_sigma8) * np.sqrt(amplitude(at.points, damped=False))
            growth = growth.reshape(len(GROWTH), len(GROWTH_Z), -1)
            parameters["sigma8"] = growth[0, 0]
            for product in self.needs.products.intersection(GROWTH):
                z = self.needs.redshifts[product]
                values[product] = growth_at(z, growth[GROWTH.index(product)])
        return parameters | combinations(parameters, self.needs.parameters), values

    def _derived(self, at: Variables) -> Parameters:
        basis, wanted, background = self.prior.basis, self.needs.parameters, at.background
        derived = self._thermal_history(at) if basis.has_recombination else {}
        if basis.solves_hubble:
            derived |= {"H0": background.hubble_today, "omegam": background.matter_fraction}
        elif basis.has_recombination:
            derived["omch2"] = background.fluids.cold - at.points["ombh2"]
            if "theta" in wanted:
                derived["theta"] = background.theta
        if "omnuh2" in wanted:
            derived["omnuh2"] = background.fluids.early_matter - background.fluids.cold
        if "age" in wanted:
            derived["age"] = background.age
        if "q0" in wanted:
            derived["q0"] = background.deceleration
        return derived

    def _thermal_history(self, at: Variables) -> Parameters:
        wanted, points, background = self.needs.parameters, at.points, at.background
        logs = added(self.regressions[Quantity.RECOMBINATION], at)
        if wanted.isdisjoint(early.NEED_RECOMBINATION):
            found = {"rdrag": HUBBLE_LENGTH * background.lengths[0] * _exp(logs[0])}
        else:
            scales = early.recombination_scales(points, background) * _exp(logs)
            found = dict(zip(early.RECOMBINATION, scales, strict=True))
        if "zeq" in wanted:
            found["zeq"] = background.fluids.cold / OMEGA_RADIATION - 1
        if not wanted.isdisjoint({*ABUNDANCES, "zrei"}):
            found |= early.abundances(points["ombh2"], np.full(len(logs[0]), N_EFF))
        if "zrei" in wanted:
            found["zrei"] = early.reionisation_redshift(points, background, found["YHe"])
        return found

    def _spectra(self, at: Variables) -> dict[Product, Array]:
        values: dict[Product, Array] = {}
        if self.needs.primary:
            parts, refinement = self.regressions[Quantity.PRIMARY], self.emulator.refinement
            if refinement and refinement.modes is not None:
                amplitudes = np.concatenate([regression(at) for regression in parts])
            else:
                amplitudes = added(parts, at)
            values |= dict.fromkeys(PRIMARY, amplitudes * amplitude(at.points, damped=True))
        if Product.PP in self.needs.spectra:
            knots = _exp(added(self.regressions[Quantity.LENSING], at))
            values[Product.PP] = knots * amplitude(at.points, damped=False)
        return values

    def covers(self, points: Parameters) -> Array:
        """Tell whether each point lies inside what the emulator was trained or refined on."""
        at = self._variables(points)
        inside = np.ones(len(at.background.valid), bool)
        for trained, *refined in self.regressions.values():
            able = [trained, *refined] if self.emulator.knows(self.prior) else refined
            inside &= np.any([regression.covers(at) for regression in able], axis=0)
        return inside
