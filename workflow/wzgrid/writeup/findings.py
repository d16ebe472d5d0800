"""What the evidences and parameters say, in sentences and a table for each combination."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from wzgrid.analysis.constraints import Kind
from wzgrid.analysis.estimates import UPPER
from wzgrid.analysis.evidence import model_probabilities, spike_warning
from wzgrid.analysis.tables import RESTARTS_AGREE, combination_label, model_label, with_error
from wzgrid.cosmology.basis import BASE, DERIVED
from wzgrid.cosmology.dark_energy.model import CambForm
from wzgrid.cosmology.model import REFERENCE
from wzgrid.cosmology.parameters import Parameter
from wzgrid.study.spec import TheoryKind
from wzgrid.writeup.answers import Answer, Answers, shared_parameters
from wzgrid.writeup.bayes_table import verdict
from wzgrid.writeup.document import Grid
from wzgrid.writeup.parameter_table import COMPARISON_HEADER, against_lcdm
from wzgrid.writeup.printed import LEANS, SPIKE, bayes_factor, symbol

_OFTEN_QUOTED = BASE["rdrag"], DERIVED["age"], DERIVED["sigma8"], DERIVED["S8"]
"""Numbers that the table may leave out, but which a reader may look up and take as measured."""


def rows_of(table: pd.DataFrame, **wanted: str) -> pd.DataFrame:
    return table[np.all([table[column] == value for column, value in wanted.items()], axis=0)]


def extreme(table: pd.DataFrame, column: str, sign: int = 1) -> pd.Series:
    """The row with the largest value, or with a sign of -1 the smallest, in Python's numbers."""
    return table.iloc[[(sign * table[column]).argmax()]].astype(object).iloc[0]


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def misfits(answers: Answers) -> list[str]:
    return [
        f"No model fits {combination_label(answers.study, combination)}: the best misses these "
        f"data by {sigma:.0f}σ, so their numbers mean little."
        for combination, sigma in answers.unfitted.items()
    ]


def failed_cells(answers: Answers) -> list[str]:
    lines = []
    for row in (answer.evidence for answer in answers.every if answer.failed):
        cell = f"{row.model} on {row.combination}"
        lines.append(f"{cell} failed: {' '.join(row.failure.removeprefix(f'{cell}:').split())}")
    return lines


def conclusion(answers: Answers, combination: str) -> str:
    """Which model the evidence favours."""
    found = answers.by_combination[combination]
    if combination in answers.unfitted:
        return "No model fits these data, so there is no verdict."
    if (lcdm := next(one for one in found if not one.is_rival)).failed:
        return "ΛCDM failed on these data, so there are no Bayes factors."
    if not (rivals := [one for one in found if one.is_rival and not one.failed]):
        only = "the only model" + " that did not fail" * (len(found) > 1)
        return f"ΛCDM, {only}, has ln Z = {with_error(lcdm.evidence.ln_z, lcdm.evidence.ln_z_err)}."
    best = max(rivals, key=lambda one: one.evidence.ln_bayes)
    name, factor = (
        model_label(answers.study, best.model),
        f"ln B = {bayes_factor(best.evidence).text}",
    )
    if verdict(best) == "none":
        return f"The data do not choose between ΛCDM and its best rival, {name} ({factor})."
    grade = f"{factor}, {verdict(best).split()[0]} on the Jeffreys scale"
    if best.evidence.ln_bayes > 0:
        return f"{name} is favoured over ΛCDM ({grade})."
    if len(rivals) == 1:
        return f"ΛCDM is favoured over {name} ({grade})."
    others = "every other model" + " that did not fail" * (len(rivals) < len(found) - 1)
    return f"ΛCDM is favoured over {others}. The closest is {name} ({grade})."


def _probabilities(answers: Answers, combination: str) -> list[str]:
    """Left out unless every model has a Bayes factor that means something."""
    found = answers.by_combination[combination]
    ln_bayes = np.array([one.evidence.ln_bayes for one in found])
    if combination in answers.unfitted or np.isnan(ln_bayes).any():
        return [""] * len(found)
    prior = np.array([answers.study.model_prior[one.model] for one in found])
    return [f"{share:.3f}" for share in model_probabilities(ln_bayes, prior)]


def answer_grid(answers: Answers, combination: str) -> Grid:
    found = answers.by_combination[combination]
    shared = shared_parameters(found)
    header = ["Model", "Its parameters", *(symbol(p).text for p in shared)]
    header += [*(entry.text for entry in COMPARISON_HEADER), "Jeffreys scale", "Probability"]
    rows = [
        [model_label(answers.study, one.model), one.equations(one.own).text]
        + [entry.text for entry in (*map(one.estimate, shared), *against_lcdm(one))]
        + [verdict(one), share]
        for one, share in zip(found, _probabilities(answers, combination), strict=True)
    ]
    return Grid(header, rows)


