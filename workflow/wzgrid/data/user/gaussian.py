"""`kind: gaussian`: a measurement of one parameter, or of several together."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wzgrid.core.arrays import Array, Range
from wzgrid.core.errors import WzgridError, concerning
from wzgrid.core.files import sha256
from wzgrid.cosmology.basis import BASE
from wzgrid.cosmology.extensions import EXTENSIONS
from wzgrid.data.dataset import DataSet
from wzgrid.data.download import Store
from wzgrid.data.likelihood import Family, Likelihood, Overlap
from wzgrid.data.observables import ParameterValues
from wzgrid.data.terms import Gaussian
from wzgrid.data.user.entry import MOST_ASYMMETRY, Matrix, matrix_lines, unsettled

_REACH = 5
"""Standard deviations by which a mean may lie outside its prior."""
_CMB_RANGES: dict[str, Range] = {
    "R": (1, 3),
    "lA": (100, 1000),
    "rstar": (50, 300),
    "DAstar": (5, 30),
}
"""The CMB's distance priors: only the CMB measures these."""
_DERIVED_RANGES: dict[str, Range] = {
    "hrd": (10, 400),
    "sigma8": (0, 3),
    "S8": (0, 3),
    "age": (1, 100),
    "thetastar": (0.5, 10),
    "zstar": (500, 2000),
} | _CMB_RANGES
"""These have no prior of their own. The ranges are wide, and catch only a wrong unit."""


@dataclass(frozen=True, kw_only=True)
class GaussianParameters(Likelihood):
    """ln L = -(x - mean)^T covariance^-1 (x - mean) / 2, where x holds the parameters."""

    parameters: tuple[str, ...]
    mean: tuple[float, ...]
    covariance: tuple[tuple[float, ...], ...]
    matrix_files: tuple[str, ...]

    @property
    def files(self) -> list[str]:
        return list(self.matrix_files)

    def build(self, store: Store, parent: DataSet | None) -> DataSet:
        observable = ParameterValues(list(self.parameters))
        term = Gaussian.from_covariance(observable, np.array(self.mean), np.array(self.covariance))
        return DataSet(self.name, [term], {path: sha256(path) for path in self.files})


def gaussian(name: str, entry: dict[str, Any], priors: Mapping[str, Range]) -> Likelihood:
    parameters = np.atleast_1d(entry["parameter"]).tolist()
    with concerning(f"datasets.{name}"):
        ranges = _ranges(parameters, priors)
        mean, covariance = _listed(entry, "mean", len(ranges)), _covariance(entry, len(ranges))
        errors = np.sqrt(np.diag(covariance))
        if "covariance" in entry and "covariance_is" not in entry:
            _require_informative(ranges, errors)
        for (parameter, (low, high)), value, sd in zip(ranges.items(), mean, errors, strict=True):
            if not low - _REACH * sd < value < high + _REACH * sd:
                raise WzgridError(
                    f"It puts {parameter} at {value:g}, far outside its prior [{low}, {high}]. "
                    "Check the units."
                )
    matrices = (entry.get("covariance"), entry.get("correlation"))
    found = GaussianParameters(
        name=name,
        label=name,
        reads=frozenset(parameters),
        parameters=tuple(parameters),
        mean=tuple(mean.tolist()),
        covariance=tuple(map(tuple, covariance.tolist())),
        matrix_files=tuple(path for path in matrices if isinstance(path, str)),
    )
    if _CMB_RANGES.keys().isdisjoint(parameters):
        return found
    sky = frozenset({Overlap.CMB_SKY, Overlap.CMB_LENSING})
    return replace(found, family=Family.CMB, overlaps=sky)


def _ranges(parameters: list[str], priors: Mapping[str, Range]) -> dict[str, Range]:
    known = {name: priors[name] for name in (*BASE, *EXTENSIONS)} | _DERIVED_RANGES
    if unknown := [parameter for parameter in parameters if parameter not in known]:
        raise WzgridError(
            f"a Gaussian cannot be on {unknown[0]!r}. It is data for every model, so it must be "
            f"on {', '.join(known)}. A model under `dark_energy` can give its own parameters "
            "normal priors."
        )
    return {parameter: known[parameter] for parameter in parameters}


def _listed(entry: dict[str, Any], key: str, size: int) -> Array:
    values = np.atleast_1d(np.array(entry[key], float))
    if len(values) != size or not np.isfinite(values).all():
        raise WzgridError(f"`{key}` needs one number for each parameter, {size} in all.")
    return values


def _covariance(entry: dict[str, Any], size: int) -> Array:
    """Build the covariance from `covariance`, or from `sd` and any `correlation`."""
    if ("sd" in entry) == ("covariance" in entry):
        raise WzgridError("A Gaussian needs either `sd` or `covariance`.")
    if "covariance" in entry:
        matrix = _matrix(entry, "covariance", size)
        return np.linalg.inv(matrix) if entry.get("covariance_is") == Matrix.INVERSE else matrix
    sd = _listed(entry, "sd", size)
    correlation = _matrix(entry, "correlation", size) if "correlation" in entry else np.eye(size)
    if not np.allclose(np.diag(correlation), 1):
        raise WzgridError("`correlation` must have ones on its diagonal.")
    return correlation * np.outer(sd, sd)


def _matrix(entry: dict[str, Any], key: str, size: int) -> Array:
    """Read a matrix from its file, its rows, or the one correlation of a pair."""
    given = entry[key]
    if isinstance(given, str):
        from wzgrid.data.user.matrices import read_matrix  # Late, since it needs pandas.

        given = read_matrix(given, size).matrix
    elif not isinstance(given, list):
        given = [[1, given], [given, 1]]
    if [len(row) for row in given] != [size] * size:
        raise WzgridError(f"`{key}` must be {size} x {size}, in the order of `parameter`.")
    matrix = np.array(given, float)
    if not (np.isfinite(matrix).all() and (np.diag(matrix) > 0).all()):
        raise WzgridError(f"`{key}` must be finite, with a positive diagonal.")
    scaled = matrix / np.sqrt(np.outer(np.diag(matrix), np.diag(matrix)))
    if np.abs(scaled - scaled.T).max() > MOST_ASYMMETRY:
        raise WzgridError(f"`{key}` is not symmetric.")
    if np.linalg.eigvalsh(scaled + scaled.T)[0] <= 0:
        raise WzgridError(f"`{key}` is not positive definite.")
    return (matrix + matrix.T) / 2


def _require_informative(ranges: dict[str, Range], errors: Array) -> None:
    """Refuse what seems to be an inverse, or a matrix of correlations, in a covariance's place."""
    for (parameter, (low, high)), error in zip(ranges.items(), errors, strict=True):
        if error > high - low or (errors == 1).all():
            raise unsettled(
                f"Its covariance gives {parameter} an error of {error:.3g}. If the matrix holds "
                "correlations, give it as `correlation`, beside `sd`. Otherwise say what it holds:",
                *matrix_lines(Matrix.INVERSE, Matrix.TOTAL),
            )
