"""Which cells of a study have a row in DESI DR2's tables."""

from dataclasses import dataclass
from functools import cache

import yaml

from wzgrid.core.paths import ROOT
from wzgrid.cosmology.model import ModelName
from wzgrid.study.combination import Combination
from wzgrid.study.config import schema
from wzgrid.study.grid import Study

PUBLISHED = ROOT / "resources" / "desi_dr2.yaml"


@dataclass(frozen=True)
class PublishedRow:
    model: str
    data: str
    """DESI's names for its data, joined by +."""
    source: str
    second_hand: bool
    values: dict[str, list[float]]


@cache
def _published() -> tuple[dict[str, list[str]], list[PublishedRow]]:
    content = yaml.load(PUBLISHED.read_bytes(), yaml.CSafeLoader)
    rows = [
        PublishedRow(model, data, table["source"], table["second_hand"], values)
        for table in content["tables"]
        for model, by_data in table["rows"].items()
        for data, values in by_data.items()
    ]
    return content["data"], rows


def _has_default_priors(study: Study, model: str, combination: str) -> bool:
    """For the parameters that this cell has, with the limits on H0 that every cell has."""
    prior, defaults = study.prior(model, combination), schema()["properties"]["priors"]
    ranged = {"H0", *prior.names} & defaults["properties"].keys()
    same = (study.config["priors"][n] == defaults["properties"][n]["default"] for n in ranged)
    return all(same) and not prior.fixed


def desi_cells(study: Study) -> list[tuple[PublishedRow, ModelName, Combination]]:
    """Each published row whose model and data the study holds, under the default priors."""
    stand_ins, rows = _published()
    held = {(m.canonical, frozenset(c.names)): (m, c) for m, c in study.cells}
    found = []
    for row in rows:
        names = frozenset(name for part in Combination(row.data).names for name in stand_ins[part])
        if (cell := held.get((row.model, names))) and _has_default_priors(study, *cell):
            found.append((row, *cell))
    return found
