"""How Bayes factors and bands move with the priors."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from wzgrid.analysis.bands import band_columns
from wzgrid.analysis.evidence import QUANTILES, checked_evidences, require_precision
from wzgrid.analysis.marginals import Marginals, Plane
from wzgrid.analysis.planes import AVERAGE
from wzgrid.analysis.reconstruct import average_shares, with_averages
from wzgrid.analysis.tables import write_csv
from wzgrid.cosmology.model import REFERENCE
from wzgrid.inference.cell import Cell
from wzgrid.models import internal_nodes


@dataclass(frozen=True)
class _Result:
    method: str
    ln_z: float
    ln_z_err: float
    marginals: Marginals


def model_priors(
    models: list[str], own: dict[str, dict[str, float]]
) -> dict[str, dict[str, float]]:
    """Two built-in priors over models, and the user's."""

    def parameters(model: str) -> int:
        nodes = internal_nodes(model)
        return {REFERENCE: 0, "wCDM": 1}.get(model, 2 + 2 * (nodes or 0))

    return {
        "half on LCDM": {m: max(len(models) - 1.0, 1.0) if m == REFERENCE else 1.0 for m in models},
        "halved per parameter": {m: 0.5 ** parameters(m) for m in models},
    } | {name: {m: weights.get(m, 1) for m in models} for name, weights in own.items()}


def _tables(
    plane: Plane, results: dict[str, _Result], prior: dict[str, float]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    reference = results[REFERENCE]
    ln_bayes = {model: result.ln_z - reference.ln_z for model, result in results.items()}
    errors = [
        np.hypot(r.ln_z_err, reference.ln_z_err) * (r is not reference) for r in results.values()
    ]
    evidence = pd.DataFrame(
        {
            "method": [result.method for result in results.values()],
            "model": list(results),
            "ln_bayes": list(ln_bayes.values()),
            "ln_bayes_err": errors,
            "probability": average_shares(ln_bayes, prior)[AVERAGE],
        }
    )
    marginals = with_averages({m: r.marginals for m, r in results.items()}, ln_bayes, prior)
    bands = pd.concat(
        pd.DataFrame(band_columns(plane, one)).assign(model=model)
        for model, one in marginals.items()
    )
    return evidence, bands[["model", "z", "mean", "sd", *QUANTILES]]


def tabulate_sensitivity(
    settings: dict[str, Any], cells: list[str], table: str, bands: str
) -> None:
    """`settings["variations"]` gives each variation's label, cells and checks."""
    plane = Plane.covering(
        [Cell.read(path, samples=False).prior for path in cells], settings["z_max"]
    )
    found: dict[str, dict[str, dict[str, _Result]]] = {}
    for variation in settings["variations"]:
        checked = checked_evidences(variation["cells"], variation["checks"])
        checked = checked.set_index(["model", "combination"])
        for cell in map(Cell.read, variation["cells"]):
            row = checked.loc[cell.model, cell.combination]
            method = "reweighted" if cell.diagnostics.get("reweighted") else "sampled"
            marginals = Marginals.of(plane, cell.prior, cell.points(), cell.weights)
            results = found.setdefault(cell.combination, {}).setdefault(variation["label"], {})
            results[cell.model] = _Result(method, row["ln_z"], row["ln_z_err"], marginals)

    evidence_tables: list[pd.DataFrame] = []
    band_tables: list[pd.DataFrame] = []
    others = model_priors(settings["outline"]["models"], settings["model_priors"])
    for combination, by_label in found.items():
        baseline, usual = by_label["baseline"], settings["model_prior"]
        same = {model: replace(result, method="unchanged") for model, result in baseline.items()}
        cases = [(label, same | results, usual) for label, results in by_label.items()]
        reweighted = {model: replace(result, method="reweighted") for model, result in same.items()}
        cases += [(f"model prior: {name}", reweighted, prior) for name, prior in others.items()]
        first = _tables(plane, baseline, usual)[0]["ln_bayes"]
        for label, results, prior in cases:
            evidence, band = _tables(plane, results, prior)
            evidence.insert(4, "ln_bayes_change", evidence["ln_bayes"] - first)
            for part, tables in ((evidence, evidence_tables), (band, band_tables)):
                part.insert(part.columns.get_loc("model") + 1, "combination", combination)
                part.insert(0, "variation", label)
                tables.append(part)
    evidence = pd.concat(evidence_tables)
    require_precision(evidence, settings["precision"])
    write_csv(table, evidence, settings["outline"])
    write_csv(bands, pd.concat(band_tables), settings["outline"])
