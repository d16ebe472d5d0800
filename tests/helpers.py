"""Studies, priors, cells and predictions without the workflow."""

import numpy as np
from wzgrid.core.arrays import select
from wzgrid.core.paths import ROOT, SHIPPED_EMULATOR
from wzgrid.cosmology.basis import Basis
from wzgrid.data.likelihood import built
from wzgrid.data.sets.formats.plik import Y_CAL
from wzgrid.inference.importance.sampler import integrate
from wzgrid.inference.posterior import Posterior, prior_volume
from wzgrid.inference.run import sample
from wzgrid.study.config import checked
from wzgrid.study.models import Models
from wzgrid.study.validation import study_from
from wzgrid.theory.background import inside_prior
from wzgrid.theory.emulator import Emulator
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.products import SPEED_OF_LIGHT, Product

PAPER = ["planck2015", "lya_cross", "lya_auto", "bao_dr11", "jla"]


def make_prior(model, basis="cmb", fixed=None, nodes="z", dark_energy=None, **ranges):
    config = {"priors": ranges, "fixed": fixed or {}, "nodes": nodes}
    models = Models(checked(config | {"dark_energy": dark_energy or {}}))
    return models.prior(model, Basis(basis), (Y_CAL,) if basis == "cmb" else ())


def valid_draws(prior, size, seed=0):
    points = prior.draw(16 * size, np.random.default_rng(seed))
    return select(points, np.flatnonzero(inside_prior(prior, points))[:size])


def make_spec(model, names, **config):
    study = study_from({"always": names, "optional": [], "models": [model]} | config)
    return study.spec(model, "+".join(names))


def stored_data(spec):
    return {one.name: built(one, ROOT / "resources" / "data") for one in spec.likelihoods}


def make_cell(model, names, **config):
    """A raw cell, which no check has seen."""
    spec = make_spec(model, names, **config)
    return sample(spec, stored_data(spec), Emulator.read(SHIPPED_EMULATOR))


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
    distances = CubicSpline(grid, distance)
    functions = {Product.DISTANCE: distances, Product.HUBBLE: rate}
    values = {product: functions[product](z) for product, z in needs.redshifts.items()}
    return Prediction(needs, {"rdrag": h_rd}, np.ones(len(omegam), bool), values)
