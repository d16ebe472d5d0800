"""An entry under `dark_energy:` as a model."""

import re
from collections.abc import Collection
from keyword import iskeyword
from typing import Any

from wzgrid.core.errors import WzgridError, respellings
from wzgrid.cosmology.basis import BASE, DERIVED
from wzgrid.cosmology.dark_energy.binned import Binned
from wzgrid.cosmology.dark_energy.coupling import STATE, Coupled
from wzgrid.cosmology.dark_energy.cpl import W0, WA
from wzgrid.cosmology.dark_energy.defined import TIMES, Defined
from wzgrid.cosmology.dark_energy.expression import CONSTANTS, FUNCTIONS, Expression
from wzgrid.cosmology.dark_energy.field import PHI, Field
from wzgrid.cosmology.dark_energy.formula import Density, Formula, Rate
from wzgrid.cosmology.dark_energy.function import DensityFunction, Function, RateFunction
from wzgrid.cosmology.dark_energy.model import ANY_MATTER, MATTER, DarkEnergyModel, Ranges
from wzgrid.cosmology.dark_energy.process import Process
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.cosmology.names import meant_parameter
from wzgrid.cosmology.parameters import Fixed, Normal, Parameter, Role, latex_of

_PRIORS = ("parameters", "require")
_KEYS = {
    "w": _PRIORS,
    "density": _PRIORS,
    "E2": _PRIORS,
    "potential": (*_PRIORS, "phi_initial"),
    "transfer": (*_PRIORS, "w"),
    "function": (*_PRIORS, "gives"),
    "bins": (),
    "process": (),
}
"""Each kind, with the keys that may stand beside it."""
_FORMULAS = {"w": Formula, "density": Density, "E2": Rate}
_FUNCTIONS = {"w": Function, "density": DensityFunction, "E2": RateFunction}
_COLUMNS = ("log_like", "chi2", "weight", "w_pivot", "z_pivot", "As")
_RESERVED = {*TIMES, *FUNCTIONS, "pi", *BASE, *DERIVED, *EXTENSIONS, *_COLUMNS}
_USUAL_H = 0.7
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta kappa lambda mu nu xi rho sigma phi chi psi omega "
    "Gamma Delta Theta Lambda Xi Sigma Phi Psi Omega"
)


def _default_latex(name: str) -> str:
    """x1, z_t and alpha as a paper would set them."""
    if name in (W0.name, WA.name):
        return (W0 if name == W0.name else WA).latex
    match = re.fullmatch(rf"([A-Za-z]|{'|'.join(_GREEK.split())})(?:(\d+)|_([A-Za-z0-9]+))?", name)
    if not match:
        return latex_of(name)
    symbol, index = "\\" * (len(match[1]) > 1) + match[1], match[2] or match[3]
    return f"{symbol}_{{{index}}}" if index else symbol


def _require_own_name(name: str) -> None:
    meant = meant_parameter(name)
    if meant in (MATTER, f"1 - {MATTER}"):
        raise WzgridError(
            f"A parameter cannot be called {name}: it would be a second, unrelated density. Write "
            f"{meant} in the model, and leave it out of `parameters`. Its range is priors.omegam."
        )
    if name in _RESERVED or iskeyword(name):
        raise WzgridError(f"A parameter cannot be called {name}: the name is taken.")
    if meant:
        raise WzgridError(
            f"A parameter cannot be called {name}: that is a usual spelling of {meant}, which a "
            "model cannot set. If it is something else, rename it."
        )


def _parameter(name: str, given: Any) -> Parameter:
    _require_own_name(name)
    settings = given if isinstance(given, dict) else {"uniform": given}
    if ("uniform" in settings) == ("normal" in settings):
        raise WzgridError(f"parameters.{name} needs [low, high], or `normal: [mean, sd]`.")
    latex = settings.get("latex", _default_latex(name)).strip("$")
    if "normal" in settings:
        mean, sd = map(float, settings["normal"])
        if sd <= 0:
            raise WzgridError(f"parameters.{name} has sd = {sd:g}, which must be positive.")
        return Parameter(name, latex, Role.DARK_ENERGY, Normal(mean, sd))
    low, high = settings["uniform"]
    if low >= high:
        problem = "empty; to hold a value use `fixed`" if low == high else "reversed"
        raise WzgridError(f"The range parameters.{name} = [{low}, {high}] is {problem}.")
    # As the height of a bump, which starts from zero, it is the model's own.
    if name == "h" and 0 < low < _USUAL_H < high:
        raise WzgridError(
            "A parameter called h with this range would pass for H0 / 100, which a model cannot "
            "set. If it is something else, rename it."
        )
    return Parameter(name, latex, Role.DARK_ENERGY).uniform((low, high))


