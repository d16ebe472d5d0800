"""Fit what the emulator gets wrong at some of CAMB's solutions."""

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.cosmology.prior import Prior
from wzgrid.theory.emulator import Emulator, Refinement
from wzgrid.theory.fitting import (
    Inputs,
    errors_for,
    matter_scale,
    matter_targets,
    primary_targets,
    principal_modes,
    regress,
)
from wzgrid.theory.products import PRIMARY, Needs
from wzgrid.theory.universe import Solution

_MOST_MODES, _RECOMBINATION_TERMS = 24, 12
_FIRST_TERMS, _SOLUTIONS_PER_TERM = 12, 8
"""Terms grow more slowly than the solutions, so that each round covers more of a posterior."""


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
    recombination = regress(at, residuals, np.ones(len(exact)), _RECOMBINATION_TERMS, weights)
    if not solutions:
        return Refinement(recombination)
    panel, inputs, knots = (
        emulator.panel(prior, needs),
        Inputs.of(solutions),
        emulator.lensing_modes,
    )
    terms = _FIRST_TERMS + len(solutions) // _SOLUTIONS_PER_TERM
    fitted = panel.matter[0](inputs.matter)
    residuals = matter_targets(solutions, needs.accuracy if needs.spectra else None, inputs, knots)
    residuals -= fitted
    residuals[: knots.shape[1]] *= bool(needs.spectra)
    matter = regress(inputs.matter, residuals, matter_scale(knots, len(fitted)), terms, weights)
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
    primary = regress(inputs.primary, amplitudes, np.ones(count), terms, weights)
    return Refinement(recombination, matter, primary, modes)
