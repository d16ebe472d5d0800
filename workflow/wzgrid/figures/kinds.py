"""Every kind of figure. The Snakefile reads this, so it imports nothing that draws.

A kind is drawn by `draw(view)` in the module of its name, and explained by
workflow/report/figures/<name>.rst.
"""

from dataclasses import dataclass
from enum import Enum, auto

from wzgrid.cosmology.model import REFERENCE, ModelName
from wzgrid.figures.appearance import overlaid
from wzgrid.study.combination import Combination
from wzgrid.study.grid import Study


class Scope(Enum):
    """Whose results a figure reads, and so which changes redraw it."""

    NOTHING = auto()
    MODEL = auto()
    """One model's cells and LCDM's."""
    STUDY = auto()
    """The evidences of all models."""


@dataclass(frozen=True)
class Kind:
    title: str
    tables: tuple[str, ...] = ()
    """The CSV tables that it reads, besides the evidences."""
    per: tuple[str, ...] = ()
    """The wildcards: there is one such figure for each value."""
    scope: Scope = Scope.STUDY
    planes: bool = False
    """Whether it reads P(w|z)."""
    target: str = "figures"
    """The config section that picks its combinations, and the target that asks for it."""
    shows_lcdm: bool = False
    """Whether it has something to show of LCDM alone."""
    needs_free_w: bool = False
    """Whether the default run leaves it out for LCDM with extensions, whose w is -1 too."""
    beyond_w: bool = False
    """Whether the default run draws it only for a coupling, or a density that reaches zero."""


_DATA, _MODEL, _CELL = ("combination",), ("model",), ("combination", "model")
_OWN = Scope.MODEL

KINDS = {
    "nodes": Kind("How nodes define w(z)", scope=Scope.NOTHING, shows_lcdm=True),
    "bayes_factors": Kind("Bayes factors", shows_lcdm=True),
    "reconstruction_grid": Kind(
        "w(z) for every combination", scope=_OWN, planes=True, needs_free_w=True
    ),
    "kl_grid": Kind("Information gained at each z", scope=_OWN, planes=True, needs_free_w=True),
    "reconstruction": Kind(
        "Prior and posterior of w(z)", per=_CELL, scope=_OWN, planes=True, needs_free_w=True
    ),
    "corner": Kind("Parameter constraints", per=_CELL, scope=_OWN),
    "contours": Kind("Combinations overlaid", per=_MODEL, scope=_OWN, shows_lcdm=True),
    "averages": Kind("Model-averaged w(z)", per=_DATA, planes=True, shows_lcdm=True),
    "evidence_by_nodes": Kind("Evidence against nodes", per=_DATA),
    "phantom": Kind("P(w below −1) and crossing", ("bands", "crossing"), _DATA, needs_free_w=True),
    "density": Kind("Dark energy density, Om(z) and q(z)", ("bands",), _DATA),
    "expansion": Kind("Density, H(z) and apparent w", ("bands",), _CELL, beyond_w=True),
    "residuals": Kind(
        "Residuals from ΛCDM", ("residuals", "residual_bands"), _DATA, shows_lcdm=True
    ),
    "tension": Kind("Tension between data sets", ("tension",), target="tension", shows_lcdm=True),
    "false_alarm": Kind(
        "False-alarm rates",
        ("false_alarm", "false_alarm_deviation", "mocks"),
        _DATA,
        target="calibration",
    ),
    "sensitivity": Kind(
        "Sensitivity to the prior",
        ("sensitivity", "sensitivity_bands"),
        _DATA,
        target="sensitivity",
    ),
}


def figure_stem(study: Study, name: str, model: str, combination: str) -> str:
    """A figure's path without its suffix."""
    per = KINDS[name].per
    folder, ending = f"{combination}/" * ("combination" in per), f"_{model}" * ("model" in per)
    return study.layout.path(f"figures/{folder}{name}{ending}")


def models_of(study: Study, name: str) -> list[ModelName]:
    """Those that a kind can show."""
    kind = KINDS[name]
    models = [model for model in study.models if kind.shows_lcdm or model != REFERENCE]
    return [model for model in models if study.has_w(model)] if kind.needs_free_w else models


def models_drawn(study: Study, name: str) -> list[ModelName]:
    """Those for which a target asks for it."""
    shown, any_w = models_of(study, name), not KINDS[name].needs_free_w
    if KINDS[name].beyond_w:
        return [model for model in shown if study.definitions.dark_energy(model).obstacle]
    return [model for model in shown if any_w or model.dark_energy != REFERENCE]


def grid_model(study: Study) -> ModelName:
    """The model of figures that show just one: `figures.model`, or the last whose w is free."""
    chosen = ModelName(study.config["figures"]["model"]).canonical
    others = [model for model in study.models if model != REFERENCE]
    others = [model for model in others if study.has_w(model)]
    named = [model for model in others if model.canonical == chosen]
    free = [model for model in others if model.dark_energy != REFERENCE]
    return (named or free or others or study.models)[-1]


def combinations_of(study: Study, name: str, combination: str) -> list[Combination]:
    """Those that one figure shows. Tensions have pairs of their own."""
    kind = KINDS[name]
    if "combination" in kind.per:
        return [Combination(combination)]
    if kind.per:
        return overlaid(study)
    return study.combinations if kind.target == "figures" and kind.scope != Scope.NOTHING else []
