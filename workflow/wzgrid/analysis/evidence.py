"""Bayes factors and parameter constraints."""

from typing import Any

import numpy as np
import pandas as pd

from wzgrid.analysis.tables import (
    combination_label,
    escape_latex,
    escape_markdown,
    markdown_table,
    read_csv,
    write_csv,
)
from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError
from wzgrid.core.files import write_text
from wzgrid.cosmology.model import REFERENCE
from wzgrid.inference.cell import Cell

QUANTILES = {"q025": 0.025, "q16": 0.16, "q50": 0.5, "q84": 0.84, "q975": 0.975}
_JEFFREYS = ((5.0, "decisive"), (2.5, "significant"), (1.0, "slight"))
_CHECK_COLUMNS = ["camb_shift", "camb_shift_err", "camb_scatter"]
_FIRST_COLUMNS = ["model", "combination", "ln_z", "ln_bayes", "ln_bayes_err", "jeffreys", "ess"]


def jeffreys(ln_bayes: float) -> str:
    """The paper's Table 2."""
    grade = next((name for edge, name in _JEFFREYS if abs(ln_bayes) >= edge), None)
    return f"{grade} {'for' if ln_bayes > 0 else 'against'}" if grade else "none"


def model_probabilities(ln_bayes: Array, prior: Array) -> Array:
    odds = prior * np.exp(np.minimum(ln_bayes - ln_bayes[prior > 0].max(), 0))
    return odds / odds.sum()


def _row(cell: Cell) -> dict[str, Any]:
    return {
        "model": cell.model,
        "combination": cell.combination,
        "ln_z_raw": cell.ln_z,
        "ln_z_raw_err": cell.ln_z_err,
        "chi2": cell.best_fit["chi2"],
        **cell.diagnostics,
        "nodes": cell.prior.nodes,
        "parameters": len(cell.prior.names),
        "theory": cell.settings["theory"],
        "sampler": cell.settings["sampler"],
    }


def checked_evidences(cells: list[str], checks: list[str]) -> pd.DataFrame:
    """Each cell's ln Z with the CAMB check's shift and error."""
    table = pd.DataFrame([_row(Cell.read(path, samples=False)) for path in cells])
    if checks:
        table = table.merge(pd.concat(map(read_csv, checks)), "left", ["model", "combination"])
    else:
        table[_CHECK_COLUMNS] = 0.0
    table["ln_z"] = table["ln_z_raw"] + table["camb_shift"]
    table["ln_z_err"] = np.hypot(table["ln_z_raw_err"], table["camb_shift_err"])
    table["mean_ln_l"] += table["camb_shift"]
    table["chi2"] -= 2 * table["camb_shift"]
    table["occam_penalty"] = table["mean_ln_l"] - table["ln_z"]
    return table


def require_precision(table: pd.DataFrame, precision: float) -> None:
    for row in table[~(table["ln_bayes_err"] <= precision)].itertuples():
        raise WzgridError(
            f"ln B for {row.model} on {row.combination} is good only to {row.ln_bayes_err:.3f}, "
            f"not to `precision` = {precision}. Raise importance.ess or check.draws."
        )


def evidence_table(cells: list[str], checks: list[str], precision: float) -> pd.DataFrame:
    table = checked_evidences(cells, checks)
    is_reference = table["model"] == REFERENCE
    reference = table[is_reference].set_index("combination").loc[table["combination"]]
    for name, column in (
        ("ln_bayes", "ln_z"),
        ("ln_bayes_raw", "ln_z_raw"),
        ("delta_chi2", "chi2"),
    ):
        table[name] = table[column] - reference[column].to_numpy()
    errors = np.hypot(table["ln_z_err"], reference["ln_z_err"].to_numpy())
    table["ln_bayes_err"] = errors.where(~is_reference, 0.0)
    table["jeffreys"] = table["ln_bayes"].map(jeffreys)
    # PolyChord's error is set by its live points, and is reported as it is.
    require_precision(table[table["sampler"] == "importance"], precision)
    first = _FIRST_COLUMNS + ["camb_shift", "camb_scatter", "delta_chi2"]
    return table[first + [column for column in table if column not in first]]


def bayes_grid(table: pd.DataFrame, outline: dict[str, Any], entry: str) -> list[list[str]]:
    """A row a combination: its label, then `entry` filled in for each model but LCDM."""
    rows = table[table["model"] != REFERENCE].groupby("combination", sort=False)
    return [
        [combination_label(outline, str(name))]
        + [entry.format(**row) for row in group.to_dict("records")]
        for name, group in rows
    ]


def bayes_markdown(table: pd.DataFrame, outline: dict[str, Any]) -> str:
    entry = "{ln_bayes:+.2f} ± {ln_bayes_err:.2f} ({jeffreys}), Δχ² {delta_chi2:.1f}"
    rows = [[escape_markdown(label), *rest] for label, *rest in bayes_grid(table, outline, entry)]
    return markdown_table(["Data", *outline["models"][1:]], rows)


def _bayes_latex(table: pd.DataFrame, outline: dict[str, Any]) -> str:
    entry = r"${ln_bayes:+.2f} \pm {ln_bayes_err:.2f}$ ({jeffreys})"
    models = outline["models"][1:]
    rows = [[escape_latex(label), *rest] for label, *rest in bayes_grid(table, outline, entry)]
    header, *body = (" & ".join(cells) + r" \\" for cells in [["Data", *models], *rows])
    lines = [rf"\begin{{tabular}}{{l{'c' * len(models)}}}", r"\hline", header, r"\hline", *body]
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])


def tabulate_evidences(
    settings: dict[str, Any],
    cells: list[str],
    checks: list[str],
    csv: str,
    markdown: str,
    latex: str,
) -> None:
    outline = settings["outline"]
    table = evidence_table(cells, checks, settings["precision"])
    write_csv(csv, table, outline)
    title = "ln B against LCDM with its 1σ error, Jeffreys verdict and best-fit Δχ².\n\n"
    write_text(markdown, title + bayes_markdown(table, outline))
    write_text(latex, _bayes_latex(table, outline))


def weighted_quantiles(values: Array, weights: Array, levels: list[float]) -> Array:
    order = np.argsort(values)
    cumulative = np.cumsum(weights[order])
    return np.interp(levels, (cumulative - weights[order] / 2) / cumulative[-1], values[order])


def shown_parameters(cell: Cell) -> list[str]:
    """The columns of a cell that vary and mean something physical."""
    positions = (f"u{i + 1}" for i in range(cell.prior.nodes or 0))
    hidden = {"log_like", *cell.prior.fixed, *positions}
    return [name for name in cell.samples if name not in hidden]


def tabulate_parameters(settings: dict[str, Any], cells: list[str], table: str) -> None:
    rows = []
    for cell in map(Cell.read, cells):
        for name in shown_parameters(cell):
            values = cell.samples[name].astype(float)
            mean = cell.weights @ values
            levels = weighted_quantiles(values, cell.weights, list(QUANTILES.values()))
            rows.append(
                {"model": cell.model, "combination": cell.combination, "parameter": name}
                | {"mean": mean, "sd": np.sqrt(cell.weights @ (values - mean) ** 2)}
                | dict(zip(QUANTILES, levels, strict=True))
                | {"best_fit": cell.best_fit[name]}
            )
    write_csv(table, pd.DataFrame(rows), settings["outline"])
