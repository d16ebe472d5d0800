"""What the tables of the named targets say."""

from collections.abc import Callable
from typing import Any

from wzgrid.analysis.planes import AVERAGE_WITHOUT_LCDM
from wzgrid.analysis.tables import combination_label, model_label, with_error
from wzgrid.cosmology.model import REFERENCE
from wzgrid.writeup.findings import Tables, extreme, rows_of


def tension(tables: Tables, outline: dict[str, Any]) -> list[str]:
    lines = []
    for pair, rows in tables["tension"].groupby(["first", "second"], sort=False):
        first, second = (combination_label(outline, side) for side in pair)
        if (rows := rows.dropna(subset="sigma")).empty:
            lines.append(f"{first} and {second} constrain nothing in common.")
            continue
        own, least = rows.iloc[0], extreme(rows, "sigma", -1)
        line = (
            f"Between {first} and {second}: {own.sigma:.1f}σ in {model_label(own.model)} "
            f"(ln R = {own.ln_r:+.2f}, ln S = {own.ln_suspiciousness:+.2f})"
        )
        eased = f", and least in {least.model}, at {least.sigma:.1f}σ"
        lines.append(line + eased * (least.model != own.model) + ".")
    return lines or ["The study has no pair of data sets to compare."]


def calibration(tables: Tables, outline: dict[str, Any]) -> list[str]:
    alarms, lines = tables["false_alarm"], []
    for combination, rows in alarms[alarms["model"] != REFERENCE].groupby(
        "combination", sort=False
    ):
        rare = extreme(rows, "p_value", -1)
        line = (
            f"On {combination_label(outline, combination)}, the Bayes factor that is rarest among "
            f"{rare.n_mocks} simulations of ΛCDM is that of {model_label(rare.model)}: "
            f"p = {with_error(rare.p_value, rare.p_value_err)}, with no allowance for the "
            "choice of model."
        )
        for row in rows_of(tables["false_alarm_deviation"], combination=combination).itertuples():
            line += (
                f" The mean w(z) without ΛCDM gets {row.max_deviation:.1f} standard deviations "
                f"from −1, at z = {row.z:g}. Allowing for a search over all redshifts, "
                f"p = {with_error(row.p_value, row.p_value_err)}."
            )
        lines.append(line)
    return lines or ["The study has no model to test against ΛCDM."]


def sensitivity(tables: Tables, outline: dict[str, Any]) -> list[str]:
    lines = []
    for combination, rows in tables["sensitivity"].groupby("combination", sort=False):
        moved = extreme(rows.assign(shift=rows["ln_bayes_change"].abs()), "shift")
        odds = rows_of(rows, model=REFERENCE)["probability"]
        line = f"On {combination_label(outline, combination)}, "
        if moved["shift"]:
            line += (
                f"ln B moves most for {moved.model} with {moved.variation}: by "
                f"{moved.ln_bayes_change:+.2f}, to {moved.ln_bayes:+.2f}. "
            )
        else:
            line += "no Bayes factor moves. "
        line += f"The probability of ΛCDM runs from {odds.min():.2f} to {odds.max():.2f}."
        bands = rows_of(
            tables["sensitivity_bands"], combination=combination, model=AVERAGE_WITHOUT_LCDM
        )
        if len(bands):
            baseline = rows_of(bands, variation="baseline").set_index("z")["mean"]
            far = extreme(bands.assign(by=(bands["mean"] - bands["z"].map(baseline)).abs()), "by")
            line += (
                f" The mean w(z) without ΛCDM moves by at most {far.by:.2f}, at z = {far.z:g} with "
                f"{far.variation}."
            )
        lines.append(line)
    return lines


SECTIONS: dict[str, tuple[str, Callable[[Tables, dict[str, Any]], list[str]]]] = {
    "tension": ("Tension between data sets", tension),
    "calibration": ("False alarms", calibration),
    "sensitivity": ("Sensitivity to the prior", sensitivity),
}
