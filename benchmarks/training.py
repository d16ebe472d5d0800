"""How much of the widest posteriors lies outside the shipped emulator's training."""

import numpy as np
from measure import Clock, report
from wzgrid.api.request import request
from wzgrid.cosmology.dark_energy.forms import FORMS, ONE_PARAMETER_FORMS
from wzgrid.inference.importance.sampler import integrate
from wzgrid.inference.posterior import Posterior
from wzgrid.inference.run import MAX_OUTSIDE, data_of, outside_share

MODELS = ["LCDM", "wCDM", "CPL", *FORMS, *ONE_PARAMETER_FORMS, "tCDM", "1CDM", "3CDM", "20CDM"]
MODELS += ["exponential", "hilltop", "inverse_power", "DGP", "GP"]
_GROWTH = {"kind": "mock", "z": [0.15, 0.38, 0.51, 0.7, 0.85, 1.48], "errors": {"f_sigma8": [0.1]}}
_SAMPLES, _CALLS = 500, 5_000_000


def coverage(clock: Clock) -> None:
    """Sample each model with both extensions, on each kind of data alone."""
    for name in ("planck2018", "planck2018_lensing", "growth"):
        shares = {}
        for model in MODELS:
            asked = request(f"{model}+mnu+omk", [name], datasets={"growth": _GROWTH})
            data, rng = data_of(asked.spec, asked.data()), np.random.default_rng(0)
            posterior = Posterior(asked.spec.prior, data, asked.emulator)
            estimate = integrate(posterior, rng, _SAMPLES, _CALLS)
            points = posterior.transform(estimate.x)[0]
            shares[model] = outside_share(posterior, points, estimate.weights, rng)
        worst = sorted(shares, key=shares.__getitem__, reverse=True)[:3]
        value = ", ".join(f"{shares[model]:.2%} of {model}" for model in worst)
        report(f"Most outside the training, on {name} alone", value, f"{MAX_OUTSIDE:.0%}")
