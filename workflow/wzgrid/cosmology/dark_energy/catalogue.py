"""The dark energy models that a config can name."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from wzgrid.core.arrays import batch_size
from wzgrid.core.errors import WzgridError, concerning, suggestion
from wzgrid.cosmology.dark_energy.constant import CosmologicalConstant, constant
from wzgrid.cosmology.dark_energy.cpl import cpl
from wzgrid.cosmology.dark_energy.curve import Curve
from wzgrid.cosmology.dark_energy.definitions import from_definition
from wzgrid.cosmology.dark_energy.forms import FORMS, ONE_PARAMETER_FORMS, form_definition
from wzgrid.cosmology.dark_energy.model import DarkEnergyModel, Ranges
from wzgrid.cosmology.dark_energy.nodal import MAX_NODES, Nodal
from wzgrid.cosmology.dark_energy.vetting import vet


def _nodal(internal: int, ranges: Ranges) -> Nodal:
    return Nodal.of(internal, ranges.w, ranges.z, ranges.placement)


def _form(name: str, ranges: Ranges) -> DarkEnergyModel:
    return from_definition(form_definition(name, ranges), ranges)


BUILT_IN: dict[str, Callable[[Ranges], DarkEnergyModel]] = {
    "LCDM": lambda _: CosmologicalConstant(),
    "wCDM": constant,
    "CPL": cpl,
    **{name: partial(_form, name) for name in FORMS | ONE_PARAMETER_FORMS},
    "tCDM": partial(_nodal, 0),
    **{f"{count}CDM": partial(_nodal, count) for count in range(1, MAX_NODES + 1)},
}


def dark_energy_model(
    name: str, own: dict[str, dict[str, Any]], ranges: Ranges, fixed: dict[str, float]
) -> DarkEnergyModel:
    """`own` is the config's `dark_energy`. What comes back is safe to sample."""
    if name not in own and name not in BUILT_IN:
        if re.fullmatch(r"[1-9][0-9]*CDM", name):
            raise WzgridError(f"Model {name} has too many nodes: the limit is {MAX_NODES}CDM.")
        raise WzgridError(
            f"Unknown model {name!r}. {suggestion(name, [*own, *BUILT_IN])} "
            "Your own go under `dark_energy`."
        )
    with concerning(f"dark_energy.{name}" if name in own else name):
        model = from_definition(own[name], ranges) if name in own else BUILT_IN[name](ranges)
        model = model.holding(fixed)
        if model.restriction and not batch_size(model.probes):
            raise WzgridError(f"The priors leave no room for {model.restriction}.")
        if isinstance(model, Curve):
            vet(model)
            return model.with_lcdm_values()
    return model
