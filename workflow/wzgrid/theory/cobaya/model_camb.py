"""cobaya's CAMB under the project's conventions, for any of our models."""

from typing import Any

import camb
from camb.model import derived_names
from cobaya.theories.camb.camb import CAMB, CambTransfers

from wzgrid.cosmology.basis import PLANCK_2018
from wzgrid.cosmology.parameters import Role, Speed
from wzgrid.cosmology.prior import Prior
from wzgrid.theory.camb_setup import COSMOLOGY, set_dark_energy
from wzgrid.theory.exact_universe import universe_at


def expansion_names(prior: Prior) -> list[str]:
    """The parameters, sampled or fixed, that the background depends on."""
    own = (p for p in prior.parameters if p.role != Role.NUISANCE)
    return [parameter.name for parameter in own if parameter.speed == Speed.EXPANSION]


def camb_products() -> set[str]:
    """All that a likelihood can ask of cobaya's CAMB."""
    theory = CAMB({})
    return {*theory.get_can_provide_params(), *theory.get_can_provide_methods()}


class _ExpansionAlone(CambTransfers):
    """Without the CMB, w may be anything at early times, where recombination then fails."""

    def calculate(self, state: Any, want_derived: bool = True, **values: float) -> bool:
        if params := self.cobaya_camb.set(values, state):
            results = camb.get_background(params, no_thermo=True)
            # CAMB works the age out along with recombination, and would leave it at zero.
            results.ThermoDerivedParams[derived_names.index("age")] = results.physical_time(0)
            state["results"] = (params, results)
        return bool(params)


class ModelCAMB(CAMB):
    """With w(z) from a wzgrid model, and H0 solved after it is set."""

    file_base_name = "model_camb"
    extra_args: dict[str, Any]
    model_prior: dict[str, Any] | None = None
    """The description of a `Prior`."""

    def initialize(self) -> None:
        self._prior = Prior.from_description(self.model_prior or {})
        self.extra_args = {"dark_energy_model": "ppf"} | (self.extra_args or {})
        # cobaya hands what `requires` names to the slow, transfer-function half of CAMB.
        self.requires = self._own = expansion_names(self._prior)
        super().initialize()

    def get_can_support_params(self) -> list[str]:
        """A formula's parameter called `r` or `nrun` is not CAMB's."""
        return [name for name in super().get_can_support_params() if name not in self._own]

    def get_helper_theories(self) -> dict[str, Any]:
        helpers = super().get_helper_theories()
        if not self._prior.basis.has_recombination:
            ((name, usual),) = helpers.items()
            options = {"stop_at_error": self.stop_at_error}
            helpers[name] = self._camb_transfers = _ExpansionAlone(self, name, options)
            self._camb_transfers.requires = usual.requires
        return helpers

    def set(self, params_values_dict: dict[str, float], state: Any) -> Any:
        given = dict(params_values_dict)
        given.pop("cosmomc_theta", None)
        own = {name: given.pop(name) for name in self._own}
        # The background reads none of those that the first part stands in for.
        universe = universe_at(self._prior, PLANCK_2018 | {"rdrag": 0.0} | own)
        if universe is None:
            return False
        given = COSMOLOGY | {"tau": PLANCK_2018["tau"]} | given
        given |= {n: universe.values[n] for n in ("H0", "ombh2", "omch2")}
        for extension in universe.extensions:
            given |= extension.camb_arguments(universe.values[extension.parameter.name])
        if params := super().set(given, state):
            set_dark_energy(params, universe.table)
            if params.WantCls and "kmax" not in self.extra_args:
                # Merely asking for sigma8 switches this on, which moves Planck's ln L by 0.06.
                params.Transfer.high_precision = False
        return params
