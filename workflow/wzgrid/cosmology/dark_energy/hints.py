"""What a model may tell the sampler and the fast theory. None of it changes what the model is."""

import numpy as np

from wzgrid.core.arrays import Array, Parameters

REACHES = np.geomspace(0.03, 4, 6)[:, None, None]
"""The redshifts r of kernels 2 r^2 / (r + z)^3, which average w(z) ever further back."""


class Hints:
    """The defaults serve any smooth model with a few parameters."""

    @property
    def rugged(self) -> bool:
        """Whether a posterior may have many narrow modes, as a frequency or a transition gives."""
        return False

    @property
    def may_be_sharp(self) -> bool:
        """Whether to test if its density needs a finer grid of redshifts."""
        return False

    @property
    def amplitudes(self) -> list[str]:
        """The sampled parameters that `responses` weighs, in which w is linear."""
        return []

    def responses(self, points: Parameters) -> Array:
        """Give each amplitude's weight in those averages of w(z), as (REACHES, amplitudes, N)."""
        raise NotImplementedError

    def sharpened(self, unit: Array, rng: np.random.Generator) -> Array:
        """Move its rows of the unit cube to where a best fit may hide from the posterior."""
        return unit


def kernel_weights(edges: Array) -> Array:
    """Integrate each kernel up to, between and beyond these redshifts, as (REACHES, bins, 1)."""
    beyond = (REACHES / (REACHES + edges[:, None])) ** 2
    return -np.diff(beyond, axis=1, prepend=1, append=0)
