"""A data set's `likelihood`, `params` and `prior` blocks, set up by cobaya."""

import inspect
import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

import numpy as np
from cobaya.component import ComponentNotInstalledError
from cobaya.input import update_info
from cobaya.likelihood import LikelihoodCollection
from cobaya.log import NoLogging
from cobaya.model import Model, as_requirement_list
from cobaya.parameterization import Parameterization, expand_info_param
from cobaya.prior import Prior as CobayaPrior
from cobaya.theory import Provider
from cobaya.tools import get_external_function, resolve_packages_path
from cobaya.typing import unset_params

from wzgrid.core.arrays import Array, Parameters, batch_size
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.names import CAMB_PARAMETERS, require_nuisance_name
from wzgrid.cosmology.parameters import Parameter
from wzgrid.data.foreign.priors import Factor, nuisance_parameter, shape_factors
from wzgrid.data.foreign.provenance import files_of, watching
from wzgrid.data.sets.formats.plik import Y_CAL
from wzgrid.theory.cobaya.requirements import (
    PARAMETERS,
    MissingProductError,
    needs_for,
    parameter_values,
)
from wzgrid.theory.cobaya.supplier import Batch, Supplier
from wzgrid.theory.products import Needs

Info = dict[str, Any]
_OURS = {*PARAMETERS, Y_CAL.name}
_ALWAYS = {"H0", "omegam", "rdrag"}
"""Every prediction has these, and a likelihood may read them without saying so."""
_ROW = "wzgrid_row"
_ANY_VALUE = {"prior": {"min": -1e30, "max": 1e30}}
_UNDECLARED_SECONDS = 0.01
_set_ups: dict[str, tuple[list[tuple[int, int]], "Blocks"]] = {}


@contextmanager
def cobaya_errors(doing: str) -> Iterator[None]:
    """The user's code runs in here, and may raise anything."""
    # With no handler, a `logging.debug` in cobaya would add one that prints all of Snakemake's log.
    logging.root.addHandler(silent := logging.NullHandler())
    try:
        with NoLogging(logging.CRITICAL):
            yield
    except WzgridError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        if isinstance(error, AttributeError) and isinstance(error.obj, Provider):
            cause = f"it calls {error.name} without asking for that in its requirements."
        raise WzgridError(f"cobaya cannot {doing}: {cause}") from error
    finally:
        logging.root.removeHandler(silent)


def strict(likelihoods: Info) -> Info:
    """cobaya would otherwise read an exception as a zero likelihood.

    A function, or its text, may stand in the place of a likelihood's options.
    """
    return {
        name: {"stop_at_error": True}
        | (info or {} if isinstance(info, dict | None) else {"external": info})
        for name, info in likelihoods.items()
    }


class _Rows(Supplier):
    """It steps through a batch, and takes every parameter of ours so that none is left over."""

    batch: Batch

    def get_can_support_params(self) -> list[str]:
        return [_ROW, *_OURS]

    def calculate(self, state: Info, want_derived: bool = True, **point: float) -> None:
        state["batch"], state["row"] = self.batch, int(point[_ROW])


def _arguments(function: Any) -> list[str]:
    found = callable(function) or isinstance(function, str)
    return inspect.getfullargspec(get_external_function(function)).args if found else []


