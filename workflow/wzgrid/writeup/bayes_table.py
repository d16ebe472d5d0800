"""evidences.md and evidences.tex: a row for each combination, and a column for each model."""

from wzgrid.analysis.tables import FAILED, model_label, origin_note
from wzgrid.cosmology.model import REFERENCE
from wzgrid.writeup.answers import Answer, Answers
from wzgrid.writeup.printed import (
    Printed,
    PrintedTable,
    bayes_factor,
    delta_chi2,
    joined,
    significance,
    words,
)

MOST_MODELS_ACROSS = 6
"""With more, and fewer combinations than models, each model gets a row."""


def verdict(answer: Answer) -> str:
    """On the Jeffreys scale; empty where there is none."""
    grade = answer.evidence.jeffreys
    return grade if isinstance(grade, str) and answer.is_rival else ""


def missing(answer: Answer) -> str:
    """Why it has no Bayes factor; empty if it has one."""
    if answer.failed:
        return FAILED
    return f"ΛCDM {FAILED}" if answer.lcdm.status == FAILED else ""


def _entry(answer: Answer | None, with_fit: bool) -> Printed:
    if answer is None:
        return Printed()
    if not (entry := bayes_factor(answer.evidence)).text:
        return words(missing(answer))
    if grade := verdict(answer):
        entry += words(f" ({grade})")
    pair = answer.evidence, answer.lcdm
    fit = [words("Δχ² ") + delta_chi2(*pair), significance(*pair)]
    return joined([entry, *fit]) if with_fit else entry


def bayes_table(answers: Answers, with_fit: bool) -> PrintedTable:
    study = answers.study
    rivals = [model for model in study.models if model != REFERENCE]
    rows = [[words(text) for text in ("Data", *(model_label(study, m) for m in rivals))]]
    for combination, found in answers.by_combination.items():
        by_model = {answer.model: answer for answer in found}
        entries = (_entry(by_model.get(model), with_fit) for model in rivals)
        rows.append([words(answers.label(combination)), *entries])
    caption = "ln B against LCDM with its 1σ error and Jeffreys verdict"
    caption += ", then the best fit's Δχ² and its σ by Wilks's theorem." if with_fit else "."
    caption = f"{caption} {origin_note(study, study.dataset_names)}".strip()
    if len(rivals) > max(MOST_MODELS_ACROSS, len(answers.by_combination)):
        rows = [list(column) for column in zip(*rows, strict=True)]
        rows[0][0] = words("Model")
    return PrintedTable(caption, rows[0], rows[1:], "l" + "c" * (len(rows[0]) - 1))
