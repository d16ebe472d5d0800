"""Print wzgrid's costs as ratios from one run:  uv run python benchmarks/run.py [PART ...]"""

import os

# Before numpy and CAMB load.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import argparse
import importlib.util
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import wzgrid
from measure import Clock, cpu_seconds, report, shipped
from wzgrid.api import load_study
from wzgrid.core.arrays import Array
from wzgrid.core.paths import SHIPPED_EMULATOR
from wzgrid.data.dataset import DataSet
from wzgrid.inference.cell import Cell
from wzgrid.inference.importance.sampler import adapt
from wzgrid.inference.posterior import Posterior
from wzgrid.study.grid import Study
from wzgrid.theory.emulator import Emulator

PAPER, DESI = shipped("config"), shipped("desi")
ALL_DATA = "planck2015+lya_cross+lya_auto+bao_dr11+jla"


def _data_files(clock: Clock, config: dict, combination: str) -> list[Path]:
    folder = Path("results", config["study"], "data")
    paths = [folder / f"{name}.h5" for name in combination.split("+")]
    if not all((clock.folder / path).exists() for path in paths):
        clock.snakemake(f"Reading {combination}", config, *map(str, paths))
    return [clock.folder / path for path in paths]


def _posterior(clock: Clock, model: str) -> Posterior:
    datasets = list(map(DataSet.read, _data_files(clock, PAPER, ALL_DATA)))
    prior = Study.from_config(PAPER).prior(model, ALL_DATA)
    return Posterior(prior, datasets, Emulator.read(SHIPPED_EMULATOR))


def _cell_job(clock: Clock, config: dict, model: str, combination: str) -> tuple[float, Cell]:
    """The whole process of one `sample` job, start-up included."""
    settings = json.dumps(Study.from_config(config).cell_settings(model, combination))
    job = [
        sys.executable,
        "-P",
        Path(wzgrid.__file__).with_name("job.py"),
        "sampling.run:sample_cell",
    ]
    job += ["--log", "cell.log", "--settings", settings, "--emulator", SHIPPED_EMULATOR]
    data = _data_files(clock, config, combination)
    seconds, _ = clock.command(*job, "--cell", "cell.h5", "--data", *data)
    return seconds, Cell.read(clock.folder / "cell.h5")


def paper(clock: Clock) -> None:
    clock.snakemake("Dry run of the full grid", PAPER, "-n", target="2")
    clock.snakemake("Paper study from an empty folder", PAPER, target="300, 1000 MB")
    figure = "results/paper/figures/bayes_factors.png"
    clock.snakemake("One figure redrawn", PAPER, figure, "--force", target="4")
    clock.snakemake("The report", PAPER, "--report", "report.html")
    samples = partial(load_study(clock.folder / "results/paper").cell, "3CDM", ALL_DATA)
    seconds = cpu_seconds(lambda: samples().bands(np.linspace(0, 3, 100)))
    report(
        "API: a cell loaded, and bands at 100 redshifts", f"{clock.spectra(seconds):.2f} spectra"
    )


def calibration(clock: Clock) -> None:
    clock.snakemake("Paper study, if still to do", PAPER)
    clock.snakemake("Calibration, 1,000 mocks", PAPER, "calibration", target="400, 4000 MB")


def point(clock: Clock) -> None:
    posterior, rng = _posterior(clock, "2CDM"), np.random.default_rng(0)
    unit = adapt(posterior, rng)[0].draw(500_000, rng)[0]
    cost = clock.spectra(cpu_seconds(lambda: posterior.evaluate(unit))) / 500_000
    report("One likelihood point, 2CDM, all data", f"1/{1 / cost:,.0f} spectra", "1/500,000")


