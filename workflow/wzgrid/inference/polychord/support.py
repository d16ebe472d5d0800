"""The share of the prior in which the likelihood is not zero.

PolyChord drops the rest from its prior, so its ln Z is too high by minus ln of that share.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from cobaya import mpi
from cobaya.model import Model

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.prior import Prior
from wzgrid.theory.background import inside_prior

LOG_ZERO = -1e30
_ROUND, _MOST_EMPTY = 64, 20_000
_BOX_BATCH, _BOX_ERROR = 4096, 0.003


def _box(model: Model, prior: Prior, bounds: Array, size: int, rng: np.random.Generator) -> Array:
    """Those of some points, uniform in PolyChord's box, that our prior's restrictions keep."""
    names = list(model.parameterization.sampled_params())
    box = rng.uniform(bounds[:, 0], bounds[:, 1], (size, len(names)))
    return box[inside_prior(prior, prior.complete(dict(zip(names, box.T, strict=True)), size))]


def _draws(model: Model, prior: Prior, bounds: Array, rng: np.random.Generator) -> Iterator[Array]:
    misses = 0
    while misses < 10 * _MOST_EMPTY:
        inside = _box(model, prior, bounds, _ROUND, rng)
        misses = 0 if len(inside) else misses + _ROUND
        yield from inside
    raise WzgridError("No point of the prior has an H0 inside priors.H0.")


def require_support(model: Model, prior: Prior, bounds: Array, rng: np.random.Generator) -> None:
    """PolyChord would look for ever for a point at which the likelihood is not zero."""
    draws = islice(_draws(model, prior, bounds, rng), _MOST_EMPTY)
    if not any(model.logpost(point) > LOG_ZERO for point in draws):
        raise WzgridError(
            f"The likelihood is zero at {_MOST_EMPTY:,} draws from the prior. "
            "Check that the data sets agree with each other and with the priors."
        )


def box_share(model: Model, prior: Prior, bounds: Array, rng: np.random.Generator) -> float:
    """The share of PolyChord's box that the restrictions keep.

    With a normal prior that is not their share of the prior, since the box is uniform.
    """
    kept = drawn = 0
    while not kept or drawn - kept > _BOX_ERROR**2 * drawn * kept and drawn < 256 * _BOX_BATCH:
        kept += len(_box(model, prior, bounds, _BOX_BATCH, rng))
        drawn += _BOX_BATCH
    return kept / drawn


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
