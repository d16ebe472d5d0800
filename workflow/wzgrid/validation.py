"""What the schema cannot say of a config: that its parts make sense together."""

from math import prod
from pathlib import Path
from typing import TYPE_CHECKING

from wzgrid.common import WzgridError
from wzgrid.config import suggestion
from wzgrid.models import BASE_PARAMETERS, CALIBRATION_SD, internal_nodes

if TYPE_CHECKING:
    from wzgrid.study import Study

MAX_CELLS = 5000
_DERIVED = ("H0", "omegam", "rdrag")


def check_study(study: "Study") -> None:
    config = study.config
    weights = [config["model_prior"], *config["sensitivity"]["model_priors"].values()]
    for model in [*config["models"], config["figures"]["model"], *(m for w in weights for m in w)]:
        internal_nodes(model)
    if not sum(config["model_prior"].get(model, 1) for model in study.models):
        raise WzgridError("model_prior gives every model zero weight.")
    _check_grid(study)
    _check_priors(study)
    _check_fixed(study)
    for combination in study.combinations:
        check_combination(study, combination)
    if (config["theory"], config["sampler"]) == ("camb", "importance"):
        raise WzgridError(
            "theory: camb needs sampler: polychord. The importance sampler takes the fast "
            "theory, which every run checks against CAMB."
        )
    trained_here = f"results/{study.name}/emulator.h5"
    if config["emulator"] not in ("auto", trained_here) and not Path(config["emulator"]).exists():
        raise WzgridError(f"The emulator file {config['emulator']} does not exist.")


def _check_grid(study: "Study") -> None:
    names = [*study.config["always"], *(name for axis in study.axes for name in axis)]
    if not names:
        raise WzgridError("The study has no data: `always` and `optional` are both empty.")
    for name in names:
        study.sources.entry(name)
        if names.count(name) > 1:
            raise WzgridError(
                f"The data set {name!r} is listed more than once in `always` and `optional`."
            )
    combinations = prod(len(axis) + 1 for axis in study.axes) - (not study.config["always"])
    if (cells := len(study.models) * combinations) > MAX_CELLS:
        raise WzgridError(f"The grid has {cells:,} cells: the limit is {MAX_CELLS:,}.")


def _check_priors(study: "Study") -> None:
    priors, fixed = study.config["priors"], study.config["fixed"]
    for name, (low, high) in priors.items():
        if low >= high:
            problem = "empty; to hold a value use `fixed`" if low == high else "reversed"
            raise WzgridError(f"The range priors.{name} = [{low}, {high}] is {problem}.")
    if priors["y_cal"][0] > 1 - 8 * CALIBRATION_SD or priors["y_cal"][1] < 1 + 8 * CALIBRATION_SD:
        raise WzgridError("priors.y_cal must hold [0.98, 1.02]: within it the prior is Gaussian.")
    lowest = (fixed.get(name, priors[name][0]) for name in ("w0", "wa"))
    if "CPL" in study.models and sum(lowest) >= 0:
        raise WzgridError("The priors on w0 and wa leave no room for w0 + wa < 0.")


def _check_fixed(study: "Study") -> None:
    config = study.config
    free = study.varied(study.combinations, fixed={}).priors
    for name, value in config["fixed"].items():
        holders = [prior for prior in free if name in prior.ranges]
        if not holders:
            hint = suggestion(name, {known: None for prior in free for known in prior.ranges})
            if name.startswith("z"):
                hint = "Node positions are sampled as u1, u2, ... in [0, 1]."
            raise WzgridError(f"fixed.{name} is no sampled parameter of this study. {hint}")
        if name in _DERIVED and len(holders) < len(free):
            raise WzgridError(f"fixed.{name} cannot hold with CMB data, where {name} is derived.")
        for low, high in (prior.ranges[name] for prior in holders):
            if not low <= value <= high:
                raise WzgridError(f"fixed.{name} = {value} is outside its prior [{low}, {high}].")


def _check_gaussian(study: "Study", name: str, combination: str) -> None:
    spec = study.sources.spec(name)
    parameter = spec["parameter"]
    if parameter not in (*BASE_PARAMETERS[study.base(combination)], *_DERIVED):
        raise WzgridError(
            f"{name} is a Gaussian on {parameter}, but {combination} has no CMB "
            f"data and so only {', '.join(_DERIVED)}."
        )
    low, high = study.config["priors"][parameter]
    if not low - 5 * spec["sd"] < spec["mean"] < high + 5 * spec["sd"]:
        raise WzgridError(
            f"datasets.{name} puts {parameter} at {spec['mean']}, far outside its prior "
            f"[{low}, {high}]. Check the units."
        )


def check_combination(study: "Study", combination: str) -> None:
    names = combination.split("+")
    study.sources.check_combination(names)
    if len(combination) > 200:
        raise WzgridError(f"{combination} is too long for a file name: use shorter names.")
    for name, spec in study.sources.foreign(names).items():
        if (study.config["theory"], study.config["sampler"]) != ("camb", "polychord"):
            raise WzgridError(
                f"{name} is a cobaya likelihood, which the fast route cannot evaluate: "
                "it needs theory: camb and sampler: polychord."
            )
        ours = {n for prior in study.priors for n in [*prior.ranges, *prior.fixed, *_DERIVED]}
        if taken := ours & spec.get("params", {}).keys():
            raise WzgridError(
                f"datasets.{name}.params cannot set {min(taken)}: use `priors` or `fixed`."
            )
    for name in names:
        if study.sources.spec(name)["kind"] == "gaussian":
            _check_gaussian(study, name, combination)
