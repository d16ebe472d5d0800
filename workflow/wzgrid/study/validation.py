"""What the schema cannot say of a config: that its parts make sense together."""

import sys
from math import prod
from pathlib import Path

from wzgrid.core.errors import WzgridError, respellings
from wzgrid.cosmology.dark_energy.catalogue import BUILT_IN
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.cosmology.model import ModelName
from wzgrid.cosmology.names import meant_parameter
from wzgrid.cosmology.parameters import Fixed
from wzgrid.data.foreign import Foreign
from wzgrid.study.config import Config, checked
from wzgrid.study.grid import Study
from wzgrid.study.models import Models
from wzgrid.study.sources import Sources
from wzgrid.study.spec import Importance, TheoryKind
from wzgrid.study.written_priors import check_ranges_apply, check_truths

MAX_CELLS, MAX_NAME = 5000, 200
_AVERAGES = ("average", "average_no_lcdm")


def study_from(config: Config) -> Study:
    """The study, or an error that names the first fault."""
    config = checked(config)
    study = Study(config, Sources(config["datasets"], Models(config)))
    _check_ranges(study)
    _check_grid(study)
    _check_models(study)
    _check_parameters(study)
    check_ranges_apply(study)
    check_truths(study)
    _check_perturbations(study)
    _check_foreign(study)
    if study.theory == TheoryKind.CAMB and isinstance(study.sampler, Importance):
        raise WzgridError(
            "theory: camb needs sampler: polychord. The importance sampler takes the fast "
            "theory, which every run checks against CAMB."
        )
    if study.emulator != study.layout.path("emulator.h5") and not Path(study.emulator).exists():
        raise WzgridError(f"The emulator file {study.emulator} does not exist.")
    for section in ("figures", "calibration", "sensitivity"):
        study.picked(section)
    return study


def _check_ranges(study: Study) -> None:
    for name, (low, high) in study.config["priors"].items():
        if low >= high:
            problem = "empty; to hold a value use `fixed`" if low == high else "reversed"
            raise WzgridError(f"The range priors.{name} = [{low}, {high}] is {problem}.")


def _check_grid(study: Study) -> None:
    if not (study.config["always"] or study.axes):
        raise WzgridError("The study has no data: `always` and `optional` are both empty.")
    combinations = prod(len(axis) + 1 for axis in study.axes) - (not study.config["always"])
    if (cells := len(study.models) * combinations) > MAX_CELLS:
        raise WzgridError(f"The grid has {cells:,} cells: the limit is {MAX_CELLS:,}.")
    seen: set[frozenset[str]] = set()
    for combination in study.combinations:
        held = combination.names
        if twice := [n for n in held if held.count(n) > 1] or held[-1:] * ({*held} in seen):
            raise WzgridError(
                f"The data set {twice[0]!r} is listed more than once in `always` and `optional`."
            )
        seen.add(frozenset(held))
    for combination in study.combinations:
        study.likelihoods(combination)
        if len(combination) > MAX_NAME:
            raise WzgridError(f"{combination} is too long for a file name: use shorter names.")


def _check_models(study: Study) -> None:
    config = study.config
    # macOS would give two names that differ in case alone the same folder.
    taken = {name.lower(): name for name in (*BUILT_IN, *_AVERAGES)}
    for name in config["dark_energy"]:
        if name.lower() in taken:
            raise WzgridError(f"dark_energy.{name}: the name {taken[name.lower()]!r} is taken.")
        taken[name.lower()] = name
    weights = [config["model_prior"], *config["sensitivity"]["model_priors"].values()]
    for model in map(ModelName, [config["figures"]["model"], *(m for w in weights for m in w)]):
        study.definitions.dark_energy(model.canonical, {})
    # A study's own dgp may stand beside the built-in DGP, except where they would share a folder.
    if sys.platform == "darwin" and len({m.lower() for m in study.models}) < len(study.models):
        raise WzgridError("Two of the models have names that differ in case alone. Rename yours.")
    spelled: dict[str, str] = {}
    for model in study.models:
        study.definitions.dark_energy(model)
        if spelled.setdefault(model.canonical, model) != model:
            raise WzgridError(f"{spelled[model.canonical]} and {model} are the same model.")
    if not sum(config["model_prior"].get(model, 1) for model in study.models):
        raise WzgridError("model_prior gives every model zero weight.")


def _check_perturbations(study: Study) -> None:
    for model, combination in study.cells:
        dark_energy = study.prior(model, combination).dark_energy
        if needy := [one.name for one in study.likelihoods(combination) if one.basis.has_amplitude]:
            dark_energy.require_perturbations(f"{model} cannot be fitted to {needy[0]}")
        if study.theory == TheoryKind.CAMB and dark_energy.obstacle:
            raise WzgridError(
                f"theory: camb cannot take {model}, which has {dark_energy.obstacle}. Leave "
                "`theory` out: PolyChord then runs on the fast theory, which is checked."
            )


def _check_foreign(study: Study) -> None:
    for model, combination in study.cells:
        for one in (one for one in study.likelihoods(combination) if isinstance(one, Foreign)):
            one.require_usable(study.prior(model, combination), study.theory == TheoryKind.EMULATOR)


def _check_parameters(study: Study) -> None:
    priors = list({id(p): p for p in (study.prior(*cell) for cell in study.cells)}.values())
    for prior in priors:
        names = [parameter.name for parameter in prior.parameters]
        for name in (name for name in names if names.count(name) > 1):
            raise WzgridError(f"{prior.model} and one of the data sets both have a {name}.")
    free = study.varied("", [*study.combinations], fixed={})
    unheld = {p for cell in study.cells for p in _holdable(free, *cell)}
    for name, value in study.config["fixed"].items():
        if not any(isinstance(prior.parameter(name).prior, Fixed) for prior in priors):
            hint = _fixed_hint(name, study.models[-1], sorted({p.name for p in unheld}))
            raise WzgridError(f"fixed.{name} is no sampled parameter of this study. {hint}")
        for prior in (prior for prior in priors if name in prior.basis.derived):
            raise WzgridError(
                f"fixed.{name} cannot hold with data for which {name} is derived from "
                f"{', '.join(prior.basis.sampled)}."
            )
        for low, high in (parameter.bounds for parameter in unheld if parameter.name == name):
            if not low <= value <= high:
                raise WzgridError(f"fixed.{name} = {value} is outside its prior [{low}, {high}].")


def _fixed_hint(name: str, model: str, sampled: list[str]) -> str:
    meant = meant_parameter(name) or name
    if same := [meant] if meant in sampled else respellings(name, sampled):
        return f"Did you mean {same[0]!r}?"
    if meant in EXTENSIONS:
        return f"To hold {meant} at a value, first free it, as in {model}+{meant}."
    return f"It samples {', '.join(sampled)}."


def _holdable(study: Study, model: str, combination: str) -> tuple:
    prior = study.prior(model, combination)
    return (*prior.parameters, *prior.dark_energy.derived)
