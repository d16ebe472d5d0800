"""Whether the data or the prior set each parameter of a posterior."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations

import numpy as np

from wzgrid.analysis.quantiles import weighted_quantiles
from wzgrid.core.arrays import Array, Parameters, Range, select
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.parameters import Normal, Parameter, Role
from wzgrid.cosmology.prior import Prior
from wzgrid.inference.weights import resampled

REACHED, PILED = np.exp(-(1.96**2) / 2), np.exp(-1 / 2)
"""Densities at an edge, over the peak's, above which GetDist makes a 95% and a 68% interval
one-sided: those of a Gaussian at the ends of each."""
UNMOVED_WIDTH, UNMOVED_SHIFT = 0.8, 0.5
"""A posterior this wide and this near is the prior again, in the prior's standard deviations."""
SETS, LEANS = 0.8, 1 / 3
"""Shares of a variance that come from parameters which the data leave to their priors."""
_DEGENERATE = 0.9
_BINS, _TAIL, _DRAWS = 20, 0.001, 2048
_PAST_THE_END, _NUDGE = 0.05, 0.3
"""In standard deviations: how far samples are moved to find a restriction's edge."""


class Kind(StrEnum):
    DATA = "data"
    LIMIT = "limit"
    """The posterior peaks at or near an edge of the prior."""
    LEANS = "partly prior"
    PRIOR = "prior"


@dataclass(frozen=True)
class Constraint:
    kind: Kind = Kind.DATA
    prior_on: str = ""
    """The parameter whose prior matters."""
    side: int = 0
    """-1 if the posterior reaches the prior's lower edge alone, and 1 if the upper."""
    edge: float = np.nan


def _prior_draws(prior: Prior) -> Parameters:
    draws = prior.draw(_DRAWS, random_stream(0, "constraints"))
    return select(draws, np.broadcast_to(prior.dark_energy.allows(draws), _DRAWS)) if draws else {}


def _allowed_share(prior: Prior, picked: Parameters, moved: Parameters) -> float:
    """The share of some samples that the model's restriction allows once they are moved."""
    with np.errstate(all="ignore"):
        return float(np.mean(prior.dark_energy.allows(prior.complete(picked | moved, _DRAWS))))


def _edges(
    prior: Prior, name: str, values: Array, weights: Array, picked: Parameters
) -> Range | None:
    """With `require` taken in, which can end a posterior anywhere inside the range."""
    parameter = prior.parameter(name)
    if not (prior.dark_energy.restriction and parameter.role == Role.DARK_ENERGY):
        return parameter.edges
    ends = list(parameter.edges or (-np.inf, np.inf))
    for side, last in enumerate(weighted_quantiles(values, weights, [_TAIL, 1 - _TAIL])):
        beyond = last + (2 * side - 1) * _PAST_THE_END * picked[name].std()
        inside = ends[0] < beyond < ends[1]
        if inside and not _allowed_share(prior, picked, {name: np.full(_DRAWS, beyond)}):
            ends[side] = float(
                values[values < beyond].max() if side else values[values > beyond].min()
            )
    return ends[0], ends[1]


def _meets_restriction(prior: Prior, name: str, picked: Parameters) -> bool:
    """Whether the posterior is cut off along this parameter by a slanting edge, or by a gap."""
    if not (prior.dark_energy.restriction and prior.parameter(name).role == Role.DARK_ENERGY):
        return False
    # Each parameter moves as it does on average with this one.
    score = (picked[name] - picked[name].mean()) / picked[name].std()
    steps = {other: _NUDGE * float(score @ x) / _DRAWS for other, x in picked.items()}
    nudged = ({n: x + sign * steps[n] for n, x in picked.items()} for sign in (-1, 1))
    density = sum(1 - _allowed_share(prior, picked, moved) for moved in nudged) / _NUDGE
    return density > REACHED / np.sqrt(2 * np.pi)


def _in_normal_prior(normal: Normal, mean: float, sd: float) -> Kind:
    """Precisions add, so the ratio of variances is the prior's share of what is known."""
    share = (sd / normal.sd) ** 2
    if share > UNMOVED_WIDTH**2:
        return Kind.PRIOR
    # How far the prior has drawn the mean from where the data alone would put it.
    pull = abs(mean - normal.mean) * share / (1 - share)
    return Kind.LEANS if share > LEANS or pull > UNMOVED_SHIFT * sd else Kind.DATA


def edge_densities(values: Array, weights: Array, edges: Range) -> Array:
    """The marginal density at the lower and the upper edge, over that at its peak."""
    if min(values.min() - edges[0], edges[1] - values.max()) > np.ptp(values) / _BINS:
        return np.zeros(2)
    low, high = weighted_quantiles(values, weights, [_TAIL, 1 - _TAIL])
    near = np.array([low - edges[0], edges[1] - high]) < (high - low) / _BINS
    density = np.histogram(values, _BINS, (low, high), weights=weights)[0]
    return near * density[[0, -1]] / density.max()


