"""From CAMB's solutions to an emulator's regressions, and to refinements of them."""

import logging
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.cosmology.prior import Prior
from wzgrid.theory import variables as v
from wzgrid.theory.design import Sample
from wzgrid.theory.early import RECOMBINATION, recombination_scales
from wzgrid.theory.emulator import (
    Emulator,
    Quantity,
    Refinement,
    Scope,
    at_every_multipole,
    knot_weights,
    sampled_multipoles,
)
from wzgrid.theory.exact import expansion
from wzgrid.theory.prediction import planck_like_errors, spectrum_errors
from wzgrid.theory.products import PRIMARY, Accuracy, Needs
from wzgrid.theory.regression import Regression
from wzgrid.theory.universe import Solution, Universe


@dataclass(frozen=True)
class Recipe:
    """What one regression reads, and how large it may grow."""

    groups: tuple[v.Group, ...]
    terms: int
    degree: int


_CMB = (v.ERAS, v.TILT, v.ACOUSTIC, v.RIPPLES)
_MATTER = (v.ERAS, v.TILT, v.DENSITIES, v.SCALES)
RECIPES = {
    (Quantity.RECOMBINATION, Scope.WIDE): Recipe((v.DENSITIES, v.HORIZON), 80, 4),
    (Quantity.PRIMARY, Scope.FLAT): Recipe(_CMB, 250, 4),
    (Quantity.PRIMARY, Scope.EXTENDED): Recipe((*_CMB, v.LENSING), 450, 4),
    (Quantity.LENSING, Scope.FLAT): Recipe(_MATTER, 160, 4),
    (Quantity.LENSING, Scope.EXTENDED): Recipe((*_MATTER, v.LENSING), 200, 4),
    (Quantity.LENSING, Scope.WIDE): Recipe((*_MATTER, v.GROWTH, v.LENSING), 350, 3),
    (Quantity.GROWTH, Scope.FLAT): Recipe((*_MATTER, v.GROWTH), 30, 3),
    (Quantity.GROWTH, Scope.EXTENDED): Recipe((*_MATTER, v.GROWTH), 50, 3),
    (Quantity.GROWTH, Scope.WIDE): Recipe((*_MATTER, v.GROWTH), 250, 3),
}
MODES = 56
_POINTS_PER_TERM, _PER_EXTENSION = 3, 0.3
_RECOMBINATION_ERRORS = np.array([2e-3, 3e-4, 3e-3, 3e-3, 2e-3])
"""How well each of `RECOMBINATION` is measured, or needs to be known."""
_MEASURED_LENSING = 500
"""Above this multipole the lensing potential counts ever less in the fit."""
_MOST_NEW_MODES = 24
_FIRST_TERMS, _SOLUTIONS_PER_TERM = 12, 8
"""A refinement's terms grow more slowly than its solutions, so that each round covers more."""


@dataclass(frozen=True)
class Example:
    """One universe as the regressions see it, and what CAMB finds of it, less the known trends."""

    variables: dict[str, float]
    extensions: int
    outputs: dict[Quantity, Array]
    """Spectra are at `sampled_multipoles`. The rest is as `Quantity` describes it."""

    @classmethod
    def of(cls, universe: Universe, solution: Solution | None, recombination: bool = False) -> Self:
        points, background = universe.points, universe.background
        at, outputs = v.Variables(points, background, universe.extensions), {}
        if recombination:
            found = expansion(universe, recombination=True).get_derived_params()
            scales = recombination_scales(points, background)[:, 0]
            outputs[Quantity.RECOMBINATION] = np.log([found[n] for n in RECOMBINATION] / scales)
        if solution:
            plain, damped = (float(v.amplitude(points, damped)[0]) for damped in (False, True))
            linear = (at.linear.log_growth + at.linear.log_sigma8)[:, 0]
            outputs[Quantity.GROWTH] = np.log(solution.growth.ravel() / plain**0.5) - linear
            multipoles = sampled_multipoles(max(Accuracy))
            spectra = solution.spectra[:, multipoles[multipoles < solution.spectra.shape[1]]]
            outputs[Quantity.PRIMARY] = spectra[: len(PRIMARY)] / damped
            outputs[Quantity.LENSING] = spectra[-1] / plain
        names = [*v.optional_names(universe.extensions), *v.names_of(*v.GROUPS)]
        values = dict(zip(names, at.rows(names)[:, 0].tolist(), strict=True))
        return cls(values, len(universe.extensions), outputs)


