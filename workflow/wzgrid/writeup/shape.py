"""What the data say of the shape of w(z), apart from what the priors say."""

import pandas as pd

from wzgrid.analysis.bands import RESOLVED_SIGMA
from wzgrid.analysis.planes import AVERAGE, AVERAGE_WITHOUT_LCDM
from wzgrid.analysis.tables import model_label
from wzgrid.writeup.findings import extreme, rows_of

_NOTABLE_SIGMA = 1.0
_LEARNT = 0.1
"""Nats. Where the KL divergence is smaller, a band is the prior's."""


def _chance(probability: float) -> str:
    if not 0.005 < probability < 0.995:
        return "over 0.99" if probability > 0.5 else "under 0.01"
    return f"{probability:.2f}"


def _departure(single: pd.DataFrame) -> list[str]:
    lines = []
    if len(fair := single.dropna(subset="departure_sigma")):
        far = extreme(fair, "departure_sigma")
        sigma = f"{far.departure_sigma:.1f}σ" + " or more" * (far.departure_sigma >= RESOLVED_SIGMA)
        lines.append(
            f"Redshift by redshift, the clearest departure from w = −1 is in "
            f"{model_label(far.model)} at z = {far.z:g}, where w is "
            f"{'below' if far.p_phantom > 0.5 else 'above'} it at {sigma}. That makes no "
            "allowance for the search, and is not the significance of the model."
            if far.departure_sigma >= _NOTABLE_SIGMA
            else "At no redshift do the data put w clearly on one side of −1."
        )
    if unfair := [model for model in single["model"].unique() if model not in set(fair["model"])]:
        lines.append(
            f"In {', '.join(map(model_label, unfair))} the prior keeps w on one side of −1, so the "
            "side is no finding: judge by ln B and Δχ²."
        )
    return lines


def _average(band: pd.DataFrame, cross: pd.Series) -> list[str]:
    lines, subject = [], "In the average without ΛCDM"
    if len(learnt := band[band["kl_prior"] > _LEARNT]):
        tight = extreme(learnt, "sd", -1)
        lines.append(
            f"{subject}, w is best known at z = {tight.z:g}: {tight['mean']:.2f} ± {tight.sd:.2g}."
        )
    if len(fair := band[band["one_sided"] == 0]):
        peak = extreme(fair, "p_phantom")
        lines.append(
            f"{subject}, the probability that w is below −1 peaks at {_chance(peak.p_phantom)}, at "
            f"z = {peak.z:g}, where the prior gives {_chance(peak.prior_p_phantom)}."
        )
    if not cross.set_by_prior:
        where = f", first at z = {cross.z_q50:.2f} (68%: {cross.z_q16:.2f} to {cross.z_q84:.2f})"
        lines.append(
            f"{subject}, w crosses −1 with probability {_chance(cross.p_cross)}"
            f"{where * bool(cross.p_cross > 0.005)}. "
            f"The prior gives {_chance(cross.prior_p_cross)}."
        )
    return lines


def _settled_crossings(crossing: pd.DataFrame) -> list[str]:
    always = crossing[(crossing["set_by_prior"] == 1) & (crossing["prior_p_cross"] > 0.5)]
    names = ", ".join(map(model_label, always["model"]))
    return [f"In {names} the prior makes w cross −1, whatever the data."] * bool(names)


def shape_findings(bands: pd.DataFrame, crossing: pd.DataFrame, combination: str) -> list[str]:
    if (bands := rows_of(bands, combination=combination)).empty:
        return []
    # Where the config holds w fixed, the data have no say.
    free, crossing = bands[bands["sd"] > 0], rows_of(crossing, combination=combination)
    single = free[~free["model"].isin([AVERAGE, AVERAGE_WITHOUT_LCDM])]
    if single.empty:
        return []
    lines = _departure(single)
    if len(average := rows_of(free, model=AVERAGE_WITHOUT_LCDM)):
        lines += _average(average, rows_of(crossing, model=AVERAGE_WITHOUT_LCDM).iloc[0])
    return lines + _settled_crossings(crossing[crossing["model"].isin(single["model"])])
