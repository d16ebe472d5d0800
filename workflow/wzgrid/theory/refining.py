"""Fit what the emulator gets wrong at some of CAMB's solutions."""

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.cosmology.prior import Prior
from wzgrid.theory.emulator import Emulator, Refinement
from wzgrid.theory.fitting import (
    Inputs,
    errors_for,
    leading_axes,
    matter_scale,
    matter_targets,
    primary_targets,
    principal_modes,
)
from wzgrid.theory.products import PRIMARY, Needs
from wzgrid.theory.regression import Regression
from wzgrid.theory.universe import Solution

_POINTS_PER_TERM, _MOST_MODES, _RECOMBINATION_TERMS = 2.5, 24, 12


def _local(inputs: Array, residuals: Array, weights: Array, scale: Array) -> Regression:
    outputs, size = residuals / scale[:, None], int(len(weights) / _POINTS_PER_TERM)
    found = Regression.fit(inputs, outputs, size, weights, leading_axes(inputs, outputs))
    found.coefficients[:] *= scale[:, None]
    return found


def fit_refinement(
    emulator: Emulator,
    prior: Prior,
    needs: Needs,
    recombinations: list[tuple[Array, Array]],
    solutions: list[Solution],
    weights: Array,
) -> Refinement:
    """There are no `solutions` if the data need no perturbations."""
    emulator = emulator.refined(None)
    at, exact = (np.hstack(part) for part in zip(*recombinations, strict=True))
    residuals = exact - emulator.recombination(at)
    recombination = Regression.fit(at, residuals, _RECOMBINATION_TERMS, weights)
    if not solutions:
        return Refinement(recombination)
    panel, inputs, knots = (
        emulator.panel(prior, needs),
        Inputs.of(solutions),
        emulator.lensing_modes,
    )
    fitted = panel.matter[0](inputs.matter)
    residuals = matter_targets(solutions, needs.accuracy if needs.spectra else None, inputs, knots)
    residuals -= fitted
    residuals[: knots.shape[1]] *= bool(needs.spectra)
    matter = _local(inputs.matter, residuals, weights, matter_scale(knots, len(fitted)))
    if not needs.primary:
        return Refinement(recombination, matter)
    spectra, amplitudes = (
        primary_targets(solutions, needs.accuracy, inputs),
        panel.primary[0](inputs.primary),
    )
    missed = spectra - np.array([panel.modes[p] @ amplitudes for p in PRIMARY]).transpose(2, 0, 1)
    count = min(_MOST_MODES, len(solutions) // 2)
    modes, projection = principal_modes(
        missed * weights[:, None, None], errors_for(spectra.mean(axis=0)), count
    )
    amplitudes = projection @ missed.reshape(len(missed), -1).T
    primary = _local(inputs.primary, amplitudes, weights, np.ones(count))
    return Refinement(recombination, matter, primary, modes)
