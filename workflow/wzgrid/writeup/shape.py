"""What the data say of the shape of w(z), apart from what the priors say."""

import pandas as pd

from wzgrid.analysis.bands import RESOLVED_SIGMA, SETTLED
from wzgrid.analysis.planes import AVERAGE_WITHOUT_LCDM
from wzgrid.analysis.tables import model_label
from wzgrid.cosmology.model import REFERENCE
from wzgrid.study.grid import Study
from wzgrid.writeup.findings import extreme, rows_of
from wzgrid.writeup.printed import chance, two_digits_of

_NOTABLE_SIGMA = 1.0
_LEARNT = 0.1
"""Nats. Where the KL divergence is smaller, a band is the prior's."""
_NEAR_PEAK = 0.98


def _departure(study: Study, single: pd.DataFrame, led_by_prior: set[str]) -> list[str]:
    lines, fair = [], single.dropna(subset="departure_sigma")
    if (fair["departure_sigma"] >= _NOTABLE_SIGMA).any():
        far = extreme(fair, "departure_sigma")
        sigma = f"{far.departure_sigma:.1f}σ" + (
            " or more" if far.departure_sigma >= RESOLVED_SIGMA else ""
        )
        lines.append(
            f"Redshift by redshift, the clearest departure from w = −1 is in "
            f"{model_label(study, far.model)} at z = {far.z:g}, where w is "
            f"{'below' if far.p_phantom > 0.5 else 'above'} it at {sigma}. That makes no "
            "allowance for the search, and is not the significance of the model."
        )
    elif set(fair["model"]) - led_by_prior:
        lines.append("At no redshift do the data put w clearly on one side of −1.")
    if unfair := [model for model in single["model"].unique() if model not in set(fair["model"])]:
        names = ", ".join(model_label(study, model) for model in unfair)
        lines.append(
            f"In {names} the prior keeps w away from −1 or on one "
            "side of it, so the side is no finding: judge by ln B and Δχ²."
        )
    return lines


def _history(subject: str, band: pd.DataFrame, cross: pd.Series) -> list[str]:
    lines, fair = [], band[band["one_sided"] == 0]
    if len(learnt := fair[fair["kl_prior"] > _LEARNT]):
        # Not where the band is narrowest, since a formula may pin w there.
        most = learnt[learnt["kl_prior"] > _NEAR_PEAK * learnt["kl_prior"].max()].iloc[0]
        mean, sd = (f"{x:.{two_digits_of(most.sd)}f}" for x in (most["mean"], most.sd))
        lines.append(f"{subject}, the data say most about w at z = {most.z:g}: {mean} ± {sd}.")
    if len(fair):
        peak = extreme(fair, "p_phantom")
        lines.append(
            f"{subject}, the probability that w is below −1 is highest at z = {peak.z:g}: "
            f"{chance(peak.p_phantom)}, where the prior gives {chance(peak.prior_p_phantom)}."
        )
    if not cross.set_by_prior:
        where = f", first at z = {cross.z_q50:.2f} (68%: {cross.z_q16:.2f} to {cross.z_q84:.2f})"
        lines.append(
            f"{subject}, w crosses −1 with probability {chance(cross.p_cross)}"
            f"{where * bool(cross.p_cross > 0.005)}. "
            f"The prior gives {chance(cross.prior_p_cross)}."
        )
    return lines


def shape_findings(
    study: Study,
    bands: pd.DataFrame,
    crossing: pd.DataFrame,
    ln_z: dict[str, float],
    combination: str,
    led_by_prior: set[str],
) -> list[str]:
    """Of the average without LCDM or, if priors would speak in that, of the likeliest model.

    No value of w is quoted from the models in `led_by_prior`.
    """
    bands, crossing = (rows_of(table, combination=combination) for table in (bands, crossing))
    # Where the config holds w fixed, the data have no say.
    free = bands[bands["sd"] > 0]
    if (single := free[free["model"].isin(ln_z)]).empty:
        return []
    models, crossings = list(single["model"].unique()), crossing.set_index("model")
    forced = [model for model in models if crossings["prior_p_cross"][model] > SETTLED]
    lines = []
    if measured := [model for model in models if model not in led_by_prior]:
        subject = max(measured, key=ln_z.__getitem__)
        name = model_label(study, subject)
        if len(models) > 1:
            name += ", the likeliest model whose w the data set"
            all_measured = len(measured) == len(ln_z.keys() - {REFERENCE})
            if all_measured and not forced and AVERAGE_WITHOUT_LCDM in crossings.index:
                subject, name = AVERAGE_WITHOUT_LCDM, "the average without ΛCDM"
        lines = _history(f"In {name}", rows_of(free, model=subject), crossings.loc[subject])
    if forced:
        names = ", ".join(model_label(study, model) for model in forced)
        lines.append(f"In {names} the prior makes w cross −1, whatever the data.")
    return _departure(study, single, led_by_prior) + lines
