# Snakemake reads this on every run, so that the same command goes on after a kill.
rerun-incomplete: true
# Snakemake's own lock outlives a kill. workflow/rules/launch.smk takes one that does not.
nolock: true
# The default solves an integer program over all waiting cells each time that one finishes.
scheduler: greedy
