"""Priors, posteriors and predictions without the workflow."""

import numpy as np
from wzgrid.config import checked
from wzgrid.models import Prior, select
from wzgrid.sampling.importance import integrate
from wzgrid.sampling.posterior import Posterior, prior_volume
from wzgrid.study import Study
from wzgrid.theory.background import inside_prior
from wzgrid.theory.prediction import SPEED_OF_LIGHT, Prediction

PAPER = ["planck2015", "lya_cross", "lya_auto", "bao_dr11", "jla"]


def make_prior(model, base="cmb", fixed=None, nodes="z", **ranges):
    return Prior.from_settings(model, base, checked({})["priors"] | ranges, fixed or {}, nodes)


def valid_draws(prior, size, seed=0):
    points = prior.draw(8 * size, np.random.default_rng(seed))
    return select(points, np.flatnonzero(inside_prior(prior, points))[:size])


def cell_settings(model, names, **config):
    study = Study.from_config({"always": names, "optional": [], "models": [model]} | config)
    return study.cell_settings(model, "+".join(names))


def evidence(prior, datasets, emulator, seed=0, size=10_000):
    rng = np.random.default_rng(seed)
    estimate = integrate(Posterior(prior, datasets, emulator), rng, size, 20_000_000)
    return estimate.ln_z - np.log(prior_volume(prior, rng)[0])


def simple_lcdm(needs, omegam, h_rd=100.0):
    """Matter and a cosmological constant alone, as published distance fits assume."""
    from scipy.integrate import cumulative_simpson
    from scipy.interpolate import CubicSpline

    omegam, h_rd = np.broadcast_arrays(np.atleast_1d(omegam), h_rd)

    def rate(z):
        return 100 * np.sqrt(omegam * (1 + z[:, None]) ** 3 + 1 - omegam)

    grid = np.linspace(0, 3, 601)
    distance = cumulative_simpson(SPEED_OF_LIGHT / rate(grid), x=grid, axis=0, initial=0)
    distances, valid = CubicSpline(grid, distance)(needs.distance_z), np.ones(len(omegam), bool)
    return Prediction(needs, {"rdrag": h_rd}, valid, distances, rate(needs.hubble_z), np.empty(0))
