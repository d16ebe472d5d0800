"""`function:` models: w(z, **parameters) in the user's own Python."""

import importlib.util
import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from wzgrid.core.arrays import Array, Parameters
from wzgrid.core.errors import WzgridError
from wzgrid.core.files import sha256
from wzgrid.cosmology.dark_energy.curve import MATTER, Curve

_GIVEN: dict[str, Callable[..., Any]] = {}
"""Functions handed over in Python, which have no file and last as long as the process."""


def identify(function: str | Callable[..., Any]) -> tuple[str, str]:
    """Where a function is, as `file:name`, and a checksum of its code."""
    if callable(function):
        key = f"{os.getpid()}-{id(function)}"
        _GIVEN[key] = function
        return f":{getattr(function, '__qualname__', type(function).__name__)}", key
    path, _, name = str(function).rpartition(":")
    if not (path and name.isidentifier()):
        raise WzgridError(f"function is {function!r}, but must read like scalar.py:w.")
    if not Path(path).is_file():
        raise WzgridError(f"no file {path} (looked from {Path.cwd()}).")
    return function, sha256(path)


@dataclass(frozen=True)
class Function(Curve):
    source: str
    checksum: str

    @cached_property
    def function(self) -> Callable[..., Any]:
        """A stored cell runs the file only if it is the one that the cell was sampled with."""
        if self.checksum in _GIVEN:
            return _GIVEN[self.checksum]
        path, _, name = self.source.rpartition(":")
        if not Path(path).is_file() or sha256(path) != self.checksum:
            raise WzgridError(f"w(z) came from {self.source}, which has changed or is not here.")
        spec = importlib.util.spec_from_loader("wzgrid_model", None, origin=path)
        module = importlib.util.module_from_spec(spec)  # type: ignore[arg-type]
        module.__file__ = path
        try:
            # From the text, since cached bytecode misses an edit within the same second.
            exec(compile(Path(path).read_bytes(), path, "exec"), vars(module))
        except Exception as error:
            raise WzgridError(f"{path} fails to load: {type(error).__name__}: {error}") from error
        if not callable(function := getattr(module, name, None)):
            raise WzgridError(f"{path} has no function {name}.")
        return function

    @cached_property
    def uses_matter(self) -> bool:
        return MATTER in inspect.signature(self.function).parameters

    def w(self, z: Array, points: Parameters, precision: type = np.float64) -> Array:
        arguments = {name: values.astype(float) for name, values in self.own(points).items()}
        function = self.function
        try:
            with np.errstate(all="ignore"):
                w = np.asarray(function(np.array(z, float), **arguments), float)
            shapes = (np.shape(x) for x in (z, *arguments.values()))
            return np.broadcast_to(w, np.broadcast_shapes(*shapes))
        except Exception as error:
            raise WzgridError(
                f"{self.source.lstrip(':')} fails on arrays: {type(error).__name__}: {error}. "
                "It is called as w(z, **parameters), with z a column and each parameter a row."
            ) from error
