"""The few lines of findings that a run ends with."""

from pathlib import Path

from wzgrid.analysis.tables import combination_label, model_label, origin_note, read_table
from wzgrid.study.grid import Study
from wzgrid.writeup.answers import Answer, Answers, shared_parameters
from wzgrid.writeup.bayes_table import missing, verdict
from wzgrid.writeup.findings import conclusion, failed_cells, misfits
from wzgrid.writeup.parameter_table import against_lcdm
from wzgrid.writeup.printed import LEANS, SPIKE, joined, words
from wzgrid.writeup.settings import setting_notes

MOST_LINES, MOST_WARNINGS = 25, 4
_MOST_PARAMETERS = 4


def _answers(study: Study) -> Answers:
    made = Path(study.layout.table("parameters")).exists()
    parameters = read_table(study, "parameters") if made else None
    return Answers(study, read_table(study, "evidences"), parameters)


def failures(study: Study) -> list[str]:
    """Each cell that the evidences show as failed, with the cause."""
    return failed_cells(Answers(study, read_table(study, "evidences")))


def _first(lines: list[str], count: int, noun: str) -> list[str]:
    if len(lines) <= count:
        return lines
    return [*lines[: count - 1], f"... and {len(lines) - count + 1} more {noun}."]


def _line(one: Answer, found: list[Answer], name: str) -> str:
    measured = [p for p in (*one.own, *shared_parameters(found)) if one.measures(p)]
    parts = [words(missing(one))]
    if one.is_rival and not missing(one):
        gain, sigma, factor = against_lcdm(one)
        grade = words(f" ({verdict(one)})" if verdict(one) not in ("", "none") else "")
        parts = [words("ln B = ") + factor + grade, words("Δχ² ") + gain, sigma]
    text = joined([*parts, one.equations(measured[:_MOST_PARAMETERS])]).text
    return f"  {name}  {text}".rstrip()


def _combination(answers: Answers, combination: str, room: int) -> list[str]:
    found = answers.by_combination[combination]
    if len(found) >= room:
        found = sorted(found, key=lambda one: float("inf") if one.failed else -one.evidence.ln_z)
    names = {one.model: model_label(answers.study, one.model) for one in found}
    width = max(map(len, names.values()))
    lines = [_line(one, found, names[one.model].ljust(width)) for one in found]
    lines = _first(lines, room - 1, "models")
    return [f"{answers.label(combination)}: {conclusion(answers, combination)}", *lines]


def screen_findings(study: Study) -> list[str]:
    """From the evidences, and from the parameters if that table has been made."""
    answers = _answers(study)
    others = [combination_label(study, c) for c in answers.unfitted][MOST_WARNINGS:]
    warnings = [
        origin_note(study, study.dataset_names),
        " ".join(setting_notes(study)),
        *misfits(answers)[:MOST_WARNINGS],
        f"Nor does any model fit {'; '.join(others)}." if others else "",
        *_first(failed_cells(answers), MOST_WARNINGS, "failed cells"),
    ]
    lines: list[str] = []
    room = MOST_LINES - len(list(filter(None, warnings))) - 1
    for combination in study.picked("figures"):
        part = _combination(answers, combination, room)
        if len(lines) + len(part) > room:
            break
        lines += part
    marks = {LEANS: "partly set by the prior", SPIKE: "a spike between two close nodes"}
    key = "; ".join(f"{mark} {text}" for mark, text in marks.items() if mark in "".join(lines))
    return list(filter(None, [*lines, key and f"  ({key})", *warnings]))
