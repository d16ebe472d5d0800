"""What the tables of the default target say."""

from collections.abc import Iterator
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from wzgrid.analysis.claims import STATEMENTS
from wzgrid.analysis.evidence import model_probabilities
from wzgrid.analysis.planes import AVERAGE_WITHOUT_LCDM
from wzgrid.analysis.tables import combination_label, model_label, with_error
from wzgrid.cosmology.model import REFERENCE
from wzgrid.writeup.document import Block, Grid, Heading

Tables = dict[str, pd.DataFrame]
_RESOLVED = 0.4999
"""The samples resolve no tail thinner than this leaves."""
_NO_FIT = 5


def rows_of(table: pd.DataFrame, **wanted: str) -> pd.DataFrame:
    return table[np.all([table[column] == value for column, value in wanted.items()], axis=0)]


def extreme(table: pd.DataFrame, column: str, sign: int = 1) -> pd.Series:
    """The row with the largest value, or with a sign of -1 the smallest."""
    return table.iloc[(sign * table[column]).argmax()]


def _factor(row: Any) -> str:
    return f"{row.ln_bayes:+z.2f} ± {max(row.ln_bayes_err, 0.01):.2f}"


def _chance(probability: float) -> str:
    return "over 0.99" if probability > 0.995 else f"{probability:.2f}"


def _verdict(evidences: pd.DataFrame) -> str:
    best = extreme(evidences[evidences["model"] != REFERENCE], "ln_bayes")
    factor = f"ln B = {_factor(best)}"
    if best.jeffreys == "none":
        return f"The data do not choose between ΛCDM and its best rival, {best.model} ({factor})."
    grade = f"{factor}, {best.jeffreys.split()[0]} on the Jeffreys scale"
    if best.ln_bayes > 0:
        return f"{best.model} is favoured over ΛCDM ({grade})."
    return f"ΛCDM is favoured over every other model. The closest is {best.model} ({grade})."


def _shape(tables: Tables, combination: str) -> list[str]:
    bands = rows_of(tables["bands"], combination=combination)
    single = bands[bands["model"].isin(tables["kl"]["model"])]
    # Where the config holds w fixed, the data have no say.
    single = single[single["sd"] > 1e-6]
    if single.empty:
        return []
    # By tail probability: the level of equal density is mere noise where a posterior is flat.
    far = extreme(single.assign(tail=(single["p_phantom"] - 0.5).abs()), "tail")
    sigma = NormalDist().inv_cdf(0.5 + min(far["tail"], _RESOLVED))
    distance = f"{sigma:.1f}σ" + (" or more" if far["tail"] >= _RESOLVED else "")
    lines = [
        f"The clearest departure from w = −1 is in {far.model} at z = {far.z:g}, where w is "
        f"{'below' if far.p_phantom > 0.5 else 'above'} it at {distance}, with no allowance "
        "for the search."
    ]
    average = rows_of(bands, model=AVERAGE_WITHOUT_LCDM)
    if (average["sd"] > 1e-6).any():
        tight = extreme(average[average["sd"] > 1e-6], "sd", -1)
        phantom = extreme(average, "p_phantom")
        cross = rows_of(tables["crossing"], model=AVERAGE_WITHOUT_LCDM, combination=combination)
        cross = cross.iloc[0]
        where = f", first at z = {cross.z_q50:.2f} (68%: {cross.z_q16:.2f} to {cross.z_q84:.2f})"
        lines += [
            f"In the average without ΛCDM, w is best known at z = {tight.z:g}: "
            f"{tight['mean']:.2f} ± {tight.sd:.2f}. The probability that w is below −1 "
            f"peaks at {_chance(phantom.p_phantom)}, at z = {phantom.z:g}.",
            f"In that average w crosses −1 with probability {_chance(cross.p_cross)}"
            f"{where if cross.p_cross else ''}.",
        ]
    return lines


