"""Cells of format version 1 knew a parameter by its name alone. This gives them today's prior."""

from typing import Any

from wzgrid.core.descriptions import describe
from wzgrid.cosmology.basis import BASE, Basis
from wzgrid.cosmology.dark_energy.catalogue import BUILT_IN
from wzgrid.cosmology.dark_energy.model import Ranges
from wzgrid.cosmology.prior import Prior
from wzgrid.data.sets.formats.plik import Y_CAL
from wzgrid.study.combination import Combination


def upgraded_settings(settings: dict[str, Any], columns: list[str]) -> dict[str, Any]:
    old = settings["prior"]
    basis, ranges, fixed = Basis(old["base"]), old["ranges"], old["fixed"]
    anything = (0.0, 1.0)
    layout = Ranges(anything, tuple(old["z_range"]), anything, anything, old["placement"])
    blank = BUILT_IN[old["model"]](layout)

    def restored(parameters: tuple) -> tuple:
        ranged = (p.uniform(ranges[p.name]) if p.name in ranges else p for p in parameters)
        return tuple(parameter.holding(fixed) for parameter in ranged)

    others = restored(tuple(BASE[name] for name in basis.sampled))
    others += (Y_CAL.holding(fixed),) if Y_CAL.name in columns else ()
    dark_energy = type(blank)(**vars(blank) | {"parameters": restored(blank.parameters)})
    prior = Prior(old["model"], basis, others, dark_energy, tuple(old["hubble_range"]))
    labels = Combination(settings["combination"]).names
    return settings | {"prior": describe(prior), "labels": labels, "fingerprint": ""}
