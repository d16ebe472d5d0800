"""Which priors an emulator serves, known before any job runs."""

from dataclasses import dataclass, field, replace
from typing import Self

from wzgrid.models import Prior, Range

REACH = 2.5
"""How many standard deviations of the training set a prior's nearest edge may lie away."""


def _planck_region() -> dict[str, Range]:
    return {
        "ombh2": (0.0223, 0.0005),
        "omch2": (0.119, 0.0045),
        "theta": (1.041, 0.001),
        "ns": (0.966, 0.013),
        "tau": (0.07, 0.04),
        "amplitude": (2.935, 0.025),
    }


def _hull(first: Range, second: Range) -> Range:
    return min(first[0], second[0]), max(first[1], second[1])


@dataclass(frozen=True)
class Coverage:
    """What training draws from. The defaults describe the emulator that ships with wzgrid."""

    w: Range = (-3.0, 0.0)
    last_node: Range = (1.0, 5.0)
    w0: Range = (-3.0, 1.0)
    wa: Range = (-3.0, 2.0)
    hubble: Range = (20.0, 100.0)
    base: dict[str, Range] = field(default_factory=_planck_region)
    """Mean and standard deviation; `amplitude` is logA - 2 tau."""

    def including(self, prior: Prior) -> Self:
        """This coverage, widened or moved as far as the prior needs."""
        spans = prior.ranges | {name: (value, value) for name, value in prior.fixed.items()}
        base = dict(self.base)
        for name in base.keys() & spans.keys():
            mean, sd = base[name]
            nearest = min(max(mean, spans[name][0]), spans[name][1])
            if abs(nearest - mean) > REACH * sd:
                base[name] = (nearest, sd)
        wider = replace(self, base=base, hubble=_hull(self.hubble, prior.hubble_range))
        if prior.model == "CPL":
            return replace(wider, w0=_hull(self.w0, spans["w0"]), wa=_hull(self.wa, spans["wa"]))
        if prior.nodes is not None:
            wider = replace(wider, last_node=_hull(self.last_node, (prior.z_range[1],) * 2))
        return replace(wider, w=_hull(self.w, prior.w_limits(0)))
