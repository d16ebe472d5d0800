# What figures.smk and writeup.smk ask of the study.
from wzgrid.figures.kinds import KINDS, stem
from wzgrid.side_studies import TENSION

EXTENSIONS = STUDY.models[1:]
CHOSEN_MODEL = STUDY.config["figures"]["model"]
GRID_MODEL = CHOSEN_MODEL if CHOSEN_MODEL in EXTENSIONS else STUDY.models[-1]


def figures(target):
    """The figures that a target asks for. Those of any other cell can be asked for by name."""
    return [
        path
        for name, kind in KINDS.items()
        if kind.target == target and (EXTENSIONS or not kind.needs_extension)
        for path in expand(
            f"{OUT}/figures/{stem(name)}.{{suffix}}",
            suffix=["pdf", "png"],
            **{
                wildcard: EXTENSIONS if wildcard == "model" else STUDY.picked(target)
                for wildcard in kind.per
            },
        )
    ]


def side_of(target):
    """Tensions may name data sets that are not in the study's own grid."""
    return TENSION if target == "tension" else ""


def figure_category(kind):
    if kind.target != "figures":
        return "5. Significance"
    return ("2. The whole grid", "3. By combination", "4. By model")[len(kind.per)]


def figure_labels(kind):
    by_data = "model" in kind.per or (kind.per and kind.target != "figures")
    return {"figure": kind.title} | ({"data": "{combination}"} if by_data else {})


def pages(tables):
    return [f"{OUT}/pages/{Path(path).stem}.html" for path in tables]


def reported(path, form):
    """A table or its page, marked for the report."""
    name = Path(path).stem
    return report(
        path, f"../report/tables/{name}.rst", "6. Tables", labels=dict(table=name, form=form)
    )


def downloads(tables):
    return [reported(path, "CSV") for path in tables]


def views(tables):
    return [reported(path, "Browse") for path in pages(tables)]


def summary_settings(wildcards):
    return settings(
        combinations=STUDY.picked("figures"),
        model=GRID_MODEL,
        model_prior=STUDY.model_prior,
        targets={
            target: {
                "tables": tables,
                "pages": pages(tables),
                "outline": STUDIES[side_of(target)].outline(),
            }
            for target, tables in TARGET_TABLES.items()
        },
    )


def target_outputs(target):
    return [*TARGET_TABLES[target], *figures(target), *pages(TARGET_TABLES[target])]


def finished_targets(wildcards):
    """For the report, the named targets that are up to date. A run must not renew them unasked."""
    outputs = [] if workflow.execution_settings else map(target_outputs, TARGET_TABLES)
    return [path for paths in outputs if is_current(paths) for path in paths]


def is_current(paths):
    """Whether these exist, and date from after the last change to the study's evidences."""
    evidences, files = Path(table("evidences")), [Path(path) for path in paths]
    if not all(file.exists() for file in [evidences, *files]):
        return False
    return max(file.stat().st_mtime for file in files) >= evidences.stat().st_mtime
