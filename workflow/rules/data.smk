FOREIGN = STUDY.sources.foreign(STUDY.sources.own)


# Local, because compute nodes often have no internet.
rule fetch_data:
    output:
        dataset=DATASET,
    log:
        f"{OUT}/logs/data/{{name}}.log",
    wildcard_constraints:
        name="|".join(CATALOGUE),
    localrule: True
    conda:
        ENV
    params:
        settings=lambda wildcards: json.dumps(STUDY.sources.spec(wildcards.name)),
    shell:
        "job data.prepare:prepare_built_in --log {log:q} --name {wildcards.name:q}"
        " --settings {params.settings:q} --downloads resources/data --dataset {output.dataset:q}"


rule read_data:
    input:
        files=lambda wildcards: STUDY.sources.files(wildcards.name),
        parent=lambda wildcards: datasets([STUDY.sources.parent(wildcards.name)]),
    output:
        dataset=DATASET,
    log:
        f"{OUT}/logs/data/{{name}}.log",
    wildcard_constraints:
        name="|".join(sorted(STUDY.sources.own.keys() - FOREIGN)) or "(?!)",
    conda:
        ENV
    params:
        settings=lambda wildcards: json.dumps(STUDY.sources.spec(wildcards.name)),
    shell:
        "job data.prepare:prepare_own --log {log:q} --name {wildcards.name:q}"
        " --settings {params.settings:q} --parent {input.parent:q} --dataset {output.dataset:q}"


rule try_likelihood:
    output:
        dataset=DATASET,
    log:
        f"{OUT}/logs/data/{{name}}.log",
    wildcard_constraints:
        name="|".join(FOREIGN) or "(?!)",
    conda:
        ENV
    params:
        settings=lambda wildcards: json.dumps(STUDY.trial_settings(wildcards.name)),
    shell:
        "job nested.foreign:prepare --log {log:q} --name {wildcards.name:q}"
        " --settings {params.settings:q} --dataset {output.dataset:q}"


# Every cell waits for this, so that a bad file stops the run before any sampling.
rule accept_data:
    input:
        datasets(STUDY.dataset_names),
    output:
        touch(f"{OUT}/data/accepted"),
    localrule: True


# resources/summaries.yaml is a copy of this rule's output.
rule fit_summaries:
    input:
        data=datasets(PAPER_DATA),
        emulator=shipped_emulator(),
    output:
        summaries=f"{OUT}/summaries.yaml",
    log:
        f"{OUT}/logs/fit_summaries.log",
    localrule: True
    conda:
        ENV
    shell:
        "job data.summarise:fit_summaries --log {log:q} --data {input.data:q}"
        " --summaries {output.summaries:q}"
