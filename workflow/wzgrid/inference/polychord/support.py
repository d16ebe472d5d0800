"""The share of the prior in which the likelihood is not zero.

PolyChord drops the rest from its prior, so its ln Z is too high by minus ln of that share.
"""

from collections.abc import Iterator

import numpy as np
from cobaya import mpi
from cobaya.model import Model

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.prior import Prior
from wzgrid.theory.background import inside_prior

LOG_ZERO = -1e30
_ROUND, _MOST_EMPTY = 64, 20_000


def _draws(model: Model, prior: Prior, bounds: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Points uniform in PolyChord's box, within the restrictions of our prior."""
    names = list(model.parameterization.sampled_params())
    misses = 0
    while misses < 10 * _MOST_EMPTY:
        box = rng.uniform(bounds[:, 0], bounds[:, 1], (_ROUND, len(names)))
        inside = inside_prior(prior, prior.complete(dict(zip(names, box.T, strict=True)), _ROUND))
        misses = 0 if inside.any() else misses + _ROUND
        yield from box[inside]
    raise WzgridError("No point of the prior has an H0 inside priors.H0.")


def first_value(model: Model, prior: Prior, bounds: Array, rng: np.random.Generator) -> float:
    """ln L at the first draw where it is not zero. PolyChord would look for one for ever."""
    for _, point in zip(range(_MOST_EMPTY), _draws(model, prior, bounds, rng), strict=False):
        if (result := model.logposterior(point)).logpost > LOG_ZERO:
            return float(result.loglike)
    raise WzgridError(
        f"The likelihood is zero at {_MOST_EMPTY:,} draws from the prior. "
        "Check that the data sets agree with each other and with the priors."
    )


def supported_share(
    model: Model, prior: Prior, bounds: Array, wanted_error: float, rng: np.random.Generator
) -> tuple[float, float]:
    """The share and the error on its logarithm. Every MPI rank calls this, with equal `rng`."""
    draws = _draws(model, prior, bounds, rng)
    kept = drawn = 0
    error = np.inf
    while error > wanted_error:
        mine = [next(draws) for _ in range(_ROUND)][mpi.rank() :: mpi.size()]
        kept += sum(mpi.allgather(sum(model.logpost(point) > LOG_ZERO for point in mine)))
        drawn += _ROUND
        # Having met no zero yet does not make the share exact.
        error = np.sqrt(max(drawn - kept, 1) / (drawn * kept)) if kept else np.inf
    return kept / drawn, float(error)
