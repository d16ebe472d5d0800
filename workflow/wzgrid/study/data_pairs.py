"""The pairs of data that `snakemake tension` compares, and the prior that they share."""

from itertools import combinations
from typing import NamedTuple

from wzgrid.core.errors import WzgridError, concerning
from wzgrid.cosmology.basis import Basis
from wzgrid.study.combination import Combination
from wzgrid.study.grid import Study


class Pair(NamedTuple):
    first: str
    second: str

    @property
    def joint(self) -> Combination:
        return Combination.of(self)


def _changed_form(study: Study, pair: Pair) -> str | None:
    """A data set for which the joint likelihood is not the product of the two sides'."""
    apart = {one.name: one.form for side in pair for one in study.likelihoods(side)}
    return next((x.name for x in study.likelihoods(pair.joint) if x.form != apart[x.name]), None)


def tension_pairs(study: Study) -> list[Pair]:
    """The configured pairs, or the first data set with each one that it can be compared with."""
    pairs = [Pair(*sides) for sides in study.config["tensions"]]
    with concerning("tensions"):
        for pair in pairs:
            if name := _changed_form(study, pair):
                raise WzgridError(
                    f"{pair.first} and {pair.second} cannot be compared: {name} takes another form "
                    "when they are combined, so their joint likelihood is not the product of the "
                    "two. Put both on one side, and compare that with other data."
                )
    met = dict.fromkeys(Pair(*two) for c in study.fullest for two in combinations(c.names, 2))
    first = study.dataset_names[0]
    return pairs or [pair for pair in met if pair.first == first and not _changed_form(study, pair)]


def shared_basis(study: Study, pair: Pair) -> Basis:
    """What both sides of a pair sample, so that they have the prior of their joint.

    Those are its expansion parameters, with their restrictions. The amplitude, tilt, optical depth
    and calibrations have independent priors, so they integrate out of a side that ignores them.
    """
    joint = study.basis(pair.joint)
    if joint.solves_hubble:
        return Basis.ACOUSTIC
    return Basis.DENSITIES if joint.has_recombination else Basis.LATE


def tension_side(study: Study, pair: Pair) -> str:
    """The folder of the side study that holds a pair's cells."""
    return f"side/tension_{shared_basis(study, pair)}/"


def tension_studies(study: Study) -> dict[str, Study]:
    """Each pair apart and together, by folder. Only pairs with the same prior share one."""
    groups: dict[str, list[Pair]] = {}
    for pair in tension_pairs(study):
        groups.setdefault(tension_side(study, pair), []).append(pair)
    studies = {}
    for side, pairs in groups.items():
        basis = shared_basis(study, pairs[0])
        if held := [name for name in study.config["fixed"] if name in basis.derived]:
            raise WzgridError(
                f"tensions: fixed.{held[0]} cannot hold, since {pairs[0].joint} derives {held[0]}."
            )
        wanted = dict.fromkeys(one for pair in pairs for one in (*pair, pair.joint))
        studies[side] = study.varied(side, list(wanted), basis)
    return studies
