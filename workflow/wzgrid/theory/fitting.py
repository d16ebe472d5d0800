"""From CAMB's solutions to an emulator's regressions."""

import logging
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.core.interpolation import interpolation_matrix
from wzgrid.theory import variables
from wzgrid.theory.emulator import Emulator, Region
from wzgrid.theory.prediction import planck_like_errors, spectrum_errors
from wzgrid.theory.products import Accuracy, Product
from wzgrid.theory.regression import Regression
from wzgrid.theory.universe import Solution

MODES, KNOTS = 48, 28
PRIMARY_TERMS = {Region.FLAT: 170, Region.EXTENDED: 420}
MATTER_TERMS = {Region.FLAT: 110, Region.EXTENDED: 220, Region.WIDE: 420}
_POINTS_PER_TERM = 3
_LAST_LENSING = Accuracy.LENSING.last_multipole(Product.PP)
_KNOT_BEND, _KNOT_POWER = 4.0, 0.15
_MEASURED_LENSING = 500
"""Above this multipole the lensing potential counts ever less in the fit."""


@dataclass(frozen=True)
class Inputs:
    """The regressions' variables at some solutions."""

    primary: Array
    matter: Array
    amplitude: Array
    damped_amplitude: Array

    @classmethod
    def of(cls, solutions: list[Solution]) -> Self:
        rows = []
        for points, background in ((s.universe.points, s.universe.background) for s in solutions):
            shared = variables.shared_variables(points, background)
            rows.append(
                [
                    variables.primary_variables(points, background, shared),
                    variables.matter_variables(points, background, shared),
                    *(variables.amplitude(points, damped) for damped in (False, True)),
                ]
            )
        return cls(*(np.concatenate(part, axis=-1) for part in zip(*rows, strict=True)))


def _extended(values: Array, size: int, mode: Any = "constant") -> Array:
    return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, size - values.shape[-1])], mode)


def primary_targets(solutions: list[Solution], accuracy: Accuracy, inputs: Inputs) -> Array:
    """(solutions, 3, multipoles)"""
    size = accuracy.last_multipole(Product.TT) + 1
    spectra = np.array([solution.spectra[accuracy.name][:3, :size] for solution in solutions])
    return spectra / inputs.damped_amplitude[:, None, None].astype(np.float32)


def lensing_modes(reference: Array) -> Array:
    """A reference potential, times the weights that interpolate a ratio to it between knots."""
    along = (np.arange(_LAST_LENSING + 1).clip(2) + _KNOT_BEND) ** _KNOT_POWER
    position = (along - along[0]) / np.ptp(along) * (KNOTS - 1)
    return (reference[:, None] * interpolation_matrix(position, KNOTS, 4)).astype(np.float32)


def matter_targets(
    solutions: list[Solution], accuracy: Accuracy | None, inputs: Inputs, modes: Array
) -> Array:
    """As `Panel.matter` has them. Without an accuracy, the lensing potential's rows are zero."""
    growth = np.array([s.growth.ravel() for s in solutions]).T / np.sqrt(inputs.amplitude)
    knots = np.ones((modes.shape[1], len(solutions)))
    if accuracy is not None:
        reference, size = modes[2:].sum(axis=1), accuracy.last_multipole(Product.PP) + 1
        ratios = np.array([s.spectra[accuracy.name][3, 2:size] for s in solutions])
        ratios = _extended(ratios / reference[: size - 2], len(reference), "edge")
        knots = np.linalg.lstsq(modes[2:] / reference[:, None], ratios.T)[0] / inputs.amplitude
    return np.log(np.vstack([knots, growth]))


def errors_for(spectra: Array) -> Array:
    """Planck's errors on these spectra, and ACT's where those are smaller and there are data."""
    errors = planck_like_errors(spectra)
    if spectra.shape[1] > Accuracy.STANDARD.last_multipole(Product.TT) + 1:
        errors = np.minimum(errors, spectrum_errors(spectra, 1.4, (20, 25), 0.25))
    return errors


