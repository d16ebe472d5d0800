"""The fast theory for cobaya's own runs, in the place of its `camb`."""

from dataclasses import replace
from typing import Any

import numpy as np
from cobaya.log import LoggedError

from wzgrid import __version__
from wzgrid.core.arrays import Parameters, batch_of_one, point_at
from wzgrid.core.errors import WzgridError
from wzgrid.core.paths import SHIPPED_EMULATOR
from wzgrid.cosmology.basis import BASE, PLANCK_2018, Basis
from wzgrid.cosmology.dark_energy.cpl import CPL, W0, WA
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.cosmology.prior import Prior
from wzgrid.cosmology.radiation import N_EFF, STANDARD_MASS
from wzgrid.theory.cobaya.arguments import HELD, least_accuracy
from wzgrid.theory.cobaya.requirements import (
    MORE_DERIVED,
    PARAMETERS,
    MissingProductError,
    needs_for,
    needs_for_parameter,
    parameter_values,
)
from wzgrid.theory.cobaya.supplier import Batch, Supplier
from wzgrid.theory.emulator import Emulator
from wzgrid.theory.fast import FastTheory
from wzgrid.theory.fluids import neutrino_matter
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.products import PRIMARY, Accuracy, Needs
from wzgrid.theory.universe import Universe
from wzgrid.theory.w_table import WTable

_DEFAULTS = {"w": -1.0, "wa": 0.0, "omk": 0.0, "mnu": STANDARD_MASS, "nnu": N_EFF}
_INPUTS = ("ombh2", "omch2", "H0", "cosmomc_theta", "As", "ns", "tau", *_DEFAULTS, *HELD)
_N_EFF_TOLERANCE = 0.0021
"""CAMB's default, 3.044, passes for the emulator's 3.046."""
_HUBBLE_RANGE = (10.0, 100.0)
"""CAMB's default for `theta_H0_range`."""
_COVERED_PER_STRAY = 10
"""A chain's stray proposals go to CAMB. A run with more of them than this allows is lost."""


def _from_camb(prior: Prior, point: Parameters, fast: Prediction) -> Prediction:
    """Redo a prediction with CAMB. Only H0 is kept, which owes nothing to the emulator."""
    from wzgrid.theory.exact import prediction_of, solve_for  # Late, since CAMB is slow to import.

    known = PLANCK_2018 | point_at(point | {"H0": fast.parameters["H0"]}, 0)
    names = ["H0", "ombh2", "omch2", "tau", "ns", "logA", *(e.name for e in prior.extensions)]
    universe = Universe({name: known[name] for name in names}, WTable.of(prior.history(point)))
    solution = solve_for(universe, fast.needs) if fast.needs.perturbations else None
    return prediction_of(universe, solution, fast.parameters, Basis.CMB, fast.needs)


