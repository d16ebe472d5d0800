"""A prior, data and the fast theory, as a target for the importance sampler."""

from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from wzgrid.core.arrays import BLOCK, Array, Parameters, batch_size, blocks, concatenate, select
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.dark_energy.contents import USUAL_MATTER
from wzgrid.cosmology.parameters import NORMAL_REACH, Normal, Parameter, Role
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet, needs_of
from wzgrid.inference.importance.transport import SLOPE
from wzgrid.theory.background import inside_prior
from wzgrid.theory.emulator import Emulator
from wzgrid.theory.fast import FastTheory
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.products import Needs, Product

_NORMAL_MARGIN = 1.2
_HOPELESS = 1e4
"""How far one term's ln L must lie below its peak for the other terms not to matter."""
_MIMIC_Z = np.array([0.0, 0.25, 0.5, 0.9, 1.4, 2.3, 1090.0])
_MIMIC_WEIGHTS = np.array([[0, 0.03, 0.1, 0.27, 0.2, 0.4], [0.25, 0.35, 0.25, 0.15, 0, 0]])
"""Roughly where BAO, and where supernovae, measure H(z), among all but the last redshift."""
_MIMIC_MATTER = 0.3
_TYPICAL_RATIO = 0.4
"""Omega_m over Omega_DE today."""


def prior_volume(prior: Prior, rng: np.random.Generator, size: int = 16_384) -> tuple[float, float]:
    """The share of the box that the prior keeps, and the error on its logarithm."""
    kept = drawn = 0
    # A model that must be solved for at each draw costs ten to a hundred times as much.
    error = 0.007 if prior.dark_energy.is_costly else 0.003
    while drawn < size or (drawn < 64 * size and drawn - kept > error**2 * drawn * kept):
        kept += int(inside_prior(prior, prior.draw(BLOCK, rng)).sum())
        drawn += BLOCK
    return kept / drawn, float(np.sqrt((1 - kept / drawn) / max(kept, 1)))


def no_room(prior: Prior) -> WzgridError:
    """The error for a prior of which the restrictions leave nothing."""
    ranges = " and ".join(f"priors.{name}" for name in prior.derived_ranges)
    return WzgridError(f"No point of the prior is a universe{ranges and ' inside '}{ranges}.")


def _is_loose(parameter: Parameter) -> bool:
    """Whether a posterior may spread over its whole prior, or pile up against an edge."""
    return parameter.role == Role.DARK_ENERGY or (
        parameter.role == Role.EXTENSION and parameter.bounds[0] >= 0
    )


def _has_thin_ridge(prior: Prior) -> bool:
    """Whether dark energy can stand in for matter in a sliver of the prior, which is easily missed.

    The CMB rules that out. Among nodes the ridge is broad, unless it moves the sound horizon too.
    """
    model, basis = prior.dark_energy, prior.basis
    if basis.solves_hubble or sum(parameter.sampled for parameter in model.parameters) < 2:
        return False
    return model.nodes is None or basis.has_recombination


def _extent(parameter: Parameter) -> tuple[float, float]:
    """The centre and width along its axis of a Gaussian that covers its prior.

    A normal prior fills a small part of its axis, and few uniform draws would meet several.
    """
    prior, (low, high) = parameter.distribution, parameter.bounds
    if isinstance(prior, Normal) and not (parameter.logarithmic or _is_loose(parameter)):
        width = _NORMAL_MARGIN * prior.sd / (high - low)
        if width < SLOPE and low < prior.mean < high:
            return (prior.mean - low) / (high - low), width
    return 0.5, SLOPE


def _slopes(prior: Prior) -> Array:
    """The axes of the parameters that are `scaled_by` another, and below them those others'."""
    axes = {name: axis for axis, name in enumerate(prior.names)}
    pairs = [(axes[p.name], axes[p.scaled_by]) for p in prior.sampled if p.scaled_by in axes]
    return np.array(pairs, int).reshape(-1, 2).T


def _from_unit(parameter: Parameter, unit: Array) -> tuple[Array, Array | float]:
    """A parameter along its axis of the unit cube, and ln of the prior density along that axis."""
    prior, (low, high) = parameter.distribution, parameter.bounds
    if parameter.logarithmic:
        values = low * (high / low) ** unit
        return values, prior.log_density(values) + np.log(values * np.log(high / low))
    # Double precision cannot tell the quantiles of a far tail apart.
    far = isinstance(prior, Normal) and round(prior.reach) > NORMAL_REACH
    if far or (isinstance(prior, Normal) and not _is_loose(parameter)):
        values = low + (high - low) * unit
        return values, prior.log_density(values) + np.log(high - low)
    return prior.quantile(unit), 0.0


