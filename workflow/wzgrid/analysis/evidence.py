"""Bayes factors, and the other numbers that set a model against LCDM."""

from typing import Any

import numpy as np
import pandas as pd

from wzgrid.analysis.tables import FAILED, NO_FIT, OK, unfitted
from wzgrid.analysis.wilks import extra_parameters, wilks_sigma
from wzgrid.core.arrays import Array, batch_of_one
from wzgrid.cosmology.model import REFERENCE
from wzgrid.inference.cell import Cell, Failure
from wzgrid.inference.results import Checked, Results
from wzgrid.study.grid import Study
from wzgrid.study.spec import Importance

NO_REFERENCE = "LCDM failed, so there is no Bayes factor"
SPIKE_WIDTH, SPIKE_HEIGHT = 0.05, 0.25
"""A best fit has a spike if w moves by more than this height within one step of the tables' z."""
_JEFFREYS = ((5.0, "decisive"), (2.5, "significant"), (1.0, "slight"))
_CHECK_COLUMNS = [
    *("camb_shift", "camb_scatter", "camb_shift_err", "camb_tail_scatter"),
    *("camb_draws", "camb_effective_draws", "added_spectra"),
]
_COLUMNS = [
    *("model", "combination", "ln_z", "ln_bayes", "ln_bayes_err", "jeffreys", "ess"),
    *("camb_shift", "camb_scatter", "delta_chi2", "sigma", "delta_dic", "status", "warning"),
    *("ln_z_err", "ln_z_raw", "ln_z_raw_err", "ln_bayes_raw", "chi2", "chi2_spread"),
    *("misfit_sigma", "spike_width", "mean_ln_l", "occam_penalty"),
    *("pareto_k", "evaluations", "outside", "prior_volume", *_CHECK_COLUMNS[2:]),
    *("nodes", "parameters", "theory", "sampler", "failure"),
]
"""There even if every cell failed. A sampler's own diagnostics follow."""


def jeffreys(ln_bayes: float) -> str:
    """Table 2 of Hee et al."""
    grade = next((name for edge, name in _JEFFREYS if abs(ln_bayes) >= edge), None)
    return f"{grade} {'for' if ln_bayes > 0 else 'against'}" if grade else "none"


def model_probabilities(ln_bayes: Array, prior: Array) -> Array:
    odds = prior * np.exp(np.minimum(ln_bayes - ln_bayes[prior > 0].max(), 0))
    return odds / odds.sum()


def imprecision(study: Study, error: float) -> str:
    """Why an ln B with this error cannot be shown; empty if it can.

    PolyChord's error is set by its live points, and is reported as it is.
    """
    precision = study.check.precision
    if error <= precision or not isinstance(study.sampler, Importance):
        return ""
    return (
        f"ln B is good only to {error:.3f}, not to `precision` = {precision}. "
        "Raise importance.ess or check.draws."
    )


def spike_width(cell: Cell) -> float:
    """The least distance in z between two nodes of the best fit with a spike between; or NaN."""
    if not cell.prior.dark_energy.nodes:
        return np.nan
    history = cell.prior.history(batch_of_one(cell.best_fit))
    z = np.sort(np.append(history.kinks, 0.0))
    # On the outer side of each pair, since two nodes may coincide.
    before, after = (history.w(np.maximum(z + side, 0))[:, 0] for side in (-1e-9, 1e-9))
    widths = np.diff(z)
    spikes = (widths < SPIKE_WIDTH) & (np.abs(after[1:] - before[:-1]) > SPIKE_HEIGHT)
    return float(widths[spikes].min()) if spikes.any() else np.nan


def spike_warning(width: float) -> str:
    distance = f"{width:.3f}" if width >= 0.001 else "under 0.001"
    return f"the best fit is a spike between two nodes {distance} apart in z"


def _own_columns(found: Checked) -> dict[str, Any]:
    cell, shift = found.header, found.verdict.camb_shift
    mean_ln_l = cell.diagnostics["mean_ln_l"] + shift
    return {
        **cell.diagnostics,
        **{name: getattr(found.verdict, name) for name in _CHECK_COLUMNS},
        "ln_z": found.ln_z,
        "ln_z_err": found.ln_z_err,
        "ln_z_raw": cell.ln_z,
        "ln_z_raw_err": cell.ln_z_err,
        "chi2": cell.best_fit["chi2"] - 2 * shift,
        "spike_width": spike_width(cell),
        "mean_ln_l": mean_ln_l,
        "occam_penalty": mean_ln_l - found.ln_z,
        "nodes": cell.prior.dark_energy.nodes,
        "parameters": len(cell.prior.names),
        "theory": cell.settings["theory"],
        "sampler": cell.settings["sampler"],
    }


def _against(found: Checked, own: dict[str, Any], lcdm: dict[str, Any]) -> dict[str, Any]:
    """DIC = chi^2_best + 2 p_D, with p_D = <chi^2> - chi^2_best (Grandis et al. 2016)."""
    gain = {name: own[name] - lcdm[name] for name in ("ln_z", "ln_z_raw", "chi2", "mean_ln_l")}
    is_reference = found.spec.model == REFERENCE
    return {
        "ln_bayes": gain["ln_z"],
        "ln_bayes_err": 0.0 if is_reference else np.hypot(own["ln_z_err"], lcdm["ln_z_err"]),
        "ln_bayes_raw": gain["ln_z_raw"],
        "jeffreys": jeffreys(gain["ln_z"]),
        "delta_chi2": gain["chi2"],
        "sigma": wilks_sigma(gain["chi2"], extra_parameters(found.spec.prior)),
        "delta_dic": -4 * gain["mean_ln_l"] - gain["chi2"] + 0.0,
    }


def _row(study: Study, found: Checked | Failure, lcdm: Checked | Failure | None) -> dict[str, Any]:
    if isinstance(found, Failure):
        return {"status": FAILED, "failure": found.cause}
    row = _own_columns(found)
    if isinstance(lcdm, Checked):
        row |= _against(found, row, _own_columns(lcdm))
    if cause := imprecision(study, row.get("ln_bayes_err", row["ln_z_err"])):
        return {"status": FAILED, "failure": cause}
    warnings = [NO_REFERENCE] * isinstance(lcdm, Failure)
    if np.isfinite(width := row["spike_width"]):
        warnings.append(spike_warning(width))
    return row | {"status": OK, "warning": "; ".join(warnings)}


def evidence_table(study: Study) -> pd.DataFrame:
    """A row for each cell. That of a failed one holds no number."""
    results = Results(study)
    outcomes = {pair: results.outcome(*pair) for pair in study.cells}
    table = pd.DataFrame(
        {"model": model, "combination": combination}
        | _row(study, found, outcomes.get((REFERENCE, combination)))
        for (model, combination), found in outcomes.items()
    )
    table = table.reindex(columns=list(dict.fromkeys([*_COLUMNS, *table])))
    marked = table["combination"].isin(unfitted(table))
    others = table["warning"].astype(object).fillna("")
    return table.assign(
        jeffreys=table["jeffreys"].mask(marked),
        warning=others.mask(marked, (f"{NO_FIT}; " + others).str.removesuffix("; ")),
    )
