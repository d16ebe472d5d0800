from wzgrid.data.catalogue import PAPER_DATA

OWN = {name for name, entry in STUDY.sources.own.items() if entry["kind"] != "cobaya"}
FOREIGN = STUDY.sources.own.keys() - OWN


rule read_data:
    input:
        files=own_files,
        parent=parent_dataset,
    output:
        DATASET,
    log:
        f"{OUT}/logs/data/{{name}}.log",
    wildcard_constraints:
        name=any_of(OWN),
    priority: 3
    conda:
        ENV
    params:
        fingerprint=lambda w: STUDY.sources[w.name].fingerprint,
    shell:
        "job data:prepare --log {log:q} --name={wildcards.name:q}"


# Local, because compute nodes often have no internet.
use rule read_data as fetch_data with:
    wildcard_constraints:
        name=any_of(CATALOGUE),
    localrule: True


use rule read_data as try_likelihood with:
    wildcard_constraints:
        name=any_of(FOREIGN),


# Every cell waits for this, so that a bad file stops the run before any sampling.
rule accept_data:
    input:
        datasets(STUDY.dataset_names),
    output:
        touch(f"{OUT}/data/accepted"),
    priority: 3
    localrule: True


# resources/summaries.yaml is a copy of this rule's output.
rule fit_summaries:
    input:
        datasets(PAPER_DATA),
    output:
        f"{OUT}/summaries.yaml",
    log:
        f"{OUT}/logs/fit_summaries.log",
    localrule: True
    conda:
        ENV
    params:
        fingerprint=stage("wzgrid.data.summarise"),
    shell:
        "job data:summarise --log {log:q}"
