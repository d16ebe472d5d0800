"""An entry under `dark_energy:` as a model."""

import re
from collections.abc import Collection
from keyword import iskeyword
from typing import Any

from wzgrid.core.errors import WzgridError, respellings
from wzgrid.cosmology.basis import BASE, DERIVED
from wzgrid.cosmology.dark_energy.binned import Binned
from wzgrid.cosmology.dark_energy.cpl import W0, WA
from wzgrid.cosmology.dark_energy.curve import MATTER, TIMES, Curve
from wzgrid.cosmology.dark_energy.expression import CONSTANTS, FUNCTIONS, Expression
from wzgrid.cosmology.dark_energy.formula import Density, Formula
from wzgrid.cosmology.dark_energy.function import Function
from wzgrid.cosmology.dark_energy.model import ANY_MATTER, DarkEnergyModel, Ranges
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.cosmology.names import meant_parameter
from wzgrid.cosmology.parameters import Normal, Parameter, Role, latex_of

_KINDS = ("w", "density", "bins", "function")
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


def from_definition(definition: dict[str, Any], ranges: Ranges) -> DarkEnergyModel:
    if sum(kind in definition for kind in _KINDS) != 1:
        raise WzgridError(f"A model needs exactly one of {', '.join(_KINDS)}.")
    if "bins" in definition:
        if definition.keys() & {"parameters", "require"}:
            raise WzgridError("Bins take their prior from priors.w, and no parameters or require.")
        return Binned.of(definition["bins"], ranges.w)
    parameters = tuple(_parameter(*item) for item in definition.get("parameters", {}).items())
    names, require = [p.name for p in parameters], str(definition.get("require", ""))
    if require:
        _require_known(condition := Expression(require), names)
        if not condition.is_condition:
            raise WzgridError(f"require is {require!r}, but must be a comparison such as w0 < 0.")
    model: Curve
    if "function" in definition:
        model = Function.of(parameters, require, definition["function"], omegam=ranges.omegam)
    else:
        kind, key = (Formula, "w") if "w" in definition else (Density, "density")
        model = formula = kind(parameters, require, str(definition[key]), omegam=ranges.omegam)
        _require_known(formula.expression, [*TIMES, *names, MATTER])
        if unused := [name for name in names if name not in formula.expression.names]:
            raise WzgridError(f"The parameter {unused[0]} is not used in {formula.text!r}.")
    return model if model.uses_matter else model.changed(omegam=ANY_MATTER)
