"""What a theory can be asked for."""

from dataclasses import dataclass, field
from enum import IntEnum, StrEnum

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.cosmology.basis import Basis

SPEED_OF_LIGHT = 299792.458
GROWTH_Z = np.expm1(np.linspace(0, np.log(6), 16))
"""Growth is known at these redshifts, and interpolated between them."""


class Product(StrEnum):
    DISTANCE = "distance"
    """The transverse comoving distance D_M(z), in Mpc."""
    HUBBLE = "hubble"
    """H(z), in km/s/Mpc."""
    SIGMA8 = "sigma8"
    F_SIGMA8 = "fsigma8"
    """CAMB's sigma_vd^2 / sigma_dd, in spheres of 8 Mpc/h."""
    TT = "tt"
    """Lensed D_l in uK^2, as are TE, EE and BB."""
    TE = "te"
    EE = "ee"
    BB = "bb"
    PP = "pp"
    """The lensing potential, as [L (L + 1)]^2 C_L / 2 pi."""

    @property
    def basis(self) -> Basis:
        """The least that a cell must sample for it."""
        if self in PRIMARY:
            return Basis.CMB
        return Basis.GROWTH if self in (*GROWTH, Product.PP) else Basis.LATE


PRIMARY = (Product.TT, Product.TE, Product.EE, Product.BB)
SPECTRA = (*PRIMARY, Product.PP)
GROWTH = (Product.SIGMA8, Product.F_SIGMA8)


class Accuracy(IntEnum):
    """CAMB's settings, in rising order. A cell takes the highest that its data ask for."""

    PAPER = 0
    """Takahashi's halofit, as Hee et al. used. All others have HMcode 2020."""
    STANDARD = 1
    LENSING = 2
    """What the authors of ACT's and SPT's lensing likelihoods ask for."""
    ACT = 3

    @property
    def last_multipole(self) -> int:
        """Where every spectrum ends."""
        return {Accuracy.LENSING: 4000, Accuracy.ACT: 6400}.get(self, 2508)


@dataclass(frozen=True)
class Needs:
    redshifts: dict[Product, Array] = field(default_factory=dict)
    """Sorted and distinct."""
    spectra: frozenset[Product] = frozenset()
    parameters: frozenset[str] = frozenset()
    """Those that are read. Derived ones are worked out only if they are here."""
    accuracy: Accuracy = Accuracy.PAPER

    @classmethod
    def at(cls, z: Array, *products: Product) -> "Needs":
        return cls(dict.fromkeys(products, np.unique(z)) if len(z) else {})

    def __or__(self, other: "Needs") -> "Needs":
        redshifts = self.redshifts | other.redshifts
        for product in self.redshifts.keys() & other.redshifts.keys():
            redshifts[product] = np.union1d(self.redshifts[product], other.redshifts[product])
        return Needs(
            redshifts,
            self.spectra | other.spectra,
            self.parameters | other.parameters,
            max(self.accuracy, other.accuracy),
        )

    @property
    def products(self) -> frozenset[Product]:
        return self.spectra | set(self.redshifts)

    @property
    def primary(self) -> bool:
        return not self.spectra.isdisjoint(PRIMARY)

    @property
    def growth(self) -> bool:
        return not (
            self.products.isdisjoint(GROWTH) and self.parameters.isdisjoint({"sigma8", "S8"})
        )

    @property
    def perturbations(self) -> bool:
        return self.growth or bool(self.spectra)

    @property
    def solved_accuracy(self) -> Accuracy | None:
        """The accuracy of CAMB's spectra. Growth alone takes none."""
        return self.accuracy if self.spectra else None
