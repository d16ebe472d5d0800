TABLES = [table("evidences")]


rule tabulate_evidences:
    input:
        cells=lambda w: cells(w.side),
        checks=lambda w: checks(w.side),
    output:
        csv=f"{OUT}/{{side}}tables/evidences.csv",
    log:
        f"{OUT}/{{side}}logs/evidences.log",
    localrule: True
    conda:
        ENV
    params:
        fingerprint=lambda w: stage("wzgrid.analysis.evidence", STUDIES[w.side].cells),
    shell:
        "job tables:tabulate_evidences --log {log:q} --side={wildcards.side:q}"
