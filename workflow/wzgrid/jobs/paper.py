"""The job that sets a study beside Hee et al."""

from wzgrid.analysis.paper_comparison import paper_comparison
from wzgrid.analysis.tables import write_csv
from wzgrid.study.grid import Study


def compare_with_paper(study: Study) -> None:
    write_csv(study.layout.table("paper_comparison"), paper_comparison(study), study)
