"""The user's own data sets: BAO, supernovae, H(z), a Gaussian, or part of a built-in set."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError
from wzgrid.core.files import StrPath, sha256
from wzgrid.data.dataset import DataSet
from wzgrid.data.download import Store
from wzgrid.data.likelihood import DISTANCES, Family, Likelihood, Overlap
from wzgrid.data.observables import Expansion, ParameterValue
from wzgrid.data.supernovae import Whitener, by_cholesky, by_errors, supernova_term
from wzgrid.data.terms import Gaussian, Term
from wzgrid.data.textfiles import Table, read_covariance, read_table

MAX_REDSHIFT = 20
MAX_EXPANSION_ROWS = 1000
_MOST_MAGNITUDES_OFF = 6
"""Enough for any cosmology, and too little for a placeholder or a row of totals."""
BAO_QUANTITIES = ("DM_over_rs", "DH_over_rs", "DV_over_rs")
_Z = ("z", "zeff", "redshift")
_ERROR = ("error", "err", "sigma", "sd", "uncertainty")
_BAO_COLUMNS = {
    "z": _Z,
    "value": ("value", "valueatz", "mean", "measurement"),
    "quantity": ("quantity", "observable", "type", "kind"),
    "error": _ERROR,
}
_HUBBLE_COLUMNS = {
    "z": _Z,
    "H": ("h", "hz", "hubble", "value"),
    "error": (*_ERROR, "sigmah", "herr", "errh", "dh"),
}
_SUPERNOVA_COLUMNS = {
    "z": ("zhd", "zcmb", *_Z),
    "mu": ("mbcorr", "mu", "mb", "mag", "magnitude", "distancemodulus"),
    "zhel": ("zhel", "zhelio"),
    "error": (*_ERROR, "muerr", "dmu", "sigmamu", "dmb", "mberr", "magerr"),
}


def _redshifts(table: Table, column: str = "z", allow_zero: bool = False) -> Array:
    z = table.numbers(column)
    table.require(z >= 0, "the redshift {} is negative", column)
    table.require((z > 0) | allow_zero, "a distance at redshift {} is zero", column)
    table.require(z <= MAX_REDSHIFT, f"the redshift {{}} is above {MAX_REDSHIFT}", column)
    return z


def _positive(table: Table, column: str) -> Array:
    values = table.numbers(column)
    table.require(values > 0, column + " is {}, but must be positive", column)
    return values


def _whitener(table: Table, covariance: StrPath | None, keep: Array | None = None) -> Whitener:
    if covariance:
        return by_cholesky(read_covariance(covariance, len(table.lines), keep))
    if "error" not in table.cells:
        raise WzgridError(f"{table.path} has no `error` column, and no `covariance` is given.")
    errors = _positive(table, "error")
    return by_errors(errors if keep is None else errors[keep])


def _expansion_term(
    table: Table, observable: Expansion, values: Array, covariance: StrPath | None
) -> Gaussian:
    if len(values) > MAX_EXPANSION_ROWS:
        raise WzgridError(f"{table.path} has too many rows: the limit is {MAX_EXPANSION_ROWS}.")
    whitening = _whitener(table, covariance)(np.eye(len(values)))
    return Gaussian(observable, whitening, whitening @ values)


def _quantity(spelling: str) -> str:
    """DESI's spelling, also from forms such as dm_over_rd or D_M/r_d; empty if unknown."""
    match = re.fullmatch(r"d([mhv])(over|/)r[sd]", re.sub(r"[\s_]", "", spelling.lower()))
    return f"D{match[1].upper()}_over_rs" if match else ""


def bao_term(mean: StrPath, covariance: StrPath | None) -> Gaussian:
    table = read_table(mean, _BAO_COLUMNS, required=3, positional=True)
    quantities = [_quantity(cell) for cell in table.cells["quantity"]]
    problem = "unknown quantity {}; use " + ", ".join(BAO_QUANTITIES)
    table.require(np.array(quantities) != "", problem, "quantity")
    observable = Expansion(_redshifts(table), quantities)
    return _expansion_term(table, observable, _positive(table, "value"), covariance)


def hubble_term(path: StrPath, covariance: StrPath | None) -> Gaussian:
    table = read_table(path, _HUBBLE_COLUMNS, required=2, positional=True)
    observable = Expansion(_redshifts(table, allow_zero=True), ["H"] * len(table.lines))
    return _expansion_term(table, observable, _positive(table, "H"), covariance)


