"""The jobs that tabulate a study's evidences and parameters."""

from dataclasses import replace

from wzgrid.analysis.estimates import parameter_table
from wzgrid.analysis.evidence import evidence_table
from wzgrid.analysis.tables import read_table, write_csv
from wzgrid.core.files import write_text
from wzgrid.study.grid import Study
from wzgrid.writeup.answers import Answers
from wzgrid.writeup.bayes_table import bayes_table
from wzgrid.writeup.parameter_table import printed_parameters
from wzgrid.writeup.printed import PrintedTable
from wzgrid.writeup.settings import setting_notes


def _with_settings(table: PrintedTable, study: Study) -> PrintedTable:
    return replace(table, notes=tuple(setting_notes(study)))


def tabulate_evidences(study: Study) -> None:
    layout = study.layout
    write_csv(layout.table("evidences"), evidence_table(study), study)
    answers = Answers(study, read_table(study, "evidences"))
    full, brief = (_with_settings(bayes_table(answers, fit), study) for fit in (True, False))
    write_text(layout.path("tables/evidences.md"), full.markdown())
    write_text(layout.path("tables/evidences.tex"), brief.latex())


def tabulate_parameters(study: Study) -> None:
    layout, evidences = study.layout, read_table(study, "evidences")
    write_csv(layout.table("parameters"), parameter_table(study, evidences), study)
    answers = Answers(study, evidences, read_table(study, "parameters"))
    table = _with_settings(printed_parameters(answers), study)
    write_text(layout.path("tables/parameters.md"), table.markdown())
    write_text(layout.path("tables/parameters.tex"), table.latex())