class Blocks:
    """If its data are not installed, `absent` says so, and it knows its parameters alone."""

    def __init__(self, entry: Info) -> None:
        given = {name: expand_info_param(info) for name, info in entry.get("params", {}).items()}
        for name in sorted(_OURS & given.keys()):
            if given[name].get("derived") is not True or "value" in given[name]:
                raise WzgridError(f"params cannot set {name}: use `priors` or `fixed`.")
        self.entry, self.absent = entry, ""
        self.likelihoods: Info = {}
        info: Any = {"likelihood": strict(entry["likelihood"]), "params": given}
        info |= {"prior": entry["prior"]} if "prior" in entry else {}
        packages = resolve_packages_path()
        with cobaya_errors("set up the likelihood"):
            with watching():
                self._info: Any = update_info(info, add_aggr_chi2=False)
            # A set-up that writes a cache reads other files from then on.
            for _ in range(2):
                with watching() as opened:
                    self._load(packages)
                if not opened.wrote:
                    break
            self.files = files_of(list(self.likelihoods.values()), opened)
            self._declare()

    def _load(self, packages: str | None) -> None:
        try:
            found = LikelihoodCollection(self._info["likelihood"], packages, theory={})
            self.likelihoods = dict(found)
        except ComponentNotInstalledError as error:
            self.absent = str(error)

    def _declare(self) -> None:
        params = self._info.get("params") or {}
        self._own = {name: info for name, info in params.items() if name not in _OURS}
        for name, info in self._own.items():
            # A formula may give one of our parameters the name by which a likelihood asks for it.
            is_formula = callable(info.get("value")) or isinstance(info.get("value"), str)
            if "prior" in info or ("value" in info and (name in CAMB_PARAMETERS or not is_formula)):
                require_nuisance_name(name)
        asked = [*self._requirements(), *((name, None) for name in params.keys() & _OURS)]
        asked = [(name, options) for name, options in asked if not self._supplies(name)]
        self.inputs = sorted({name for name, _ in asked} & _OURS)
        self.needs, missing = Needs(), {}
        for name, options in (item for item in asked if item[0] != Y_CAL.name):
            try:
                self.needs |= needs_for(name, options)
            except MissingProductError as error:
                missing[str(error)] = name
        self.missing = sorted(missing)
        if missing and not self.absent:
            _require_in_camb(set(missing.values()))

    def _requirements(self) -> Iterator[tuple[str, Any]]:
        """By every way that cobaya has for a likelihood or a parameter to ask for something."""
        names = [name for name, info in self._own.items() if info.get("derived") is True]
        functions = [info.get(key) for info in self._own.values() for key in ("value", "derived")]
        names += [name for function in functions for name in _arguments(function)]
        names += [n for f in (self._info.get("prior") or {}).values() for n in _arguments(f)]
        for likelihood in self.likelihoods.values():
            yield from as_requirement_list(likelihood.get_requirements() or {})
            names += [*(getattr(likelihood, "params", None) or [])]
            names += _OURS.intersection(likelihood.get_can_support_params())
            names += [] if likelihood.input_params is unset_params else likelihood.input_params
        yield from ((name, None) for name in names)

    def _supplies(self, name: str) -> bool:
        """Whether the blocks themselves give it."""
        info = self._own.get(name, {})
        if {"prior", "value"} & info.keys() or info.get("derived", True) is not True:
            return True
        return name.startswith("chi2__") or any(
            name in (*one.get_can_provide(), *one.get_can_provide_methods(), *_outputs(one))
            for one in self.likelihoods.values()
        )

    @property
    def seconds(self) -> float:
        """For one call, by the speeds that the likelihoods declare."""
        speeds = (one.get_speed() for one in self.likelihoods.values())
        return sum(1 / speed if speed > 0 else _UNDECLARED_SECONDS for speed in speeds)

    @property
    def definitions(self) -> dict[str, tuple[Any, ...]]:
        """Of all its own parameters: the prior, value or formula."""
        keys = ("prior", "value", "derived")
        return {name: tuple(map(info.get, keys)) for name, info in self._own.items()}

    @property
    def _params(self) -> Info:
        return dict.fromkeys([_ROW, *sorted(_ALWAYS.union(self.inputs))], _ANY_VALUE) | self._own

    @cached_property
    def _prior(self) -> CobayaPrior:
        with cobaya_errors("read the priors"):
            self._parameterization = Parameterization(self._params)
            return CobayaPrior(self._parameterization, self._info.get("prior"))

    @property
    def _distributions(self) -> dict[str, Any]:
        pairs = zip(self._prior.params, self._prior.pdf, strict=True)
        return {name: pdf for name, pdf in pairs if name in self._own}

    @property
    def nuisance(self) -> tuple[Parameter, ...]:
        found = self._distributions.items()
        own = [nuisance_parameter(name, self._own[name].get("latex"), pdf) for name, pdf in found]
        return (*[Y_CAL] * (Y_CAL.name in self.inputs), *own)

    @cached_property
    def factors(self) -> list[Factor]:
        found = [f for name, pdf in self._distributions.items() for f in shape_factors(name, pdf)]
        for label, external in self._prior.external.items():
            through = self._parameterization.input_dependencies
            names = set(external.params).union(*(through.get(n, ()) for n in external.params))
            sampled = frozenset(names.intersection(self._prior.params))
            found.append(
                Factor(f"prior.{label}", sampled, partial(self._external, external, sampled))
            )
        return found

    def _external(self, external: Any, names: frozenset[str], points: Parameters) -> Array:
        columns, found = {name: parameter_values(name, points) for name in names}, []
        with cobaya_errors("evaluate the prior"):
            for row in range(batch_size(points)):
                inputs = self._parameterization.to_input({n: x[row] for n, x in columns.items()})
                found.append(external.logp(**{name: inputs[name] for name in external.params}))
        return np.array(found, float)

    @cached_property
    def model(self) -> Model:
        """The likelihoods on a theory that steps through our predictions."""
        if self.missing:
            raise WzgridError(
                f"it asks for {', '.join(self.missing)}, which the fast theory cannot supply. It "
                "needs theory: camb and sampler: polychord."
            )
        likelihoods: Any = {name: {"external": one} for name, one in self.likelihoods.items()}
        theory: Any = {"wzgrid": {"external": _Rows, "stop_at_error": True}}
        with cobaya_errors("run the likelihood on the fast theory"):
            return Model(self._params, likelihoods, self._info.get("prior"), theory)

    def evaluate(self, batch: Batch, rows: Array, derived: bool = False) -> list[Any]:
        """What cobaya's `loglikes` gives at each of these rows."""
        model, points = self.model, batch.prediction.parameters
        model.theory["wzgrid"].batch = batch
        columns = [parameter_values(name, points)[rows] for name in model.prior.params[1:]]
        call = partial(model.loglikes, return_derived=derived, cached=False)
        with cobaya_errors("evaluate the likelihood"):
            return list(map(call, np.array([rows, *columns], float).T.tolist()))


