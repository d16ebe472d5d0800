# What jobs import under `--sdm conda`: the dependencies of pyproject.toml, less Snakemake's own.
# tests/test_envs.py fails when the two drift apart.
channels:
  - conda-forge
dependencies:
  # One version, because a PolyChord build serves only the Python that it was built for.
  - python=3.11
  - pip
  - astropy-base>=7
  - getdist>=1.6
  - h5py>=3.11
  - jsonschema>=4.21
  - matplotlib-base>=3.9
  - numpy>=2
  - pandas>=2.2
  - pooch>=1.8
  - python-calamine>=0.3
  - pyyaml>=6
  - requests>=2.31
  - scipy>=1.14
  - sympy>=1.12
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip:
      - anesthetic>=2.8
      - camb>=2.1
      - cobaya>=3.6,<3.7
      # PyPI's build takes the system's MPI, as PolyChord does; conda-forge's brings its own.
      - mpi4py>=4.1
      - simpleeval>=1.0.8,<1.1