def principal_modes(spectra: Array, errors: Array, count: int) -> tuple[Array, Array]:
    """(3, multipoles, count) modes, and the rows that take a spectrum to their amplitudes."""
    white = (spectra / errors).reshape(len(spectra), -1)
    shares = np.linalg.eigh(white @ white.T)[1][:, ::-1][:, :count]
    directions = np.linalg.qr(white.T @ shares)[0]
    modes = directions.reshape(*errors.shape, -1) * errors[..., None]
    return modes.astype(np.float32), directions.T / errors.ravel()


def _carried_over(base: Array, known: Array, differences: Array) -> Array:
    """Differences that are known at some columns of `base`, at all of them, by ridge regression."""
    features = base - base[:, known].mean(axis=1, keepdims=True)
    left, singular, right = np.linalg.svd(features[:, known], full_matrices=False)
    mean = differences.mean(axis=1, keepdims=True)
    centred, errors = differences - mean, {}
    for ridge in singular[0] * np.geomspace(1e-7, 1, 29):
        hat = (right.T * (singular**2 / (singular**2 + ridge**2))) @ right + 1 / len(known)
        # The error at each point when it is left out.
        errors[ridge] = np.median(
            np.linalg.norm(centred - centred @ hat, axis=0) / (1.001 - np.diag(hat))
        )
    ridge = min(errors, key=errors.__getitem__)
    logging.info("Median error in carrying a difference over: %.3g", errors[ridge])
    gain = singular / (singular**2 + ridge**2)
    return mean + (centred @ right.T * gain) @ (left.T @ features)


def leading_axes(inputs: Array, outputs: Array) -> Array:
    """The variables as they are, but the eras turned to the mixtures that move the outputs most."""
    spread = inputs.std(axis=1) + 1e-12
    standard = np.vstack(
        [(inputs.T - inputs.mean(axis=1)).T / spread[:, None], np.ones(inputs.shape[1])]
    )
    eras = slice(len(inputs) - variables.ERAS, len(inputs))
    slopes = np.linalg.lstsq(standard.T, outputs.T, rcond=1e-6)[0][eras]
    root = np.linalg.cholesky(np.cov(standard[eras]) + 1e-8 * np.eye(variables.ERAS))
    turned = np.linalg.svd(root.T @ slopes)[0].T @ np.linalg.inv(root)
    axes = np.eye(len(inputs))
    axes[eras, eras] = turned
    return axes / spread


