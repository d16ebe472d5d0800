"""The other priors that `snakemake sensitivity` tries."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

from wzgrid.core.arrays import Range
from wzgrid.core.errors import WzgridError, respelling_hint
from wzgrid.cosmology.dark_energy.catalogue import BUILT_IN
from wzgrid.cosmology.dark_energy.definitions import from_definition
from wzgrid.cosmology.dark_energy.model import DarkEnergyModel
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.cosmology.model import ModelName
from wzgrid.cosmology.parameters import Parameter
from wzgrid.study.config import schema
from wzgrid.study.grid import Study
from wzgrid.study.models import Models
from wzgrid.study.widening import (
    doubled,
    halved,
    variable_parameters,
    widest_sound,
    with_parameters,
    written_priors,
)

OWN_PRIORS = "other priors on your own parameters"
WIDER_PRIORS = "wider priors on your own parameters"
Ranges = dict[str, list[float]]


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

    def attempt(self, main: Study) -> tuple[Study, dict[str, str]]:
        """The side study of the models that can take these priors, and why the others cannot."""
        chosen, refusals = main.picked("sensitivity"), {}
        try:
            changes = self.changes()
        except WzgridError as error:
            changes, refusals = {}, dict.fromkeys(map(str, self.models), str(error))
        side = main.varied(self.side, [*chosen], **changes)
        for model in self.models:
            try:
                side.definitions.dark_energy(model)
            except WzgridError as error:
                refusals[model] = f"With {_described(side.definitions, model)}: {error}"
        cells = tuple((m, c) for c in chosen for m in self.models if m not in refusals)
        return replace(side, only=cells), refusals

    def study(self, main: Study) -> Study:
        return self.attempt(main)[0]


def unvetted(models: Models, model: ModelName) -> DarkEnergyModel:
    """A model's dark energy with nothing held, at no cost."""
    if model.dark_energy in BUILT_IN:
        return BUILT_IN[model.dark_energy](models.ranges)
    return from_definition(models.written[model.dark_energy], models.ranges)


def _own_priors(models: Models, model: ModelName) -> tuple[Parameter, ...]:
    """Of the sampled parameters that a model adds to LCDM's."""
    added = (EXTENSIONS[n].parameter.uniform(models.range(n)) for n in model.extensions)
    own = (*unvetted(models, model).parameters, *added)
    held = (parameter.holding(models.config["fixed"]) for parameter in own)
    return tuple(parameter for parameter in held if parameter.sampled)


def _described(models: Models, model: ModelName) -> str:
    return " and ".join(f"{p.name} {p.prior}" for p in _own_priors(models, model))


def _require_ranges(where: str, ranges: Ranges) -> None:
    for low, high in ranges.values():
        if low >= high:
            raise WzgridError(f"sensitivity.{where}: [{low}, {high}] is not a range.")


def _is_wider(ranges: Ranges, usual: dict[str, Range]) -> bool:
    """Whether it has a longer range for any of these parameters."""
    shared = ranges.keys() & usual.keys()
    return any(ranges[n][1] - ranges[n][0] > usual[n][1] - usual[n][0] for n in shared)


def _allowed(name: str) -> Range:
    """How far the schema lets a range under `priors` reach."""
    rule = schema()["properties"]["priors"]["properties"][name]
    ends = rule.get("items") or schema()["$defs"]["w_range"]["items"]
    return ends["minimum"], ends["maximum"]


def _other_ranges(study: Study) -> Iterator[Ranges]:
    """The listed ones, each extension's halved, and twice each range that none of them widens."""
    settings, models = study.config["sensitivity"], study.definitions
    listed = {"w_ranges": [{"w": w} for w in settings["w_ranges"]], "priors": settings["priors"]}
    for where, entries in listed.items():
        for ranges in entries:
            _require_ranges(where, ranges)
            yield ranges
    for name, extension in EXTENSIONS.items():
        if not any(name in ranges for ranges in settings["priors"]):
            yield {name: halved(extension.parameter.uniform(models.range(name)))}
    for names in (["w"], ["w0", "wa"], *([name] for name in EXTENSIONS)):
        usual = {name: models.range(name) for name in names}
        if not any(_is_wider(ranges, usual) for ranges in chain(*listed.values())):
            yield {name: doubled(usual[name], _allowed(name)) for name in names}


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
    chosen = study.config["sensitivity"]["parameters"].get(name) or {
        p.name: halved(p) for p in variable_parameters(study.config, name)
    }
    return with_parameters(study.config, name, chosen)


def _wider_changes(study: Study, name: str) -> dict[str, Any]:
    return with_parameters(study.config, name, widest_sound(study.config, name))


def _own_variations(study: Study) -> Iterator[Variation]:
    own = {name: written_priors(entry) for name, entry in study.definitions.written.items()}
    listed = study.config["sensitivity"]["parameters"]
    known = [f"{model}.{parameter}" for model in own for parameter in own[model]]
    for name, ranges in listed.items():
        _require_ranges(f"parameters.{name}", ranges)
        if unknown := [key for one in ranges if (key := f"{name}.{one}") not in known]:
            raise WzgridError(
                f"sensitivity.parameters: {unknown[0]} is no parameter under `dark_energy`. "
                f"{respelling_hint(unknown[0], known)}"
            )
    for name, parameters in own.items():
        models = [model for model in study.models if model.dark_energy == name]
        if not (models and parameters.keys() - study.config["fixed"].keys()):
            continue
        yield Variation(f"side/own_{name}/", OWN_PRIORS, models, partial(_own_changes, study, name))
        usual = {p.name: p.bounds for p in unvetted(study.definitions, models[0]).parameters}
        if not _is_wider(listed.get(name, {}), usual):
            changes = partial(_wider_changes, study, name)
            yield Variation(f"side/wider_{name}/", WIDER_PRIORS, models, changes)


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
