"""The paper's four headline claims, each as a rule on our numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wzgrid.analysis.bands import MAX_SIGMA, band_columns, contour_columns, iso_density_sigma
from wzgrid.analysis.marginals import Marginals
from wzgrid.analysis.planes import AVERAGE, AVERAGE_WITHOUT_LCDM
from wzgrid.core.arrays import Array
from wzgrid.study.paper import MODELS

PHANTOM = -1.2
"""Below this, w is clear of the peak at -1."""
STATEMENTS = {
    "second_mode": "A second, phantom mode lies between z = 1.5 and 3",
    "phantom_within_1.5_sigma": "The phantom branch is within 1.5σ with ΛCDM averaged in",
    "no_model_at_2_sigma": "No model is 2σ from w = −1",
    "occam_2CDM_to_3CDM": "ln B falls from 2CDM to 3CDM by about the paper's Occam factor",
}


@dataclass(frozen=True)
class Verdict:
    model: str
    paper: float
    value: float
    holds: bool
    rule: str


def _high_redshifts(z: Array) -> Array:
    return (z > 1.5) & (z < 3)


def second_mode(z: Array, average: Marginals) -> Verdict:
    parts = contour_columns(z, average.smooth, iso_density_sigma(average.smooth))
    at, low, high = (parts[name][parts["sigma"] == 1] for name in ("z", "w_low", "w_high"))
    central = (low <= -1) & (high >= -1)
    split = np.intersect1d(at[central], at[(high < -1) & (low < PHANTOM)])
    share = float(np.isin(z[_high_redshifts(z)], split).mean())
    rule = (
        "At half or more of the redshifts in 1.5 < z < 3, the 1 sigma region has one part "
        f"around w = -1 and a separate part that reaches below w = {PHANTOM}. "
        "The value is that share."
    )
    return Verdict(AVERAGE_WITHOUT_LCDM, np.nan, share, share >= 0.5, rule)


def phantom_branch(z: Array, average: Marginals) -> Verdict:
    below = (average.smooth.edges[:, 1:] - 1 <= PHANTOM) & _high_redshifts(z)[:, None]
    best = float(iso_density_sigma(average.smooth).min(where=below, initial=MAX_SIGMA))
    rule = f"The lowest sigma at 1.5 < z < 3 and w < {PHANTOM} is at most 1.5."
    return Verdict(AVERAGE, 1.5, best, best <= 1.5, rule)


def no_departure(z: Array, models: list[Marginals]) -> Verdict:
    worst = max(float(band_columns(z, model)["sigma_lcdm"].max()) for model in models)
    rule = "The highest sigma of w = -1, over the five models and all redshifts, is under 2."
    return Verdict("", 2.0, worst, worst < 2, rule)


def occam_step(ln_bayes: dict[str, float], factor: float, error: float) -> Verdict:
    fall = ln_bayes["2CDM"] - ln_bayes["3CDM"]
    rule = (
        f"The fall in ln B is within {error}, the paper's error on ln B, of its Occam factor "
        f"of {factor}."
    )
    return Verdict("3CDM", factor, fall, abs(fall - factor) <= error, rule)


def judge(
    z: Array, marginals: dict[str, Marginals], ln_bayes: dict[str, float], paper: dict[str, Any]
) -> dict[str, Verdict]:
    """`marginals` holds the models and both averages, on all of the paper's data."""
    verdicts = [
        second_mode(z, marginals[AVERAGE_WITHOUT_LCDM]),
        phantom_branch(z, marginals[AVERAGE]),
        no_departure(z, [marginals[model] for model in MODELS[1:]]),
        occam_step(ln_bayes, paper["occam_factor"], paper["ln_bayes_err"]),
    ]
    return dict(zip(STATEMENTS, verdicts, strict=True))
