"""From the arguments of `fit` and `likelihood` to a cell, its data and its emulator."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import pooch

from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.dark_energy.defined import TIMES
from wzgrid.cosmology.model import ModelName
from wzgrid.data.catalogue import CATALOGUE
from wzgrid.data.dataset import DataSet
from wzgrid.data.likelihood import built
from wzgrid.inference.run import current_emulator
from wzgrid.study.combination import Combination
from wzgrid.study.grid import Study
from wzgrid.study.spec import CellSpec, Importance
from wzgrid.study.validation import study_from
from wzgrid.theory.emulator import Emulator

Model = str | dict[str, Any] | Callable[..., Any]
"""A name with any extensions, an entry of `dark_energy`, a formula for w, or w(z, **parameters)."""
DOWNLOADS = str(pooch.os_cache("wzgrid"))
_NAME = re.compile(r"(\d*[A-Za-z][\w-]*)(\+\w+)*")
_OWN_NAME = "custom"
_GRID_KEYS, _ENTRY_KEYS = ("models", "always", "optional"), ("parameters", "require")


@cache
def _built_in(name: str) -> DataSet:
    return built(CATALOGUE[name], DOWNLOADS)


@dataclass(frozen=True)
class Request:
    study: Study
    spec: CellSpec

    def data(self) -> dict[str, DataSet]:
        """A user's own sets are read anew, since their files may have changed."""
        return {
            name: _built_in(name) if name in CATALOGUE else built(source, DOWNLOADS)
            for name in self.spec.combination.names
            for source in [self.study.sources[name]]
        }

    @property
    def emulator(self) -> Emulator:
        return current_emulator(self.spec.emulator)


def _entry(model: Model, given: dict[str, Any]) -> dict[str, Any]:
    """The model as an entry of `dark_energy`."""
    if isinstance(model, dict):
        for key in given.keys() & model.keys():
            raise WzgridError(f"{key} is given both in the model and as a keyword.")
        return model | given
    if not (isinstance(model, str) or callable(model)):
        raise WzgridError(
            f"The model is {model!r}, but must be one name, formula, function or dict."
        )
    return {"function" if callable(model) else "w": model} | given


def _is_formula(text: str, given: dict[str, Any]) -> bool:
    """A text such as w0+b could be either, but a formula starts with one of its variables."""
    return ModelName(text).dark_energy in [*given.get("parameters", ()), *TIMES]


def listed(names: str | Iterable[str]) -> list[str]:
    """From a list, or from names joined by +."""
    parts = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not all(isinstance(part, str) for part in parts):
        raise WzgridError(f"Expected a name or a list of names, and not {names!r}.")
    return [name for part in parts for name in map(str.strip, Combination(part).names) if name]


def request(
    model: Model,
    data: str | Iterable[str],
    name: str | None = None,
    extensions: str | Iterable[str] = (),
    **config: Any,
) -> Request:
    """`parameters` and `require` complete a model of the user's; other keywords are config keys."""
    for key in (key for key in _GRID_KEYS if key in config):
        raise WzgridError(f"`{key}` lays out a grid. Here the first two arguments name one cell.")
    for key in ("parameters", "dark_energy"):
        if not isinstance(config.get(key, {}), dict):
            raise WzgridError(f"`{key}` is {config[key]!r}, but must be a dict by name.")
    given = {key: config.pop(key) for key in _ENTRY_KEYS if key in config}
    if isinstance(model, str) and _NAME.fullmatch(model) and not _is_formula(model, given):
        for key in [*given, *["name"] * bool(name)]:
            raise WzgridError(
                f"`{key}` goes with a formula or a function, but {model!r} is a model's name. "
                "Its ranges are under `priors`, and `fixed` holds a parameter."
            )
        name = model
    else:
        name = name or _OWN_NAME
        config["dark_energy"] = {**config.get("dark_energy", {}), name: _entry(model, given)}
    full_name = "+".join([name, *listed(extensions)])
    if not (names := listed(data)):
        raise WzgridError('Name at least one data set, as in ["desi_dr2", "union3"].')
    study = study_from(config | {"models": [full_name], "always": names, "optional": []})
    if not isinstance(study.sampler, Importance):
        raise WzgridError("PolyChord runs in the workflow alone: leave `sampler` and `theory` out.")
    return Request(study, study.spec(full_name, study.combinations[0]))
