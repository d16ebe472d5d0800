"""Print wzgrid's costs as ratios from one run:  uv run python benchmarks/run.py [PART ...]"""

import os

# Before numpy and CAMB load.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import argparse
import statistics
import tempfile
from pathlib import Path

from features import cobaya, lensing, models, other_cmb, physics, point, python
from measure import Clock, report
from peers import cosmofit, cosmofit_dgp, mcmc, nautilus
from sizes import cells, formulas, mocks, more_cells, parameters, supernovae
from studies import calibration, desi, desi_dr2, paper, quickstart
from training import coverage

USUAL = [paper, desi, cells, python, models, physics, point, lensing, cobaya]
OTHERS = [quickstart, desi_dr2, other_cmb, coverage, nautilus, mcmc, cosmofit, cosmofit_dgp]
OTHERS += [formulas, parameters, more_cells, calibration, mocks, supernovae]
PARTS = {part.__name__: part for part in USUAL + OTHERS}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=[part.__name__ for part in USUAL], help=" ".join(PARTS)
    )
    parser.add_argument("--keep", type=Path, help="work in this folder and keep the results")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.parts if name not in PARTS]:
        parser.error(f"no part is called {unknown[0]}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        clock = Clock(folder.resolve())
        for name in arguments.parts:
            PARTS[name](clock)
        report("One spectrum", f"{statistics.median(clock.units):.3f} s")
