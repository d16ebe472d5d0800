"""The pairs of data that `snakemake tension` compares, and the prior that they share."""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from wzgrid.core.errors import WzgridError, concerning
from wzgrid.cosmology.basis import Basis
from wzgrid.study.combination import Combination
from wzgrid.study.grid import Study

TENSION = "side/tension/"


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


def tension_study(study: Study) -> Study:
    """Each pair apart and together, on one prior.

    A side samples the same expansion parameters as the fullest joint, and with the same
    restrictions. The amplitude, tilt, optical depth and calibrations have independent priors, so
    they integrate out of a side that does not depend on them.
    """
    wanted = [side for pair in tension_pairs(study) for side in (*pair, pair.joint)]
    apart = study.varied(TENSION, list(dict.fromkeys(wanted)))
    fullest = Basis.covering(map(apart.basis, apart.combinations))
    expansion = Basis.DENSITIES if fullest.has_recombination else Basis.LATE
    shared = Basis.ACOUSTIC if fullest.solves_hubble else expansion
    for name in study.config["fixed"].keys() & set(shared.derived):
        raise WzgridError(f"tensions: fixed.{name} cannot hold, since these data derive {name}.")
    return replace(apart, shared_basis=shared)
