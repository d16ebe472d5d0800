"""Small studies beside the main one, which tensions, sensitivity and crosscheck need sampled."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

from wzgrid.core.errors import WzgridError, respelling_hint
from wzgrid.study.data_pairs import tension_studies
from wzgrid.study.grid import Study
from wzgrid.study.variations import prior_variations

CROSSCHECK_FAST, CROSSCHECK_NESTED = "side/importance/", "side/polychord/"


def crosscheck_cells(study: Study) -> list[tuple[str, str]]:
    picked = study.config["crosscheck"]["cells"]
    for model, _ in picked:
        if model not in study.models:
            hint = respelling_hint(model, study.models)
            raise WzgridError(f"crosscheck: {model!r} is not a model of this study. {hint}")
    cells = [(model, study.in_grid(combination, "crosscheck")) for model, combination in picked]
    return list(dict.fromkeys(cells)) or list(product(study.models, study.fullest))


def _crosscheck_studies(study: Study) -> dict[str, Study]:
    """The picked cells on the fast route, and under PolyChord unless the study is."""
    cells = tuple(crosscheck_cells(study))
    chosen = list(dict.fromkeys(combination for _, combination in cells))
    routes = {CROSSCHECK_FAST: "importance"}
    if study.config["sampler"] != "polychord":
        routes[CROSSCHECK_NESTED] = "polychord"
    return {
        folder: replace(
            study.varied(folder, chosen, theory="emulator", sampler=sampler), only=cells
        )
        for folder, sampler in routes.items()
    }


class SideStudies(Mapping[str, Study]):
    """By their folders under the study's own.

    A variation of the priors is made only when it is asked for, since its models must be vetted.
    """

    def __init__(self, study: Study) -> None:
        self._study = study
        self._variations = {variation.side: variation for variation in prior_variations(study)}
        self._made = tension_studies(study) | _crosscheck_studies(study)
        self._folders = [*self._variations, *self._made]

    def __getitem__(self, side: str) -> Study:
        if side not in self._made:
            self._made[side] = self._variations[side].study(self._study)
        return self._made[side]

    def __iter__(self) -> Iterator[str]:
        return iter(self._folders)

    def __len__(self) -> int:
        return len(self._folders)