class Posterior:
    """The prior here is unrestricted; dividing by `prior_volume` renormalises it."""

    def __init__(self, prior: Prior, datasets: list[DataSet], emulator: Emulator) -> None:
        self.prior = prior
        self.theory = FastTheory(prior, needs_of(datasets), emulator)
        self.datasets = [data.compressed(self.theory.modes) for data in datasets]
        if (needs := needs_of(self.datasets)).redshifts:
            self.theory = FastTheory(
                prior, replace(self.theory.needs, redshifts=needs.redshifts), emulator
            )
        self.loose = np.array([_is_loose(parameter) for parameter in prior.sampled], bool)
        self.rugged = prior.dark_energy.rugged or _has_thin_ridge(prior)
        self.amplitudes = np.flatnonzero(np.isin(prior.names, prior.dark_energy.amplitudes))
        self.extents = np.reshape([_extent(parameter) for parameter in prior.sampled], (-1, 2)).T
        self.slopes = _slopes(prior)

    def with_data(self, datasets: list[DataSet]) -> Self:
        """The same posterior on simulated copies of its (compressed) data sets."""
        twin = copy(self)
        twin.datasets = datasets
        return twin

    def transform(self, unit: Array) -> tuple[Parameters, Array]:
        """The parameters at points of the unit cube, and ln of the prior density there."""
        inside = np.clip(unit, 0, 1)
        log_prior, values = np.where((inside != unit).any(axis=0), -np.inf, 0), {}
        for parameter, row in zip(self.prior.sampled, inside, strict=True):
            values[parameter.name], log_density = _from_unit(parameter, row)
            log_prior += log_density
        return self.prior.complete(values, len(log_prior)), log_prior

    def _loose_points(self, unit: Array) -> Parameters:
        axes = zip(self.prior.sampled, unit, self.loose, strict=True)
        values = {p.name: _from_unit(p, row.clip(0, 1))[0] for p, row, loose in axes if loose}
        points = self.prior.complete(values, unit.shape[1])
        matter = np.clip(USUAL_MATTER, *self.prior.dark_energy.matter_range)
        return points | {"omegam": np.full(unit.shape[1], matter)}

    def trends(self, unit: Array) -> Array:
        """The matter fraction and overall rate with which each w(z) best mimics LCDM's H(z).

        Dark energy with w near zero can stand in for matter. The ridge that this makes holds a
        few percent of a posterior without the CMB, at an Omega_m far from all the rest. The first
        trend is roughly Omega_DE at recombination, which moves the sound horizon.
        """
        with np.errstate(invalid="ignore"):
            history = self.prior.history(self._loose_points(unit))
            log_density = np.nan_to_num(history.log_density(_MIMIC_Z, np.float32))
        dilution = 3 * np.log1p(_MIMIC_Z)[:, None]
        shapes = np.exp(np.clip(log_density - dilution, -30, 5))
        shape, early = shapes[:-1], shapes[-1]
        wanted = _MIMIC_MATTER + (1 - _MIMIC_MATTER) * np.exp(-dilution[:-1])
        trends = [early / (early + _TYPICAL_RATIO)]
        for weights in _MIMIC_WEIGHTS:
            mean = weights @ shape
            spread = (shape - mean) * weights[:, None]
            amount = wanted[:, 0] @ spread / (np.einsum("zn,zn->n", spread, shape) + 1e-5)
            amount = np.clip(amount, 0.05, 1.1 * (weights @ wanted) / mean)
            total = weights @ wanted + amount * (1 - mean)
            total = np.maximum(total, 0.05)
            trends += [amount / total, np.log(total), np.log(np.maximum(1 - amount / total, 0.03))]
        return np.array(trends)

    def responses(self, unit: Array) -> Array:
        """Each free amplitude's weight in averages of w(z) that reach ever further back."""
        return self.prior.dark_energy.responses(self._loose_points(unit))

    def log_likelihood(self, prediction: Prediction) -> Array:
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            total = sum(data.log_likelihood(prediction) for data in self.datasets)
        unknown = prediction.valid & np.isnan(total)
        if unknown.any():
            self._require_hopeless(prediction, unknown)
        return np.where(prediction.valid & ~unknown, total, -np.inf)

    def _require_hopeless(self, prediction: Prediction, unknown: Array) -> None:
        """Refuse a NaN, unless the point is plainly far from any fit and so has no weight."""
        signs = [np.isinf(values).any(axis=0) for values in prediction.values.values()]
        if Product.DISTANCE in prediction.values:
            signs.append((prediction.values[Product.DISTANCE] <= 0).any(axis=0))
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            for term in (term for data in self.datasets for term in data.terms):
                below_peak = term.peak - term.log_likelihood(term.observable(prediction))
                signs.append(below_peak > _HOPELESS)
        if (failed := unknown & ~np.any(signs, axis=0)).any():
            at = (
                f"{n} = {prediction.parameters[n][failed.argmax()]:.6g}" for n in self.prior.names
            )
            raise WzgridError(
                f"The likelihood is not a number at {', '.join(at)}, which is a universe of the "
                "prior. That cannot count as a bad fit. Narrow the priors to leave it out."
            )

    def evaluate(self, unit: Array) -> tuple[Array, Array]:
        log_prior, log_like = np.empty((2, unit.shape[1]))
        for block in blocks(unit.shape[1]):
            points, log_prior[block] = self.transform(unit[:, block])
            log_like[block] = self.log_likelihood(self.theory.predict(points))
        return log_prior, log_like

    def with_derived(self, points: Parameters) -> Parameters:
        """The points with all the derived parameters that a cell stores."""
        shown = frozenset(p.name for p in self.prior.derived if p.shown)
        needs = self.theory.needs
        # The same panel of the emulator, without the distances.
        wanted = Needs({}, needs.spectra, shown, needs.accuracy)
        theory = FastTheory(self.prior, wanted, self.theory.emulator)
        parts = (select(points, block) for block in blocks(batch_size(points)))
        return concatenate(list(map(theory.parameters, parts)))

    def columns(self, unit: Array, log_like: Array | None = None) -> Parameters:
        """All that a cell stores of these points of the unit cube."""
        log_like = self.evaluate(unit)[1] if log_like is None else log_like
        return self.with_derived(self.transform(unit)[0]) | {"log_like": log_like}
