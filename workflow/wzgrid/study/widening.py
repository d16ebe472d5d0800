"""Priors of half and of twice the width, the latter as far as a user's model is sound."""

from collections.abc import Iterator
from math import inf
from typing import Any

from wzgrid.core.arrays import Range
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.parameters import Fixed, Normal, Parameter
from wzgrid.study.config import Config
from wzgrid.study.models import Models

Written = Any
"""A prior as a config gives it: [low, high], {"normal": [mean, sd]}, or a process's amplitude."""
_STRIDES = (1, 1 / 2, 1 / 4)
"""The shares of a widening that are tried in turn."""


def _rounded(*values: float) -> list[float]:
    return [round(value, 12) for value in values]


def halved(parameter: Parameter) -> Written:
    """Half of its prior's width. A range is as nearly centred on LCDM's value as it can be."""
    if isinstance(parameter.prior, Normal):
        return {"normal": [parameter.prior.mean, parameter.prior.sd / 2]}
    if isinstance(parameter.prior, Fixed):
        return parameter.prior.value / 2
    low, high = parameter.bounds
    centre, quarter = parameter.in_lcdm, (high - low) / 4
    centre = (low + high) / 2 if centre is None else min(max(centre, low + quarter), high - quarter)
    return _rounded(centre - quarter, centre + quarter)


def doubled(bounds: Range, limits: Range = (-inf, inf)) -> list[float]:
    """Twice the range, within limits. It keeps its sign, as a mass or a redshift must."""
    low, high = bounds
    width = high - low
    down = width / 2
    if 0 <= low <= width / 2:
        down = 0.0
    elif -width / 2 <= high <= 0:
        down = width
    return _rounded(max(low - down, limits[0]), min(high + width - down, limits[1]))


def written_priors(definition: dict[str, Any]) -> dict[str, Written]:
    """List the priors in a model's definition. A process's amplitude is the prior of its w."""
    if "process" not in definition:
        return definition.get("parameters", {})
    given = definition["process"].items()
    return {name: x for name, x in given if name == "amplitude" or not isinstance(x, int | float)}


def variable_parameters(config: Config, name: str) -> list[Parameter]:
    """List the parameters of a written model whose priors can be halved and doubled."""
    models = Models(config)
    names = written_priors(models.written[name]).keys() - config["fixed"].keys()
    return [p for p in models.dark_energy(name).parameters if p.name in names]


def with_parameters(config: Config, name: str, priors: dict[str, Written]) -> Config:
    """The change to a config that gives one of the user's models these priors."""
    definition = Models(config).written[name]
    key = "process" if "process" in definition else "parameters"
    changed = definition | {key: definition[key] | priors}
    return {"dark_energy": config["dark_energy"] | {name: changed}}


def _is_sound(config: Config, name: str, priors: dict[str, Written]) -> bool:
    try:
        Models(config | with_parameters(config, name, priors)).dark_energy(name)
    except WzgridError:
        return False
    return True


def _furthest(parameter: Parameter) -> list[float]:
    """Double a range, and let it reach twice as far from LCDM's value, on both sides.

    A range that ends at LCDM's value owes its Bayes factor partly to the side that it leaves out.
    """
    low, high = doubled(parameter.bounds)
    if (centre := parameter.in_lcdm) is None:
        return [low, high]
    reach = 2 * max(abs(end - centre) for end in parameter.bounds)
    # One that starts at zero may be a mass or a redshift.
    return [low if low == 0 else min(low, centre - reach), max(high, centre + reach)]


def _wider(parameter: Parameter, strides: tuple[float, float]) -> Written:
    """Move each end by a share of the way to the furthest range's."""
    if isinstance(normal := parameter.prior, Normal):
        return {"normal": [normal.mean, normal.sd * (1 + max(strides))]}
    if isinstance(parameter.prior, Fixed):
        return parameter.prior.value * (1 + max(strides))
    ends = zip(parameter.bounds, _furthest(parameter), strides, strict=True)
    return _rounded(*(old + stride * (new - old) for old, new, stride in ends))


def _strides_in_turn() -> Iterator[tuple[float, float]]:
    """Pairs for the two ends of a range, from the widest."""
    pairs = [(down, up) for down in (*_STRIDES, 0) for up in (*_STRIDES, 0) if down or up]
    return iter(sorted(pairs, key=sum, reverse=True))


def widest_sound(config: Config, name: str) -> dict[str, Written]:
    """Each prior of a user's model at twice its width, or at as much of that as passes vetting."""
    free = variable_parameters(config, name)
    priors = {parameter.name: _wider(parameter, (1, 1)) for parameter in free}
    if _is_sound(config, name, priors):
        return priors
    priors = {}
    for parameter in free:
        refused = [_wider(parameter, (0, 0))]
        for wider in (_wider(parameter, strides) for strides in _strides_in_turn()):
            if wider not in refused and _is_sound(config, name, priors | {parameter.name: wider}):
                priors[parameter.name] = wider
                break
            refused.append(wider)
    if not priors:
        raise WzgridError(f"{name} is not sound under any wider prior that was tried.")
    return priors
