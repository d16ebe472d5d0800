"""The exact theory: one cobaya model over CAMB, evaluated a point at a time."""

import logging
from dataclasses import asdict
from typing import Any

import numpy as np
from camb.baseconfig import CAMBError
from cobaya.log import LoggedError
from cobaya.model import get_model

from wzgrid.common import Parameters, WzgridError
from wzgrid.models import Prior
from wzgrid.progress import counted
from wzgrid.theory.camb_setup import SPECTRUM
from wzgrid.theory.prediction import MULTIPOLES, SPECTRA, Needs, Prediction

NOT_FOR_CAMB = ("y_cal", "rdrag")
"""Parameters that act on CAMB's output."""


def theory_block(prior: Prior, spectra: bool) -> dict[str, Any]:
    """The `theory` block of a cobaya input. A CAMB failure stops the run."""
    options = {
        "model_prior": asdict(prior),
        "extra_args": dict(SPECTRUM) if spectra else {},
        "stop_at_error": True,
    }
    return {"wzgrid.theory.camb_setup.NodalCAMB": options}


def params_block(prior: Prior) -> dict[str, Any]:
    """The `params` block of a cobaya input, for a uniform box."""
    params: dict[str, Any] = {
        name: {"prior": {"min": low, "max": high}} for name, (low, high) in prior.ranges.items()
    }
    params |= {name: {"value": value} for name, value in prior.fixed.items()}
    if "logA" in params:
        params["logA"]["drop"] = True
        params["As"] = {"value": "lambda logA: 1e-10 * np.exp(logA)", "derived": False}
    return params


def requirements(prior: Prior, needs: Needs) -> dict[str, Any]:
    """What to ask of cobaya's CAMB so that `read_prediction` finds it."""
    wanted: dict[str, Any] = {"Hubble": {"z": np.append(0, needs.hubble_z)}, "omegam": None}
    if prior.base == "late":
        del wanted["omegam"]
    else:
        wanted["rdrag"] = None
    if len(needs.distance_z):
        wanted["comoving_radial_distance"] = {"z": needs.distance_z}
    if needs.spectra:
        wanted["Cl"] = dict.fromkeys(SPECTRA, int(MULTIPOLES[-1]))
    return wanted


def read_prediction(provider: Any, needs: Needs, point: dict[str, float]) -> Prediction:
    """The state of a cobaya provider, as a batch of one."""
    rates = provider.get_Hubble(np.append(0, needs.hubble_z))
    derived = {name: provider.get_param(name) for name in ("omegam", "rdrag") if name not in point}
    distances = spectra = np.empty(0)
    if len(needs.distance_z):
        distances = provider.get_comoving_radial_distance(needs.distance_z)
    if needs.spectra:
        by_name = provider.get_Cl(ell_factor=True)
        spectra = np.concatenate([by_name[name][MULTIPOLES] for name in SPECTRA])
        spectra /= point["y_cal"] ** 2
    values = {"H0": rates[0]} | derived | point
    parameters = {name: np.array([value]) for name, value in values.items()}
    columns = (array[:, None] for array in (distances, rates[1:], spectra))
    return Prediction(needs, parameters, np.array([True]), *columns)


class ExactTheory:
    def __init__(self, prior: Prior, needs: Needs) -> None:
        self._needs = needs
        params = {k: v for k, v in params_block(prior).items() if k not in NOT_FOR_CAMB}
        wanted = requirements(prior, needs)
        info: Any = {
            "params": params,
            "theory": theory_block(prior, needs.spectra),
            "likelihood": {"asker": {"external": lambda _self=None: 0.0, "requires": wanted}},
            "debug": logging.ERROR,
        }
        # cobaya reconfigures logging for the whole process, which would silence the job's log.
        level, handlers = logging.root.level, logging.root.handlers[:]
        self._model = get_model(info)
        logging.root.setLevel(level)
        logging.root.handlers[:] = handlers
        self._sampled = list(self._model.parameterization.sampled_params())

    def predict(self, points: Parameters) -> Prediction:
        """Every point must lie inside the prior: there a CAMB failure is an error."""
        rows = zip(*(values.tolist() for values in points.values()), strict=True)
        size = len(next(iter(points.values())))
        work = (self._predict_one(dict(zip(points, row, strict=True))) for row in rows)
        parts = list(counted(work, "CAMB", size))
        parameters = {
            name: np.concatenate([part.parameters[name] for part in parts])
            for name in parts[0].parameters
        }
        arrays = (
            np.concatenate([getattr(part, name) for part in parts], axis=-1)
            for name in ("valid", "distances", "rates", "spectra")
        )
        return Prediction(self._needs, parameters, *arrays)

    def _predict_one(self, point: dict[str, float]) -> Prediction:
        try:
            value = self._model.loglike({n: point[n] for n in self._sampled}, return_derived=False)
        except (LoggedError, CAMBError) as error:
            raise WzgridError(
                f"CAMB failed at {point}: {error}. Is `priors.w` too wide?"
            ) from error
        if not np.isfinite(value):
            raise WzgridError(f"CAMB finds no H0 inside the prior at {point}.")
        return read_prediction(self._model.provider, self._needs, point)
