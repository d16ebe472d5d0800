"""Small studies beside the main one, which tensions, sensitivity and crosscheck need sampled."""

from dataclasses import replace
from itertools import combinations, product

from wzgrid.core.errors import WzgridError, suggestion
from wzgrid.cosmology.basis import Basis
from wzgrid.cosmology.model import REFERENCE
from wzgrid.study.grid import Study

TENSION = "side/tension/"
CROSSCHECK_FAST, CROSSCHECK_NESTED = "side/importance/", "side/polychord/"


def tension_pairs(study: Study) -> list[list[str]]:
    """The configured pairs, or the first data set with each one that it meets in the grid."""
    if study.config["tensions"]:
        return study.config["tensions"]
    first = study.dataset_names[0]
    met = (pair for c in study.fullest for pair in combinations(c.names, 2))
    return [list(pair) for pair in dict.fromkeys(met) if pair[0] == first]


def _tension_study(study: Study) -> Study:
    """Each pair apart and together, all on the CMB's parameters if any of them has CMB data."""
    wanted = [name for pair in tension_pairs(study) for name in (*pair, "+".join(pair))]
    apart = study.varied(TENSION, list(dict.fromkeys(wanted)))
    shared = Basis.covering(map(apart.basis, apart.combinations))
    # What a side's data cannot depend on integrates out, and need not be sampled.
    least = (
        Basis.ACOUSTIC if shared.solves_hubble else min(shared, Basis.DENSITIES, key=[*Basis].index)
    )
    return replace(apart, shared_basis=least)


def prior_variations(study: Study) -> dict[str, dict]:
    """Each other prior on w(z), by folder: its label, its models and whether cuts can reach it."""
    low, high = study.config["priors"]["w"]
    variations: dict[str, dict] = {}
    for new_low, new_high in study.config["sensitivity"]["w_ranges"]:
        if new_low >= new_high:
            raise WzgridError(f"sensitivity.w_ranges: [{new_low}, {new_high}] is not a range.")
        if (new_low, new_high) != (low, high):
            variations[f"side/w_{new_low:g}_{new_high:g}/"] = {
                "label": f"w in [{new_low:g}, {new_high:g}]",
                "changes": {"priors": study.config["priors"] | {"w": [new_low, new_high]}},
                "models": [model for model in study.models if model not in (REFERENCE, "CPL")],
            }
    other = "a" if study.config["nodes"] == "z" else "z"
    variations[f"side/nodes_{other}/"] = {
        "label": f"nodes in {other}",
        "changes": {"nodes": other},
        "models": [
            model
            for model in study.models
            if study.definitions.dark_energy(model).nodes is not None
        ],
    }
    return {folder: variation for folder, variation in variations.items() if variation["models"]}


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


def side_studies(study: Study) -> dict[str, Study]:
    """By their folders under the study's own."""
    chosen = study.picked("sensitivity")
    studies = {
        folder: study.varied(folder, chosen, models=variation["models"], **variation["changes"])
        for folder, variation in prior_variations(study).items()
    }
    return studies | {TENSION: _tension_study(study)} | _crosscheck_studies(study)
