"""Model averages: P(w|z) = sum over models of P(model | data) P(w | z, model)."""

from dataclasses import replace

import numpy as np
import pandas as pd

from wzgrid.analysis.evidence import model_probabilities
from wzgrid.analysis.marginals import Marginals
from wzgrid.analysis.planes import AVERAGE, AVERAGE_WITHOUT_LCDM
from wzgrid.analysis.tables import OK
from wzgrid.cosmology.model import REFERENCE

Shares = dict[str, float]
"""By model."""


def finished_evidences(evidences: pd.DataFrame, combination: str) -> dict[str, float]:
    """ln Z by model, without the cells that failed."""
    rows = evidences[(evidences["combination"] == combination) & (evidences["status"] == OK)]
    return dict(zip(rows["model"], rows["ln_z"], strict=True))


def average_shares(ln_z: dict[str, float], model_prior: Shares) -> dict[str, Shares]:
    """Each average that has a model, and an evidence for every model that it needs."""
    found = {}
    for name, left_out in ((AVERAGE_WITHOUT_LCDM, REFERENCE), (AVERAGE, None)):
        models = [model for model, weight in model_prior.items() if weight and model != left_out]
        if models and all(model in ln_z for model in models):
            logs, weights = np.array([(ln_z[model], model_prior[model]) for model in models]).T
            found[name] = dict(zip(models, model_probabilities(logs, weights), strict=True))
    return found


def with_averages(
    marginals: dict[str, Marginals], ln_z: dict[str, float], model_prior: Shares
) -> dict[str, Marginals]:
    averages = {}
    for name, shares in average_shares(ln_z, model_prior).items():
        mixed = Marginals.mix([marginals[model] for model in shares], np.array([*shares.values()]))
        # If no rival has a w, then LCDM's alone is no average.
        rivals = [marginals[model].has_w for model in shares if model != REFERENCE]
        averages[name] = mixed if any(rivals) or not rivals else replace(mixed, has_w=False)
    return marginals | averages
