"""The project's conventions for CAMB, as a cobaya theory that takes any of our models."""

from typing import Any

import camb
import numpy as np
from cobaya.theories.camb.camb import CAMB, CambTransfers
from scipy.optimize import brentq

from wzgrid.common import Array
from wzgrid.equation_of_state import EquationOfState
from wzgrid.models import Prior
from wzgrid.theory.prediction import MULTIPOLES

# CAMB prints hundreds of lines when two time integrals of a kinked w differ by 5e-5 Mpc.
camb.config.print_fortran_warnings = False

COSMOLOGY = {"mnu": 0.06, "num_massive_neutrinos": 1, "nnu": 3.046, "dark_energy_model": "ppf"}
SPECTRUM = {
    "lmax": int(MULTIPOLES[-1]),
    "lens_potential_accuracy": 1,
    "halofit_version": "takahashi",
}


def set_dark_energy(params: Any, dark_energy: EquationOfState) -> None:
    """Give CAMB one w(z)."""
    if len(dark_energy.start) > 1:
        z = _table_redshifts(dark_energy.start[1:, 0])
        params.DarkEnergy.set_w_a_table(1 / (1 + z[::-1]), dark_energy.w(z)[::-1, 0])
    # After a table these two reach halofit alone, which would otherwise get the slope at z = 0.
    params.DarkEnergy.w, params.DarkEnergy.wa = (float(x[0]) for x in dark_energy.halofit_w())


def _table_redshifts(kinks: Array) -> Array:
    """CAMB's spline rings at kinks and flattens at z = 0, so points close in on each."""
    at = np.log(np.append(1.0, kinks))
    steps = 2e-6 * 2.0 ** np.arange(13)
    around = (at[:, None] + np.concatenate([-steps, [0], steps])).ravel()
    log_y = np.concatenate([np.arange(0, at.max() + 0.1, 0.01), around[around > 1e-6]])
    return np.expm1(np.unique(log_y.round(7)))


def solve_hubble(params: Any, theta: float, hubble_range: tuple[float, float]) -> bool:
    """Set H0 from 100 theta_MC, more tightly than CAMB does; False if none lies in range."""
    background = camb.CAMBdata()

    def excess(hubble: float) -> float:
        params.H0 = hubble
        background.calc_background_no_thermo(params)
        return 100 * background.cosmomc_theta() - theta

    no_dark_energy = 100.1 * np.sqrt(params.ombh2 + params.omch2 + params.omnuh2)
    low, high = max(hubble_range[0], no_dark_energy), hubble_range[1]
    if low >= high or excess(low) > 0 or excess(high) < 0:
        return False
    params.H0 = brentq(excess, low, high, xtol=1e-5)
    return True


class _ExpansionAlone(CambTransfers):
    """Without the CMB, w may be anything at early times, where recombination then fails."""

    def calculate(self, state: Any, want_derived: bool = True, **values: float) -> bool | None:
        if self.needs_perts:
            return super().calculate(state, want_derived, **values)
        if params := self.cobaya_camb.set(values, state):
            state["results"] = (params, camb.get_background(params, no_thermo=True))
        return bool(params)


class NodalCAMB(CAMB):
    """cobaya's CAMB, with w(z) from a wzgrid model and H0 solved after it is set."""

    file_base_name = "nodal_camb"
    extra_args: dict[str, Any]
    model_prior: dict[str, Any] | None = None
    """The fields of a `Prior`."""

    def initialize(self) -> None:
        self._prior = Prior(**(self.model_prior or {}))
        self.extra_args = COSMOLOGY | (self.extra_args or {})
        own = ["omegam", "H0"] if self._prior.base == "late" else ["theta"]
        # cobaya hands what `requires` names to the slow, transfer-function half of CAMB.
        self.requires = self._own = own + self._prior.dark_energy_names
        super().initialize()

    def get_helper_theories(self) -> dict[str, Any]:
        helpers = super().get_helper_theories()
        if self._prior.base == "late":
            ((name, usual),) = helpers.items()
            options = {"stop_at_error": self.stop_at_error}
            helpers[name] = self._camb_transfers = _ExpansionAlone(self, name, options)
            self._camb_transfers.requires = usual.requires
        return helpers

    def set(self, params_values_dict: dict[str, float], state: Any) -> Any:
        standard = dict(params_values_dict)
        own = {name: standard.pop(name) for name in self._own}
        point = self._prior.complete({name: np.array([value]) for name, value in own.items()}, 1)
        if not np.all(self._prior.allows(point)):
            return False
        params = super().set(standard | {"H0": own.get("H0", 70.0)}, state)
        set_dark_energy(params, self._prior.equation_of_state(point))
        if self._prior.base == "late":
            params.omch2 = own["omegam"] * params.h**2 - params.ombh2 - params.omnuh2
        elif not solve_hubble(params, own["theta"], self._prior.hubble_range):
            return False
        return params
