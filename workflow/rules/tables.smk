PLANES = f"{OUT}/tables/planes.h5"
RECONSTRUCTION_TABLES = ["bands", "prior_bands", "kl", "crossing", "contours"]
TABLES = [table(name) for name in ["evidences", "parameters", *RECONSTRUCTION_TABLES]]
TABLES += [table("residuals"), table("residual_bands")]
DETAILED = STUDY.picked("figures")


rule tabulate_evidences:
    input:
        cells=lambda w: cells(w.side),
        checks=lambda w: checks(w.side),
    output:
        csv=EVIDENCES,
        markdown=f"{OUT}/{{side}}tables/evidences.md",
        latex=f"{OUT}/{{side}}tables/evidences.tex",
    log:
        f"{OUT}/{{side}}logs/evidences.log",
    localrule: True
    conda:
        ENV
    params:
        settings=lambda w: settings(w.side, precision=STUDY.config["precision"]),
    shell:
        "job analysis.evidence:tabulate_evidences --log {log:q} --settings {params.settings:q}"
        " --cells {input.cells:q} --checks {input.checks:q} --csv {output.csv:q}"
        " --markdown {output.markdown:q} --latex {output.latex:q}"


rule tabulate_parameters:
    input:
        cells=cells(),
        checks=checks(),
    output:
        table=table("parameters"),
    log:
        f"{OUT}/logs/parameters.log",
    localrule: FEW_CELLS
    conda:
        ENV
    params:
        settings=settings(),
    shell:
        "job analysis.evidence:tabulate_parameters --log {log:q} --settings {params.settings:q}"
        " --cells {input.cells:q} --table {output.table:q}"


rule reconstruct:
    input:
        cells=cells(),
        evidences=table("evidences"),
    output:
        planes=PLANES,
        tables=[table(name) for name in RECONSTRUCTION_TABLES],
    log:
        f"{OUT}/logs/reconstruct.log",
    localrule: FEW_CELLS
    conda:
        ENV
    params:
        settings=settings(**STUDY.averaging()),
    shell:
        "job analysis.reconstruct:reconstruct --log {log:q} --settings {params.settings:q}"
        " --cells {input.cells:q} --evidences {input.evidences:q} --planes {output.planes:q}"
        " --tables {output.tables:q}"


rule tabulate_residuals:
    input:
        cells=cells(combinations=DETAILED),
        emulators=[cell_emulator(model, c) for c in DETAILED for model in STUDY.models],
        data=datasets(STUDY.dataset_names),
        evidences=table("evidences"),
    output:
        points=table("residuals"),
        bands=table("residual_bands"),
    log:
        f"{OUT}/logs/residuals.log",
    localrule: True
    conda:
        ENV
    params:
        settings=settings(**STUDY.averaging()),
    shell:
        "job analysis.residuals:tabulate_residuals --log {log:q} --settings {params.settings:q}"
        " --cells {input.cells:q} --emulators {input.emulators:q} --data {input.data:q}"
        " --evidences {input.evidences:q} --points {output.points:q} --bands {output.bands:q}"
