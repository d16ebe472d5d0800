"""What a cobaya likelihood needs, samples and overlaps, as it says itself."""

from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from wzgrid.core.errors import WzgridError, concerning
from wzgrid.core.files import sha256
from wzgrid.cosmology.basis import Basis
from wzgrid.cosmology.parameters import Role
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet
from wzgrid.data.download import Store
from wzgrid.data.foreign.evaluation import ForeignData
from wzgrid.data.likelihood import Family, Likelihood, Overlap
from wzgrid.data.sets.formats.plik import Y_CAL
from wzgrid.theory.products import Product

if TYPE_CHECKING:
    from wzgrid.data.foreign.blocks import Blocks

_CALIBRATION = "A_planck"
"""cobaya's name for y_cal."""
_OVERLAPS = {
    "planck_2018_lensing": {Overlap.CMB_LENSING},
    "planckpr4lensing": {Overlap.CMB_LENSING},
    "act_dr6_lenslike": {Overlap.CMB_LENSING},
    "planck_": {Overlap.CMB_SKY},
    "sn.pantheonplusshoes": {Overlap.SUPERNOVAE, Overlap.CEPHEIDS},
    "sn.": {Overlap.SUPERNOVAE},
    "H0.riess": {Overlap.CEPHEIDS},
    "bao.desi": {Overlap.GALAXIES, Overlap.FOREST, Overlap.QUASARS_AND_FOREST},
    "bao.sdss_dr16_baoplus_lyauto": {Overlap.FOREST},
    "bao.sdss_dr16_baoplus_lyxqso": {Overlap.QUASARS_AND_FOREST},
    "bao.sdss": {Overlap.GALAXIES},
    "bao.sixdf": {Overlap.GALAXIES},
}
"""By how a likelihood's name begins. The first that fits counts."""
_FAMILIES = {"CMB": Family.CMB, "BAO": Family.BAO, "SN": Family.SUPERNOVAE}
"""By cobaya's `type`."""


@dataclass(frozen=True, kw_only=True)
class Foreign(Likelihood):
    entry: dict[str, Any] = field(hash=False)
    cobaya_version: str
    blocks: "Blocks" = field(compare=False)

    @property
    def files(self) -> list[str]:
        return self.blocks.files

    @property
    def seconds(self) -> float:
        """A rough cost of one call."""
        return self.blocks.seconds

    @property
    def basis(self) -> Basis:
        """What only CAMB supplies may depend on any of the CMB's parameters."""
        return Basis.CMB if self.entry.get("cmb") or self.blocks.missing else super().basis

    def build(self, store: Store, parent: DataSet | None) -> DataSet:
        if self.blocks.absent:
            raise WzgridError(f"datasets.{self.name}: {self.blocks.absent}")
        checksums = {path: sha256(path) for path in self.files}
        return ForeignData(self.name, [], checksums, entry=self.entry)

    def beside(self, others: list[Likelihood]) -> Likelihood:
        """Planck has one calibration, whatever a likelihood calls it."""
        for other in others:
            if isinstance(other, Foreign) and (clash := self._clash(other)):
                raise WzgridError(
                    f"{self.name} and {other.name} cannot be combined: both set {clash}. Put "
                    "their likelihoods in one data set."
                )
        usual = [p for p in self.nuisance if (p.name, p.prior) == (_CALIBRATION, Y_CAL.prior)]
        shaped = any(_CALIBRATION in factor.names for factor in self.blocks.factors)
        if not usual or shaped or not any(Y_CAL in other.nuisance for other in others):
            return self
        nuisance = tuple(dict.fromkeys(Y_CAL if p in usual else p for p in self.nuisance))
        return replace(self, nuisance=nuisance, ties=((_CALIBRATION, Y_CAL.name),))

    def _clash(self, other: "Foreign") -> str:
        """What the two cannot both have: a likelihood, a prior, or two meanings of one name."""
        for block in ("likelihood", "prior"):
            for name in sorted(self.entry.get(block, {}).keys() & other.entry.get(block, {})):
                return f"{block}.{name}"
        mine, theirs = (one.blocks for one in (self, other))
        shaped = [{name for f in blocks.factors for name in f.names} for blocks in (mine, theirs)]
        shared = mine.definitions.keys() & theirs.definitions
        differing = {name for name in shared if mine.definitions[name] != theirs.definitions[name]}
        return min((f"params.{name}" for name in differing | shaped[0] & shaped[1]), default="")

    def require_usable(self, prior: Prior, fast: bool) -> None:
        """Refuse a cell in which it cannot be sampled."""
        held = {parameter.name: parameter for parameter in prior.parameters}
        with concerning(f"datasets.{self.name}"):
            for name in sorted(self.blocks.definitions.keys() & held):
                if held[name].role != Role.NUISANCE:
                    raise WzgridError(f"params cannot set {name}: use `priors` or `fixed`.")
            for factor in self.blocks.factors:
                for name in sorted(factor.names - held.keys()):
                    raise WzgridError(
                        f"{factor.label} is a prior on {name}, which {prior.model} derives with "
                        "these data. Give it as a data set of kind gaussian."
                    )
            if fast and not self.blocks.absent:
                _ = self.blocks.model


def _overlaps(name: str) -> set[Overlap]:
    name = name.removeprefix("cobaya.likelihoods.")
    return next((shared for start, shared in _OVERLAPS.items() if name.startswith(start)), set())


def _family(blocks: "Blocks") -> Family:
    if Product.PP in blocks.needs.spectra:
        return Family.LENSING
    types = [name for likelihood in blocks.likelihoods.values() for name in likelihood.type_list]
    named = (_FAMILIES[name] for name in types if name in _FAMILIES)
    return Family.CMB if blocks.needs.primary else next(named, Family.OTHER)


def foreign(name: str, entry: dict[str, Any], parent: Likelihood | None) -> Likelihood:
    from wzgrid.data.foreign.blocks import blocks_of, strict

    with concerning(f"datasets.{name}"):
        blocks = blocks_of(entry)
        nuisance = (*[Y_CAL] * entry.get("cmb", False), *blocks.nuisance)
    classes = [info.get("class", key) for key, info in strict(entry["likelihood"]).items()]
    return Foreign(
        name=name,
        label=name,
        credit=f"cobaya's {', '.join(entry['likelihood'])}",
        family=_family(blocks),
        overlaps=frozenset().union(*map(_overlaps, map(str, classes))),
        products=blocks.needs.products,
        reads=blocks.needs.parameters,
        accuracy=blocks.needs.accuracy,
        nuisance=tuple(dict.fromkeys(nuisance)),
        entry=entry,
        cobaya_version=version("cobaya"),
        blocks=blocks,
    )
