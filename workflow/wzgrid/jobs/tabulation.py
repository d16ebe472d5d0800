"""The jobs that tabulate a study's evidences and parameters."""

from wzgrid.analysis.estimates import parameter_table
from wzgrid.analysis.evidence import evidence_table
from wzgrid.analysis.tables import read_table, write_csv
from wzgrid.core.files import write_text
from wzgrid.study.grid import Study
from wzgrid.writeup.answers import Answers
from wzgrid.writeup.bayes_table import bayes_table
from wzgrid.writeup.parameter_table import printed_parameters


def tabulate_evidences(study: Study) -> None:
    layout = study.layout
    write_csv(layout.table("evidences"), evidence_table(study), study)
    answers = Answers(study, read_table(study, "evidences"))
    write_text(layout.path("tables/evidences.md"), bayes_table(answers, with_fit=True).markdown())
    write_text(layout.path("tables/evidences.tex"), bayes_table(answers, with_fit=False).latex())


def tabulate_parameters(study: Study) -> None:
    layout, evidences = study.layout, read_table(study, "evidences")
    write_csv(layout.table("parameters"), parameter_table(study, evidences), study)
    table = printed_parameters(Answers(study, evidences, read_table(study, "parameters")))
    write_text(layout.path("tables/parameters.md"), table.markdown())
    write_text(layout.path("tables/parameters.tex"), table.latex())
