"""The dark energy models and their priors: sampled parameters -> nodes -> w(z)."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from wzgrid.common import Array, Parameters, WzgridError
from wzgrid.equation_of_state import POWERS, EquationOfState

REFERENCE = "LCDM"
MAX_NODES = 20
CALIBRATION_SD = 0.0025
"""Planck's calibration has the prior y_cal = 1 +- this; every other prior is uniform."""

BASE_PARAMETERS = {
    "cmb": ("ombh2", "omch2", "theta", "tau", "ns", "logA", "y_cal"),
    # The same prior for data that the last four cannot affect, and which so integrate out.
    "acoustic": ("ombh2", "omch2", "theta"),
    "late": ("omegam", "H0", "rdrag"),
}

Range = tuple[float, float]


def internal_nodes(model: str) -> int | None:
    """How many nodes move in redshift; None for the models that have no nodes."""
    if model in ("LCDM", "wCDM", "CPL"):
        return None
    if model == "tCDM":
        return 0
    match = re.fullmatch(r"([1-9][0-9]*)CDM", model)
    if not match:
        raise WzgridError(f"Unknown model {model!r}: use LCDM, wCDM, tCDM, CPL or <n>CDM.")
    if int(match[1]) > MAX_NODES:
        raise WzgridError(f"Model {model} has too many nodes: the limit is {MAX_NODES}CDM.")
    return int(match[1])


@dataclass(frozen=True)
class Prior:
    """One model on one set of base parameters. It holds only the settings that affect it.

    Node positions are sampled as u1, u2, ... in [0, 1], which map to sorted redshifts.
    The prior is further restricted to `hubble_range` and to w0 + wa < 0, and renormalised.
    """

    model: str
    base: str
    ranges: dict[str, Range]
    hubble_range: Range
    fixed: dict[str, float] = field(default_factory=dict)
    placement: str = "z"
    z_range: Range = (0.0, 0.0)

    @classmethod
    def from_settings(
        cls, model: str, base: str, priors: dict[str, Any], fixed: dict[str, float], placement: str
    ) -> Self:
        def span(name: str) -> Range:
            return float(priors[name][0]), float(priors[name][1])

        ranges = {name: span(name) for name in BASE_PARAMETERS[base]}
        nodes = internal_nodes(model)
        layout: dict[str, Any] = {}
        if nodes is not None:
            ranges |= {f"w{i}": span("w") for i in range(nodes + 2)}
            ranges |= {f"u{i}": (0.0, 1.0) for i in range(1, nodes + 1)}
            low, high = span("z")
            layout = {"placement": placement, "z_range": (low if nodes else 0.0, high)}
        elif model != "LCDM":
            ranges |= {name: span(name) for name in (("w",) if model == "wCDM" else ("w0", "wa"))}
        held = {name: float(fixed[name]) for name in ranges if name in fixed}
        free = {name: limits for name, limits in ranges.items() if name not in held}
        return cls(model, base, free, span("H0"), held, **layout)

    @classmethod
    def through(cls, nodes: list[list[float]], base: dict[str, float]) -> Self:
        """The single universe whose w(z) joins these sorted (z, w) nodes, the first at z = 0."""
        (_, w_first), *inner, (z_last, w_last) = nodes
        amplitudes = [w_first, *(w for _, w in inner), w_last]
        fixed = base | {f"w{i}": float(w) for i, w in enumerate(amplitudes)}
        for i, (z, _) in enumerate(inner, start=1):
            fixed[f"u{i}"] = 1 - ((z_last - z) / (z_last - nodes[i - 1][0])) ** (len(inner) - i + 1)
        model = f"{len(inner)}CDM" if inner else "tCDM"
        return cls(model, "cmb", {}, (20.0, 200.0), fixed, z_range=(0.0, z_last))

    @cached_property
    def nodes(self) -> int | None:
        return internal_nodes(self.model)

    @property
    def names(self) -> list[str]:
        """The sampled parameters, base ones first."""
        return list(self.ranges)

    @property
    def dark_energy_names(self) -> list[str]:
        """The model's own parameters, sampled or fixed."""
        return [n for n in [*self.ranges, *self.fixed] if n not in BASE_PARAMETERS[self.base]]

    def complete(self, sampled: Parameters, size: int) -> Parameters:
        """Add the fixed parameters and the node redshifts z1, z2, ... to the sampled ones."""
        points = sampled | {name: np.full(size, value) for name, value in self.fixed.items()}
        power = POWERS[self.placement]
        near, far = ((1 + z) ** power for z in self.z_range)
        remaining: Array | float = 1.0
        count = self.nodes or 0
        for i in range(1, count + 1):
            # The smallest of the uniform draws that are left: a sorted prior with no rejection.
            remaining = remaining * (1 - points[f"u{i}"]) ** (1 / (count - i + 1))
            points[f"z{i}"] = (far + (near - far) * remaining) ** power - 1
        return points

    def equation_of_state(self, points: Parameters) -> EquationOfState:
        zero = np.zeros(len(next(iter(points.values()))))
        if self.nodes is None:
            w0 = points.get("w", points.get("w0", zero - 1))
            return EquationOfState.cpl(w0 + zero, points.get("wa", zero) + zero)
        inner = [points[f"z{i}"] for i in range(1, self.nodes + 1)]
        amplitudes = [points[f"w{i}"] for i in range(self.nodes + 2)]
        return EquationOfState.from_nodes(
            np.array([zero, *inner, zero + self.z_range[1]]),
            np.array(amplitudes, dtype=float),
            self.placement,
        )

    def allows(self, points: Parameters) -> Array | bool:
        """The model's own restriction of the box; the theory applies `hubble_range`."""
        return points["w0"] + points["wa"] < 0 if self.model == "CPL" else True

    def log_shape(self, points: Parameters) -> Array | float:
        """ln of the prior density over that of a uniform box."""
        if "y_cal" not in self.ranges:
            return 0.0
        low, high = self.ranges["y_cal"]
        norm = (high - low) / (CALIBRATION_SD * np.sqrt(2 * np.pi))
        return np.log(norm) - 0.5 * ((points["y_cal"] - 1) / CALIBRATION_SD) ** 2

    def draw(self, size: int, rng: np.random.Generator) -> Parameters:
        """Draws from the whole box, before any restriction."""
        sampled = {name: rng.uniform(*limits, size) for name, limits in self.ranges.items()}
        if "y_cal" in sampled:
            sampled["y_cal"] = rng.normal(1, CALIBRATION_SD, size)
        return self.complete(sampled, size)

    def w_limits(self, z_max: float) -> Range:
        """The lowest and highest w that the prior reaches up to a redshift."""
        spans = self.ranges | {name: (value, value) for name, value in self.fixed.items()}
        if self.model == "CPL":
            (low, high), (down, up), reach = spans["w0"], spans["wa"], z_max / (1 + z_max)
            # w0 + wa < 0 keeps a rising w below zero.
            return low + min(down, 0) * reach, max(high, min(high + max(up, 0) * reach, 0))
        amplitudes = [spans[name] for name in spans if name.startswith("w")] or [(-1.0, -1.0)]
        return min(low for low, _ in amplitudes), max(high for _, high in amplitudes)


def redshift_grid(z_max: float) -> Array:
    """Where w(z) is tabulated: in steps of about 0.05 up to the last node."""
    return np.linspace(0, z_max, max(round(z_max / 0.05), 20) + 1).round(6)


def select(points: Parameters, rows: Array | slice) -> Parameters:
    return {name: values[rows] for name, values in points.items()}


def concatenate(batches: list[Parameters]) -> Parameters:
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
