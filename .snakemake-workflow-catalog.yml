usage:
  mandatory-flags:
    desc: >-
      None. The Snakefile imports the wzgrid package, so install this repository with pip
      into the environment that runs Snakemake.
    flags:
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
