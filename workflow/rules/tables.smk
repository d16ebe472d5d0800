TABLES = [table("evidences"), table("parameters")]


rule tabulate_evidences:
    input:
        cells=lambda w: cells(w.side),
        checks=lambda w: checks(w.side),
    output:
        EVIDENCES,
        multiext(ANY_SIDE.path("tables/evidences"), ".md", ".tex"),
    log:
        ANY_SIDE.path("logs/evidences.log"),
    localrule: True
    conda:
        ENV
    params:
        fingerprint=lambda w: stage(
            "wzgrid.jobs.tabulation",
            STUDIES[w.side].cells,
            labels(STUDIES[w.side]),
            STUDIES[w.side].check.precision,
        ),
    shell:
        "job tabulation:tabulate_evidences --log {log:q} --side={wildcards.side:q}"


rule tabulate_parameters:
    input:
        cells=cells(),
        checks=checks(),
        evidences=table("evidences"),
    output:
        multiext(f"{OUT}/tables/parameters", ".csv", ".md", ".tex"),
    log:
        f"{OUT}/logs/parameters.log",
    localrule: FEW_CELLS
    conda:
        ENV
    params:
        fingerprint=stage("wzgrid.jobs.tabulation", STUDY.z_max),
    shell:
        "job tabulation:tabulate_parameters --log {log:q}"
