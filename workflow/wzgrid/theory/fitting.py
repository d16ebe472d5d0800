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
PRIMARY_TERMS = {Region.FLAT: 230, Region.EXTENDED: 290}
MATTER_TERMS = {Region.FLAT: 130, Region.EXTENDED: 170, Region.WIDE: 300}
_POINTS_PER_TERM, _PER_EXTENSION = 3, 0.4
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
    for ridge in singular[0] * np.geomspace(1e-5, 1, 21):
        hat = (right.T * (singular**2 / (singular**2 + ridge**2))) @ right + 1 / len(known)
        # The error at each point when it is left out.
        errors[ridge] = np.median(
            np.linalg.norm(centred - centred @ hat, axis=0) / (1 - np.diag(hat))
        )
    ridge = min(errors, key=errors.__getitem__)
    logging.info("Median error in carrying a difference over: %.3g", errors[ridge])
    gain = singular / (singular**2 + ridge**2)
    return mean + (centred @ right.T * gain) @ (left.T @ features)


def regress(inputs: Array, outputs: Array, scale: Array, terms: int, weights: Array) -> Regression:
    """`outputs` are (..., outputs, points), and `scale` says what an error of one is in each."""
    size, outputs = (
        min(terms, int(np.count_nonzero(weights) / _POINTS_PER_TERM)),
        outputs / scale[:, None],
    )
    used = weights > 0
    found = Regression.fit(
        inputs[:, used], outputs[..., used], size, weights[used], variables.EXTENSION_ROWS
    )
    found.coefficients[:] *= scale[:, None]
    return found


def _central(outputs: Array) -> Array:
    """Points far from the centre pin the polynomial down, but no posterior needs them exact."""
    distance = np.linalg.norm(outputs - np.median(outputs, axis=1)[:, None], axis=0)
    return 1 / np.hypot(1, distance / np.median(distance))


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
    # Extended universes show the flat region more of dark energy's effects, but add noise.
    plainness = np.array([_PER_EXTENSION ** len(s.universe.extensions) for s in solutions.values()])
    weights = {Region.FLAT: plainness * ~is_wide, Region.EXTENDED: 1.0 * ~is_wide}
    weights[Region.WIDE] = np.ones(len(solutions))
    narrow, everywhere = among([i for i in solutions if i not in wide]), among(list(solutions))
    primary_modes, amplitudes = _fit_primary(*narrow)
    central, ones = _central(amplitudes[Accuracy.STANDARD]), np.ones(amplitudes.shape[1])
    primary = {
        str(region): regress(
            narrow[2].primary, amplitudes, ones, terms, central * weights[region][~is_wide]
        )
        for region, terms in PRIMARY_TERMS.items()
    }
    modes, targets = _fit_matter(*everywhere)
    scale = matter_scale(modes, targets.shape[1])
    central = _central(targets[Accuracy.STANDARD] / scale[:, None])
    matter = {
        str(region): regress(
            everywhere[2].matter,
            targets,
            scale,
            terms,
            weights[region] * central ** (region != Region.WIDE),
        )
        for region, terms in MATTER_TERMS.items()
    }
    return Emulator(recombination, primary, matter, primary_modes, modes, provenance)