def _require_in_camb(names: set[str]) -> None:
    from wzgrid.theory.cobaya.model_camb import camb_products

    if unknown := sorted(names - camb_products()):
        raise WzgridError(
            f"it asks for {', '.join(unknown)}, which neither the fast theory nor CAMB supplies. "
            "A parameter of the likelihood's own needs a prior or a value under `params`."
        )


def _outputs(likelihood: Any) -> list[str]:
    declared = [] if likelihood.output_params is unset_params else likelihood.output_params
    return [*declared, *(set(likelihood.get_can_provide_params()) - _OURS)]


def _stamps(files: list[str]) -> list[tuple[int, int]]:
    return [(s.st_mtime_ns, s.st_size) for s in map(os.stat, filter(os.path.exists, files))]


def _identity(value: Any) -> Any:
    """A class that a notebook defines again keeps its name."""
    return value.tolist() if isinstance(value, np.ndarray) else id(value)


def blocks_of(entry: Info) -> Blocks:
    """A set-up can take seconds, so it is kept for as long as its files stay the same."""
    key = json.dumps([entry, os.getcwd(), resolve_packages_path()], default=_identity)
    stamps, blocks = _set_ups.get(key, ([], None))
    if not blocks or blocks.absent or stamps != _stamps(blocks.files):
        blocks = Blocks(entry)
        _set_ups[key] = _stamps(blocks.files), blocks
    return blocks
