"""ACT DR6 TT, TE and EE with the foregrounds integrated out (arXiv:2503.14452).

The model is TT / A^2, TE / (A^2 P) and EE / (A^2 P^2). As in ACT's own fits, Planck's SRoll2
measures tau.
"""

from dataclasses import dataclass

import numpy as np

from wzgrid.cosmology.parameters import Normal, Parameter, Role, Speed, Uniform
from wzgrid.data.bandpowers import Bandpowers, Window
from wzgrid.data.download import Store, pinned
from wzgrid.data.likelihood import Family, Likelihood, Overlap, Released
from wzgrid.data.observables import Part
from wzgrid.data.sets.formats.planck_low_l import SROLL2, sroll2
from wzgrid.data.terms import Gaussian, Term
from wzgrid.theory.products import Accuracy, Product

CALIBRATION = Parameter(
    "A_act", r"A_\mathrm{ACT}", Role.NUISANCE, Normal(1.0, 0.003), Speed.LIKELIHOOD
)
_EFFICIENCY = Parameter(
    "P_act", r"P_\mathrm{ACT}", Role.NUISANCE, Uniform(0.9, 1.1), Speed.LIKELIHOOD
)
_POLARISED_LEGS = {Product.TT: 0, Product.TE: 1, Product.EE: 2}
_PARTNER = "planck2018"
"""The one set of spectra that ACT says how to cut."""


def _spectra(store: Store) -> Gaussian:
    # The release has the same windows for all three spectra.
    ell, *weights = np.loadtxt(store("TT_lxl_window_functions.txt")).T
    bands = [(ell, row) for row in weights]
    windows = []
    for index, (spectrum, legs) in enumerate(_POLARISED_LEGS.items()):
        powers = {CALIBRATION.name: -2.0} | ({_EFFICIENCY.name: -float(legs)} if legs else {})
        windows.append(Window.from_bands(spectrum, bands, powers, index * len(bands)))
    mean, covariance = (np.loadtxt(store(f"ACT_DR6_CMB_only_{n}.txt")) for n in ("bdp", "cov"))
    parts: list[str] = [Part(spectrum) for spectrum in _POLARISED_LEGS for _ in bands]
    return Gaussian.from_covariance(Bandpowers(len(mean), windows, parts=parts), mean, covariance)


def _read(store: Store) -> list[Term]:
    return [_spectra(store), sroll2(store, {CALIBRATION.name: -2.0})]


@dataclass(frozen=True, kw_only=True)
class Act(Released):
    def amend(self, other: Likelihood, shared: frozenset[str]) -> frozenset[str]:
        """Simulated spectra are held to the same rule, since they share its cosmic variance."""
        if other.name == _PARTNER:
            return frozenset()
        if Overlap.CMB_SKY in other.overlaps and not isinstance(other, Act):
            return frozenset({f"{Overlap.CMB_SKY} (only {_PARTNER} can be cut to fit beside ACT)"})
        return shared


LIKELIHOOD = Act(
    name="act_dr6_lite",
    label="ACT DR6",
    credit="Louis et al. 2025 (CMB-only), in the text form of Balkenhol's candl; "
    "Pagano et al. 2020 (SRoll2)",
    family=Family.CMB,
    overlaps=frozenset({Overlap.CMB_SKY}),
    products=frozenset(_POLARISED_LEGS),
    nuisance=(CALIBRATION, _EFFICIENCY),
    parts={Part.LOW_EE: (), Part.TT: (), Part.TE: (_EFFICIENCY,), Part.EE: (_EFFICIENCY,)},
    accuracy=Accuracy.ACT,
    read=_read,
    pins=SROLL2
    | pinned(
        "Lbalkenhol/candl_data/cb3378db8aaa2eecfc0c9a1ed3792ab1075d682b/candl_data/ACT_DR6_CMB_only_v0/",
        {
            "ACT_DR6_CMB_only_bdp.txt": "135ad742698259c314280fff7b70775fa57e3440bd650afd515b1410dcfb8718",
            "ACT_DR6_CMB_only_cov.txt": "3f6506ea4302ee4cc3b70b595b6229c61e58984f4331f4797ac306301f6aa2fe",
            "windows/TT_lxl_window_functions.txt": "7febf87fc2fc860cb811fe64caa8f159423226d23fc34a73317a8954c555ba8e",
        },
    ),
)
