"""The user's own data sets: files of BAO, supernovae or H(z), a Gaussian, or part of a set."""

from collections.abc import Mapping
from typing import Any

from wzgrid.core.arrays import Range
from wzgrid.data.likelihood import Likelihood
from wzgrid.data.user.gaussian import gaussian
from wzgrid.data.user.kinds import KINDS
from wzgrid.data.user.subsets import subset

__all__ = ["measured", "subset"]


def measured(name: str, entry: dict[str, Any], priors: Mapping[str, Range]) -> Likelihood:
    """Declare an entry under `datasets` that brings its own numbers, which `priors` bound."""
    if entry["kind"] == "gaussian":
        return gaussian(name, entry, priors)
    return KINDS[entry["kind"]].declared(name, entry, priors)
