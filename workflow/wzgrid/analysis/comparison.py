"""The paper's published numbers beside ours, under our prior and the BAO-truncated one."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import yaml

from wzgrid.analysis.claims import judge
from wzgrid.analysis.divergence import from_prior
from wzgrid.analysis.marginals import Marginals, Plane, equally_weighted
from wzgrid.analysis.reconstruct import cells_by_combination, with_averages
from wzgrid.analysis.tables import read_csv, write_csv
from wzgrid.analysis.truncation import Truncation
from wzgrid.core.arrays import Array
from wzgrid.core.files import StrPath
from wzgrid.core.paths import ROOT, SHIPPED_EMULATOR
from wzgrid.cosmology.model import REFERENCE
from wzgrid.data.dataset import DataSet
from wzgrid.inference.cell import Cell
from wzgrid.study.paper import ALL_DATA, KL_MODEL, MODELS
from wzgrid.theory.emulator import Emulator

Row = dict[str, Any]
COLUMNS = [
    *("quantity", "model", "combination", "letters", "paper", "paper_err"),
    *("ours", "ours_err", "difference", "truncated", "truncated_err", "truncated_difference"),
    *("reproduced", "truncated_reproduced", "rule"),
]
_DRAWS = 2**16


def published() -> dict[str, Any]:
    return yaml.safe_load((ROOT / "resources" / "paper.yaml").read_text(encoding="utf-8"))


class _Comparison:
    def __init__(
        self,
        settings: dict[str, Any],
        cells: list[str],
        tables: list[str],
        truncating: tuple[DataSet, Emulator] | None,
    ) -> None:
        self._paper, self._names = published(), settings["letters"]
        self._grid = cells_by_combination(cells)
        self._evidences, self._kl, self._bands = (
            read_csv(path).set_index(["model", "combination"]).sort_index() for path in tables
        )
        priors = {model: prior for model, (_, prior) in self._grid[self._names[ALL_DATA]].items()}
        self._plane = Plane.covering(list(priors.values()), priors[KL_MODEL].z_range[1])
        # The model whose divergences are wanted needs a smooth histogram; the rest, one number.
        self._cuts = {
            model: Truncation.of(
                prior, *truncating, settings["seed"], _DRAWS * (3 if model == KL_MODEL else 1)
            )
            for model, prior in priors.items()
            if truncating
        }

    def _row(self, quantity: str, model: str, letters: str, paper: float, **values: Any) -> Row:
        place = {"model": model, "combination": self._names[letters], "letters": letters}
        return {"quantity": quantity, "paper": paper} | place | values

    def _posterior(self, model: str, letters: str) -> tuple[Cell, Marginals]:
        cell = Cell.read(self._grid[self._names[letters]][model][0])
        return cell, Marginals.of(self._plane, cell.prior, cell.points(), cell.weights)

    def bayes_factors(self) -> Iterator[Row]:
        for model, value in self._paper["ln_bayes"].items():
            ours, error = self._evidences.loc[model, self._names[ALL_DATA]][
                ["ln_bayes", "ln_bayes_err"]
            ]
            row = self._row("ln_bayes", model, ALL_DATA, value, ours=ours, ours_err=error)
            if self._cuts:
                cut, reference = self._cuts[model], self._cuts[REFERENCE]
                row["truncated"] = ours + reference.ln_share - cut.ln_share
                row["truncated_err"] = np.linalg.norm(
                    [error, cut.ln_share_err, reference.ln_share_err]
                )
            yield row | {"paper_err": self._paper["ln_bayes_err"]}

    def divergences(self) -> Iterator[Row]:
        plane, prior = self._plane, self._grid[self._names[ALL_DATA]][KL_MODEL][1]
        cut = equally_weighted(plane, prior, self._cuts[KL_MODEL].points) if self._cuts else None
        for letters, values in self._paper["kl"].items():
            key = KL_MODEL, self._names[letters]
            for name, value in zip(("kl_prior", "kl_flat"), values, strict=True):
                totals = {"ours": self._kl.loc[key][[name, f"{name}_err"]].tolist()}
                curves = {"ours": self._bands.loc[key][name].to_numpy()}
                if cut and name == "kl_prior":
                    cell, posterior = self._posterior(KL_MODEL, letters)
                    found = from_prior(posterior, cut)
                    totals["truncated"] = found.integrated(
                        plane, prior, cell.points(), cell.weights
                    )
                    curves["truncated"] = found.by_z
                elif cut:
                    # A flat plane is the same reference under either prior.
                    totals["truncated"], curves["truncated"] = totals["ours"], curves["ours"]
                row = self._row(name, KL_MODEL, letters, value)
                for column, (total, error) in totals.items():
                    row |= {column: total, f"{column}_err": error}
                yield row
                yield from self._peaks(name, letters, curves)

    def _peaks(self, name: str, letters: str, curves: dict[str, Array]) -> Iterator[Row]:
        if quoted := self._paper["peaks"].get(letters, {}).get(name):
            heights = {column: curve.max() for column, curve in curves.items()}
            places = {column: self._plane.z[curve.argmax()] for column, curve in curves.items()}
            yield self._row(f"{name}_peak", KL_MODEL, letters, quoted[0], **heights)
            yield self._row(f"{name}_peak_z", KL_MODEL, letters, quoted[1], **places)

    def claims(self, factors: list[Row]) -> Iterator[Row]:
        marginals = {model: self._posterior(model, ALL_DATA)[1] for model in MODELS}
        marks = {"ours": "reproduced"} | (
            {"truncated": "truncated_reproduced"} if self._cuts else {}
        )
        rows: dict[str, Row] = {}
        for column, mark in marks.items():
            ln_bayes = {REFERENCE: 0.0} | {row["model"]: row[column] for row in factors}
            # The paper weighs its six models equally, whatever the study does.
            averaged = with_averages(marginals, ln_bayes, dict.fromkeys(MODELS, 1.0))
            for name, verdict in judge(self._plane, averaged, ln_bayes, self._paper).items():
                blank = self._row(name, verdict.model, ALL_DATA, verdict.paper, rule=verdict.rule)
                found = {column: verdict.value, mark: "yes" if verdict.holds else "no"}
                rows[name] = rows.get(name, blank) | found
        return iter(rows.values())


def compare_with_paper(
    settings: dict[str, Any],
    cells: list[str],
    tables: list[str],
    table: str,
    emulator: StrPath = SHIPPED_EMULATOR,
    data: str = "",
) -> None:
    """`tables` are evidences, kl and bands. `data` truncates the prior; summaries have none."""
    truncating = (DataSet.read(data), Emulator.read(emulator)) if data else None
    work = _Comparison(settings, cells, tables, truncating)
    factors = list(work.bayes_factors())
    divergences = sorted(work.divergences(), key=lambda row: "peak" in row["quantity"])
    rows = pd.DataFrame([*factors, *divergences, *work.claims(factors)], columns=COLUMNS)
    rows["difference"] = rows["ours"] - rows["paper"]
    rows["truncated_difference"] = rows["truncated"] - rows["paper"]
    write_csv(table, rows, settings["outline"])