def _require_known(expression: Expression, known: Collection[str]) -> None:
    if not (unknown := expression.names - {*known, *CONSTANTS}):
        return
    name = min(unknown)
    message = f"Unknown name {name!r} in {expression.text!r}. It may use {', '.join(known)}."
    meant = meant_parameter(name) or ""
    same = [meant] if meant.removeprefix("1 - ") in known else respellings(name, known)
    raise WzgridError(f"{message} Did you mean {same[0]!r}?" if same else message)


def _require_uses(formulas: list[tuple[str, list[str]]], names: list[str]) -> None:
    """Check some formulas, each against the variables that it may use besides the parameters."""
    used: set[str] = set()
    for text, variables in formulas:
        if taken := [name for name in names if name in variables]:
            raise WzgridError(f"A parameter cannot be called {taken[0]}: the name is taken.")
        _require_known(expression := Expression(text), [*variables, *names])
        used |= expression.names
    if unused := [name for name in names if name not in used]:
        raise WzgridError(f"The parameter {unused[0]} is not used in {formulas[0][0]!r}.")


def _kind(definition: dict[str, Any]) -> str:
    # A coupling may have a w beside it.
    kinds = [k for k in _KEYS if k in definition and not (k == "w" and "transfer" in definition)]
    if len(kinds) != 1:
        raise WzgridError(f"A model needs exactly one of {', '.join(_KEYS)}.")
    kind = kinds[0]
    if extra := sorted(definition.keys() - {kind, "label", *_KEYS[kind]}):
        if kind == "bins":
            raise WzgridError(f"Bins take their prior from priors.w, and no {extra[0]}.")
        raise WzgridError(f"A model that is given by `{kind}` takes no `{extra[0]}`.")
    return kind


def _process(settings: dict[str, Any], ranges: Ranges) -> Process:
    parameters = []
    for name, latex in (("amplitude", r"\sigma_w"), ("length", r"\ell")):
        if isinstance(given := settings[name], int | float):
            parameters.append(Parameter(name, latex, Role.DARK_ENERGY, Fixed(float(given))))
        else:
            prior = given if isinstance(given, dict) else {"uniform": given}
            parameters.append(_parameter(name, {"latex": latex} | prior))
    return Process.of(parameters[0], parameters[1], ranges.z[1])


def from_definition(definition: dict[str, Any], ranges: Ranges) -> DarkEnergyModel:
    kind = _kind(definition)
    if kind == "bins":
        return Binned.of(definition["bins"], ranges.w)
    if kind == "process":
        return _process(definition["process"], ranges)
    parameters = tuple(_parameter(*item) for item in definition.get("parameters", {}).items())
    names, require = [p.name for p in parameters], str(definition.get("require", ""))
    if require:
        if MATTER in (condition := Expression(require)).names:
            raise WzgridError("require cannot use omegam. Restrict that with priors.omegam.")
        _require_known(condition, names)
        if not condition.is_condition:
            raise WzgridError(f"require is {require!r}, but must be a comparison such as w0 < 0.")
    model: Defined
    text, matter = str(definition[kind]), ranges.omegam
    if kind == "function":
        function = _FUNCTIONS[definition.get("gives", "w")]
        model = function.of(parameters, require, definition["function"], omegam=matter)
    elif kind == "potential":
        start = str(definition.get("phi_initial", 0))
        _require_uses([(text, [PHI]), (start, [])], names)
        model = Field(parameters, require, text, start, omegam=matter)
    elif kind == "transfer":
        w = str(definition.get("w", -1))
        _require_uses([(text, [*STATE, *TIMES, MATTER]), (w, [*TIMES, MATTER])], names)
        model = Coupled(parameters, require, text, w, omegam=matter)
    else:
        _require_uses([(text, [*TIMES, MATTER])], names)
        model = _FORMULAS[kind](parameters, require, text, omegam=matter)
    return model if model.uses_matter else model.changed(omegam=ANY_MATTER)
