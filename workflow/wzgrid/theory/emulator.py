"""The emulator's file: regressions for the CMB's spectra, lensing, growth and recombination."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, Self

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError
from wzgrid.core.files import StrPath
from wzgrid.core.interpolation import interpolation_matrix, stencil
from wzgrid.core.records import format_version, read_record
from wzgrid.cosmology.prior import Prior
from wzgrid.theory.products import PRIMARY, Accuracy, Needs, Product
from wzgrid.theory.regression import Regression
from wzgrid.theory.variables import optional_names

_FIRST_FORMAT = 3
_DENSE, _STEP = 60, 4
KNOTS, _KNOT_BEND, _KNOT_POWER = 32, 4.0, 0.15


def sampled_multipoles(accuracy: Accuracy) -> Array:
    """List the multipoles at which spectra are stored. Between them they are smooth."""
    return np.append(np.arange(_DENSE), np.arange(_DENSE, accuracy.last_multipole + 1, _STEP))


def at_every_multipole(sampled: Array) -> Array:
    """Interpolate from `sampled_multipoles`, which run along the last axis but one."""
    low, high = sampled[..., :_DENSE, :], sampled[..., _DENSE:, :]
    size = high.shape[-2]
    nodes, weights = stencil(np.arange(_STEP * (size - 1) + 1) / _STEP, size, 4)
    parts = (high[..., nodes[:, k], :] * weights[:, k, None].astype("f4") for k in range(4))
    return np.concatenate([low, sum(parts)], axis=-2)


def knot_weights(multipoles: Array) -> Array:
    """Make the rows that interpolate a ratio of lensing potentials between its knots."""
    ends = np.array([2, max(Accuracy).last_multipole])
    along, (first, last) = ((x + _KNOT_BEND) ** _KNOT_POWER for x in (multipoles.clip(2), ends))
    return interpolation_matrix((along - first) / (last - first) * (KNOTS - 1), KNOTS, 4)


class Scope(StrEnum):
    """Each has regressions of its own, since a narrow one takes fewer terms."""

    FLAT = "flat"
    """What Planck's spectra allow, without an extension."""
    EXTENDED = "extended"
    WIDE = "wide"
    """Lensing and growth alone, over what data without the CMB's spectra allow."""

    @classmethod
    def of(cls, prior: Prior, needs: Needs) -> "Scope":
        return cls.WIDE if not needs.primary else cls.EXTENDED if prior.extensions else cls.FLAT


class Quantity(StrEnum):
    """What a regression gives."""

    RECOMBINATION = "recombination"
    """ln of r_d, theta*, z*, z_drag and r* over the background's approximations to them."""
    PRIMARY = "primary"
    """The amplitudes of the spectra's modes, over A_s exp(-2 tau)."""
    LENSING = "lensing"
    """ln of the lensing potential over a reference and over A_s, at its knots."""
    GROWTH = "growth"
    """ln of sigma8 and then of f sigma8, over those of `LinearTheory`."""

    @classmethod
    def needed(cls, prior: Prior, needs: Needs) -> list["Quantity"]:
        wanted = {
            cls.RECOMBINATION: prior.basis.has_recombination,
            cls.PRIMARY: needs.primary,
            cls.LENSING: Product.PP in needs.spectra,
            cls.GROWTH: needs.growth,
        }
        return [quantity for quantity in cls if wanted[quantity]]


@dataclass(frozen=True)
class Refinement:
    """What to add to an emulator, fitted to CAMB around some posteriors and valid only there."""

    regressions: dict[Quantity, Regression] = field(default_factory=dict)
    modes: Array | None = None
    """More modes of the spectra, for its own amplitudes. Without any, it adds to the emulator's."""


@dataclass(frozen=True)
class Emulator:
    recombination: Regression
    primary: dict[str, Regression]
    """By `Scope`, as are `lensing` and `growth`."""
    lensing: dict[str, Regression]
    """With coefficients for each `Accuracy`."""
    growth: dict[str, Regression]
    primary_modes: list[Array]
    """(spectra, sampled multipoles, modes) for each `Accuracy`. All share their amplitudes."""
    lensing_references: list[Array]
    """A typical potential at the sampled multipoles of each `Accuracy`."""
    extensions: list[str]
    """Those that it was trained with."""
    provenance: dict[str, Any]
    refinement: Refinement | None = None

    @classmethod
    def read(cls, path: StrPath) -> Self:
        if format_version(path) < _FIRST_FORMAT:
            raise WzgridError(
                f"The emulator {path} was trained by an earlier wzgrid, on an earlier CAMB. Take "
                "`emulator` out of the config, or make a new one with `snakemake train_emulator`."
            )
        return read_record(path, cls, Regression)

    def refined(self, refinement: Refinement | None) -> Self:
        return replace(self, refinement=refinement)

    def knows(self, prior: Prior) -> bool:
        return all(extension.name in self.extensions for extension in prior.extensions)

    def regressions(self, quantity: Quantity, prior: Prior, needs: Needs) -> list[Regression]:
        """List the trained regression for these cells, and then any refinement of it."""
        scope, present = Scope.of(prior, needs), optional_names(prior.extensions)
        if (key := (quantity, scope, needs.accuracy, *present)) not in self._trained:
            self._trained[key] = self._whole(quantity, scope, needs.accuracy).given(present)
        extra = self.refinement.regressions.get(quantity) if self.refinement else None
        return [self._trained[key], extra] if extra else [self._trained[key]]

    def _whole(self, quantity: Quantity, scope: Scope, accuracy: Accuracy) -> Regression:
        if quantity == Quantity.RECOMBINATION:
            return self.recombination
        if quantity == Quantity.LENSING:
            return self.lensing[scope].part(int(accuracy))
        return (self.primary if quantity == Quantity.PRIMARY else self.growth)[scope]

    def modes(self, needs: Needs) -> dict[Product, Array]:
        """Give the matrices, as (multipoles, modes), that take amplitudes to spectra."""
        accuracy = needs.accuracy
        if not needs.spectra:
            return {}
        if accuracy not in self._modes:
            sampled = self.primary_modes[accuracy]
            if self.refinement and self.refinement.modes is not None:
                sampled = np.concatenate([sampled, self.refinement.modes], axis=2)
            reference = at_every_multipole(self.lensing_references[accuracy][:, None])
            potential = (reference * knot_weights(np.arange(len(reference)))).astype(np.float32)
            primary = dict(zip(PRIMARY, at_every_multipole(sampled), strict=True))
            self._modes[accuracy] = primary | {Product.PP: potential}
        return self._modes[accuracy]

    @cached_property
    def _modes(self) -> dict[Accuracy, dict[Product, Array]]:
        return {}

    @cached_property
    def _trained(self) -> dict[tuple, Regression]:
        return {}
