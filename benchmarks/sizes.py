"""Usual and large inputs, to see that cost grows no faster than the work."""

from pathlib import Path

import numpy as np
from measure import NO_CMB, TODAY, Clock, one_combination, report
from wzgrid.study.validation import study_from


def cells(clock: Clock, tenfold: bool = False) -> None:
    """Without the CMB, so that the cost is that of the grid and not of the CAMB checks."""
    rulers = {
        f"h{i}": {"kind": "gaussian", "parameter": "H0", "mean": 65 + i, "sd": 6} for i in range(9)
    }
    names = list(rulers)
    config = {"study": "tenfold" if tenfold else "usual", "always": NO_CMB, "datasets": rulers}
    config["optional"] = [*names[5:], *([names[:4], names[4]] if tenfold else [])]
    title = f"{len(study_from(config).cells)} cells without the CMB"
    clock.snakemake(title, config, target="" if tenfold else "600")


def more_cells(clock: Clock) -> None:
    cells(clock, tenfold=True)


def formulas(clock: Clock) -> None:
    for count in (5, 50):
        forms = {
            f"f{i}": {"w": f"w0 + wa * (1 - a**{power:.3f})"}
            | {"parameters": {"w0": [-2, 0], "wa": [-3, 1]}}
            for i, power in enumerate(np.geomspace(0.5, 4, count))
        }
        config = one_combination(f"formulas{count}", list(forms), NO_CMB, dark_energy=forms)
        clock.snakemake(f"{count} formula models without the CMB", config)


def parameters(clock: Clock) -> None:
    terms = " + ".join(f"c{k} * cos({k} * pi * (1 - a))" for k in range(1, 10))
    priors = {"c0": [-2, -0.3]} | {f"c{k}": [-0.3 / k, 0.3 / k] for k in range(1, 10)}
    forms = {
        "bins20": {"bins": np.geomspace(0.1, 2.5, 19).round(3).tolist()},
        "ten": {"w": f"c0 + {terms}", "parameters": priors},
    }
    for index, model in enumerate(["2CDM", *forms, "20CDM+mnu+omk"]):
        config = one_combination(f"parameters{index}", [model], TODAY, dark_energy=forms)
        clock.evidences(f"{model} beside LCDM, with Planck", config)


def mocks(clock: Clock) -> None:
    for size in (1000, 10_000):
        config = one_combination(f"m{size}", ["1CDM"], ["desi_dr2"], calibration={"mocks": size})
        clock.snakemake(f"{size:,} mocks of DESI, two models", config, "calibration")


def supernovae(clock: Clock) -> None:
    files = {"table": str(clock.folder / "sn.txt"), "covariance": str(clock.folder / "sn.npy")}
    datasets = {"sn": {"kind": "supernovae"} | files}
    for size in (1800, 18_000):
        _write_supernovae(clock.folder, size)
        config = one_combination(f"s{size}", ["2CDM"], ["sn"], datasets=datasets)
        clock.snakemake(f"Reading {size:,} supernovae", config, f"results/s{size}/data/sn.h5")
        cost = clock.spectra(clock.cell_job(config)[0])
        report(f"A 2CDM cell on {size:,} supernovae", f"{cost:.1f} spectra")


def _write_supernovae(folder: Path, size: int) -> None:
    rng = np.random.default_rng(size)
    z = rng.uniform(0.1, 1.1, size) ** 2
    mu = 5 * np.log10(z * (1 + z) / (1 + 0.23 * z + 0.06 * z**2)) + rng.normal(43, 0.15, size)
    np.savetxt(folder / "sn.txt", np.transpose([z, mu]), header="z mu")
    covariance = np.lib.format.open_memmap(folder / "sn.npy", "w+", float, (size, size))
    for row in range(size):
        covariance[row] = 1e-4 * z[row] * z + 0.15**2 * (np.arange(size) == row)
