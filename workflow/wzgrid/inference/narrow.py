"""A cell under a narrower prior on w: cut from a finished cell where that leaves enough samples."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from wzgrid.core.arrays import select
from wzgrid.core.records import write_record
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.prior import Prior
from wzgrid.inference.cell import Cell
from wzgrid.inference.posterior import prior_volume
from wzgrid.inference.run import chi_squared, sample_cell
from wzgrid.inference.weights import effective_size

LEAST_SIZE = 10_000


def narrowed(wide: Cell, settings: dict[str, Any]) -> Cell | None:
    """None if the new prior reaches past the old one, or too few samples lie in it."""
    prior = Prior(**settings["prior"])
    keep, shrinkage = np.ones(len(wide.weights), bool), 1.0
    for name, (low, high) in prior.ranges.items():
        wide_low, wide_high = wide.prior.ranges[name]
        if low < wide_low or high > wide_high:
            return None
        if (low, high) != (wide_low, wide_high):
            keep &= (low <= wide.samples[name]) & (wide.samples[name] <= high)
            shrinkage *= (high - low) / (wide_high - wide_low)
    if not keep.any() or effective_size(wide.weights[keep]) < LEAST_SIZE:
        return None
    share = wide.weights @ keep
    samples, weights = select(wide.samples, keep), wide.weights[keep] / share
    volume, volume_err = prior_volume(prior, random_stream(settings["seed"], "narrow", prior.model))
    ln_z = wide.ln_z + np.log(share * wide.diagnostics["prior_volume"] / (shrinkage * volume))
    share_err = float(np.linalg.norm(wide.weights * (keep / share - 1)))
    chi2 = chi_squared(samples)
    best = {name: float(x[chi2.argmin()]) for name, x in (samples | {"chi2": chi2}).items()}
    diagnostics = wide.diagnostics | {
        "ess": effective_size(weights),
        "mean_ln_l": float(weights @ samples["log_like"]),
        "prior_volume": volume,
        "reweighted": 1.0,
    }
    return replace(
        wide,
        ln_z=float(ln_z),
        ln_z_err=float(np.linalg.norm([wide.ln_z_err, share_err, volume_err])),
        samples=samples,
        weights=weights,
        best_fit=best,
        diagnostics=diagnostics,
        settings=settings,
    )


def narrow_cell(
    settings: dict[str, Any], wide: str, data: list[str], emulator: str, cell: str
) -> None:
    result = narrowed(Cell.read(wide), settings)
    if result:
        write_record(cell, result)
    else:
        logging.info("Reweighting %s is not valid here: sampling again", wide)
        sample_cell(settings, data, emulator, cell)
