"""Small studies beside the main one, which tensions, sensitivity and crosscheck need sampled."""

from dataclasses import replace
from itertools import product

from wzgrid.core.errors import WzgridError, suggestion
from wzgrid.study.data_pairs import TENSION, tension_study
from wzgrid.study.grid import Study
from wzgrid.study.variations import prior_variations

CROSSCHECK_FAST, CROSSCHECK_NESTED = "side/importance/", "side/polychord/"


def crosscheck_cells(study: Study) -> list[tuple[str, str]]:
    picked = study.config["crosscheck"]["cells"]
    for model, _ in picked:
        if model not in study.models:
            hint = suggestion(model, study.models)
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


def side_studies(study: Study, only: str | None = None) -> dict[str, Study]:
    """By their folders under the study's own. `only` spares the vetting of other sides' models."""
    variations = (one for one in prior_variations(study) if only in (None, one.side))
    studies = {variation.side: variation.study(study) for variation in variations}
    return studies | {TENSION: tension_study(study)} | _crosscheck_studies(study)
