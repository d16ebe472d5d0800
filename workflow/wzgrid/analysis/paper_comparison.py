"""The paper's published numbers beside ours, under our prior and the BAO-truncated one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import yaml

from wzgrid.analysis.averages import with_averages
from wzgrid.analysis.claims import STATEMENTS, judge
from wzgrid.analysis.divergence import from_prior
from wzgrid.analysis.marginals import Marginals
from wzgrid.analysis.planes import Planes, planes_path
from wzgrid.analysis.reconstruct import posterior_key, read_marginals
from wzgrid.analysis.tables import FAILED, OK, read_table
from wzgrid.analysis.truncation import Truncation
from wzgrid.core.arrays import Array, batch_size
from wzgrid.cosmology.model import REFERENCE
from wzgrid.inference.cell import Cell
from wzgrid.inference.results import Results
from wzgrid.study.combination import Combination
from wzgrid.study.grid import Study
from wzgrid.study.paper import (
    ALL_DATA,
    KL_MODEL,
    MODELS,
    PUBLISHED,
    TRUNCATING_DATA,
    paper_combinations,
)
from wzgrid.theory.emulator import Emulator

Row = dict[str, Any]
COLUMNS = [
    *("quantity", "model", "combination", "letters", "paper", "paper_err"),
    *("ours", "ours_err", "difference", "truncated", "truncated_err", "truncated_difference"),
    *("reproduced", "truncated_reproduced", "rule"),
]
_DIVERGENCES = ("kl_prior", "kl_flat")
_DRAWS = 2**16


def published() -> dict[str, Any]:
    return yaml.safe_load(PUBLISHED.read_text(encoding="utf-8"))


@dataclass(frozen=True)
class _Comparison:
    study: Study
    names: dict[str, Combination]
    """By the paper's letters."""
    paper: dict[str, Any]
    evidences: pd.DataFrame
    planes: Planes
    """Of the model whose divergences the paper gives."""

    @cached_property
    def _cuts(self) -> dict[str, Truncation]:
        """Summaries of the data cut nothing."""
        study, fullest = self.study, self.names[ALL_DATA]
        if TRUNCATING_DATA not in fullest.names:
            return {}
        data = study.sources[TRUNCATING_DATA].used(Results(study).dataset(TRUNCATING_DATA))
        emulator = Emulator.read(study.emulator)
        # The model whose divergences are wanted needs a smooth histogram; the rest, one number.
        sizes = dict.fromkeys(MODELS, _DRAWS) | {KL_MODEL: 3 * _DRAWS}
        return {
            model: Truncation.of(study.prior(model, fullest), data, emulator, study.seed, size)
            for model, size in sizes.items()
        }

    @cached_property
    def _cut_marginals(self) -> Marginals:
        cut = self._cuts[KL_MODEL]
        size = batch_size(cut.points)
        return Marginals.of(self.planes.z, cut.prior, cut.points, np.full(size, 1 / size))

    def _row(self, quantity: str, model: str, letters: str, paper: float, **values: Any) -> Row:
        place = {"model": model, "combination": self.names[letters], "letters": letters}
        return {"quantity": quantity, "paper": paper} | place | values

    def _posterior(self, model: str, letters: str) -> Marginals:
        return read_marginals(self.study, model, posterior_key(self.names[letters]))

    def bayes_factors(self) -> Iterator[Row]:
        for model, value in self.paper["ln_bayes"].items():
            found = self.evidences.loc[model, self.names[ALL_DATA]]
            ours, error = found["ln_bayes"], found["ln_bayes_err"]
            row = self._row("ln_bayes", model, ALL_DATA, value, ours=ours, ours_err=error)
            if self._cuts:
                cut, reference = self._cuts[model], self._cuts[REFERENCE]
                row["truncated"] = ours + reference.ln_share - cut.ln_share
                errors = [error, cut.ln_share_err, reference.ln_share_err]
                row["truncated_err"] = np.linalg.norm(errors)
            yield row | {"paper_err": self.paper["ln_bayes_err"]}

    def _divergence(self, name: str, letters: str) -> dict[str, tuple[float, float, Array]]:
        """By column: the total, its error, and the curve over z."""
        combination = self.names[letters]
        if self.evidences.loc[KL_MODEL, combination]["status"] == FAILED:
            return {}
        plane = self.planes.posteriors[combination][KL_MODEL]
        assert plane.divergences and plane.by_z
        ours = plane.divergences[name], plane.divergences[f"{name}_err"], plane.by_z[name]
        if not self._cuts:
            return {"ours": ours}
        if name == "kl_flat":
            # A flat plane is the same reference under either prior.
            return {"ours": ours, "truncated": ours}
        cell = Cell.read(self.study.layout.cell(KL_MODEL, combination))
        found = from_prior(self._posterior(KL_MODEL, letters), self._cut_marginals)
        total = found.integrated(self.planes.z, cell.prior, cell.points(), cell.weights)
        return {"ours": ours, "truncated": (*total, found.by_z)}

    def divergences(self) -> Iterator[Row]:
        for letters, values in self.paper["kl"].items():
            for name, value in zip(_DIVERGENCES, values, strict=True):
                row, heights, places = self._row(name, KL_MODEL, letters, value), {}, {}
                for column, (total, error, curve) in self._divergence(name, letters).items():
                    row |= {column: total, f"{column}_err": error}
                    heights[column], places[column] = curve.max(), self.planes.z[curve.argmax()]
                yield row
                if quoted := self.paper["peaks"].get(letters, {}).get(name):
                    yield self._row(f"{name}_peak", KL_MODEL, letters, quoted[0], **heights)
                    yield self._row(f"{name}_peak_z", KL_MODEL, letters, quoted[1], **places)

    def claims(self, factors: list[Row]) -> list[Row]:
        if any(np.isnan(row["ours"]) for row in factors):
            return [self._row(name, "", ALL_DATA, np.nan) for name in STATEMENTS]
        marginals = {model: self._posterior(model, ALL_DATA) for model in MODELS}
        marks = {"ours": "reproduced", "truncated": "truncated_reproduced"}
        rows: dict[str, Row] = {}
        for column in (column for column in marks if column in factors[0]):
            ln_bayes = {REFERENCE: 0.0} | {row["model"]: row[column] for row in factors}
            # The paper weighs its six models equally, whatever the study does.
            averaged = with_averages(marginals, ln_bayes, dict.fromkeys(MODELS, 1.0))
            for name, verdict in judge(self.planes.z, averaged, ln_bayes, self.paper).items():
                blank = self._row(name, verdict.model, ALL_DATA, verdict.paper, rule=verdict.rule)
                found = {column: verdict.value, marks[column]: "yes" if verdict.holds else "no"}
                rows[name] = rows.get(name, blank) | found
        return list(rows.values())


def paper_comparison(study: Study) -> pd.DataFrame:
    """A row that needs a failed cell holds the paper's number alone."""
    evidences = read_table(study, "evidences").set_index(["model", "combination"]).sort_index()
    planes = Planes.read(planes_path(study, KL_MODEL))
    work = _Comparison(study, paper_combinations(study), published(), evidences, planes)
    factors = list(work.bayes_factors())
    divergences = sorted(work.divergences(), key=lambda row: "peak" in row["quantity"])
    rows = pd.DataFrame([*factors, *divergences, *work.claims(factors)], columns=COLUMNS)
    return rows.assign(
        difference=rows["ours"] - rows["paper"],
        truncated_difference=rows["truncated"] - rows["paper"],
        status=np.where(rows["ours"].isna(), FAILED, OK),
    )
