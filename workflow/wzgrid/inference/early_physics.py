"""A compressed CMB likelihood holds only for the early universe in which it was compressed."""

import numpy as np

from wzgrid.core.arrays import Array, Parameters, select
from wzgrid.core.errors import WzgridError
from wzgrid.core.streams import random_stream
from wzgrid.data.likelihood import Likelihood
from wzgrid.inference.weights import resampled
from wzgrid.study.spec import CellSpec
from wzgrid.theory.background import Background

MOST_DEPARTURE = 0.01
"""In H^2 up to recombination. That is about the error that these data put on matter."""
_DRAWS = 256


def _is_compressed_cmb(likelihood: Likelihood) -> bool:
    """An acoustic scale alone is an angle on the sky, and so holds for any model."""
    reads = likelihood.reads
    return not reads.isdisjoint({"R", "lA"}) or reads >= {"thetastar", "omch2"}


def require_standard_recombination(spec: CellSpec, samples: Parameters, weights: Array) -> None:
    """Refuse a posterior that mostly lies where one of its data sets does not hold."""
    if not (compressed := [one.name for one in spec.likelihoods if _is_compressed_cmb(one)]):
        return
    draws = select(samples, resampled(weights, _DRAWS, random_stream(0, "early physics")))
    departure = Background.of(spec.prior, draws).early_departure
    if (share := np.mean(departure > MOST_DEPARTURE)) > 0.5:
        raise WzgridError(
            f"{compressed[0]} assumes standard physics before recombination, but in {share:.0%} of "
            f"the posterior the model changes H^2 then by over {MOST_DEPARTURE:.0%} (the median is "
            f"{np.median(departure):.1%}). Use bbn or the CMB's spectra in its place, or narrow "
            "the model's priors."
        )
