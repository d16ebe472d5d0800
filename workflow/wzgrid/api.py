"""Read a finished study into pandas, anesthetic or GetDist."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wzgrid.analysis.evidence import QUANTILES, shown_parameters, weighted_quantiles
from wzgrid.analysis.tables import read_csv
from wzgrid.core.errors import WzgridError, suggestion
from wzgrid.core.files import StrPath
from wzgrid.inference.cell import Cell

__all__ = ["Results", "Samples", "load_cell", "load_study"]

_LABELS = {
    "ombh2": r"\Omega_b h^2",
    "omch2": r"\Omega_c h^2",
    "theta": r"100\theta_\mathrm{MC}",
    "tau": r"\tau",
    "ns": "n_s",
    "logA": r"\ln(10^{10}A_s)",
    "y_cal": r"y_\mathrm{cal}",
    "omegam": r"\Omega_m",
    "rdrag": "r_d",
}


def label(name: str) -> str:
    """A parameter's LaTeX, without dollar signs."""
    if name[0] in "wzH" and (name[1:].isdigit() or name == "wa"):
        return f"{name[0]}_{{{name[1:]}}}"
    return _LABELS.get(name, name.replace("_", r"\_"))


@dataclass(frozen=True)
class Samples:
    """One cell's posterior. `cell` has its raw evidence, diagnostics and settings."""

    cell: Cell

    def to_pandas(self) -> pd.DataFrame:
        """A row a sample: the parameters, `log_like`, and a `weight` that sums to one."""
        columns = {
            name: self.cell.samples[name] for name in [*shown_parameters(self.cell), "log_like"]
        }
        return pd.DataFrame(columns, dtype=float).assign(weight=self.cell.weights)

    def to_anesthetic(self) -> Any:
        """An `anesthetic.Samples`."""
        import anesthetic

        table, names = self.to_pandas(), shown_parameters(self.cell)
        return anesthetic.Samples(
            table[names].to_numpy(),
            columns=names,
            weights=self.cell.weights,
            logL=table["log_like"].to_numpy(),
            labels={name: f"${label(name)}$" for name in names},
        )

    def to_getdist(self) -> Any:
        """A `getdist.MCSamples` that knows the prior's edges."""
        import getdist

        table, names, prior = self.to_pandas(), shown_parameters(self.cell), self.cell.prior
        ranges = {"H0": prior.hubble_range} | prior.ranges
        ranges |= {f"z{i + 1}": prior.z_range for i in range(prior.nodes or 0)}
        return getdist.MCSamples(
            samples=table[names].to_numpy(),
            weights=self.cell.weights,
            loglikes=-table["log_like"].to_numpy(),
            names=names,
            labels=[label(name) for name in names],
            ranges={name: limits for name, limits in ranges.items() if name in names},
            sampler="uncorrelated",
            label=self.cell.model,
        )

    def w(self, z: ArrayLike) -> np.ndarray:
        """w of every sample at any redshifts, with shape (redshifts, samples)."""
        distinct, order = np.unique(np.asarray(z, float).ravel(), return_inverse=True)
        if not (np.isfinite(distinct) & (distinct >= 0)).all():
            raise WzgridError("Redshifts must be finite and not negative.")
        return self.cell.prior.equation_of_state(self.cell.points()).w(distinct)[order]

    def bands(self, z: ArrayLike) -> pd.DataFrame:
        """The mean, sd, quantiles and P(w < -1) at any redshifts."""
        w, weights = self.w(z), self.cell.weights
        mean = w @ weights
        levels = [weighted_quantiles(row, weights, list(QUANTILES.values())) for row in w]
        return pd.DataFrame(
            {"z": np.ravel(z), "mean": mean, "sd": np.sqrt((w - mean[:, None]) ** 2 @ weights)}
            | dict(zip(QUANTILES, np.transpose(levels), strict=True))
            | {"p_phantom": (w < -1) @ weights}
        )


@dataclass(frozen=True)
class Results:
    """A study's folder, such as results/paper."""

    folder: Path

    def table(self, name: str) -> pd.DataFrame:
        """tables/<name>.csv, such as `evidences`, `bands` or `kl`."""
        made = sorted(path.stem for path in (self.folder / "tables").glob("*.csv"))
        if name not in made:
            hint = suggestion(name, made) if made else "Run snakemake first."
            raise WzgridError(f"{self.folder} has no table {name!r}. {hint}")
        return read_csv(self.folder / "tables" / f"{name}.csv")

    def cell(self, model: str, combination: str) -> Samples:
        """The data sets of the combination may come in any order."""
        paths = sorted((self.folder / "cells").glob("*/*.h5"))
        for path in paths:
            if (path.parent.name, {*path.stem.split("+")}) == (model, {*combination.split("+")}):
                return load_cell(path)
        made = [f"{path.parent.name}/{path.stem}" for path in paths]
        wanted = f"{model}/{combination}"
        raise WzgridError(f"{self.folder} has no cell {wanted}. {suggestion(wanted, made)}")


def load_cell(path: StrPath) -> Samples:
    return Samples(Cell.read(path))


def load_study(folder: StrPath) -> Results:
    if not (Path(folder) / "cells").is_dir():
        raise WzgridError(f"{folder} is not a study's results folder: it has no cells/.")
    return Results(Path(folder))
