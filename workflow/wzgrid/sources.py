"""The data sets that a study can name: the built-in ones and those under `datasets`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

from wzgrid.catalogue import CATALOGUE, SUMMARY_SUFFIX, SUPERNOVAE, Entry
from wzgrid.common import WzgridError
from wzgrid.config import suggestion

_FILE_KEYS = {"bao": ("mean", "covariance")} | dict.fromkeys(
    ("supernovae", "hubble"), ("table", "covariance")
)
# cobaya's own likelihoods, by how their names begin, and the built-in set that each overlaps.
_COBAYA_KIN = {
    "sn.": "jla",
    "planck_": "planck2018",
    "bao.desi": "desi_dr2",
    "bao.sdss": "bao_dr11",
    "bao.sixdf": "bao_dr11",
}


def files_of(spec: dict[str, Any]) -> list[str]:
    return [spec[key] for key in _FILE_KEYS.get(spec["kind"], ()) if key in spec]


def _cobaya_entry(label: str, spec: dict[str, Any]) -> Entry:
    names = list(spec["likelihood"])
    kin = [own for start, own in _COBAYA_KIN.items() if any(n.startswith(start) for n in names)]
    overlaps = frozenset().union(*(CATALOGUE[own].overlaps for own in kin))
    return Entry(label, f"cobaya's {', '.join(names)}", overlaps, spec.get("cmb", False))


@dataclass(frozen=True)
class Sources:
    own: dict[str, dict[str, Any]]

    def __post_init__(self) -> None:
        # macOS would give two names that differ in case alone the same file.
        taken = {name.lower(): name for name in CATALOGUE}
        for name in self.own:
            if taken.setdefault(name.lower(), name) != name or name in CATALOGUE:
                raise WzgridError(f"datasets.{name}: the name {taken[name.lower()]!r} is taken.")

    def spec(self, name: str) -> dict[str, Any]:
        """The settings that decide a data set's likelihood."""
        if name in CATALOGUE:
            return {"kind": "summary" if name.endswith(SUMMARY_SUFFIX) else "released"}
        if name not in self.own:
            raise WzgridError(
                f"Unknown data set {name!r}. {suggestion(name, [*CATALOGUE, *self.own])}"
            )
        ignored = ("label", "independent")
        return {key: value for key, value in self.own[name].items() if key not in ignored}

    def parent(self, name: str) -> str | None:
        """The data set that this one is cut from or simulated like."""
        spec = self.spec(name)
        parent = spec.get("of", spec.get("like"))
        if parent and self.spec(parent)["kind"] in ("mock", "cobaya", spec["kind"]):
            kind = self.spec(parent)["kind"]
            raise WzgridError(f"datasets.{name} cannot build on {parent}, which is of kind {kind}.")
        return parent

    def files(self, name: str) -> list[str]:
        return files_of(self.spec(name))

    def foreign(self, names: Iterable[str]) -> dict[str, dict[str, Any]]:
        """The settings of those data sets that are cobaya likelihoods."""
        return {name: spec for name in names if (spec := self.spec(name))["kind"] == "cobaya"}

    def entry(self, name: str) -> Entry:
        kind = self.spec(name)["kind"]
        if name in CATALOGUE:
            return CATALOGUE[name]
        for path in self.files(name):
            if not Path(path).is_file():
                raise WzgridError(f"datasets.{name}: no file {path} (looked from {Path.cwd()}).")
        label, parent = self.own[name].get("label", name), self.parent(name)
        entry = Entry(label, "supplied by the user")
        if kind == "mock":
            cmb = bool(parent and self.entry(parent).cmb)
            return Entry(f"{label} (simulated)", "simulated by wzgrid", cmb=cmb)
        if parent:
            whole = self.entry(parent)
            entry = Entry(label, f"part of {parent}: {whole.credit}", self._overlaps(parent))
        elif kind == "cobaya":
            entry = _cobaya_entry(label, self.own[name])
        elif kind == "supernovae":
            entry = replace(entry, overlaps=frozenset({SUPERNOVAE}))
        return replace(entry, overlaps=frozenset()) if self.own[name].get("independent") else entry

    def _overlaps(self, name: str) -> frozenset[str]:
        return self.entry(name).overlaps | {f"hold the same measurements of {name}"}

    def description(self, name: str) -> dict[str, Any]:
        entry, kind = self.entry(name), self.spec(name)["kind"]
        parent = self.parent(name)
        return {
            "label": entry.label,
            "credit": entry.credit,
            "letter": entry.letter,
            "simulated": kind == "mock",
            "summary": kind == "summary" or bool(parent and self.description(parent)["summary"]),
        }

    def check_combination(self, names: list[str]) -> None:
        for name in names:
            self.entry(name)
        for (first, one), (second, other) in combinations(self.foreign(names).items(), 2):
            for block in ("likelihood", "params", "prior"):
                if twice := one.get(block, {}).keys() & other.get(block, {}).keys():
                    raise WzgridError(
                        f"{first} and {second} cannot be combined: both set {block}.{min(twice)}."
                    )
        for first, second in combinations(names, 2):
            if shared := self._overlaps(first) & self._overlaps(second):
                raise WzgridError(
                    f"{first} and {second} cannot be combined: they {min(shared)}, so the data "
                    f"would count twice. To compare them, list them as alternatives: "
                    f"optional: [[{first}, {second}]]. A set of your own that does not overlap "
                    "can say `independent: true`."
                )