def supernova_file_term(path: StrPath, covariance: StrPath | None, z_min: float = 0) -> Gaussian:
    table = read_table(path, _SUPERNOVA_COLUMNS, required=2, positional=False)
    z = _redshifts(table)
    z_helio = _redshifts(table, "zhel") if "zhel" in table.cells else z
    magnitude, keep = table.numbers("mu"), z > z_min
    residual = magnitude - 5 * np.log10(z * (1 + z))
    plausible = np.abs(residual - np.median(residual)) < _MOST_MAGNITUDES_OFF
    table.require(plausible | ~keep, "mu is {}, far off the Hubble diagram of the other rows", "mu")
    if keep.sum() < 2:
        raise WzgridError(f"{path} has fewer than two supernovae above z = {z_min}.")
    whiten = _whitener(table, covariance, keep)
    return supernova_term(z[keep], z_helio[keep], magnitude[keep], whiten)


def measured_terms(spec: dict[str, Any]) -> list[Term]:
    """The likelihood for a `datasets` entry that brings its own numbers."""
    covariance = spec.get("covariance")
    if spec["kind"] == "bao":
        return [bao_term(spec["mean"], covariance)]
    if spec["kind"] == "hubble":
        return [hubble_term(spec["table"], covariance)]
    if spec["kind"] == "supernovae":
        return [supernova_file_term(spec["table"], covariance, spec.get("z_min", 0))]
    mean, error = np.array([spec["mean"]], float), np.array([spec["sd"]], float)
    return [Gaussian.from_errors(ParameterValue(spec["parameter"]), mean, error)]


def without(terms: list[Term], drop: list[dict[str, Any]]) -> list[Term]:
    """Leave out the BAO measurements at each `z`, or only its `quantity`."""
    held = [(term, term.observable) for term in terms if isinstance(term.observable, Expansion)]

    def matches(observable: Expansion, entry: dict[str, Any]) -> Array:
        named = [entry.get("quantity", quantity) == quantity for quantity in observable.quantities]
        return (np.abs(observable.z - entry["z"]) < 0.005) & named

    for entry in drop:
        if not any(matches(observable, entry).any() for _, observable in held):
            there = [
                f"{q} at {z:g}" for _, o in held for z, q in zip(o.z, o.quantities, strict=True)
            ]
            raise WzgridError(f"Cannot drop {entry}: the set holds {', '.join(there)}.")
    kept: list[Term] = []
    for term, observable in held:
        keep = ~np.any([matches(observable, entry) for entry in drop], axis=0)
        if keep.all():
            kept.append(term)
        elif keep.any() and isinstance(term, Gaussian):
            mean, covariance = term.moments()
            rest = observable.subset(keep), mean[keep], covariance[np.ix_(keep, keep)]
            kept.append(Gaussian.from_covariance(*rest))
        elif keep.any():
            raise WzgridError(f"The table at z = {observable.z[0]} can only be dropped whole.")
    if not kept:
        raise WzgridError(f"Dropping {drop} leaves no measurement.")
    return kept


@dataclass(frozen=True, kw_only=True)
class Measured(Likelihood):
    entry: dict[str, Any]

    @property
    def files(self) -> list[str]:
        named = (self.entry.get(key) for key in ("mean", "table", "covariance"))
        return [path for path in named if isinstance(path, str)]

    def build(self, store: Store, parent: DataSet | None) -> DataSet:
        checksums = {path: sha256(path) for path in self.files}
        return DataSet(self.name, measured_terms(self.entry), checksums)


def measured(name: str, entry: dict[str, Any], parent: Likelihood | None) -> Likelihood:
    if entry["kind"] == "gaussian":
        return Measured(name=name, label=name, entry=entry, reads=frozenset({entry["parameter"]}))
    family = {"bao": Family.BAO, "hubble": Family.EXPANSION}.get(entry["kind"], Family.SUPERNOVAE)
    overlaps = frozenset({Overlap.SUPERNOVAE} if family == Family.SUPERNOVAE else ())
    return Measured(
        name=name, label=name, entry=entry, family=family, products=DISTANCES, overlaps=overlaps
    )


@dataclass(frozen=True, kw_only=True)
class Subset(Likelihood):
    whole: Likelihood
    drop: list[dict[str, Any]]

    @property
    def parent(self) -> Likelihood:
        return self.whole

    def build(self, store: Store, parent: DataSet | None) -> DataSet:
        assert parent
        return replace(parent, name=self.name, terms=without(parent.terms, self.drop))


def subset(name: str, entry: dict[str, Any], whole: Likelihood | None) -> Likelihood:
    assert whole
    return Subset(
        name=name,
        label=name,
        whole=whole,
        drop=entry["drop"],
        products=whole.products,
        family=whole.family,
        origin=whole.origin,
        credit=f"part of {whole.name}: {whole.credit}",
        overlaps=whole.all_overlaps,
    )
