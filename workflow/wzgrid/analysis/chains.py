"""A cell as GetDist's samples."""

from typing import Any

import numpy as np

from wzgrid.cosmology.parameters import Parameter
from wzgrid.inference.cell import Cell


def getdist_samples(cell: Cell, parameters: list[Parameter], **settings: Any) -> Any:
    """A `getdist.MCSamples` of these columns, which knows their labels and the prior's edges."""
    from getdist import MCSamples  # Late, since it is slow to import.

    return MCSamples(
        samples=np.column_stack([cell.samples[p.name] for p in parameters]).astype(float),
        weights=cell.weights,
        loglikes=-cell.samples["log_like"].astype(float),
        names=[p.name for p in parameters],
        labels=[p.latex for p in parameters],
        ranges={p.name: p.edges for p in parameters if p.edges},
        sampler="uncorrelated",
        label=f"{cell.model}: {cell.combination}",
        settings=settings,
    )