def peers(clock: Clock) -> None:
    import nautilus

    for model in ("LCDM", "2CDM"):
        ours, cell = _cell_job(clock, PAPER, model, ALL_DATA)
        posterior = _posterior(clock, model)

        def log_posterior(unit: Array, posterior: Posterior = posterior) -> Array:
            return np.add(*posterior.evaluate(unit.T))

        size = len(posterior.loose)
        sampler = nautilus.Sampler(lambda u: u, log_posterior, size, vectorized=True, seed=1)
        theirs = cpu_seconds(partial(sampler.run, n_eff=cell.diagnostics["ess"]))
        gap = sampler.log_z - np.log(cell.diagnostics["prior_volume"]) - cell.ln_z
        value = f"{theirs / ours:.0f} times less CPU; ln Z differs by {gap:+.3f}"
        report(f"{model} cell against nautilus", value, "100 times")
        if importlib.util.find_spec("pypolychord"):
            path = f"results/nested/cells/{model}/{ALL_DATA}.h5"
            config = PAPER | {"study": "nested", "sampler": "polychord"}
            cost = clock.snakemake(f"{model} cell under PolyChord", config, path)
            error = Cell.read(clock.folder / path).ln_z_err
            value = f"{cost / clock.spectra(ours):.0f} times less CPU, against +- {error:.2f}"
            report(f"{model} cell against PolyChord", value)


def desi(clock: Clock) -> None:
    clock.snakemake("DESI study from an empty folder", DESI, target="400")


def nodes(clock: Clock) -> None:
    combination = "planck2018+desi_dr2+des_dovekie"
    few = np.mean([_cell_job(clock, DESI | {"seed": s}, "2CDM", combination)[0] for s in range(5)])
    many = [_cell_job(clock, DESI | {"seed": s}, "20CDM", combination) for s in range(5)]
    seconds, ln_z, errors = np.transpose([(t, cell.ln_z, cell.ln_z_err) for t, cell in many])
    report("20CDM over 2CDM, five seeds", f"{seconds.mean() / few:.1f} times the CPU", "30 times")
    report("20CDM ln Z", f"scatters by {ln_z.std(ddof=1):.3f}, error {errors.mean():.3f}", "0.1")


def cells(clock: Clock) -> None:
    """Without the CMB, so that the cost is that of the grid and not of the CAMB checks."""
    rulers = {
        f"h{i}": {"kind": "gaussian", "parameter": "H0", "mean": 65 + i, "sd": 6} for i in range(9)
    }
    names = list(rulers)
    for study, extra in (("usual", []), ("tenfold", [names[:4], names[4]])):
        config = {"study": study, "always": ["desi_dr2", "union3"], "datasets": rulers}
        config["optional"] = [*names[5:], *extra]
        clock.snakemake(f"{6 * len(Study.from_config(config).combinations)} cells", config)


def mocks(clock: Clock) -> None:
    for size in (1000, 10_000):
        config = {"study": f"m{size}", "models": ["1CDM"], "always": ["desi_dr2"], "optional": []}
        config["calibration"] = {"mocks": size}
        clock.snakemake(f"{size:,} mocks of DESI, two models", config, "calibration")


def supernovae(clock: Clock) -> None:
    files = {"table": str(clock.folder / "sn.txt"), "covariance": str(clock.folder / "sn.npy")}
    for size in (1800, 18_000):
        _write_supernovae(clock.folder, size)
        config = {"study": f"s{size}", "always": ["sn"], "optional": []}
        config["datasets"] = {"sn": {"kind": "supernovae"} | files}
        clock.snakemake(f"Reading {size:,} supernovae", config, f"results/s{size}/data/sn.h5")
        cost = clock.spectra(_cell_job(clock, config, "2CDM", "sn")[0])
        report(f"A 2CDM cell on {size:,} supernovae", f"{cost:.1f} spectra")


def _write_supernovae(folder: Path, size: int) -> None:
    rng = np.random.default_rng(size)
    z = rng.uniform(0.1, 1.1, size) ** 2
    mu = 5 * np.log10(z * (1 + z) / (1 + 0.23 * z + 0.06 * z**2)) + rng.normal(43, 0.15, size)
    np.savetxt(folder / "sn.txt", np.transpose([z, mu]), header="z mu")
    covariance = np.lib.format.open_memmap(folder / "sn.npy", "w+", float, (size, size))
    for row in range(size):
        covariance[row] = 1e-4 * z[row] * z + 0.15**2 * (np.arange(size) == row)


PARTS = {
    part.__name__: part
    for part in (paper, point, peers, desi, nodes, calibration, cells, mocks, supernovae)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=["paper", "point", "peers"], help=" ".join(PARTS)
    )
    parser.add_argument("--keep", type=Path, help="work in this folder and keep the results")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        clock = Clock(folder.resolve())
        for name in arguments.parts:
            PARTS[name](clock)
        report("One spectrum", f"{np.median(clock.units):.2f} s")
