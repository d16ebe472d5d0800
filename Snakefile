from snakemake.utils import min_version

min_version("9.0")


configfile: f"{workflow.basedir}/config/config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/emulator.smk"
include: "workflow/rules/sample.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/significance.smk"
include: "workflow/rules/crosscheck.smk"
include: "workflow/rules/presentation.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/comparison.smk"
include: "workflow/rules/writeup.smk"


rule all:
    default_target: True
    input:
        TABLES,
        COMPARISON,
        FIGURES,
        WRITEUP,
        finished_targets,
