include: "variations.smk"


rule tabulate_tension:
    input:
        pairs=unless(tension_pairs(STUDY), "a tension needs two data sets: set `tensions`."),
        cells=cells(TENSION),
        evidences=EVIDENCES.format(side=TENSION),
    output:
        table=table("tension"),
    log:
        f"{OUT}/logs/tension.log",
    localrule: True
    conda:
        ENV
    params:
        settings=settings(TENSION, pairs=tension_pairs(STUDY)),
    shell:
        "job analysis.tension:tabulate_tension --log {log:q} --settings {params.settings:q}"
        " --cells {input.cells:q} --evidences {input.evidences:q} --table {output.table:q}"


rule analyse_mocks:
    input:
        fast=unless(STUDY.config["theory"] == "emulator", "calibration needs theory: emulator."),
        cell=lambda w: cells(models=[w.model], combinations=[w.combination]),
        reference=lambda w: cells(models=["LCDM"], combinations=[w.combination]),
        data=lambda w: datasets(w.combination.split("+")),
        emulator=mock_emulator(),
    output:
        mocks=MOCKS,
    log:
        f"{OUT}/logs/mocks/{{model}}/{{combination}}.log",
    conda:
        ENV
    resources:
        runtime=lambda w, attempt: attempt * (20 + STUDY.config["calibration"]["mocks"] // 50),
        mem_mb_per_cpu=lambda w, attempt: attempt * 2000,
    params:
        settings=json.dumps(
            {
                "seed": STUDY.config["seed"],
                "mocks": STUDY.config["calibration"]["mocks"],
                "z_max": STUDY.averaging()["z_max"],
            }
        ),
    shell:
        "job sampling.mocks:analyse_mocks --log {log:q} --settings {params.settings:q}"
        " --cell {input.cell:q} --reference {input.reference:q} --data {input.data:q}"
        " --emulator {input.emulator:q} --mocks {output.mocks:q}"


rule tabulate_false_alarms:
    input:
        models=unless(
            any(list(STUDY.model_prior.values())[1:]),
            "calibration needs a model besides LCDM.",
        ),
        results=expand(MOCKS, combination=STUDY.picked("calibration"), model=STUDY.models),
        evidences=table("evidences"),
        bands=table("bands"),
    output:
        factors=table("false_alarm"),
        deviation=table("false_alarm_deviation"),
        mocks=table("mocks"),
    log:
        f"{OUT}/logs/false_alarms.log",
    localrule: True
    conda:
        ENV
    params:
        settings=settings(model_prior=STUDY.model_prior),
    shell:
        "job analysis.false_alarms:tabulate_false_alarms --log {log:q}"
        " --settings {params.settings:q} --results {input.results:q}"
        " --evidences {input.evidences:q} --bands {input.bands:q} --factors {output.factors:q}"
        " --deviation {output.deviation:q} --mocks {output.mocks:q}"


ruleorder: reweight > sample


rule reweight:
    input:
        wide=lambda w: cells(models=[w.model], combinations=[w.combination]),
        data=lambda w: datasets(w.combination.split("+")),
        emulator=lambda w: cell_emulator(w.model, w.combination, w.side),
    output:
        cell=CELL,
    log:
        f"{OUT}/{{side}}logs/sample/{{model}}/{{combination}}.log",
    wildcard_constraints:
        side="|".join(OTHER_W_RANGES) or "(?!)",
    conda:
        ENV
    params:
        settings=lambda w: json.dumps(STUDIES[w.side].cell_settings(w.model, w.combination)),
    shell:
        "job sampling.narrow:narrow_cell --log {log:q} --settings {params.settings:q}"
        " --wide {input.wide:q} --data {input.data:q} --emulator {input.emulator:q}"
        " --cell {output.cell:q}"


rule tabulate_sensitivity:
    input:
        cells=[path for variation in VARIATIONS for path in variation["cells"]],
        checks=[path for variation in VARIATIONS for path in variation["checks"]],
    output:
        table=table("sensitivity"),
        bands=table("sensitivity_bands"),
    log:
        f"{OUT}/logs/sensitivity.log",
    localrule: True
    conda:
        ENV
    params:
        settings=settings(
            variations=VARIATIONS,
            model_priors=STUDY.config["sensitivity"]["model_priors"],
            precision=STUDY.config["precision"] if IMPORTANCE else 1e9,
            **STUDY.averaging(),
        ),
    shell:
        "job analysis.sensitivity:tabulate_sensitivity --log {log:q}"
        " --settings {params.settings:q} --cells {input.cells:q} --table {output.table:q}"
        " --bands {output.bands:q}"