class FastCAMB(Supplier):
    """w0-wa cosmologies with CAMB's names for parameters and products."""

    extra_args: dict[str, Any] | None = None
    emulator: str | None = None
    speed = 1000
    stop_at_error = True

    def initialize(self) -> None:
        self._emulator = Emulator.read(self.emulator or SHIPPED_EMULATOR)
        self._options, self._needs = self.extra_args or {}, Needs()
        self._covered = self._strays = 0
        self._theories: dict[tuple[tuple[str, ...], bool], FastTheory] = {}
        try:
            self._least_accuracy = least_accuracy(self._options)
        except WzgridError as error:
            raise self._error(str(error)) from error

    def _error(self, message: str) -> LoggedError:
        """cobaya never takes this kind for a zero likelihood."""
        return LoggedError(self.log, "%s", f"wzgrid's fast theory: {message}")

    def get_version(self) -> str:
        return __version__

    def get_can_support_params(self) -> list[str]:
        return [name for name in _INPUTS if name not in self._options]

    def get_can_provide_params(self) -> list[str]:
        inputs_only = ("logA", "As", "ns", "tau")
        return [name for name in (*PARAMETERS, *MORE_DERIVED) if name not in inputs_only]

    def must_provide(self, **requirements: Any) -> None:
        super().must_provide(**requirements)
        self._theories.clear()
        try:
            for name, options in requirements.items():
                if name in MORE_DERIVED:
                    self._needs |= needs_for_parameter(name)
                else:
                    self._needs |= needs_for(name, options)
        except MissingProductError as error:
            raise self._error(f"it cannot supply {error}.") from error

    def initialize_with_provider(self, provider: Any) -> None:
        super().initialize_with_provider(provider)
        if ("H0" in self.input_params) == ("cosmomc_theta" in self.input_params):
            raise self._error("it takes one of H0 and cosmomc_theta.")
        wanted = ["ombh2", "omch2"]
        if self._needs.perturbations:
            wanted += ["As", "ns"]
        if self._needs.primary or "zrei" in self._needs.parameters:
            wanted.append("tau")
        for name in wanted:
            if name not in self.input_params:
                raise self._error(f"it needs the parameter {name}.")

    def _extensions(self, values: dict[str, float]) -> tuple[str, ...]:
        degenerate = self._options.get("num_massive_neutrinos") == 3
        if not degenerate and values["mnu"] != STANDARD_MASS:
            raise self._error(
                f"one massive neutrino must have mnu = {STANDARD_MASS}. For other masses, set "
                "num_massive_neutrinos: 3 under extra_args."
            )
        if abs(values["nnu"] - N_EFF) > _N_EFF_TOLERANCE:
            raise self._error(f"nnu is always {N_EFF}.")
        for name, held in HELD.items():
            if values.get(name, held) != held:
                raise self._error(f"{name} is always {held}.")
        used = {"mnu": degenerate, "omk": values["omk"] != 0}
        return tuple(name for name in used if used[name])

    def _basis(self) -> Basis:
        if "cosmomc_theta" in self.input_params:
            return Basis.ACOUSTIC
        late = self._needs.parameters <= {"H0", "omegam", "ombh2", "omch2"}
        return Basis.LATE if late and not self._needs.perturbations else Basis.DENSITIES

    def _accuracy(self) -> Accuracy:
        accuracy = max(self._needs.accuracy, self._least_accuracy)
        if self._options.get("halofit_version") != "takahashi" or not self._needs.spectra:
            return accuracy
        if accuracy > Accuracy.STANDARD:
            raise self._error("takahashi comes with lens_potential_accuracy 1 and l < 2509 only.")
        return Accuracy.PAPER

    def _theory(self, extensions: tuple[str, ...], unasked: bool = False) -> FastTheory:
        """Give the theory of the requirements, or that of the lensed spectra if `unasked`."""
        if (extensions, unasked) not in self._theories:
            basis = self._basis()
            needs = Needs(spectra=frozenset(PRIMARY)) if unasked else self._needs
            others = [BASE[name] for name in basis.sampled]
            others += [EXTENSIONS[name].parameter for name in extensions]
            low, high = self._options.get("theta_H0_range", _HUBBLE_RANGE)
            prior = Prior("CPL", basis, tuple(others), CPL((W0, WA)), (low, high))
            needs = replace(needs, accuracy=self._accuracy())
            self._theories[extensions, unasked] = FastTheory(prior, needs, self._emulator)
        return self._theories[extensions, unasked]

    def _with_lensed_spectra(
        self, prediction: Prediction, extensions: tuple[str, ...], point: Parameters
    ) -> Prediction:
        """Add the spectra that CAMB gives with the lensing potential, where they are known.

        Lensing alone allows far more than they were trained on, so they must not limit a run.
        """
        theory = self._theory(extensions, unasked=True)
        if "tau" not in point or not theory.covers(point)[0]:
            return prediction
        return replace(prediction, values=theory.predict(point).values | prediction.values)

    def _point(self, values: dict[str, float], prior: Prior) -> Parameters:
        same = ["ombh2", "omch2", "H0", "ns", "tau", "wa"]
        same += [extension.parameter.name for extension in prior.extensions]
        point = batch_of_one({n: values[n] for n in same if n in values} | {"w0": values["w"]})
        if "As" in values:
            point["logA"] = np.log([1e10 * values["As"]])
        if prior.basis.solves_hubble:
            return point | {"theta": np.array([100 * values["cosmomc_theta"]])}
        matter = point["ombh2"] + point["omch2"] + neutrino_matter(prior.extensions, point)
        return point | {"omegam": matter / (point["H0"] / 100) ** 2}

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **given: float) -> bool:
        values = _DEFAULTS | self._options | given
        extensions = self._extensions(values)
        theory = self._theory(extensions)
        point = self._point(values, theory.prior)
        prediction = theory.predict(point)
        # As in CAMB, w + wa > 0 and a theta that no H0 in range gives have no likelihood.
        possible = theory.prior.dark_energy.allows(point)
        if not possible or (theory.prior.basis.solves_hubble and not prediction.valid[0]):
            return False
        if prediction.valid[0] and theory.covers(point)[0]:
            self._covered += 1
            if self._needs.spectra and not self._needs.primary:
                prediction = self._with_lensed_spectra(prediction, extensions, point)
            batch = Batch(prediction, theory.modes)
        elif prediction.valid[0] and self._covered >= _COVERED_PER_STRAY * (self._strays + 1):
            self._strays += 1
            batch = Batch(_from_camb(theory.prior, point, prediction), {})
        else:
            where = ", ".join(f"{name} = {value:.5g}" for name, value in given.items())
            raise self._error(f"{where} lies outside its coverage. Narrow the prior, or use CAMB.")
        state["batch"], state["row"] = batch, 0
        state["derived"] = {name: self._value(name, state) for name in self.output_params}
        return True

    @staticmethod
    def _value(name: str, state: dict[str, Any]) -> float:
        return float(parameter_values(name, state["batch"].prediction.parameters)[0])

    def get_param(self, name: str) -> float:
        return self._value(name, self.current_state)
