"""`function:` models, from the user's own Python."""

import importlib.util
import inspect
import os
import site
import sys
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from wzgrid.core.arrays import Array, Parameters, select
from wzgrid.core.errors import WzgridError
from wzgrid.core.files import sha256
from wzgrid.core.paths import PACKAGE
from wzgrid.cosmology.dark_energy.curve import Curve
from wzgrid.cosmology.dark_energy.defined import TIMES
from wzgrid.cosmology.dark_energy.density import DensityCurve, RateCurve
from wzgrid.cosmology.dark_energy.history import History
from wzgrid.cosmology.dark_energy.model import MATTER
from wzgrid.cosmology.parameters import Parameter

_GIVEN: dict[str, Callable[..., Any]] = {}
"""Functions handed over in Python, which have no file and last as long as the process."""
_HELPERS: set[str] = set()
"""The user's own modules that a function's file has imported."""
_SIGNATURE_POINTS, _SIGNATURE_DIGITS = 128, 8
_SIGNATURE_Z = np.expm1(9 * np.linspace(0, 1, 40) ** 2.5)[:, None]


def _is_the_users(module: Any) -> bool:
    installed = (
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
        site.getusersitepackages(),
        PACKAGE,
    )
    file = getattr(module, "__file__", None) or ""
    return file.endswith(".py") and not any(Path(file).is_relative_to(str(x)) for x in installed)