def combination_findings(
    tables: Tables, settings: dict[str, Any], combination: str
) -> Iterator[Block]:
    yield Heading(combination_label(settings["outline"], combination))
    rows = rows_of(tables["evidences"], combination=combination)
    if (misfit := rows.get("misfit_sigma", pd.Series()).min()) > _NO_FIT:
        yield (
            f"No model fits these data: the best misses them by {misfit:.0f}σ. Check their units, "
            "and run snakemake tension, before you read anything into the numbers below."
        )
    if len(rows) == 1:
        only = rows.iloc[0]
        yield f"ΛCDM, the only model, has ln Z = {with_error(only.ln_z, only.ln_z_err)}."
        return
    prior = rows["model"].map(settings["model_prior"]).to_numpy()
    shares = model_probabilities(rows["ln_bayes"].to_numpy(), prior)
    yield _verdict(rows)
    yield Grid(
        ["Model", "ln B", "Jeffreys scale", "Best-fit Δχ²", "Probability"],
        [
            [
                model_label(row.model),
                _factor(row) if row.model != REFERENCE else "0",
                row.jeffreys if row.model != REFERENCE else "",
                f"{row.delta_chi2:z.1f}",
                f"{share:.3f}",
            ]
            for row, share in zip(rows.itertuples(), shares, strict=True)
        ],
    )
    yield _shape(tables, combination)


def grid_findings(tables: Tables, settings: dict[str, Any]) -> Iterator[Block]:
    outline, evidences = settings["outline"], tables["evidences"]
    rivals = evidences[evidences["model"] != REFERENCE]
    lines = []
    if len(rivals) and len(outline["combinations"]) > 1:
        sides = [rivals["jeffreys"].str.endswith(side).sum() for side in ("for", "against")]
        best = extreme(rivals, "ln_bayes")
        gain = extreme(rows_of(tables["kl"], model=settings["model"]), "kl_prior")
        lines += [
            f"Of {len(rivals)} Bayes factors, {sides[0]} favour the model, {sides[1]} favour ΛCDM "
            f"and {len(rivals) - sum(sides)} favour neither. The highest is "
            f"{best.ln_bayes:+.2f}, for {best.model} on "
            f"{combination_label(outline, best.combination)}.",
            f"{gain.model} learns most about w(z), {gain.kl_prior:.2f} nats, from "
            f"{combination_label(outline, gain.combination)}.",
        ]
    quality = (
        f"Errors on ln Z are at most {evidences['ln_z_err'].max():.3f}, and the smallest effective "
        f"sample size is {evidences['ess'].min():,.0f}."
    )
    if (evidences["theory"] == "emulator").any():
        quality += (
            f" Against CAMB, ln L scatters by at most {evidences['camb_scatter'].max():.2g}, and "
            f"ln Z was corrected by at most {evidences['camb_shift'].abs().max():.2g}."
        )
    yield Heading("The whole grid")
    yield [*lines, quality]


def paper_findings(table: pd.DataFrame) -> Iterator[Block]:
    def worst(quantity: str, column: str = "difference") -> str:
        return f"{rows_of(table, quantity=quantity)[column].abs().max():.2f}"

    yield Heading("Beside Hee et al.")
    error = rows_of(table, quantity="ln_bayes")["paper_err"].max()
    text = (
        f"Our Bayes factors differ from the paper's (± {error}) by at most {worst('ln_bayes')}, "
        f"our KL divergences from the prior by {worst('kl_prior')} nats, and those from a flat "
        f"plane by {worst('kl_flat')} nats."
    )
    if table["truncated"].notna().any():
        text += (
            " Under the BAO-truncated prior, which the paper appears to have used, the first two "
            f"become {worst('ln_bayes', 'truncated_difference')} and "
            f"{worst('kl_prior', 'truncated_difference')}."
        )
    yield text
    claims = []
    for row in table[table["quantity"].isin(STATEMENTS)].itertuples():
        verdict = "reproduced" if row.reproduced == "yes" else "not reproduced"
        if isinstance(row.truncated_reproduced, str) and row.truncated_reproduced != row.reproduced:
            verdict += " (the reverse under the BAO-truncated prior)"
        claims.append(f"{STATEMENTS[row.quantity]}: {verdict}.")
    yield claims
