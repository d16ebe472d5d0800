"""A cell as a cobaya input, and the cobaya model that it describes."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from cobaya.log import LoggedError
from cobaya.model import Model, get_model

import wzgrid
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet, needs_of
from wzgrid.inference.polychord.components import ExactData, FastBackground, FastData, derived_names
from wzgrid.models import CALIBRATION_SD
from wzgrid.theory.exact import params_block, theory_block

Info = dict[str, Any]
# So that cobaya-run finds these components in an environment that lacks the package.
_FOUND = {"python_path": str(Path(wzgrid.__file__).resolve().parents[1]), "stop_at_error": True}
_OVERSAMPLE_POWER = 0.4


def _component(kind: type, prior: Prior, **options: Any) -> Info:
    return {f"{kind.__module__}.{kind.__name__}": {"model_prior": asdict(prior), **options}}


def model_info(prior: Prior, data: list[str], emulator: str | None, foreign: list[Info]) -> Info:
    """Without an emulator the theory is CAMB. `foreign` holds the data sets of kind cobaya."""
    files = [str(Path(path).resolve()) for path in data]
    params = params_block(prior) | {name: {"derived": True} for name in derived_names(prior)}
    if "y_cal" in prior.ranges:
        params["y_cal"] = {"prior": {"dist": "norm", "loc": 1, "scale": CALIBRATION_SD}}
    if emulator:
        params.pop("As", None)
        params.get("logA", {}).pop("drop", None)
        theory = _component(FastBackground, prior)
        own = _component(FastData, prior, files=files, emulator=str(Path(emulator).resolve()))
    else:
        spectra = needs_of([DataSet.read(path) for path in files]).spectra
        theory = theory_block(prior, spectra or any(spec.get("cmb") for spec in foreign))
        own = _component(ExactData, prior, files=files)
    info: Info = {
        "theory": {name: options | _FOUND for name, options in theory.items()},
        "likelihood": {name: options | _FOUND for name, options in own.items()},
        "params": params,
    }
    for spec in foreign:
        # cobaya would otherwise read an exception as a zero likelihood.
        strict = {k: {"stop_at_error": True} | (v or {}) for k, v in spec["likelihood"].items()}
        info["likelihood"] |= strict
        info["params"] = info["params"] | spec.get("params", {})
        if "prior" in spec:
            info["prior"] = info.get("prior", {}) | spec["prior"]
    return info


def build_model(info: Info) -> Model:
    try:
        return get_model(info)  # type: ignore[arg-type]
    except (LoggedError, OSError) as error:
        raise WzgridError(f"cobaya cannot set up the likelihood: {error}") from error


def sampler_info(model: Model, options: Info, seed: int) -> Info:
    # From declared speeds, not measured ones: a run resumes only with the blocks it began with.
    blocks, factors = model.get_param_blocking_for_sampler(oversample_power=_OVERSAMPLE_POWER)
    blocking = [[int(factor), list(block)] for factor, block in zip(factors, blocks, strict=True)]
    return {
        "polychord": {
            "nlive": options["nlive"],
            "num_repeats": f"{options['repeats']}d",
            "precision_criterion": options["precision_criterion"],
            "blocking": blocking,
            "seed": seed,
        }
    }
