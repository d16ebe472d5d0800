include: "pages.smk"


report: "../report/workflow.rst"


SUMMARY = f"{OUT}/summary.md"
SUMMARY_PAGE = f"{OUT}/pages/summary.html"
SHOWN_TABLES = [*TABLES, *BAND_TABLES, *RESIDUAL_TABLES, *COMPARISON, *DESI_COMPARISON]
SUMMARISED = [*TABLES, *BAND_TABLES, *COMPARISON, *DESI_COMPARISON, *datasets(STUDY.dataset_names)]
SUMMARISE = "job writeup:summarise --log {log:q} --name={params.options:q}"
TYPESET = "job writeup:typeset_tables --log {log:q} --name={params.tables:q}"


rule summarise:
    input:
        SUMMARISED,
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
        options=advised_options,
        fingerprint=summary_fingerprint,
    shell:
        SUMMARISE


rule describe_study:
    input:
        table("evidences"),
        cells(combinations=STUDY.combinations[:1]),
        checks(),
        datasets(STUDY.dataset_names),
    output:
        report(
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
        version=snakemake.__version__,
        fingerprint=stage(
            "wzgrid.writeup.pages",
            STUDY.model_prior,
            [STUDY.sources[name].credit for name in STUDY.dataset_names],
        ),
    shell:
        "job writeup:describe_study --log {log:q} --name={params.version:q}"


rule typeset_tables:
    input:
        reported(SHOWN_TABLES, "CSV"),
    output:
        reported(pages(SHOWN_TABLES), "Browse"),
    log:
        f"{OUT}/logs/typeset_tables.log",
    localrule: True
    conda:
        ENV
    params:
        tables=" ".join(stems(SHOWN_TABLES)),
        fingerprint=pages_fingerprint(SHOWN_TABLES),
    shell:
        TYPESET


for target_name in TARGETS:

    # Also rewrites the summary, which cannot list tables as inputs that may never be made.
    # It takes every core, so that no two jobs write the summary at once.
    rule:
        name:
            f"write_up_{target_name}"
        input:
            reported(target_tables(target_name), "CSV"),
            SUMMARISED,
        output:
            reported(pages(target_tables(target_name)), "Browse"),
        log:
            f"{OUT}/logs/write_up_{target_name}.log",
        localrule: True
        conda:
            ENV
        threads: 4096
        params:
            options=advised_options,
            tables=" ".join(TARGETS[target_name]),
            fingerprint=pages_fingerprint(target_tables(target_name)),
        shell:
            f"{SUMMARISE} && {TYPESET}"

    rule:
        name:
            target_name
        input:
            target_outputs(target_name),
            SUMMARY,
        localrule: True


WRITEUP = [SUMMARY, *rules.describe_study.output, *pages(SHOWN_TABLES)]
