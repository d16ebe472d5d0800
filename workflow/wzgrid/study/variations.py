"""The other priors that `snakemake sensitivity` tries."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from wzgrid.core.errors import WzgridError, suggestion
from wzgrid.cosmology.dark_energy.catalogue import BUILT_IN
from wzgrid.cosmology.dark_energy.definitions import from_definition
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.cosmology.model import ModelName
from wzgrid.cosmology.parameters import Normal, Parameter
from wzgrid.study.grid import Study
from wzgrid.study.models import Models

OWN_PRIORS = "other priors on your own parameters"


@dataclass(frozen=True)
class Variation:
    """A side study. Those with the same label make one variation in the tables."""

    side: str
    label: str
    models: list[ModelName]
    """Those whose priors it changes."""
    changes: Callable[[], dict[str, Any]]
    """To the config. They are worked out late, since a formula must be vetted for them."""
    may_narrow: bool = True

    def study(self, main: Study) -> Study:
        chosen = main.picked("sensitivity")
        cells = tuple((model, combination) for combination in chosen for model in self.models)
        return replace(main.varied(self.side, [*chosen], **self.changes()), only=cells)


def _own_priors(models: Models, model: ModelName) -> tuple[Parameter, ...]:
    """Of the sampled parameters that a model adds to LCDM's, without vetting its formula."""
    name, config = model.dark_energy, models.config
    if name in BUILT_IN:
        dark_energy = BUILT_IN[name](models.ranges)
    else:
        dark_energy = from_definition(config["dark_energy"][name], models.ranges)
    added = (EXTENSIONS[n].parameter.uniform(models.range(n)) for n in model.extensions)
    held = (p.holding(config["fixed"]) for p in (*dark_energy.parameters, *added))
    return tuple(parameter for parameter in held if parameter.sampled)


def _halved(parameter: Parameter) -> list[float]:
    """Half of its range, as nearly centred on LCDM's value as the range allows."""
    low, high = parameter.bounds
    centre, quarter = parameter.in_lcdm, (high - low) / 4
    centre = (low + high) / 2 if centre is None else min(max(centre, low + quarter), high - quarter)
    return [round(centre - quarter, 12), round(centre + quarter, 12)]


def _require_ranges(where: str, ranges: dict[str, list[float]]) -> None:
    for low, high in (limits for limits in ranges.values() if limits[0] >= limits[1]):
        raise WzgridError(f"sensitivity.{where}: [{low}, {high}] is not a range.")


def _other_ranges(study: Study) -> Iterator[dict[str, list[float]]]:
    settings = study.config["sensitivity"]
    listed = {"w_ranges": [{"w": w} for w in settings["w_ranges"]], "priors": settings["priors"]}
    for where, entries in listed.items():
        for ranges in entries:
            _require_ranges(where, ranges)
            yield ranges
    for name, extension in EXTENSIONS.items():
        if not any(name in ranges for ranges in settings["priors"]):
            yield {name: _halved(extension.parameter.uniform(study.definitions.range(name)))}


def _range_variations(study: Study) -> Iterator[Variation]:
    usual = {model: _own_priors(study.definitions, model) for model in study.models}
    for ranges in _other_ranges(study):
        changes = {"priors": study.config["priors"] | ranges}
        other = Models(study.config | changes)
        yield Variation(
            "side/" + "_".join(f"{name}_{a:g}_{b:g}" for name, (a, b) in ranges.items()) + "/",
            ", ".join(f"{name} in [{a:g}, {b:g}]" for name, (a, b) in ranges.items()),
            [model for model in study.models if _own_priors(other, model) != usual[model]],
            changes.copy,
        )


def _own_changes(study: Study, name: str) -> dict[str, Any]:
    """The configured ranges of one of the user's models, or else each of its priors halved."""
    definition = study.config["dark_energy"][name]
    chosen = study.config["sensitivity"]["parameters"].get(name) or {
        p.name: {"normal": [p.prior.mean, p.prior.sd / 2]}
        if isinstance(p.prior, Normal)
        else _halved(p)
        for p in study.definitions.dark_energy(name).parameters
        if p.sampled
    }
    changed = definition | {"parameters": definition["parameters"] | chosen}
    return {"dark_energy": study.config["dark_energy"] | {name: changed}}


def _own_variations(study: Study) -> Iterator[Variation]:
    own = {name: entry.get("parameters", {}) for name, entry in study.config["dark_energy"].items()}
    for name, ranges in study.config["sensitivity"]["parameters"].items():
        _require_ranges(f"parameters.{name}", ranges)
        known = [f"{model}.{parameter}" for model in own for parameter in own[model]]
        for unknown in (key for one in ranges if (key := f"{name}.{one}") not in known):
            raise WzgridError(
                f"sensitivity.parameters: {unknown} is no parameter under `dark_energy`. "
                f"{suggestion(unknown, known)}"
            )
    for name, parameters in own.items():
        if parameters.keys() - study.config["fixed"].keys():
            models = [model for model in study.models if model.dark_energy == name]
            yield Variation(
                f"side/own_{name}/", OWN_PRIORS, models, partial(_own_changes, study, name)
            )


def _node_variation(study: Study) -> Variation:
    other = "a" if study.config["nodes"] == "z" else "z"
    ranges = study.definitions.ranges
    built_in = (model for model in study.models if model.dark_energy in BUILT_IN)
    nodal = [model for model in built_in if BUILT_IN[model.dark_energy](ranges).nodes is not None]
    changes = {"nodes": other}
    return Variation(f"side/nodes_{other}/", f"nodes in {other}", nodal, changes.copy, False)


def prior_variations(study: Study) -> list[Variation]:
    """Those that change the prior of some model of the study."""
    found = [*_range_variations(study), *_own_variations(study), _node_variation(study)]
    return list({variation.side: variation for variation in found if variation.models}.values())
