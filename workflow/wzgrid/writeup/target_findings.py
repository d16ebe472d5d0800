"""What the tables of the named targets say."""

from collections.abc import Callable, Iterator

import pandas as pd

from wzgrid.analysis.planes import AVERAGE_WITHOUT_LCDM
from wzgrid.analysis.sensitivity import BASELINE, IMPOSSIBLE, MODEL_PRIOR, UNCHANGED
from wzgrid.analysis.tables import combination_label, model_label, read_table, with_error
from wzgrid.cosmology.model import REFERENCE
from wzgrid.study.data_pairs import shared_basis, tension_pairs
from wzgrid.study.grid import Study
from wzgrid.writeup.document import Block
from wzgrid.writeup.findings import extreme, rows_of
from wzgrid.writeup.printed import Row

_NOTABLE_CUT = 0.01


def _models(study: Study, names: pd.Series) -> str:
    return ", ".join(model_label(study, name) for name in names.unique())


def _remarks(study: Study, rows: pd.DataFrame) -> str:
    """The models that have no number, and the mark of data that no model fits."""
    failed, warnings = rows.dropna(subset="failure"), rows["warning"].dropna().unique()
    missing = f" A result is missing for {_models(study, failed['model'])}: the table says why."
    missing *= len(failed) > 0
    return missing + "".join(f" Beware: {warning} these data." for warning in warnings)


def _evidence_ratios(row: pd.Series) -> str:
    return f"ln R = {row.ln_r:+z.2f}, ln S = {row.ln_suspiciousness:+z.2f}"


def _pair_finding(study: Study, rows: pd.DataFrame) -> str:
    """The tension in the first model that has one, and the least in any."""
    if (rows := rows.dropna(subset="ln_r")).empty:
        return "no result."
    if (found := rows.dropna(subset="sigma")).empty:
        own = rows.iloc[0]
        return (
            f"{_evidence_ratios(own)} in {model_label(study, own.model)}. There is no σ, since "
            f"the shared dimensionality, {own.dimensions:z.2f} ± {own.dimensions_err:.2f}, is too "
            "small or noisy."
        )
    own, least = found.iloc[0], extreme(found, "sigma", -1)
    line = f"{own.sigma:.1f}σ in {model_label(study, own.model)} ({_evidence_ratios(own)})"
    if least.model != own.model:
        line += f", and least in {model_label(study, least.model)}, at {least.sigma:.1f}σ"
    if len(lacking := rows[rows["sigma"].isna()]):
        ratios = (
            f"{model_label(study, str(x.model))} (ln R = {x.ln_r:+z.2f})"
            for x in lacking.itertuples()
        )
        line += f". The shared dimensionality is too small or noisy for a σ in {', '.join(ratios)}"
    return f"{line}."


def tension(study: Study) -> Iterator[Block]:
    lines = []
    for sides, rows in read_table(study, "tension").groupby(["first", "second"], sort=False):
        first, second = (combination_label(study, str(side)) for side in sides)
        lines.append(
            f"Between {first} and {second}: {_pair_finding(study, rows)}{_remarks(study, rows)}"
        )
    yield lines
    if any(shared_basis(study, pair).has_recombination for pair in tension_pairs(study)):
        yield (
            "Both sides of a pair have the priors of their joint. Where those are on the physical "
            "densities they bound the sound horizon, so BAO alone then constrain H0."
        )


def calibration(study: Study) -> Iterator[Block]:
    deviations, lines = read_table(study, "false_alarm_deviation"), []
    for combination, rows in read_table(study, "false_alarm").groupby("combination", sort=False):
        line = f"On {combination_label(study, str(combination))}"
        if (found := rows.dropna(subset="p_value")).empty:
            lines.append(f"{line}, no mocks were analysed.{_remarks(study, rows)}")
            continue
        rare = extreme(found, "p_value", -1)
        line += (
            f", the Bayes factor that is rarest among {rare.n_mocks:.0f} simulations of ΛCDM is "
            f"that of {model_label(study, rare.model)}: "
            f"p = {with_error(rare.p_value, rare.p_value_err)}, "
            "with no allowance for the choice of model."
        )
        for row in rows_of(deviations, combination=str(combination)).itertuples():
            line += (
                f" The mean w(z) without ΛCDM gets {row.max_deviation:.1f} standard deviations "
                f"from −1, at z = {row.z:g}, and in half of the simulations {row.null_median:.1f} "
                "or more. Allowing for the prior and for a search over all redshifts, "
                f"p = {with_error(row.p_value, row.p_value_err)}."
            )
        lines.append(line + _remarks(study, rows))
    yield lines


def _varied_factor(row: Row) -> str:
    text = f"{row.ln_bayes:+z.2f} with {row.variation if pd.isna(row.prior) else row.prior}"
    if row.posterior_cut > _NOTABLE_CUT:
        text += f", which cuts off {row.posterior_cut:.0%} of the posterior"
    return text


def _moved_factors(study: Study, rows: pd.DataFrame) -> Iterator[str]:
    """Each model's ln B under each prior that was run for it, and the priors that could not be."""
    own = (rows["variation"] != BASELINE) & ~rows["variation"].str.startswith(MODEL_PRIOR)
    varied = rows[own & (rows["method"] != UNCHANGED)].dropna(subset="ln_bayes_change")
    for model, found in varied.groupby("model", sort=False):
        usual = (found["ln_bayes"] - found["ln_bayes_change"]).iloc[0]
        others = "; ".join(map(_varied_factor, found.itertuples()))
        yield f"{model_label(study, str(model))}: ln B = {usual:+z.2f} becomes {others}."
    for row in rows_of(rows, method=IMPOSSIBLE).itertuples():
        name = model_label(study, str(row.model))
        yield f"{name} cannot take the variation “{row.variation}”. {row.failure}"
    if len(rest := rows[~rows["model"].isin([REFERENCE, *varied["model"]])]):
        yield f"No other prior on its parameters gave a result for {_models(study, rest['model'])}."


def _moved_band(bands: pd.DataFrame) -> str:
    baseline = rows_of(bands, variation=BASELINE).set_index("z")["mean"]
    bands = bands.assign(by=(bands["mean"] - bands["z"].map(baseline)).abs())
    if not (bands["by"] > 0).any():
        return ""
    far = extreme(bands, "by")
    return (
        f" The mean w(z) without ΛCDM moves by at most {max(far.by, 0.01):.2f}, at "
        f"z = {far.z:g} with {far.variation}."
    )


def sensitivity(study: Study) -> Iterator[Block]:
    averages = rows_of(read_table(study, "sensitivity_bands"), model=AVERAGE_WITHOUT_LCDM)
    for combination, rows in read_table(study, "sensitivity").groupby("combination", sort=False):
        yield f"On {combination_label(study, str(combination))}:"
        yield list(_moved_factors(study, rows))
        line = ""
        if len(odds := rows_of(rows, model=REFERENCE)["probability"].dropna()):
            line = (
                "Over all the priors tried, those on the models too, the probability of ΛCDM "
                f"runs from {odds.min():.3f} to {odds.max():.3f}."
            )
        band = rows_of(averages, combination=str(combination))
        yield (
            line + _moved_band(band) + _remarks(study, rows[rows["method"] != IMPOSSIBLE])
        ).strip()


SECTIONS: dict[str, tuple[str, Callable[[Study], Iterator[Block]]]] = {
    "tension": ("Tension between data sets", tension),
    "calibration": ("False alarms", calibration),
    "sensitivity": ("Sensitivity to the prior", sensitivity),
}
