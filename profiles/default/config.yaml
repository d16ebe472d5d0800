# Snakemake reads this on every run, so that the same command goes on after a kill.
rerun-incomplete: true
# One job that fails does not hold up those that can do without it.
keep-going: true
# Snakemake's own lock outlives a kill. The workflow takes one that does not.
nolock: true
# Otherwise Snakemake weighs every waiting cell each time that one finishes.
scheduler: greedy
scheduler-subsample: 100