def _prior_remarks(answers: Answers, one: Answer, shown: list[Parameter]) -> Iterator[str]:
    prior = answers.study.prior(one.model, one.evidence.combination)
    leaning: dict[str, list[str]] = {}
    for parameter in (p for p in shown if p.name in one.values):
        row, name = one.values[parameter.name], symbol(parameter).text
        if not np.isnan(row.prior_edge):
            verb = "lies against" if row.constraint == Kind.LIMIT else "reaches"
            end = "lower" if row.limit == UPPER else "upper"
            yield f"{name} {verb} its prior's {end} bound, {row.prior_edge:.3g}."
        elif row.constraint == Kind.LEANS:
            leaning.setdefault(symbol(prior.parameter(row.prior_on)).text, []).append(name)
    for source, names in leaning.items():
        yield f"the prior on {source} partly sets {_listed(names)} ({LEANS})."


def _unmeasured(one: Answer, parameters: list[Parameter]) -> Iterator[str]:
    known = (p for p in dict.fromkeys(parameters) if p.name in one.values)
    if names := [symbol(p).text for p in known if not one.measures(p)]:
        yield f"the prior, not the data, sets {_listed(names)}."


def _fit_remarks(one: Answer) -> Iterator[str]:
    if not np.isnan(width := one.evidence.spike_width):
        yield f"{spike_warning(width)} ({SPIKE})."
    if one.evidence.chi2_spread > RESTARTS_AGREE:
        yield "searches for the best fit disagree, so Δχ² is a bound."


def caveats(answers: Answers, combination: str) -> list[str]:
    """What the prior sets, and what is odd about a best fit, with the models it is true of."""
    found = [one for one in answers.by_combination[combination] if not one.failed]
    shared = shared_parameters(found)
    models: dict[str, list[str]] = {}
    for one in found:
        for remark in (
            *_unmeasured(one, [*shared, *_OFTEN_QUOTED]),
            *_unmeasured(one, one.own),
            *_prior_remarks(answers, one, [*one.own, *shared]),
            *_fit_remarks(one),
        ):
            models.setdefault(remark, []).append(model_label(answers.study, one.model))
    return [
        f"In {'every model' if len(names) == len(found) > 1 else _listed(names)}, {remark}"
        for remark, names in models.items()
    ]


def _checked_without_camb(answers: Answers) -> str:
    study = answers.study
    labels = [
        model_label(study, model)
        for model in study.models
        if study.definitions.dark_energy(model).camb_form == CambForm.NONE
    ]
    if not labels:
        return ""
    return (
        f" CAMB cannot take {', '.join(labels)}, for which a separate integration on its densities"
        " and recombination stands in."
    )


def grid_findings(answers: Answers, kl: pd.DataFrame) -> list[str]:
    """Data that no model fits take no part in the counts."""
    evidences, lines = answers.evidences, []
    sound = evidences[~evidences["combination"].isin(answers.unfitted)]
    rivals = sound[sound["model"] != REFERENCE].dropna(subset="ln_bayes")
    if len(rivals) and len(answers.by_combination) > 1:
        sides = [rivals["jeffreys"].str.endswith(side).sum() for side in ("for", "against")]
        best = extreme(rivals, "ln_bayes")
        lines.append(
            f"Of {len(rivals)} Bayes factors{' on data that a model fits' * bool(answers.unfitted)}"
            f", {sides[0]} favour the model, {sides[1]} favour ΛCDM and "
            f"{len(rivals) - sum(sides)} favour neither. The highest is {best.ln_bayes:+.2f}, for "
            f"{model_label(answers.study, best.model)} on {answers.label(best.combination)}."
        )
        if len(gains := kl[kl["combination"].isin(sound["combination"]) & (kl["kl_prior"] > 0)]):
            gain = extreme(gains, "kl_prior")
            lines.append(
                f"The most that any model learns about w(z) is {gain.kl_prior:.2f} nats: "
                f"{model_label(answers.study, gain.model)}, from {answers.label(gain.combination)}."
            )
    if evidences["ln_z"].isna().all():
        return lines
    quality = (
        f"Errors on ln Z are at most {evidences['ln_z_err'].max():.3f}, and the smallest effective "
        f"sample size is {evidences['ess'].min():,.0f}."
    )
    if answers.study.theory == TheoryKind.EMULATOR:
        quality += (
            f" Against CAMB, ln L scatters by at most {evidences['camb_scatter'].max():.2g}, and "
            f"ln Z was corrected by at most {evidences['camb_shift'].abs().max():.2g}."
        )
        quality += _checked_without_camb(answers)
    return [*lines, quality]