def _load(path: str, name: str) -> Callable[..., Any]:
    """Run a file as a script would be run, with its helper modules read anew."""
    while _HELPERS:
        sys.modules.pop(_HELPERS.pop(), None)
    folder = str(Path(path).resolve().parent)
    sys.path[:] = [*(entry for entry in sys.path if entry != folder), folder]
    importlib.invalidate_caches()
    spec = importlib.util.spec_from_loader("wzgrid_model", None, origin=path)
    module = importlib.util.module_from_spec(spec)  # type: ignore[arg-type]
    module.__file__ = path
    # Cached bytecode misses an edit within the same second.
    before, usual, sys.dont_write_bytecode = {*sys.modules}, sys.dont_write_bytecode, True
    sys.path.insert(0, folder)
    try:
        exec(compile(Path(path).read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise WzgridError(f"{path} fails to load: {_described(error)}") from error
    finally:
        # The folder stays last on the path, for imports inside the function.
        sys.path.remove(folder)
        sys.dont_write_bytecode = usual
        _HELPERS.update(n for n in sys.modules.keys() - before if _is_the_users(sys.modules[n]))
    if not callable(function := getattr(module, name, None)):
        raise WzgridError(f"{path} has no function {name}.")
    return function


def _described(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"it calls sys.exit({error.code!r}). Take that out."
    return f"{type(error).__name__}: {str(error).rstrip('.')}."


def _identify(function: str | Callable[..., Any]) -> tuple[str, str]:
    """Say where a function is, as `file:name`, with a checksum of its file."""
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
    """It is known by its file and by its values, which also follow whatever the file reads."""

    source: str
    checksum: str
    variable: str = "z"
    """What its first argument gets."""
    signature: tuple[float, ...] = ()
    """Sums of its values all over its prior. Cells from 0.2 have none."""

    @classmethod
    def of(
        cls, parameters: tuple[Parameter, ...], require: str, given: Any, **settings: Any
    ) -> Self:
        model = cls(parameters, require, *_identify(given), **settings)
        first = next(iter(inspect.signature(model.function).parameters), "")
        if first not in TIMES:
            raise WzgridError(
                f"The first argument of {model.name} is {first or 'missing'}, but must be named z "
                "for the redshift or a for the scale factor."
            )
        named = model.changed(variable=first)
        return named.changed(signature=named.measure_signature())

    def changed(self, **fields: Any) -> Self:
        """Copy the model without running its file again."""
        copy = replace(self, **fields)
        vars(copy)["function"] = self.function
        return copy

    @property
    def name(self) -> str:
        return self.source.lstrip(":")

    @cached_property
    def function(self) -> Callable[..., Any]:
        """Load the function, if it is still the one that a stored cell was sampled with."""
        if self.checksum in _GIVEN:
            return _GIVEN[self.checksum]
        path, _, name = self.source.rpartition(":")
        if not Path(path).is_file() or sha256(path) != self.checksum:
            raise WzgridError(f"The model came from {self.name}, which has changed or is not here.")
        loaded = replace(self)
        vars(loaded)["function"] = _load(path, name)
        loaded.require_same_values()
        return loaded.function

    @property
    def uses_matter(self) -> bool:
        return self._takes_matter

    @cached_property
    def _takes_matter(self) -> bool:
        return MATTER in inspect.signature(self.function).parameters

    def measure_signature(self) -> tuple[float, ...]:
        """Sum its values at points that no random stream, and so no version of numpy, moves."""
        count, points = np.arange(1, _SIGNATURE_POINTS + 1), {}
        for axis, (name, (low, high)) in enumerate(self.box.items()):
            points[name] = low + (high - low) * (count * np.exp(1 / (axis + 1)) % 1)
        points = select(points, np.broadcast_to(self.allows(points), count.shape))
        values = np.nan_to_num(np.arctan(self.value(_SIGNATURE_Z, points))).ravel()
        weights = np.cos(np.outer(np.arange(4), np.arange(len(values))))
        sums = weights @ values / max(len(values), 1)
        return tuple((sums.round(_SIGNATURE_DIGITS) + 0.0).tolist())

    def require_same_values(self) -> None:
        rounding = 3 * 10.0**-_SIGNATURE_DIGITS
        if self.signature and not np.allclose(
            self.measure_signature(), self.signature, 0, rounding
        ):
            raise WzgridError(
                f"{self.name} gives other values than it did: something that it imports or reads "
                "has changed."
            )

    def holding(self, fixed: dict[str, float]) -> Self:
        held = self.changed(parameters=tuple(p.holding(fixed) for p in self.parameters))
        return held.changed(signature=held.measure_signature())

    def history(self, points: Parameters) -> History:
        if self.checksum in _GIVEN:
            # It may read a global variable, which a notebook can change at any time.
            self.require_same_values()
        return super().history(points)

    def value(self, z: Array, points: Parameters, precision: type = np.float64) -> Array:
        arguments = {name: values.astype(float) for name, values in self.own(points).items()}
        if not self._takes_matter:
            arguments.pop(MATTER, None)
        function, time = self.function, np.array(z if self.variable == "z" else 1 / (1 + z), float)
        try:
            with np.errstate(all="ignore"):
                values = np.asarray(function(time, **arguments), float)
            shapes = (np.shape(x) for x in (z, *arguments.values()))
            return np.broadcast_to(values, np.broadcast_shapes(*shapes))
        except SystemExit as error:
            raise WzgridError(f"{self.name} stops the run: {_described(error)}") from error
        except Exception as error:
            raise WzgridError(
                f"{self.name} fails on arrays: {_described(error)} {self._advice(arguments)}"
            ) from error

    def _advice(self, arguments: Parameters) -> str:
        """Say what to change, which depends on whether the function works at a single point."""
        call = f"{self.source.rpartition(':')[2]}({', '.join([self.variable, *arguments])})"
        try:
            self.function(0.5, **{name: x.flat[0].item() for name, x in arguments.items()})
        except (Exception, SystemExit):
            return f"It is called as {call}, with the parameters by name."
        return (
            f"It works for one point, but {call} gets arrays that broadcast against each other. "
            "Write np.where(condition, x, y) for `if`, np.log for math.log, and np.maximum for "
            "max. Give a solver such as odeint or fsolve all points as one vector, or call it in "
            "a loop over the parameters' values: docs/models.md has an example."
        )


@dataclass(frozen=True)
class DensityFunction(Function, DensityCurve):
    """A function that gives the density."""


@dataclass(frozen=True)
class RateFunction(Function, RateCurve):
    """A function that gives E2."""

    @property
    def uses_matter(self) -> bool:
        return True
