"""The job that tries a data set of kind cobaya, so that a fault in it stops the run early."""

from typing import Any

from wzgrid.core.errors import WzgridError
from wzgrid.core.records import write_record
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet
from wzgrid.inference.polychord.inputs import build_model, model_info


def prepare(name: str, settings: dict[str, Any], dataset: str) -> None:
    """`settings` holds the data set's `spec` and a `prior` to try it on."""
    spec = settings["spec"]
    try:
        with build_model(model_info(Prior(**settings["prior"]), [], None, [spec])) as model:
            perturbed = any(getattr(code, "needs_perts", False) for code in model.theory.values())
    except WzgridError as error:
        raise WzgridError(f"datasets.{name}: {error}") from error
    if perturbed and not spec.get("cmb"):
        raise WzgridError(
            f"datasets.{name} asks CAMB for spectra: give it `cmb: true`, so that the "
            "primordial parameters are sampled."
        )
    # It has no terms of ours: a cell hands its blocks to cobaya.
    write_record(dataset, DataSet(name, []))
