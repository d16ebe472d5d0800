"""Which of CAMB's settings the fast theory can honour, and at which accuracy."""

from typing import Any

from wzgrid.core.errors import WzgridError
from wzgrid.theory.products import Accuracy

HELD = {"Alens": 1, "TCMB": 2.7255, "cs2": 1, "meffsterile": 0, "nrun": 0, "nrunrun": 0, "r": 0}
"""CAMB's parameters that the emulator knows at their default value alone."""
_CHOICES: dict[str, tuple[Any, ...]] = {
    **{name: (value,) for name, value in HELD.items()},
    "num_massive_neutrinos": (1, 3),
    "neutrino_hierarchy": ("degenerate",),
    "standard_neutrino_neff": (3.044,),
    "dark_energy_model": ("ppf", "DarkEnergyPPF"),
    "recombination_model": ("Recfast",),
    "bbn_predictor": (None, "PRIMAT_Yp_DH_ErrorMC_2024.dat"),
    "halofit_version": ("mead2020", "takahashi"),
    "nonlinear": (True,),
    "pivot_scalar": (0.05,),
    "AccuracyBoost": (1,),
    "lSampleBoost": (1,),
}
_PRECISION: dict[str, dict[Accuracy, float]] = {
    "lens_potential_accuracy": {Accuracy.STANDARD: 1, Accuracy.LENSING: 4, Accuracy.ACT: 8},
    "lens_output_margin": {Accuracy.STANDARD: 200, Accuracy.LENSING: 1250, Accuracy.ACT: 2050},
    "lAccuracyBoost": {Accuracy.STANDARD: 1, Accuracy.ACT: 1.2},
    "min_l_logl_sampling": {Accuracy.ACT: 6000},
    "kmax": {Accuracy.ACT: 10},
    "k_per_logint": {Accuracy.ACT: 130},
}
"""The most of each setting that an accuracy stands for."""
_PRECISION["lens_margin"] = _PRECISION["lens_output_margin"]
_ANY_VALUE = ("theta_H0_range", "lmax", "w", "wa", "omk", "mnu", "nnu")
"""`lmax` has no effect: spectra reach as far as the likelihoods ask."""


def least_accuracy(extra_args: dict[str, Any]) -> Accuracy:
    """Find the cheapest accuracy that meets these arguments of cobaya's CAMB, or refuse them."""
    return max([Accuracy.STANDARD, *(_accuracy_for(*item) for item in extra_args.items())])


def _accuracy_for(name: str, value: Any) -> Accuracy:
    if name in _ANY_VALUE or value in _CHOICES.get(name, ()):
        return Accuracy.STANDARD
    if name == "DoLateRadTruncation":
        return Accuracy.STANDARD if value else Accuracy.ACT
    # A setting of zero turns its physics off, which no accuracy does.
    if isinstance(value, int | float) and value > 0:
        for accuracy, most in _PRECISION.get(name, {}).items():
            if value <= most:
                return accuracy
    raise WzgridError(f"extra_args cannot have {name}: {value}.")
