"""The findings of a study, with the answer first."""

from collections.abc import Iterator

from wzgrid.analysis.tables import origin_note, read_table
from wzgrid.study.grid import Study
from wzgrid.writeup.answers import Answers
from wzgrid.writeup.data_notes import cmb_meaning, reading_notes
from wzgrid.writeup.document import Block, Heading
from wzgrid.writeup.findings import answer_grid, caveats, conclusion, failed_cells, misfits
from wzgrid.writeup.parameter_table import LEGEND


def _count(size: int, noun: str) -> str:
    return f"{size} {noun}{'s' * (size != 1)}"


def _combination(answers: Answers, combination: str, level: int) -> Iterator[Block]:
    yield Heading(answers.label(combination), level)
    yield conclusion(answers, combination)
    yield answer_grid(answers, combination)
    yield caveats(answers, combination)


def _blocks(study: Study, options: str) -> Iterator[Block]:
    answers = Answers(study, read_table(study, "evidences"), read_table(study, "parameters"))
    detailed = study.picked("figures")
    yield Heading(f"Findings of the study {study.name}", 1)
    yield origin_note(study, study.dataset_names)
    yield [*misfits(answers), *failed_cells(answers)]
    for combination in detailed:
        yield from _combination(answers, combination, 2)
    yield Heading("What was run")
    size = _count(len(study.models), "model"), _count(len(study.combinations), "combination")
    yield f"{size[0]} on {size[1]} of data. {cmb_meaning(study)}"
    yield reading_notes(study)
    yield LEGEND
    if others := [combination for combination in study.combinations if combination not in detailed]:
        yield Heading("The other combinations")
        for combination in others:
            yield from _combination(answers, combination, 3)


def summary(study: Study, options: str) -> list[Block]:
    """`options` are those that a command must repeat to act on this study."""
    return list(_blocks(study, options))
