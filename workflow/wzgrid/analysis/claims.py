"""The paper's four headline claims, each as a rule on our numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wzgrid.analysis.bands import band_columns, contour_columns, iso_density_sigma
from wzgrid.analysis.marginals import Marginals, Plane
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


def _high_redshifts(plane: Plane) -> Array:
    return (plane.z > 1.5) & (plane.z < 3)


def second_mode(plane: Plane, average: Marginals) -> Verdict:
    parts = contour_columns(plane, iso_density_sigma(average))
    z, low, high = (parts[name][parts["sigma"] == 1] for name in ("z", "w_low", "w_high"))
    central = (low <= -1) & (high >= -1)
    split = np.intersect1d(z[central], z[(high < -1) & (low < PHANTOM)])
    share = float(np.isin(plane.z[_high_redshifts(plane)], split).mean())
    rule = (
        "At half or more of the redshifts in 1.5 < z < 3, the 1 sigma region has one part "
        f"around w = -1 and a separate part that reaches below w = {PHANTOM}. "
        "The value is that share."
    )
    return Verdict(AVERAGE_WITHOUT_LCDM, np.nan, share, share >= 0.5, rule)


def phantom_branch(plane: Plane, average: Marginals) -> Verdict:
    below = plane.coarse_edges[1:] <= PHANTOM + 1e-9
    best = float(iso_density_sigma(average)[_high_redshifts(plane)][:, below].min())
    rule = f"The lowest sigma at 1.5 < z < 3 and w < {PHANTOM} is at most 1.5."
    return Verdict(AVERAGE, 1.5, best, best <= 1.5, rule)


def no_departure(plane: Plane, models: list[Marginals]) -> Verdict:
    worst = max(float(band_columns(plane, model)["sigma_lcdm"].max()) for model in models)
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
    plane: Plane, marginals: dict[str, Marginals], ln_bayes: dict[str, float], paper: dict[str, Any]
) -> dict[str, Verdict]:
    """`marginals` holds the models and both averages, on all of the paper's data."""
    verdicts = [
        second_mode(plane, marginals[AVERAGE_WITHOUT_LCDM]),
        phantom_branch(plane, marginals[AVERAGE]),
        no_departure(plane, [marginals[model] for model in MODELS[1:]]),
        occam_step(ln_bayes, paper["occam_factor"], paper["ln_bayes_err"]),
    ]
    return dict(zip(STATEMENTS, verdicts, strict=True))
