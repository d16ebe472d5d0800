"""The jobs that write the summary and the report's pages."""

from wzgrid.core.files import write_text
from wzgrid.study.grid import Study
from wzgrid.writeup.document import as_html, as_markdown
from wzgrid.writeup.pages import study_page, table_page
from wzgrid.writeup.summary import summary


def summarise(study: Study, name: str) -> None:
    """`name` holds the options that advice must repeat."""
    blocks = list(summary(study, name))
    write_text(study.layout.path("summary.md"), as_markdown(blocks))
    write_text(study.layout.path("pages/summary.html"), as_html(blocks))


def describe_study(study: Study, name: str) -> None:
    """`name` is Snakemake's version, which a job's environment may not know."""
    write_text(study.layout.path("pages/study.html"), as_html(study_page(study, name)))


def typeset_tables(study: Study, name: str) -> None:
    """`name` lists the tables, with spaces between them."""
    for table in name.split():
        page = table_page(study.layout.table(table))
        write_text(study.layout.path(f"pages/{table}.html"), as_html(page))