Examples = dict[tuple[Sample, Accuracy | None], list[Example]]
"""The lists of one `Sample` begin with the same universes."""


def _serving(examples: Examples, scope: Scope) -> list[Example]:
    """List the examples at the standard accuracy that a scope is fitted to."""
    samples = [Sample.SPECTRA, Sample.EXTENDED]
    if scope == Scope.WIDE:
        samples += [Sample.LENSING, Sample.LENSING_RIM]
    return [example for sample in samples for example in examples[sample, Accuracy.STANDARD]]


def _table(examples: list[Example]) -> v.Table:
    return v.Table([example.variables for example in examples])


def _outputs(examples: list[Example], quantity: Quantity) -> Array:
    """Stack them along a new last axis."""
    return np.stack([example.outputs[quantity] for example in examples], axis=-1)


def _extended(values: Array, size: int, mode: Any = "constant") -> Array:
    """Pad the last axis but one, which runs over multipoles."""
    widths = [(0, 0)] * (values.ndim - 2) + [(0, size - values.shape[-2]), (0, 0)]
    return np.pad(values, widths, mode)


def _regress(
    examples: list[Example], recipe: Recipe, outputs: Array, errors: Array | float, weights: Array
) -> Regression:
    """Fit `outputs`, as (outputs, examples). `errors` would each move ln L by about one."""
    seen = set().union(*(example.variables for example in examples))
    optional = [name for name in v.optional_names(EXTENSIONS.values()) if name in seen]
    size = min(recipe.terms, int(np.count_nonzero(weights)) // _POINTS_PER_TERM)
    scale, inputs = np.reshape(errors, (-1, 1)), v.names_of(*recipe.groups)
    found = Regression.fit(
        _table(examples), inputs, optional, outputs / scale, weights, size, recipe.degree
    )
    return replace(found, coefficients=(found.coefficients * scale).astype(np.float32))


def _ridge(features: Array, outputs: Array) -> Array:
    """Find the matrix that takes features to outputs, damped as leaving each point out advises.

    The first feature is the number one.
    """
    centre, mean = (x.mean(axis=1, keepdims=True, dtype=float) for x in (features, outputs))
    left, singular, right = np.linalg.svd(features - centre, full_matrices=False)
    centred, errors = outputs - mean, {}
    along = centred @ right.T
    for ridge in singular[0] * np.geomspace(1e-5, 1, 16):
        kept = singular**2 / (singular**2 + ridge**2)
        misses = np.linalg.norm(centred - (along * kept) @ right, axis=0)
        errors[ridge] = np.mean(misses / np.abs(1 - kept @ right**2 - 1 / len(misses)))
    ridge = min(errors, key=errors.__getitem__)
    logging.info("The mean error of a difference between accuracies is %.3g.", errors[ridge])
    matrix = (along * singular / (singular**2 + ridge**2)) @ left.T
    matrix[:, :1] += mean - matrix @ centre
    return matrix


def _central(outputs: Array) -> Array:
    """Weigh points by their outputs. Far ones pin a polynomial down, but need not be exact."""
    distance = np.linalg.norm(outputs - np.median(outputs, axis=1)[:, None], axis=0)
    return 1 / np.hypot(1, distance / np.median(distance))


def _scope_weights(examples: list[Example], scope: Scope) -> Array:
    """Extended universes show the flat scope more of dark energy's effects, but add noise."""
    counts = np.array([example.extensions for example in examples])
    return _PER_EXTENSION**counts if scope == Scope.FLAT else np.ones(len(counts))


def _spectrum_errors(spectra: Array, accuracy: Accuracy) -> Array:
    """Give Planck's errors on the mean of sampled spectra, and ACT's where they are smaller."""
    mean, multipoles = (
        at_every_multipole(spectra.mean(axis=2)[..., None]),
        sampled_multipoles(accuracy),
    )
    errors = planck_like_errors(mean[..., 0])
    if accuracy == Accuracy.ACT:
        errors = np.minimum(errors, spectrum_errors(mean[..., 0], 1.4, (20, 25), 0.25))
    errors = errors[:, multipoles] / np.sqrt(np.gradient(multipoles))
    # There are no spectra below l = 2.
    return errors.clip(1e-30)[..., None].astype(np.float32)


def _principal_modes(
    spectra: Array, errors: Array, weights: Array, count: int
) -> tuple[Array, Array]:
    """Find the main modes of (spectra, multipoles, examples), and each example's amplitudes."""
    white = (spectra / errors).reshape(-1, len(weights))
    weighted = white * weights
    # A randomised SVD (Halko, Martinsson & Tropp 2011), which starts from some of the examples.
    span = np.linalg.qr(weighted[:, : 4 * count])[0]
    span = np.linalg.qr(weighted @ np.linalg.qr(weighted.T @ span)[0])[0]
    directions = span @ np.linalg.svd(span.T @ weighted, full_matrices=False)[0][:, :count]
    modes = directions.reshape(*spectra.shape[:2], -1) * errors
    return modes.astype(np.float32), directions.T @ white


def _fit_primary(examples: Examples) -> tuple[dict[str, Regression], list[Array]]:
    """Fit the amplitudes at the standard accuracy. Every other one has its own modes for them."""
    standard = _serving(examples, Scope.EXTENDED)
    spectra = _outputs(standard, Quantity.PRIMARY)
    mean, errors = spectra.mean(axis=2, keepdims=True), _spectrum_errors(spectra, Accuracy.STANDARD)
    central = _central((spectra / errors).reshape(-1, len(standard)))
    modes, amplitudes = _principal_modes(spectra - mean, errors, central, MODES - 1)
    modes, amplitudes = np.dstack([mean, modes]), np.vstack([np.ones(len(standard)), amplitudes])
    all_modes = []
    for accuracy in Accuracy:
        if accuracy == Accuracy.STANDARD:
            all_modes.append(modes)
            continue
        found = _outputs(examples[Sample.SPECTRA, accuracy], Quantity.PRIMARY)
        (_, size, count), errors = found.shape, _spectrum_errors(found, accuracy)
        differences = (found - _extended(spectra[..., :count], size)) / errors
        changes = _ridge(amplitudes[:, :count], differences.reshape(-1, count))
        changes = changes.reshape(len(found), size, -1) * errors
        all_modes.append((_extended(modes, size) + changes).astype(np.float32))
    regressions = {}
    for scope in (Scope.FLAT, Scope.EXTENDED):
        recipe, weights = (
            RECIPES[Quantity.PRIMARY, scope],
            central * _scope_weights(standard, scope),
        )
        regressions[str(scope)] = _regress(standard, recipe, amplitudes, 1, weights)
    return regressions, all_modes


def _knots(examples: list[Example], reference: Array) -> Array:
    """Fit each lensing potential at its knots. Past its end, its ratio to the reference holds."""
    potentials, multipoles = _outputs(examples, Quantity.LENSING), sampled_multipoles(max(Accuracy))
    ratios = potentials[2:] / reference[2:, None]
    ratios = _extended(ratios, len(multipoles) - 2, "edge")
    return np.log(np.linalg.pinv(knot_weights(multipoles[2:])) @ ratios)


def _knot_errors() -> Array:
    every = np.arange(2, max(Accuracy).last_multipole + 1)
    multipoles = every[knot_weights(every).argmax(axis=0)]
    return 0.05 * np.hypot(1, multipoles / _MEASURED_LENSING) * np.hypot(1, 30 / multipoles)


def _fit_lensing(examples: Examples, scope: Scope, references: list[Array]) -> Regression:
    """Fit the knots at the standard accuracy, and each other's difference with the lower terms."""
    samples = [Sample.SPECTRA, Sample.LENSING] if scope == Scope.WIDE else [Sample.SPECTRA]
    standard = _serving(examples, scope)
    usual = references[Accuracy.STANDARD]
    knots, errors = _knots(standard, usual), _knot_errors()[:, None]
    weights = _central(knots / errors) * _scope_weights(standard, scope)
    base = _regress(standard, RECIPES[Quantity.LENSING, scope], knots, errors, weights)
    coefficients, low = np.array([base.coefficients] * len(Accuracy)), base.degrees <= 2
    for accuracy in set(Accuracy) - {Accuracy.STANDARD}:
        found, plain = [], []
        for sample in samples:
            found += (own := examples.get((sample, accuracy), []))
            plain += examples[sample, Accuracy.STANDARD][: len(own)]
        differences = (_knots(found, references[accuracy]) - _knots(plain, usual)) / errors
        changes = _ridge(base.terms(_table(found))[low], differences) * errors
        coefficients[accuracy][:, low] += changes
    return replace(base, coefficients=coefficients)


def _fit_growth(examples: Examples, scope: Scope) -> Regression:
    chosen = _serving(examples, scope)
    if scope == Scope.WIDE:
        chosen += examples[Sample.GROWTH, None]
    growth = _outputs(chosen, Quantity.GROWTH)
    weights = _central(growth) ** 0.5 * _scope_weights(chosen, scope)
    return _regress(chosen, RECIPES[Quantity.GROWTH, scope], growth, 1, weights)


def _fit_recombination(examples: list[Example]) -> Regression:
    # Near Planck's densities, with little early dark energy, the data are most precise.
    at = _table(examples).rows(v.DENSITIES.names[:3])
    weights = (0.3 + np.linalg.norm(at - np.median(at, axis=1)[:, None], axis=0)) ** -2
    recipe, outputs = (
        RECIPES[Quantity.RECOMBINATION, Scope.WIDE],
        _outputs(examples, Quantity.RECOMBINATION),
    )
    return _regress(examples, recipe, outputs, _RECOMBINATION_ERRORS, weights)


def fit_emulator(examples: Examples, provenance: dict[str, Any]) -> Emulator:
    primary, modes = _fit_primary(examples)
    by_accuracy = [examples[Sample.SPECTRA, accuracy] for accuracy in Accuracy]
    shared = min(map(len, by_accuracy))
    references = [_outputs(own[:shared], Quantity.LENSING).mean(axis=1) for own in by_accuracy]
    return Emulator(
        _fit_recombination(examples[Sample.RECOMBINATION, None]),
        primary,
        {str(scope): _fit_lensing(examples, scope, references) for scope in Scope},
        {str(scope): _fit_growth(examples, scope) for scope in Scope},
        modes,
        references,
        [name for name, extension in EXTENSIONS.items() if extension.training],
        provenance,
    )


def fit_refinement(
    emulator: Emulator,
    prior: Prior,
    needs: Needs,
    examples: list[Example],
    weights: Array,
    new_modes: bool,
) -> Refinement:
    """Fit what the emulator gets wrong at these examples, of all that the cells need."""
    emulator, table, regressions, modes = emulator.refined(None), _table(examples), {}, None
    for quantity in Quantity.needed(prior, needs):
        fitted = emulator.regressions(quantity, prior, needs)[0](table)
        found, errors = _outputs(examples, quantity), np.ones(1)
        scope, terms = Scope.of(prior, needs), _FIRST_TERMS + len(examples) // _SOLUTIONS_PER_TERM
        if quantity == Quantity.PRIMARY:
            own, noise = (
                emulator.primary_modes[needs.accuracy],
                _spectrum_errors(found, needs.accuracy),
            )
            count = min(_MOST_NEW_MODES, len(examples) // 2)
            modes, missed = _principal_modes(found - own @ fitted, noise, weights, count)
            if not new_modes:
                old, new = ((x / noise).reshape(-1, x.shape[2]) for x in (own, modes))
                errors = 1 / np.linalg.norm(old, axis=0)
                modes, missed = None, np.linalg.lstsq(old, new)[0] @ missed
        elif quantity == Quantity.LENSING:
            reference, errors = emulator.lensing_references[needs.accuracy], _knot_errors()
            missed = _knots(examples, reference) - fitted
        else:
            missed = found - fitted
        if quantity == Quantity.RECOMBINATION:
            scope, terms, errors = Scope.WIDE, _FIRST_TERMS, _RECOMBINATION_ERRORS
        recipe = Recipe(RECIPES[quantity, scope].groups, terms, degree=3)
        regressions[quantity] = _regress(examples, recipe, missed, errors, weights)
    return Refinement(regressions, modes)
