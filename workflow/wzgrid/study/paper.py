"""Which cells of a study are those of Hee et al."""

from itertools import product

from wzgrid.core.paths import ROOT
from wzgrid.data.catalogue import CATALOGUE, PAPER_DATA
from wzgrid.data.summaries import SUMMARY_SUFFIX
from wzgrid.study.combination import Combination
from wzgrid.study.grid import Study

MODELS = ["LCDM", "wCDM", "tCDM", "1CDM", "2CDM", "3CDM"]
ALL_DATA = "PabBS"
PUBLISHED = ROOT / "resources" / "paper.yaml"
KL_MODEL = "2CDM"
TRUNCATING_DATA = "bao_dr11"
PRIORS = {
    "w": [-2, -0.01],
    "z": [0.01, 3],
    "H0": [20, 100],
    "ombh2": [0.019, 0.025],
    "omch2": [0.095, 0.145],
    "theta": [1.03, 1.05],
    "tau": [0.01, 0.4],
    "ns": [0.885, 1.04],
    "logA": [2.5, 3.7],
    "y_cal": [0.9, 1.1],
}
"""Its Table 1, with CosmoMC's limits on H0."""


def _has_the_priors(study: Study, combination: str) -> bool:
    config = study.config
    same = all(list(config["priors"][name]) == limits for name, limits in PRIORS.items())
    free = not any(study.prior(model, combination).fixed for model in MODELS)
    return same and free and config["nodes"] == "z"


def paper_combinations(study: Study) -> dict[str, Combination]:
    """The study's name for each of the paper's 16 combinations.

    Empty unless the study has all of the paper's cells, under all of its priors.
    """
    if not set(MODELS) <= set(study.models):
        return {}
    held = {frozenset(combination.names): combination for combination in study.combinations}
    for suffix in ("", SUMMARY_SUFFIX):
        planck, *others = (name + suffix for name in PAPER_DATA)
        wanted = [
            [planck, *filter(None, picks)] for picks in product(*(("", name) for name in others))
        ]
        complete = all(frozenset(names) in held for names in wanted)
        if complete and _has_the_priors(study, held[frozenset(wanted[-1])]):
            return {
                "".join(CATALOGUE[name].letter for name in names): held[frozenset(names)]
                for names in wanted
            }
    return {}
