"""A cell as a cobaya input, and the cobaya model that it describes."""

import json
from pathlib import Path
from typing import Any

from cobaya.log import LoggedError
from cobaya.model import Model, get_model

from wzgrid.core.descriptions import describe
from wzgrid.core.errors import WzgridError
from wzgrid.core.paths import PACKAGE
from wzgrid.core.records import write_record
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.cosmology.parameters import Fixed, Normal, Parameter
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet, needs_of
from wzgrid.data.foreign import Foreign
from wzgrid.data.foreign.blocks import strict
from wzgrid.inference.pointwise import foreign_of
from wzgrid.inference.polychord.components import ExactData, FastBackground, FastData
from wzgrid.study.spec import CellSpec, PolyChord, TheoryKind
from wzgrid.theory.camb_setup import SETTINGS
from wzgrid.theory.cobaya.model_camb import ModelCAMB
from wzgrid.theory.products import Accuracy

Info = dict[str, Any]
# So that cobaya-run finds these components in an environment that lacks the package.
_FOUND = {"python_path": str(PACKAGE.parent), "stop_at_error": True}
_OVERSAMPLE_POWER = 0.4
_FROM_CAMB = ("omegam", "H0", "rdrag", "sigma8")


def _component(kind: type, prior: Prior, **options: Any) -> Info:
    name = f"{kind.__module__}.{kind.__name__}"
    # cobaya's YAML writer knows plain values alone, and writes an enum as `true`.
    plain = json.loads(json.dumps({"model_prior": describe(prior), **options}))
    return {name: plain | _FOUND}


def _parameter(parameter: Parameter) -> Info:
    if isinstance(prior := parameter.prior, Fixed):
        return {"value": prior.value}
    if isinstance(prior, Normal):
        shape = {"dist": "norm", "loc": prior.mean, "scale": prior.sd}
        if prior.limits:
            a, b = ((end - prior.mean) / prior.sd for end in prior.limits)
            shape |= {"dist": "truncnorm", "a": a, "b": b}
        return {"prior": shape}
    return {"prior": dict(zip(("min", "max"), parameter.bounds, strict=True))}


def _files(datasets: list[DataSet], folder: Path) -> list[str]:
    """In the forms that this cell uses."""
    paths = [folder.resolve() / f"{data.name}.h5" for data in datasets]
    for path, data in zip(paths, datasets, strict=True):
        write_record(path, data)
    return list(map(str, paths))


def model_info(spec: CellSpec, datasets: list[DataSet], folder: Path) -> Info:
    """The data sets are written to `folder`, for the components to read."""
    prior = spec.prior
    if spec.theory == TheoryKind.CAMB:
        return _exact_info(spec, datasets, folder)
    files, emulator = _files(datasets, folder), str(Path(spec.emulator).resolve())
    return {
        "theory": _component(FastBackground, prior),
        "likelihood": _component(FastData, prior, files=files, emulator=emulator),
        "params": {parameter.name: _parameter(parameter) for parameter in prior.parameters},
    }


def _exact_info(spec: CellSpec, datasets: list[DataSet], folder: Path) -> Info:
    """cobaya's likelihoods meet its CAMB directly, and so may ask it for anything."""
    prior, foreign, needs = spec.prior, foreign_of(datasets), needs_of(datasets)
    theirs = {name for data in foreign for name in data.blocks.definitions}
    ours = (one for one in spec.likelihoods if not isinstance(one, Foreign))
    theirs -= {parameter.name for likelihood in ours for parameter in likelihood.nuisance}
    params = {p.name: _parameter(p) for p in prior.parameters if p.name not in theirs}
    takes = list(params)
    params |= {name: {"derived": True} for name in _FROM_CAMB if name in prior.basis.derived}
    if prior.basis.has_amplitude:
        params["As"] = {"value": "lambda logA: 1e-10 * np.exp(logA)", "derived": False}
    read = {name for data in foreign for name in data.blocks.inputs}
    if "cosmomc_theta" in read:
        params["cosmomc_theta"] = {"value": "lambda theta: theta / 100", "derived": False}
    for name in read.intersection(EXTENSIONS).difference(params):
        params[name] = {"value": EXTENSIONS[name].parameter.in_lcdm}
    unknown = any(data.blocks.missing for data in foreign)
    accuracy = needs.accuracy if needs.spectra else Accuracy.STANDARD
    settings = dict(SETTINGS[accuracy]) if needs.spectra or unknown else {}
    files = _files([data for data in datasets if data.terms], folder)
    info = {
        "theory": _component(ModelCAMB, prior, extra_args=settings),
        "likelihood": _component(ExactData, prior, files=files, takes=takes),
        "params": params,
    }
    for data in foreign:
        info["likelihood"] |= strict(data.entry["likelihood"])
        given = data.entry.get("params", {})
        params |= {name: value for name, value in given.items() if name not in params}
        params |= {a: {"value": f"lambda {b}: {b}", "derived": False} for a, b in data.ties.items()}
        if "prior" in data.entry:
            info["prior"] = info.get("prior", {}) | data.entry["prior"]
    params |= {name: {"value": value} for name, value in prior.fixed.items()}
    return info


def build_model(info: Info) -> Model:
    try:
        return get_model(info)  # type: ignore[arg-type]
    except (LoggedError, OSError) as error:
        raise WzgridError(f"cobaya cannot set up the likelihood: {error}") from error


def blocking_of(model: Model) -> list[list[Any]]:
    """Each block's oversampling and parameters, slowest first.

    The components take the parameters of each `Speed`, and their declared speeds do the rest.
    """
    blocks, factors = model.get_param_blocking_for_sampler(oversample_power=_OVERSAMPLE_POWER)
    return [[int(factor), list(block)] for factor, block in zip(factors, blocks, strict=True)]


def sampler_info(options: PolyChord, blocking: list[list[Any]], seed: int) -> Info:
    return {
        "polychord": {
            "nlive": options.nlive,
            "num_repeats": f"{options.repeats}d",
            "precision_criterion": options.precision_criterion,
            "blocking": blocking,
            "seed": seed,
        }
    }
