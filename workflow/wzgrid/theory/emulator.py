"""The emulator's file: regressions for the CMB's spectra, lensing, growth and recombination."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError
from wzgrid.core.files import StrPath
from wzgrid.core.records import format_version, read_record
from wzgrid.cosmology.prior import Prior
from wzgrid.theory.products import PRIMARY, Accuracy, Needs, Product
from wzgrid.theory.regression import Regression
from wzgrid.theory.variables import absent_rows

_FIRST_FORMAT = 2


class Region(StrEnum):
    """Each has regressions of its own, since a narrow region takes fewer terms."""

    FLAT = "flat"
    """What Planck's spectra allow, without an extension."""
    EXTENDED = "extended"
    WIDE = "wide"
    """Lensing and growth alone, over what data without the CMB's spectra allow."""

    @classmethod
    def of(cls, prior: Prior, needs: Needs) -> "Region":
        return cls.WIDE if not needs.primary else cls.EXTENDED if prior.extensions else cls.FLAT


@dataclass(frozen=True)
class Panel:
    """The regressions for one region at one accuracy. Those in a list add up."""

    primary: list[Regression]
    """Each gives the amplitudes of its own modes, over A_s exp(-2 tau)."""
    matter: list[Regression]
    """ln of the lensing potential's knots over A_s, then of sigma8 and f sigma8 over its root."""
    modes: dict[Product, Array]
    """(multipoles, modes): each spectrum is this matrix times its amplitudes."""


@dataclass(frozen=True)
class Refinement:
    """What to add to a panel, fitted to CAMB around some posteriors and valid only there."""

    recombination: Regression
    matter: Regression | None = None
    primary: Regression | None = None
    modes: Array | None = None


@dataclass(frozen=True)
class Emulator:
    recombination: Regression
    """ln of r_d, theta*, z* and z_drag over the background's approximations to them."""
    primary: dict[str, Regression]
    """By `Region`, with coefficients for each `Accuracy`; and so is `matter`."""
    matter: dict[str, Regression]
    primary_modes: dict[str, Array]
    """(3, multipoles, modes), by the last multipole."""
    lensing_modes: Array
    provenance: dict[str, Any]
    refinement: Refinement | None = None

    @classmethod
    def read(cls, path: StrPath) -> Self:
        if format_version(path) < _FIRST_FORMAT:
            raise WzgridError(
                f"The emulator {path} is from wzgrid 0.1, and lacks lensing and growth. Take "
                "`emulator` out of the config, or make a new one with `snakemake train_emulator`."
            )
        return read_record(path, cls, Regression)

    def refined(self, refinement: Refinement | None) -> Self:
        return replace(self, refinement=refinement)

    def recombination_parts(self, prior: Prior) -> list[Regression]:
        return [
            self.recombination.where_zero(absent_rows(prior.extensions)),
            *([self.refinement.recombination] if self.refinement else []),
        ]

    def panel(self, prior: Prior, needs: Needs) -> Panel:
        region, accuracy, extra = Region.of(prior, needs), needs.accuracy, self.refinement
        if accuracy >= len(self.matter[region].coefficients):
            raise WzgridError(
                f"This emulator was trained without the accuracy {Accuracy(accuracy).name}, which "
                "the data ask for. Take `emulator` out of the config to use the shipped one."
            )

        def own(by_region: dict[str, Regression]) -> Regression:
            return by_region[region].part(int(accuracy)).where_zero(absent_rows(prior.extensions))

        matter = [own(self.matter), *([extra.matter] if extra and extra.matter else [])]
        modes = {Product.PP: self.lensing_modes[: accuracy.last_multipole(Product.PP) + 1]}
        if not needs.primary:
            return Panel([], matter, modes)
        primary = [own(self.primary)]
        stacked = self.primary_modes[str(accuracy.last_multipole(Product.TT))]
        if extra and extra.primary and extra.modes is not None:
            primary, stacked = [*primary, extra.primary], np.concatenate([stacked, extra.modes], 2)
        return Panel(primary, matter, modes | dict(zip(PRIMARY, stacked, strict=True)))
