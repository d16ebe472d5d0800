"""A study's priors as rows of text: the parameter, its prior, and where it is used."""

from itertools import groupby

from wzgrid.cosmology.model import REFERENCE
from wzgrid.cosmology.parameters import Role
from wzgrid.cosmology.prior import Prior
from wzgrid.study.grid import Study


def _own_priors(study: Study, prior: Prior) -> list[tuple[str, str]]:
    """Parameters in a run with one prior, as a model's nodes are, go together."""
    own = (p for p in prior.parameters if p.role in (Role.DARK_ENERGY, Role.EXTENSION))
    texts = {p.name: str(p.prior) for p in own if p.shown or not p.sampled}
    for moving in prior.dark_energy.derived:
        span = "[{:g}, {:g}]".format(*moving.bounds)
        texts.setdefault(
            moving.name, f"sorted, uniform in {study.config['nodes']}, with z in {span}"
        )
    if restriction := prior.dark_energy.restriction:
        texts["restriction"] = restriction
    runs = groupby(texts, texts.__getitem__)
    return [(", ".join(names), text) for text, names in runs]


def model_prior_rows(study: Study) -> list[list[str]]:
    """Of the parameters that models add to LCDM, and their restrictions."""
    users: dict[tuple[str, str], list[str]] = {}
    for model in study.models:
        for key in _own_priors(study, study.prior(model, study.combinations[0])):
            users.setdefault(key, []).append(model)
    return [[*key, ", ".join(models)] for key, models in users.items()]


def shared_prior_rows(study: Study) -> list[list[str]]:
    """Of the parameters that the data call for."""
    users: dict[tuple[str, str], list[str]] = {}
    for combination in study.combinations:
        for parameter in study.prior(REFERENCE, combination).others:
            users.setdefault((parameter.name, str(parameter.prior)), []).append(combination)
    return [
        [*key, "every cell" if len(found) == len(study.combinations) else ", ".join(found)]
        for key, found in users.items()
    ]
