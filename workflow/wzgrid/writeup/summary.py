"""The findings of a study, with the answer first."""

from collections.abc import Iterator

from wzgrid.analysis.averages import finished_evidences
from wzgrid.analysis.tables import origin_note, read_table
from wzgrid.data.foreign.declaration import Foreign
from wzgrid.study.data_pairs import tension_pairs
from wzgrid.study.desi import desi_cells
from wzgrid.study.grid import Study
from wzgrid.study.paper import paper_combinations
from wzgrid.study.spec import TheoryKind
from wzgrid.study.targets import TARGETS, State, state
from wzgrid.writeup.answers import Answers
from wzgrid.writeup.data_notes import cmb_meaning, reading_notes
from wzgrid.writeup.document import Block, Commands, Grid, Heading
from wzgrid.writeup.findings import (
    answer_grid,
    caveats,
    conclusion,
    failed_cells,
    grid_findings,
    misfits,
    rows_of,
)
from wzgrid.writeup.parameter_table import LEGEND
from wzgrid.writeup.physics import hidden_findings, model_notes
from wzgrid.writeup.prior_rows import model_prior_rows
from wzgrid.writeup.published import desi_findings, paper_findings
from wzgrid.writeup.settings import summary_notes
from wzgrid.writeup.shape import shape_findings
from wzgrid.writeup.target_findings import SECTIONS


def _count(size: int, noun: str) -> str:
    return f"{size} {noun}{'s' * (size != 1)}"


def _commands(targets: list[str], options: str) -> Commands:
    return Commands([f"snakemake {target} {options}".strip() for target in targets])


def _can_run(study: Study, target: str) -> bool:
    if target == "tension":
        return bool(tension_pairs(study))
    if target == "calibration":
        sets = (one for picked in study.picked(target) for one in study.likelihoods(picked))
        if study.theory != TheoryKind.EMULATOR or any(isinstance(one, Foreign) for one in sets):
            return False
    return len(study.models) > 1


def _combination(answers: Answers, combination: str, level: int) -> Iterator[Block]:
    yield Heading(answers.label(combination), level)
    yield conclusion(answers, combination)
    yield answer_grid(answers, combination)
    yield caveats(answers, combination) + model_notes(answers.study, answers.evidences, combination)


def _answer(answers: Answers, detailed: list[str], options: str) -> Iterator[Block]:
    study = answers.study
    yield origin_note(study, study.dataset_names)
    yield " ".join(summary_notes(study))
    yield [*misfits(answers), *failed_cells(answers)]
    if answers.unfitted:
        yield "Check the units and errors of data that no model fits."
    if answers.unfitted and _can_run(study, "tension"):
        yield "To see whether the sets agree with each other, run:"
        yield _commands(["tension"], options)
    bands, crossing = read_table(study, "bands"), read_table(study, "crossing")
    for combination in detailed:
        yield from _combination(answers, combination, 2)
        ln_z = finished_evidences(answers.evidences, combination)
        led = {one.model for one in answers.by_combination[combination] if one.is_led_by_prior}
        lines = shape_findings(study, bands, crossing, ln_z, combination, led)
        lines += hidden_findings(study, bands, crossing, combination)
        if lines and combination not in answers.unfitted:
            yield Heading("The shape of w(z)", 3)
            yield lines


def _named_targets(study: Study, options: str) -> Iterator[Block]:
    """Their files are no inputs of this job, or any run would bring them up to date."""
    states = {target: state(study, target) for target in TARGETS}
    for target in (target for target in TARGETS if states[target] != State.ABSENT):
        title, findings = SECTIONS[target]
        yield Heading(title)
        if states[target] == State.CURRENT:
            yield from findings(study)
        else:
            yield "The study has changed since this was found. To update it:"
            yield _commands([target], options)
    if unasked := [t for t in TARGETS if states[t] == State.ABSENT and _can_run(study, t)]:
        yield Heading("Not yet asked")
        yield "For how far these findings can be trusted, run:"
        yield _commands(unasked, options)


def summary(study: Study, options: str) -> Iterator[Block]:
    """`options` are those that a command must repeat to act on this study."""
    answers = Answers(study, read_table(study, "evidences"), read_table(study, "parameters"))
    detailed = [str(combination) for combination in study.picked("figures")]
    yield Heading(f"Findings of the study {study.name}", 1)
    yield from _answer(answers, detailed, options)
    yield Heading("What was run")
    size = _count(len(study.models), "model"), _count(len(study.combinations), "combination")
    yield f"{size[0]} on {size[1]} of data. {cmb_meaning(study)}".strip()
    yield reading_notes(study)
    if priors := model_prior_rows(study):
        yield "Bayes factors depend on these priors, each renormalised after any restriction."
        yield Grid(["Parameter", "Prior", "Models"], priors)
    yield LEGEND
    if lines := grid_findings(answers, rows_of(read_table(study, "kl"), of="w")):
        yield Heading("The whole grid")
        yield lines
    if paper_combinations(study):
        yield Heading("Beside Hee et al.")
        yield from paper_findings(read_table(study, "paper_comparison"))
    if desi_cells(study):
        yield Heading("Beside DESI DR2")
        yield desi_findings(study, read_table(study, "desi_comparison"))
    yield from _named_targets(study, options)
    if others := [combination for combination in study.combinations if combination not in detailed]:
        yield Heading("The other combinations")
        for combination in others:
            yield from _combination(answers, combination, 3)
