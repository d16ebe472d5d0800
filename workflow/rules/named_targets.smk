include: "variations.smk"


rule tabulate_tension:
    input:
        pairs=unless(tension_pairs(STUDY), "a tension needs two data sets: set `tensions`."),
        results=[path for side in TENSIONS for path in cells(side) + checks(side)],
        evidences=expand(EVIDENCES, side=TENSIONS),
    output:
        target_tables("tension"),
        stamp(STUDY, "tension"),
    log:
        f"{OUT}/logs/tension.log",
    localrule: True
    conda:
        ENV
    params:
        fingerprint=findings_fingerprint("tension"),
    shell:
        "job named_targets:tabulate_tension --log {log:q}"


rule analyse_mocks:
    input:
        fast=unless(STUDY.theory == TheoryKind.EMULATOR, "calibration needs theory: emulator."),
        cells=lambda w: cells(models=[w.model, "LCDM"], combinations=[w.combination]),
        checks=lambda w: checks(models=[w.model, "LCDM"]),
        data=simulated_data,
        emulator=EMULATOR,
    output:
        MOCKS,
    log:
        f"{OUT}/logs/mocks/{{model}}/{{combination}}.log",
    conda:
        ENV
    resources:
        runtime=lambda w, attempt: attempt * (20 + STUDY.config["calibration"]["mocks"] // 50),
        mem_mb_per_cpu=lambda w, attempt: attempt * 2000,
    params:
        fingerprint=stage(
            "wzgrid.inference.calibration", STUDY.config["calibration"]["mocks"], STUDY.z_max
        ),
    shell:
        "job named_targets:analyse_mocks --log {log:q} --model={wildcards.model:q}"
        " --combination={wildcards.combination:q}"


rule tabulate_false_alarms:
    input:
        models=unless(STUDY.models[1:], "calibration needs a model besides LCDM."),
        results=expand(MOCKS, combination=STUDY.picked("calibration"), model=STUDY.models),
        evidences=table("evidences"),
        bands=table("bands"),
    output:
        target_tables("calibration"),
        stamp(STUDY, "calibration"),
    log:
        f"{OUT}/logs/false_alarms.log",
    localrule: True
    conda:
        ENV
    params:
        fingerprint=findings_fingerprint("calibration"),
    shell:
        "job named_targets:tabulate_false_alarms --log {log:q}"


ruleorder: reweight > sample


rule reweight:
    input:
        wide=lambda w: cells(models=[w.model], combinations=[w.combination]),
        checks=lambda w: checks(models=[w.model]),
        data=lambda w: datasets(Combination(w.combination).names),
        emulator=EMULATOR,
    output:
        CELL,
    log:
        f"{OUT}/{{side}}logs/sample/{{model}}/{{combination}}.log",
    wildcard_constraints:
        side="|".join(map(re.escape, NARROWED)) or "(?!)",
    conda:
        ENV
    params:
        fingerprint=lambda w: stage("wzgrid.inference.narrow", cell_spec(w).fingerprint),
    shell:
        "job named_targets:reweight --log {log:q} --name={wildcards.side:q}"
        " --model={wildcards.model:q} --combination={wildcards.combination:q}"


rule tabulate_sensitivity:
    input:
        cells(combinations=STUDY.picked("sensitivity")),
        checks(),
        varied_results,
        evidences=table("evidences"),
    output:
        target_tables("sensitivity"),
        stamp(STUDY, "sensitivity"),
    log:
        f"{OUT}/logs/sensitivity.log",
    localrule: FEW_CELLS
    conda:
        ENV
    params:
        fingerprint=findings_fingerprint("sensitivity"),
    shell:
        "job named_targets:tabulate_sensitivity --log {log:q}"
