import snakemake


report: "../report/workflow.rst"


SUMMARY = f"{OUT}/summary.md"
SUMMARY_PAGE = f"{OUT}/pages/summary.html"
SUMMARISED = [table(name) for name in ("evidences", "bands", "kl", "crossing")] + COMPARISON
TARGET_TABLES = {
    kind.target: [f"{OUT}/tables/{name}" for name in kind.tables]
    for kind in KINDS.values()
    if kind.target != "figures"
}
SUMMARISE = (
    "job writeup.summary:summarise"
    " --log {log:q} --settings {params.settings:q}"
    " --tables {input.summarised:q} --markdown {params.markdown:q} --page {params.page:q}"
)
TYPESET = (
    "job writeup.pages:typeset_tables"
    " --log {log:q} --tables {input.tables:q}"
    " --pages {output.pages:q}"
)


rule summarise:
    input:
        summarised=SUMMARISED,
    output:
        SUMMARY,
        report(
            SUMMARY_PAGE,
            caption="../report/summary.rst",
            category="1. Overview",
            labels={"page": "Findings"},
        ),
    log:
        f"{OUT}/logs/summary.log",
    localrule: True
    conda:
        ENV
    params:
        settings=summary_settings,
        markdown=lambda w, output: output[0],
        page=lambda w, output: output[1],
    shell:
        SUMMARISE


rule describe_study:
    input:
        cells=cells(combinations={STUDY.base(c): c for c in STUDY.combinations}.values()),
    output:
        page=report(
            f"{OUT}/pages/study.html",
            caption="../report/study.rst",
            category="1. Overview",
            labels={"page": "Priors, data credits and versions"},
        ),
    log:
        f"{OUT}/logs/describe_study.log",
    localrule: True
    conda:
        ENV
    params:
        settings=lambda w: settings(model_prior=STUDY.model_prior, snakemake=snakemake.__version__),
    shell:
        "job writeup.pages:describe_study"
        " --log {log:q} --settings {params.settings:q}"
        " --cells {input.cells:q} --page {output.page:q}"


rule typeset_tables:
    input:
        tables=downloads(TABLES + COMPARISON),
    output:
        pages=views(TABLES + COMPARISON),
    log:
        f"{OUT}/logs/typeset_tables.log",
    localrule: True
    conda:
        ENV
    shell:
        TYPESET


for target_name, target_tables in TARGET_TABLES.items():

    # Also rewrites the summary, which cannot list tables as inputs that may never be made.
    # It takes every core, so that two targets never do so at once.
    rule:
        name:
            f"write_up_{target_name}"
        input:
            tables=downloads(target_tables),
            summarised=SUMMARISED,
            summary=ancient(SUMMARY),
            page=ancient(SUMMARY_PAGE),
        output:
            pages=views(target_tables),
        log:
            f"{OUT}/logs/write_up_{target_name}.log",
        localrule: True
        conda:
            ENV
        threads: 4096
        params:
            settings=summary_settings,
            markdown=lambda w, input: input.summary,
            page=lambda w, input: input.page,
        shell:
            f"{TYPESET} && {SUMMARISE}"

    rule:
        name:
            target_name
        input:
            target_outputs(target_name),
            SUMMARY,
        localrule: True


WRITEUP = [SUMMARY, *rules.describe_study.output, *pages(TABLES + COMPARISON)]


onsuccess:
    if Path(SUMMARY).exists():
        print(f"The findings are in {SUMMARY}", file=sys.stderr)
