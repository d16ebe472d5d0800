"""The fast theory: the batched background, and the emulator's regressions on it."""

import numpy as np

from wzgrid.core.arrays import Array, Parameters
from wzgrid.cosmology.prior import Prior
from wzgrid.theory import variables
from wzgrid.theory.acoustic import last_scattering
from wzgrid.theory.background import Background, Redshifts
from wzgrid.theory.emulator import Emulator, Panel
from wzgrid.theory.grid import HUBBLE_LENGTH
from wzgrid.theory.prediction import Prediction, combinations, growth_at
from wzgrid.theory.products import GROWTH, GROWTH_Z, PRIMARY, Needs, Product
from wzgrid.theory.regression import added, any_covers

RECOMBINATION = ("rdrag", "thetastar", "zstar", "zdrag")
_MOST_LOG = 30
"""Far outside its training a regression can give anything, which must not overflow."""


def recombination_scales(points: Parameters, background: Background) -> Array:
    """The background's own approximations to `RECOMBINATION`, which the emulator corrects."""
    redshift = last_scattering(points["ombh2"].astype("f4"), background.fluids.matter_today)
    return np.array([HUBBLE_LENGTH * background.lengths[0], background.theta, redshift, redshift])


def _exp(logs: Array) -> Array:
    return np.exp(np.clip(logs, -_MOST_LOG, _MOST_LOG))


class FastTheory:
    def __init__(self, prior: Prior, needs: Needs, emulator: Emulator) -> None:
        self.prior, self.needs, self.emulator = prior, needs, emulator
        self._redshifts = Redshifts(needs)
        self.panel = emulator.panel(prior, needs) if needs.perturbations else Panel([], [], {})
        self._has_matter = needs.growth or Product.PP in needs.spectra
        self._recombination = emulator.recombination_parts(prior)
        self._knots = emulator.lensing_modes.shape[1]
        # Lensing's rows come first, then growth's.
        rows = slice(
            self._knots * (Product.PP not in needs.spectra), None if needs.growth else self._knots
        )
        self._matter = [regression.part(rows) for regression in self.panel.matter]

    @property
    def modes(self) -> dict[Product, Array]:
        return self.panel.modes

    def predict(self, points: Parameters, background: Background | None = None) -> Prediction:
        # Outside the restricted prior the numbers mean nothing, and may not be finite.
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            background = background or Background.of(self.prior, points)
            parameters = points | self._derived(points, background)
            values = self._redshifts(background)
            if self.needs.perturbations:
                shared = variables.shared_variables(points, background)
                if self.needs.primary:
                    values |= self._primary(points, background, shared)
                if self._has_matter:
                    values |= self._from_matter(parameters, background, shared)
            parameters |= combinations(parameters, self.needs.parameters)
            valid = background.valid & self.prior.dark_energy.allows(points)
        return Prediction(self.needs, parameters, valid, values)

    def parameters(self, points: Parameters) -> Parameters:
        """The points with their derived parameters, at less cost than a prediction."""
        background = Background.of(self.prior, points)
        parameters = points | self._derived(points, background)
        if self.needs.growth:
            self._from_matter(
                parameters, background, variables.shared_variables(points, background)
            )
        return parameters | combinations(parameters, self.needs.parameters)

    def _derived(self, points: Parameters, background: Background) -> Parameters:
        basis, wanted = self.prior.basis, self.needs.parameters
        derived: Parameters = {}
        if basis.solves_hubble:
            derived |= {"H0": background.hubble_today, "omegam": background.matter_fraction}
        elif basis.has_recombination:
            derived["omch2"] = background.fluids.cold - points["ombh2"]
            derived |= {"theta": background.theta} if "theta" in wanted else {}
        if basis.has_recombination:
            inputs = variables.recombination_variables(points, background)
            logs = added(self._recombination, inputs)
            if wanted.isdisjoint(RECOMBINATION[1:]):
                derived["rdrag"] = HUBBLE_LENGTH * background.lengths[0] * _exp(logs[0])
            else:
                found = recombination_scales(points, background) * _exp(logs)
                derived |= zip(RECOMBINATION, found, strict=True)
        derived |= {"age": background.age} if "age" in wanted else {}
        return derived | ({"q0": background.deceleration} if "q0" in wanted else {})

    def _primary(
        self, points: Parameters, background: Background, shared: Array
    ) -> dict[Product, Array]:
        inputs = variables.primary_variables(points, background, shared)
        first, *more = (regression(inputs) for regression in self.panel.primary)
        amplitudes = np.concatenate([first, *more]) if more else first
        return dict.fromkeys(PRIMARY, amplitudes * variables.amplitude(points, damped=True))

    def _from_matter(
        self, parameters: Parameters, background: Background, shared: Array
    ) -> dict[Product, Array]:
        """Adds sigma8 to the parameters."""
        inputs = variables.matter_variables(parameters, background, shared)
        found = _exp(added(self._matter, inputs))
        amplitude, values = variables.amplitude(parameters, damped=False), {}
        if Product.PP in self.needs.spectra:
            values[Product.PP] = found[: self._knots] * amplitude
        if self.needs.growth:
            growth = found[-len(GROWTH) * len(GROWTH_Z) :] * np.sqrt(amplitude)
            growth = growth.reshape(len(GROWTH), len(GROWTH_Z), -1)
            parameters["sigma8"] = growth[0, 0]
            for product in self.needs.products.intersection(GROWTH):
                z = self.needs.redshifts[product]
                values[product] = growth_at(z, growth[GROWTH.index(product)])
        return values

    def covers(self, points: Parameters) -> Array:
        """Whether each point lies inside what the emulator was trained or refined on."""
        background = Background.of(self.prior, points)
        inside = np.ones(len(background.valid), bool)
        if self.prior.basis.has_recombination:
            inputs = variables.recombination_variables(points, background)
            inside &= any_covers(self._recombination, inputs)
        if self.needs.perturbations:
            shared = variables.shared_variables(points, background)
            if self.needs.primary:
                inputs = variables.primary_variables(points, background, shared)
                inside &= any_covers(self.panel.primary, inputs)
            if self._has_matter:
                inputs = variables.matter_variables(points, background, shared)
                inside &= any_covers(self.panel.matter, inputs)
        return inside
