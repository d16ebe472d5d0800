"""What must be said of physical models: what is assumed, what does not exist, what w hides."""

import numpy as np
import pandas as pd

from wzgrid.analysis.tables import OK, model_label
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.model import REFERENCE
from wzgrid.cosmology.prior import Prior
from wzgrid.study.grid import Study
from wzgrid.writeup.findings import rows_of
from wzgrid.writeup.printed import Row, chance

_DRAWS, _LEAST_SHARE, _QUOTED_Z = 16_384, 0.005, 0.5


def _left_out(prior: Prior, volume: float, lcdm_volume: float) -> str:
    """Say what share of a prior, beyond its `require`, is no universe, and why."""
    model = prior.dark_energy
    if not model.exclusion:
        return ""
    allowed = np.mean(model.allows(prior.draw(_DRAWS, random_stream(0, "require"))))
    share = 1 - volume / allowed
    # The share that `require` keeps is only sampled.
    if share < (4 if model.restriction else 1) * _LEAST_SHARE:
        return ""
    causes = [model.exclusion]
    causes += [f"{name} falls outside priors.{name}" for name in prior.derived_ranges]
    if lcdm_volume < 1 or prior.extensions:
        causes.append("matter and curvature leave no room for dark energy or dark matter")
    rest = " that meets `require`" if model.restriction else ""
    return (
        f"{share:.0%} of the prior{rest} is left out, where {', or '.join(causes)}. "
        "The prior is renormalised without it."
    )


def model_notes(study: Study, evidences: pd.DataFrame, combination: str) -> list[str]:
    """List what each model's number on these data rests on."""
    rows = rows_of(evidences, combination=combination, status=OK)
    volumes, notes = dict(zip(rows["model"], rows["prior_volume"], strict=True)), []
    for model, volume in volumes.items():
        prior, name = study.prior(model, combination), model_label(study, model)
        if lost := _left_out(prior, volume, volumes.get(REFERENCE, 0)):
            notes.append(f"In {name}, {lost}")
        if prior.dark_energy.assumption and prior.basis.has_amplitude:
            notes.append(f"For spectra and growth, {name} is {prior.dark_energy.assumption}.")
    return notes


def _without_w(name: str, band: pd.DataFrame) -> str:
    negative, last = band[band["p_negative"] > 0.5], band.iloc[-1]
    finding = f"At z = {last.z:g} it is negative with probability {chance(last.p_negative)}."
    if len(negative):
        finding = f"Its median is first negative at z = {negative['z'].iloc[0]:g}."
    return (
        f"In {name} the density can pass through zero. {finding} There w diverges, so nothing is "
        "said of it, and the averages of w leave this model out."
    )


def _two_ws(name: str, band: pd.DataFrame, crossing: Row) -> str:
    band = band.dropna(subset="apparent_q50")
    at = band.iloc[(band["z"] - _QUOTED_Z).abs().argmin()]
    line = (
        f"In {name}, the median of the true w at z = {at.z:g} is {at.q50:.2f}. An observer who "
        f"ignored the coupling would infer {at.apparent_q50:.2f} "
        f"(68%: {at.apparent_q16:.2f} to {at.apparent_q84:.2f})."
    )
    if crossing.prior_apparent_p_cross > _LEAST_SHARE:
        line += (
            f" That w crosses −1 with probability {chance(crossing.apparent_p_cross)}, where the "
            f"prior gives {chance(crossing.prior_apparent_p_cross)}. The true one does with "
            f"probability {chance(crossing.p_cross)}."
        )
    return line


def hidden_findings(
    study: Study, bands: pd.DataFrame, crossing: pd.DataFrame, combination: str
) -> list[str]:
    """Describe the models that have no w, and those whose w is not the one that H(z) suggests."""
    bands, lines = rows_of(bands, combination=combination), []
    for model in study.models:
        if len(band := rows_of(bands, model=model)) and not study.has_w(model):
            lines.append(_without_w(model_label(study, model), band))
    if "apparent_p_cross" in crossing:
        coupled = rows_of(crossing, combination=combination).dropna(subset="apparent_p_cross")
        for row in coupled.itertuples():
            name = model_label(study, str(row.model))
            lines.append(_two_ws(name, rows_of(bands, model=str(row.model)), row))
    return lines
