"""parameters.md and parameters.tex: a row for each model and combination."""

import re

from wzgrid.analysis.tables import model_label, origin_note
from wzgrid.cosmology.parameters import Parameter
from wzgrid.writeup.answers import Answer, Answers, shared_parameters
from wzgrid.writeup.bayes_table import missing
from wzgrid.writeup.printed import (
    Printed,
    PrintedTable,
    bayes_factor,
    delta_chi2,
    significance,
    symbol,
    words,
)

MOST_COLUMNS = 6
"""If the models have more parameters of their own between them, each row lists its own."""
LEGEND = (
    "Values are posterior means with their standard deviations, or with the ends of the central "
    "68% where a posterior is skewed, or 95% limits where it peaks at an edge of its prior. "
    "“prior” stands for a number that the prior sets, and not the "
    "data. H0 is in km/s/Mpc and a neutrino mass in eV. BAO measure h rd, which is H0 rd over "
    "100 km/s/Mpc, in Mpc. Δχ² compares the best fit with ΛCDM's, and σ is its two-sided "
    "significance by Wilks's theorem, where that holds. ln B is against ΛCDM, and positive when a "
    "model is favoured."
)
COMPARISON_HEADER = [Printed("Δχ²", r"$\Delta\chi^2$"), words("σ"), Printed("ln B", r"$\ln B$")]


def against_lcdm(answer: Answer) -> list[Printed]:
    """The entries under `COMPARISON_HEADER`."""
    if not answer.is_rival or missing(answer):
        return [Printed(), Printed(), words(missing(answer))]
    pair = answer.evidence, answer.lcdm
    return [delta_chi2(*pair), significance(*pair), bayes_factor(answer.evidence)]


def _key(parameter: Parameter) -> tuple[str, str]:
    """Give what two models' parameters share if they are to have one column.

    Their labels may be written differently, as w_0, w_{0} and the plain w0 are.
    """
    return parameter.name, re.sub(r"\\(?:math)?rm|[\s{}_$\\]", "", parameter.latex)


def printed_parameters(answers: Answers) -> PrintedTable:
    study, shared = answers.study, shared_parameters(answers.every)
    own: dict[tuple[str, str], Parameter] = {}
    for parameter in (p for answer in answers.every for p in answer.own):
        own.setdefault(_key(parameter), parameter)
    listed = len(own) > MOST_COLUMNS
    order = {str(model): place for place, model in enumerate(study.models)}

    def own_entries(answer: Answer) -> list[Printed]:
        if listed:
            return [answer.equations(answer.own)]
        held = set(map(_key, answer.own))
        return [answer.estimate(p) if key in held else Printed() for key, p in own.items()]

    rows = [
        [words(model_label(study, answer.model)), words(answers.label(answer.evidence.combination))]
        + [*map(answer.estimate, shared), *own_entries(answer), *against_lcdm(answer)]
        for answer in sorted(answers.every, key=lambda answer: order[answer.model])
    ]
    own_header = [words("Other parameters")] if listed else list(map(symbol, own.values()))
    header = [words("Model"), words("Data"), *map(symbol, shared), *own_header, *COMPARISON_HEADER]
    alignment = "ll" + "c" * len(shared) + ("p{7cm}" if listed else "c" * len(own)) + "ccc"
    caption = f"{LEGEND} {origin_note(study, study.dataset_names)}".strip()
    return PrintedTable(caption, header, rows, alignment)
