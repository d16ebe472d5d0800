"""A finished PolyChord run, read from its raw files and checked with anesthetic."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from anesthetic import NestedSamples

from wzgrid.core.arrays import Array, Parameters
from wzgrid.core.errors import WzgridError
from wzgrid.study.spec import PolyChord

LIKELIHOOD = "loglike__"
_VOLUME_DRAWS = 500
_NEGLIGIBLE = 1e-9
_LEAST_LIVE_LIMIT = 0.05


@dataclass(frozen=True)
class DeadPoints:
    ln_z: float
    """PolyChord's own, whose prior is the region where the likelihood is not zero."""
    ln_z_err: float
    ln_z_anesthetic: float
    columns: Parameters
    """By rising ln L: the sampled and derived parameters, and the likelihoods' sum, `log_like`."""
    weights: Array
    evaluations: int

    @classmethod
    def read(cls, root: Path, options: PolyChord, seed: int) -> Self:
        ln_z, ln_z_err, clusters, evaluations = _read_stats(Path(f"{root}.stats"))
        run = _read_points(root)
        # anesthetic draws the volumes from numpy's global generator.
        np.random.seed(seed)  # noqa: NPY002
        again = run.logZ(_VOLUME_DRAWS).to_numpy()
        error = max(ln_z_err, float(again.std()))
        # Both count the same points, but PolyChord adds noise when it splits a volume.
        if not abs(again.mean() - ln_z) < (3 if clusters > 1 else 1) * error:
            raise WzgridError(
                f"PolyChord gives ln Z = {ln_z:.2f} +- {ln_z_err:.2f}, but anesthetic finds "
                f"{again.mean():.2f} from the dead points in {root.parent}. "
                "Raise polychord.nlive or polychord.repeats."
            )
        weights = run.get_weights()
        if not _converged(weights, options):
            raise WzgridError(
                "PolyChord stopped early, with much of the evidence still in its live points. "
                "Run again to go on, with fewer MPI ranks than polychord.nlive."
            )
        keep = weights > _NEGLIGIBLE * weights.max()
        names = _read_names(Path(f"{root}.paramnames"))
        columns = named_columns(names, run.to_numpy()[keep, : len(names)])
        weights = weights[keep] / weights[keep].sum()
        return cls(ln_z, error, float(again.mean()), columns, weights, evaluations)


def named_columns(names: list[str], rows: Array) -> Parameters:
    """cobaya puts __ after the kind of a column that is no parameter."""
    columns = dict(zip(names, rows.T, strict=True))
    log_like = np.sum([columns[name] for name in names if name.startswith(LIKELIHOOD)], axis=0)
    kept = {
        n: x for n, x in columns.items() if not n.startswith((LIKELIHOOD, "logprior__", "chi2__"))
    }
    return kept | {"log_like": log_like}


def _read_names(path: Path) -> list[str]:
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    return [line.partition("\t")[0].removesuffix("*") for line in lines]


def _read_points(root: Path) -> NestedSamples:
    table = np.loadtxt(f"{root}_dead-birth.txt", ndmin=2)
    return NestedSamples(table[:, :-2], logL=table[:, -2], logL_birth=table[:, -1])


def _converged(weights: Array, options: PolyChord) -> bool:
    """PolyChord also ends, with only a warning, when it fails to find new points."""
    live = weights[-options.nlive :].sum() / weights.sum()
    return live <= max(5 * options.precision_criterion, _LEAST_LIVE_LIMIT)


def has_converged(root: Path, options: PolyChord) -> bool:
    try:
        return _converged(_read_points(root).get_weights(), options)
    except ValueError:
        # A kill has cut the file short.
        return False


def _read_stats(path: Path) -> tuple[float, float, int, int]:
    def line(pattern: str) -> str:
        return re.findall(rf"^\s*{pattern}(.*)$", path.read_text(), re.MULTILINE)[0]

    ln_z, error = map(float, line(r"log\(Z\)\s*=").split("+/-"))
    # A count for each block, eight characters wide; Fortran prints stars for a larger one.
    counts = re.findall(".{8}", line("nlike: {6}").replace("*", "9"))
    return ln_z, error, int(line("ncluster:").split("/")[1]), sum(map(int, counts))