def _regress(inputs: Array, outputs: Array, scale: Array, terms: int, rows: Array) -> Regression:
    """`outputs` are (accuracies, outputs, points), and `scale` what an error of one means."""
    inputs, outputs = inputs[:, rows], outputs[..., rows] / scale[:, None]
    standard = outputs[Accuracy.STANDARD]
    # Points far from the centre pin the polynomial down, but no posterior needs them exact.
    distance = np.linalg.norm(standard - np.median(standard, axis=1)[:, None], axis=0)
    weights = 1 / np.hypot(1, distance / np.median(distance))
    size = min(terms, len(weights) // _POINTS_PER_TERM)
    found = Regression.fit(inputs, outputs, size, weights, leading_axes(inputs, standard))
    error = np.linalg.norm(found(inputs)[Accuracy.STANDARD] - standard, axis=0)
    logging.info("%d terms on %d points: median error %.3g", size, len(weights), np.median(error))
    found.coefficients[:] *= scale[:, None]
    return found


def _fit_primary(
    solutions: list[Solution], finer: dict[Accuracy, dict[int, Solution]], inputs: Inputs
) -> tuple[dict[str, Array], Array]:
    """The modes, and their amplitudes at each accuracy. `finer` is by place in `solutions`."""
    paper, standard = (primary_targets(solutions, a, inputs) for a in list(Accuracy)[:2])
    errors = errors_for(standard.mean(axis=0))
    modes, projection = principal_modes(standard, errors, MODES)
    amplitudes = [projection @ x.reshape(len(x), -1).T for x in (paper, standard)]
    all_modes = {str(standard.shape[2] - 1): modes}
    for accuracy, chosen in finer.items():
        found = list(chosen.values())
        known, better = np.array(list(chosen)), primary_targets(found, accuracy, Inputs.of(found))
        spectra, errors = _extended(standard, better.shape[2]), errors_for(better.mean(axis=0))
        differences = ((better - spectra[known]) / errors).reshape(len(known), -1).T
        carried = _carried_over(amplitudes[Accuracy.STANDARD], known, differences)
        spectra = spectra + carried.T.reshape(spectra.shape) * errors
        if (last := str(spectra.shape[2] - 1)) not in all_modes:
            all_modes[last], projection = principal_modes(spectra, errors, MODES)
        amplitudes.append(projection @ spectra.reshape(len(spectra), -1).T)
    return all_modes, np.array(amplitudes)


def _fit_matter(
    solutions: list[Solution], finer: dict[Accuracy, dict[int, Solution]], inputs: Inputs
) -> tuple[Array, Array]:
    """The lensing potential's modes, and the targets at each accuracy."""
    accuracy, examples = max(
        [(Accuracy.STANDARD, solutions), *((a, list(x.values())) for a, x in finer.items())]
    )
    reference = np.median(
        [s.spectra[accuracy.name][3, : _LAST_LENSING + 1] for s in examples], axis=0
    )
    modes = lensing_modes(_extended(reference, _LAST_LENSING + 1, "edge"))
    targets = [matter_targets(solutions, a, inputs, modes) for a in list(Accuracy)[:2]]
    for accuracy, chosen in finer.items():
        found, known = list(chosen.values()), np.array(list(chosen))
        differences = (
            matter_targets(found, accuracy, Inputs.of(found), modes) - targets[-1][:, known]
        )
        targets.append(targets[-1] + _carried_over(targets[-1], known, differences))
    return modes, np.array(targets)


def matter_scale(modes: Array, rows: int) -> Array:
    """The error in each of `Panel.matter`'s rows that would move ln L by about one."""
    multipoles = np.abs(modes[2:] / modes[2:].sum(axis=1, keepdims=True)).argmax(axis=0) + 2
    lensing = 0.05 * np.hypot(1, multipoles / _MEASURED_LENSING) * np.hypot(1, 30 / multipoles)
    return np.append(lensing, np.full(rows - len(lensing), 0.15))


def fit_emulator(
    solutions: dict[int, Solution],
    wide: set[int],
    finer: dict[Accuracy, dict[int, Solution]],
    recombination: Regression,
    provenance: dict[str, Any],
) -> Emulator:
    """Solutions are by index. Some are in the `wide` region, and some are also known `finer`."""

    def among(indices: list[int]) -> tuple[list[Solution], Any, Inputs]:
        chosen = [solutions[index] for index in indices]
        by_place = {
            accuracy: {place: found[i] for place, i in enumerate(indices) if i in found}
            for accuracy, found in finer.items()
        }
        return chosen, by_place, Inputs.of(chosen)

    is_wide = np.array([index in wide for index in solutions])
    is_flat = np.array([not solution.universe.extensions for solution in solutions.values()])
    rows = {Region.FLAT: is_flat & ~is_wide, Region.EXTENDED: ~is_wide, Region.WIDE: is_wide | True}
    narrow, everywhere = among([i for i in solutions if i not in wide]), among(list(solutions))
    primary_modes, amplitudes = _fit_primary(*narrow)
    ones = np.ones(amplitudes.shape[1])
    primary = {
        str(region): _regress(narrow[2].primary, amplitudes, ones, terms, rows[region][~is_wide])
        for region, terms in PRIMARY_TERMS.items()
    }
    modes, targets = _fit_matter(*everywhere)
    scale = matter_scale(modes, targets.shape[1])
    matter = {
        str(region): _regress(everywhere[2].matter, targets, scale, terms, rows[region])
        for region, terms in MATTER_TERMS.items()
    }
    return Emulator(recombination, primary, matter, primary_modes, modes, provenance)
