"""Which cells of a study are those of Hee et al."""

from itertools import product

from wzgrid.data.catalogue import CATALOGUE, PAPER_DATA
from wzgrid.data.summaries import SUMMARY_SUFFIX
from wzgrid.study.grid import Study

MODELS = ["LCDM", "wCDM", "tCDM", "1CDM", "2CDM", "3CDM"]
ALL_DATA = "PabBS"
KL_MODEL = "2CDM"
TRUNCATING_DATA = "bao_dr11"
_PRIORS = {"w": [-2, -0.01], "z": [0.01, 3], "H0": [20, 100]}


def paper_combinations(study: Study) -> dict[str, str]:
    """The study's name for each of the paper's 16 combinations; empty if it lacks any cell."""
    config = study.config
    same_priors = all(config["priors"][name] == limits for name, limits in _PRIORS.items())
    if config["fixed"] or not (
        same_priors and config["nodes"] == "z" and set(MODELS) <= set(study.models)
    ):
        return {}
    held = {frozenset(combination.names): combination for combination in study.combinations}
    for suffix in ("", SUMMARY_SUFFIX):
        planck, *others = (name + suffix for name in PAPER_DATA)
        wanted = [
            [planck, *filter(None, picks)] for picks in product(*(("", name) for name in others))
        ]
        if all(frozenset(names) in held for names in wanted):
            return {
                "".join(CATALOGUE[name].letter for name in names): held[frozenset(names)]
                for names in wanted
            }
    return {}
