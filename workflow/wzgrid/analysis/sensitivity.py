"""How Bayes factors and bands move with the priors."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter

import numpy as np
import pandas as pd

from wzgrid.analysis.averages import Shares, average_shares, with_averages
from wzgrid.analysis.bands import w_columns
from wzgrid.analysis.evidence import imprecision
from wzgrid.analysis.marginals import Marginals
from wzgrid.analysis.planes import AVERAGE
from wzgrid.analysis.quantiles import QUANTILES
from wzgrid.analysis.tables import FAILED, stacked, write_csv
from wzgrid.cosmology.dark_energy.history import redshift_grid
from wzgrid.cosmology.model import REFERENCE
from wzgrid.cosmology.parameters import Role
from wzgrid.cosmology.prior import Prior
from wzgrid.inference.cell import Failure
from wzgrid.inference.results import Checked, Results
from wzgrid.study.grid import Study
from wzgrid.study.variations import prior_variations

BASELINE, MODEL_PRIOR = "baseline", "model prior: "
SAMPLED, REWEIGHTED, UNCHANGED = "sampled", "reweighted", "unchanged"
IMPOSSIBLE = "impossible"
"""The method of a model that is not sound under a variation's priors, or has no room in them."""
_COLUMNS = [
    *("variation", "method", "model", "combination", "ln_bayes", "ln_bayes_err"),
    *("ln_bayes_change", "probability", "prior", "posterior_cut", "failure"),
]
_BAND_COLUMNS = ["variation", "model", "combination", "z", "mean", "sd", *QUANTILES]


@dataclass(frozen=True)
class _Result:
    method: str
    prior: str = ""
    """The priors that differ from the study's."""
    ln_bayes: float = np.nan
    ln_bayes_err: float = np.nan
    failure: str = ""
    marginals: Marginals | None = None
    posterior_cut: float = np.nan
    """The share of the study's own posterior that lies outside these priors."""


def model_priors(study: Study, combination: str) -> dict[str, Shares]:
    """Two built-in priors over models, and the user's."""

    def parameters(model: str) -> int:
        sampled = study.prior(model, combination).sampled
        return sum(p.role in (Role.DARK_ENERGY, Role.EXTENSION) for p in sampled)

    models, own = list[str](study.models), study.config["sensitivity"]["model_priors"]
    return {
        "half on LCDM": {m: max(len(models) - 1.0, 1.0) if m == REFERENCE else 1.0 for m in models},
        "halved per parameter": {m: 0.5 ** parameters(m) for m in models},
    } | {name: {m: weights.get(m, 1) for m in models} for name, weights in own.items()}


def _posterior_cut(usual: Checked | Failure, prior: Prior) -> float:
    if isinstance(usual, Failure):
        return np.nan
    cell = usual.read()
    ends = ((cell.samples[p.name], *p.edges) for p in prior.sampled if p.edges)
    outside = [(values < low) | (values > high) for values, low, high in ends]
    return float(cell.weights @ np.any(outside, axis=0)) if outside else 0.0


def _result(main: Results, side: Study, model: str, combination: str) -> _Result:
    study, prior = main.study, side.prior(model, combination)
    usual = {p.name: p.prior for p in study.prior(model, combination).parameters}
    varied = (p for p in prior.parameters if p.prior != usual.get(p.name, p.prior))
    runs = groupby(varied, attrgetter("prior"))
    changed = " and ".join(f"{', '.join(p.name for p in run)} {new}" for new, run in runs)
    own, lcdm = Results(side).outcome(model, combination), main.outcome(REFERENCE, combination)
    if isinstance(own, Failure):
        return _Result(FAILED, changed, failure=own.cause)
    if isinstance(lcdm, Failure):
        return _Result(FAILED, changed, failure=lcdm.cause)
    error = float(np.hypot(own.ln_z_err, lcdm.ln_z_err)) * (model != REFERENCE)
    if cause := imprecision(study, error):
        return _Result(FAILED, changed, failure=cause)
    cell = own.read()
    marginals = Marginals.of(redshift_grid(study.z_max), prior, cell.points(), cell.weights)
    cut = _posterior_cut(main.outcome(model, combination), prior) if changed else np.nan
    method = REWEIGHTED if cell.diagnostics.get("reweighted") else SAMPLED
    return _Result(method, changed, own.ln_z - lcdm.ln_z, error, "", marginals, cut)


def _marked(results: dict[str, _Result], method: str) -> dict[str, _Result]:
    return {m: one if one.failure else replace(one, method=method) for m, one in results.items()}


def _cases(study: Study, combination: str) -> Iterator[tuple[str, dict[str, _Result], Shares]]:
    """The label, results and model prior of the study itself, and then of each variation."""
    main, variations = Results(study), prior_variations(study)
    baseline = {model: _result(main, study, model, combination) for model in study.model_prior}
    yield BASELINE, baseline, study.model_prior
    for label in dict.fromkeys(variation.label for variation in variations):
        varied: dict[str, _Result] = {}
        for side, refusals in (one.attempt(study) for one in variations if one.label == label):
            varied |= {m: _result(main, side, m, combination) for m in side.models}
            varied |= {m: _Result(IMPOSSIBLE, failure=cause) for m, cause in refusals.items()}
        yield label, _marked(baseline, UNCHANGED) | varied, study.model_prior
    for name, shares in model_priors(study, combination).items():
        yield MODEL_PRIOR + name, _marked(baseline, REWEIGHTED), shares


def tabulate_sensitivity(study: Study) -> None:
    rows, bands, z = [], [], redshift_grid(study.z_max)
    for combination in study.picked("sensitivity"):
        usual: dict[str, _Result] = {}
        for label, results, model_prior in _cases(study, combination):
            usual, names = usual or results, {"variation": label, "combination": combination}
            marginals = {model: one.marginals for model, one in results.items() if one.marginals}
            ln_bayes = {model: results[model].ln_bayes for model in marginals}
            shares = average_shares(ln_bayes, model_prior).get(AVERAGE)
            for model, one in results.items():
                change = {"ln_bayes_change": one.ln_bayes - usual[model].ln_bayes}
                share = {"probability": shares.get(model, 0.0)} if shares else {}
                rows.append(vars(one) | names | {"model": model} | change | share)
                del rows[-1]["marginals"]
            for model, found in with_averages(marginals, ln_bayes, model_prior).items():
                if found.has_w:
                    bands.append(w_columns(z, found) | names | {"model": model})
    write_csv(study.layout.table("sensitivity"), pd.DataFrame(rows, columns=_COLUMNS), study)
    write_csv(study.layout.table("sensitivity_bands"), stacked(bands, _BAND_COLUMNS), study)
