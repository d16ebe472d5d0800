from wzgrid.analysis.planes import marginals_path, planes_path

PLANES = planes_path(STUDY)
MODEL_PLANES = planes_path(STUDY, "{model}")
MARGINALS = marginals_path(STUDY, "{model}")
BAND_TABLES = [table(name) for name in ["bands", "prior_bands", "kl", "crossing", "contours"]]
RESIDUAL_TABLES = [table("residuals"), table("residual_bands")]
RECONSTRUCTION = [PLANES, *BAND_TABLES, *RESIDUAL_TABLES]
DETAILED = STUDY.picked("figures")


rule reconstruct:
    input:
        cells=lambda w: cells(models=[w.model]),
        checks=lambda w: checks(models=[w.model]),
    output:
        MARGINALS,
        MODEL_PLANES,
    log:
        f"{OUT}/logs/reconstruct/{{model}}.log",
    localrule: FEW_CELLS
    conda:
        ENV
    params:
        fingerprint=stage("wzgrid.analysis.reconstruct", STUDY.z_max, STUDY.combinations),
    shell:
        "job reconstruction:reconstruct --log {log:q} --model={wildcards.model:q}"


rule tabulate_bands:
    input:
        expand([MARGINALS, MODEL_PLANES], model=STUDY.models),
        evidences=table("evidences"),
    output:
        PLANES,
        BAND_TABLES,
    log:
        f"{OUT}/logs/bands.log",
    localrule: FEW_CELLS
    conda:
        ENV
    params:
        fingerprint=stage("wzgrid.analysis.band_tables", STUDY.model_prior),
    shell:
        "job reconstruction:tabulate_bands --log {log:q}"


rule tabulate_residuals:
    input:
        cells=cells(combinations=DETAILED),
        checks=checks(),
        emulator=EMULATOR,
        data=datasets(STUDY.dataset_names),
        evidences=table("evidences"),
    output:
        RESIDUAL_TABLES,
    log:
        f"{OUT}/logs/residuals.log",
    localrule: True
    conda:
        ENV
    params:
        fingerprint=stage("wzgrid.analysis.residuals", STUDY.model_prior, DETAILED),
    shell:
        "job reconstruction:tabulate_residuals --log {log:q}"
