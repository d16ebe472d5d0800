"""The models that a study can name, and their priors on any data."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from wzgrid.core.arrays import Range
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.basis import BASE, PLANCK_2018, Basis
from wzgrid.cosmology.dark_energy.catalogue import BUILT_IN, dark_energy_model
from wzgrid.cosmology.dark_energy.coupling import Coupled
from wzgrid.cosmology.dark_energy.model import DarkEnergyModel, Ranges
from wzgrid.cosmology.dark_energy.nodal import through
from wzgrid.cosmology.dark_energy.physical import PHYSICAL
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.cosmology.model import REFERENCE, ModelName
from wzgrid.cosmology.names import parameter_hint
from wzgrid.cosmology.parameters import Normal, Parameter
from wzgrid.cosmology.prior import Prior
from wzgrid.cosmology.radiation import OMEGA_NEUTRINO
from wzgrid.study.config import Config, default_priors

_TRUE_HUBBLE_RANGE = (20.0, 200.0)
_PLANCK_HUBBLE = 67.36


@dataclass(frozen=True)
class _Request:
    """Side studies ask for the same models again, and vetting a formula takes a while."""

    key: str
    arguments: tuple

    def __hash__(self) -> int:
        return hash(self.key)


@lru_cache(256)
def _built(request: _Request) -> DarkEnergyModel:
    return dark_energy_model(*request.arguments)


@dataclass(frozen=True)
class Models:
    config: Config
    functions: dict[str, DarkEnergyModel] = field(default_factory=dict, compare=False)
    """The `function` models. They serve one study alone, since what they compute may change."""

    def range(self, name: str) -> Range:
        low, high = self.config["priors"][name]
        return float(low), float(high)

    @cached_property
    def chosen(self) -> dict[str, Range]:
        """The ranges under `priors` that differ from the defaults."""
        usual = default_priors()
        return {name: self.range(name) for name in usual if self.range(name) != usual[name]}

    @cached_property
    def ranges(self) -> Ranges:
        w, z, w0, wa = map(self.range, ("w", "z", "w0", "wa"))
        return Ranges(w, z, w0, wa, self.config["nodes"], self.range("omegam"))

    @cached_property
    def written(self) -> dict[str, dict[str, Any]]:
        """The definitions of the study's own models, and of the built-in physical ones."""
        return PHYSICAL | self.config["dark_energy"]

    def dark_energy(self, model: str, fixed: dict[str, float] | None = None) -> DarkEnergyModel:
        name, own = ModelName(model).dark_energy, self.config["dark_energy"]
        if name in own or name in BUILT_IN or name in PHYSICAL:
            # The others serve only to say what an unknown name may have meant.
            own = {name: own[name]} if name in own else {}
        arguments = name, own, self.ranges, self.config["fixed"] if fixed is None else fixed
        key = json.dumps(arguments, default=repr)
        if "function" not in own.get(name, {}):
            return _built(_Request(key, arguments))
        if key not in self.functions:
            self.functions[key] = dark_energy_model(*arguments)
        return self.functions[key]

    def _bounded(self, parameter: Parameter) -> Parameter:
        """`priors` gives a calibration's bounds, within which its prior stays Gaussian."""
        prior, name = parameter.prior, parameter.name
        if not (isinstance(prior, Normal) and name in self.config["priors"]):
            return parameter
        cut = prior.within(*self.range(name))
        if cut.bounds[0] >= cut.bounds[1]:
            raise WzgridError(f"priors.{name} leaves nothing of its prior, which is {prior}.")
        return replace(parameter, prior=cut)

    def prior(self, model: str, basis: Basis, nuisance: tuple[Parameter, ...] = ()) -> Prior:
        shared = [BASE[name] for name in basis.sampled]
        shared += [EXTENSIONS[name].parameter for name in ModelName(model).extensions]
        others = (*(p.uniform(self.range(p.name)) for p in shared), *map(self._bounded, nuisance))
        held = tuple(parameter.holding(self.config["fixed"]) for parameter in others)
        return Prior(
            model, basis, held, self.dark_energy(model), self.range("H0"), self._limits(basis)
        )

    def _limits(self, basis: Basis) -> tuple[tuple[str, Range], ...]:
        """The chosen ranges of the parameters, other than H0, that this basis derives."""
        limits = {n: self.chosen[n] for n in basis.derived if n in self.chosen and n != "H0"}
        if "rdrag" in limits:
            raise WzgridError(
                "priors.rdrag cannot hold with data for which rdrag is derived from "
                f"{', '.join(basis.sampled)}. Take it out, or give those data a study of their "
                "own. A data set of `kind: gaussian` can constrain a derived rdrag."
            )
        return tuple(limits.items())

    def truth(self, entry: dict[str, Any], nuisance: tuple[Parameter, ...]) -> Prior:
        """A mock's one universe. What it leaves out is as in Planck 2018's LCDM."""
        values = {key: value for key, value in entry.items() if key not in ("model", "nodes")}
        name = ModelName(entry.get("model") or _implied_model(entry))
        if "nodes" in entry:
            dark_energy: DarkEnergyModel = through(entry["nodes"])
        else:
            free = self.dark_energy(name, {})
            usual = {p.name: p.in_lcdm for p in free.parameters if p.in_lcdm is not None}
            dark_energy = free.holding(usual | values)
            for missing in (p for p in dark_energy.parameters if p.sampled):
                label = missing.name if missing.shown else "each node's redshift, z1, z2, ..."
                raise WzgridError(f"{name} needs a value for {label}.")
        extensions = [
            e.parameter for n, e in EXTENSIONS.items() if n in [*values, *name.extensions]
        ]
        if isinstance(dark_energy, Coupled) and values.keys() >= {"H0", "omch2"}:
            raise WzgridError("with a coupling, give omegam beside H0, or omch2 beside theta.")
        basis, usual = _true_basis(values)
        others = (*(BASE[n] for n in basis.sampled), *extensions, *nuisance)
        usual |= {p.name: p.in_lcdm or 0.0 for p in extensions}
        usual |= {p.name: sum(p.bounds) / 2 for p in nuisance}
        # A spectrum needs tau, and a free r_d is the mock's own, whatever the basis samples.
        others += tuple(BASE[n] for n in ("tau", "rdrag") if n in values and BASE[n] not in others)
        known = [p.name for p in (*others, *dark_energy.parameters)]
        if unknown := sorted(values.keys() - {*known, "omch2"}):
            hint = parameter_hint(unknown[0], dict.fromkeys([*known, "H0", "omegam", "omch2"]))
            raise WzgridError(f"{name} has no parameter {unknown[0]}. {hint}")
        held = tuple(replace(p, prior=None).holding(usual | values) for p in others)
        return Prior(name, basis, held, dark_energy, _TRUE_HUBBLE_RANGE)


def _implied_model(entry: dict[str, Any]) -> str:
    forms = {"wCDM": {"w"}, "CPL": {"w0", "wa"}, "nodes": {"nodes"}}
    named = [model for model, keys in forms.items() if keys & entry.keys()]
    if len(named) > 1:
        raise WzgridError("it takes one of: w; w0 and wa; nodes; a model and its parameters.")
    return named[0] if named else REFERENCE


def _true_basis(values: dict[str, float]) -> tuple[Basis, dict[str, float]]:
    """theta gives the expansion rate, unless H0 or omegam does. Also the default values."""
    usual = dict(PLANCK_2018)
    if not values.keys() & {"H0", "omegam"}:
        return Basis.CMB, usual
    if "theta" in values or values.keys() >= {"omegam", "omch2"}:
        raise WzgridError("it takes theta or H0, and omch2 or omegam, but not both of a pair.")
    given = usual | {"H0": _PLANCK_HUBBLE} | values
    neutrinos = OMEGA_NEUTRINO * given.get("mnu", 0.06) / 0.06
    matter = (given["ombh2"] + given["omch2"] + neutrinos) / (given["H0"] / 100) ** 2
    return Basis.GROWTH, usual | {"H0": _PLANCK_HUBBLE, "omegam": matter}