def _on_its_own(
    prior: Prior, name: str, values: Array, weights: Array, draws: Parameters, picked: Parameters
) -> Constraint:
    mean = float(weights @ values)
    sd = float(np.sqrt(weights @ (values - mean) ** 2))
    if len(drawn := draws.get(name, ())) > 1:
        wide = sd > UNMOVED_WIDTH * np.std(drawn)
        if wide and abs(mean - np.mean(drawn)) < UNMOVED_SHIFT * np.std(drawn):
            return Constraint(Kind.PRIOR, name)
    normal = prior.parameter(name).prior
    kind = _in_normal_prior(normal, mean, sd) if isinstance(normal, Normal) else Kind.DATA
    found = _at_edges(name, values, weights, _edges(prior, name, values, weights, picked))
    if kind == Kind.PRIOR or (kind == Kind.LEANS and found.kind == Kind.DATA):
        return Constraint(kind, name)
    if found.kind == Kind.DATA and _meets_restriction(prior, name, picked):
        return Constraint(Kind.LEANS, name)
    return found


def _at_edges(name: str, values: Array, weights: Array, edges: Range | None) -> Constraint:
    if not edges:
        return Constraint()
    densities = edge_densities(values, weights, edges)
    if densities.min() > REACHED:
        return Constraint(Kind.PRIOR if densities.max() > PILED else Kind.LEANS, name)
    if densities.max() <= REACHED:
        return Constraint()
    end = int(densities.argmax())
    kind = Kind.LIMIT if densities[end] > PILED else Kind.LEANS
    return Constraint(kind, name, 2 * end - 1, edges[end])


def _explained(scores: Parameters, sources: list[str]) -> dict[str, float]:
    """The sum over sources of R^2 for a parabola in each, with a degenerate pair counted once.

    One fit to all sources would find the measured product H0 r_d in two free parameters.
    """
    columns, total = np.column_stack(list(scores.values())), np.zeros(len(scores))
    for name in sources:
        design = np.column_stack([scores[name], scores[name] ** 2 - 1])
        shares = ((np.linalg.qr(design)[0].T @ columns) ** 2).sum(axis=0) / _DRAWS
        total += shares / sum(
            x for x, other in zip(shares, scores, strict=True) if other in sources
        )
    return dict(zip(scores, total, strict=True))


def _inherited(
    found: dict[str, Constraint], scores: Parameters, sources: list[Parameter]
) -> dict[str, Constraint]:
    """BAO alone measure H0 r_d, so H0 is what the prior on r_d makes it, and the age follows."""

    def correlation(first: str, second: str) -> float:
        return float(scores[first] @ scores[second]) / _DRAWS

    def inheriting(kind: Kind, share: float, among: list[str]) -> dict[str, Constraint]:
        names = (name for name, x in _explained(scores, among).items() if x > share)
        most = {name: max(among, key=lambda x: abs(correlation(name, x))) for name in names}
        return {name: Constraint(kind, source) for name, source in most.items()}

    found, base = dict(found), [p.name for p in sources if p.role == Role.BASE]
    # A degeneracy with each end cut by another parameter's prior gives no limit on either.
    for pair in combinations([name for name in base if found[name].side], 2):
        if found[pair[0]].side * found[pair[1]].side * correlation(*pair) < -_DEGENERATE:
            found |= {name: Constraint(Kind.PRIOR, name) for name in pair}
    free = [name for name in base if found[name].kind == Kind.PRIOR]
    own = {name: one for name, one in found.items() if one.kind != Kind.DATA}
    # A tail that merely touches one edge changes little else.
    cut = {name for name, one in own.items() if not (one.kind == Kind.LEANS and one.side)}
    leaning = inheriting(Kind.LEANS, LEANS, [p.name for p in sources if p.name in cut])
    return found | leaning | own | inheriting(Kind.PRIOR, SETS, free) | {n: own[n] for n in free}


def constraints(prior: Prior, samples: Parameters, weights: Array) -> dict[str, Constraint]:
    """For each column of the samples."""
    draws = _prior_draws(prior)
    varying = {name: values for name, values in samples.items() if np.ptp(values) > 0}
    picked = select(varying, resampled(weights, _DRAWS, random_stream(0, "constraints")))
    found = {
        name: _on_its_own(prior, name, values, weights, draws, picked)
        for name, values in varying.items()
    }
    scores = {name: (x - x.mean()) / x.std() for name, x in picked.items() if x.std() > 0}
    # A calibration's prior is a measurement, and a node's place is no assumption.
    own = [p for p in prior.sampled if p.role != Role.NUISANCE]
    own += [p for p in prior.derived if p.edges and p.role == Role.DERIVED]
    if scores:
        found = _inherited(found, scores, [p for p in own if p.name in scores])
    return {name: found.get(name, Constraint()) for name in samples}
