"""Refuse a mock whose truth the priors leave out, and a range that would be passed over."""

from wzgrid.core.arrays import Range, point_at
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.model import ModelName
from wzgrid.cosmology.parameters import Role
from wzgrid.cosmology.prior import Prior
from wzgrid.data.mock import Mock
from wzgrid.study.grid import Study
from wzgrid.study.models import Models
from wzgrid.study.variations import unvetted
from wzgrid.theory.background import Background

_ROUNDING = 1e-4
"""Of a range: a truth on its very end may come back from the background just beyond it."""


def _true_values(truth: Prior) -> dict[str, float]:
    """The values that a mock is given, and the base parameters that follow from them."""
    point = truth.complete({}, 1)
    background = Background.of(truth, point)
    derived = {"H0": background.hubble_today, "omegam": background.matter_fraction}
    derived |= {"theta": background.theta, "omch2": background.fluids.cold - point["ombh2"]}
    return point_at(derived | point if background.valid[0] else point, 0)


def _ranges_for(truth: Prior, prior: Prior) -> dict[str, Range]:
    """Those that must hold the truth. Another dark energy model need not contain it."""
    same = ModelName(truth.model).dark_energy == ModelName(prior.model).dark_energy
    own = (p for p in prior.sampled if same or p.role != Role.DARK_ENERGY)
    return {p.name: p.edges for p in own if p.edges} | prior.derived_ranges


def check_truths(study: Study) -> None:
    """Refuse a mock whose true universe lies outside the prior of a cell that it is in."""
    known: dict[str, dict[str, float]] = {}
    for model, combination in study.cells:
        for mock in (one for one in study.likelihoods(combination) if isinstance(one, Mock)):
            if mock.name not in known:
                known[mock.name] = _true_values(mock.truth)
            for name, (low, high) in _ranges_for(
                mock.truth, study.prior(model, combination)
            ).items():
                value, slack = known[mock.name].get(name, low), _ROUNDING * (high - low)
                if not low - slack <= value <= high + slack:
                    key = f"priors.{name}" if name in study.config["priors"] else "that prior"
                    raise WzgridError(
                        f"datasets.{mock.name}.truth has {name} = {value:.5g}, outside its prior "
                        f"[{low:g}, {high:g}] for {model} on {combination}. Widen {key}, or "
                        "change the truth."
                    )


def unused_ranges(study: Study) -> list[str]:
    """The keys under `priors` that differ from the defaults, and change no cell's prior."""
    bases = {study.basis(combination) for combination in study.combinations}
    used = {name for basis in bases for name in (*basis.sampled, *basis.derived)}
    used |= {
        p.name for c in study.combinations for one in study.likelihoods(c) for p in one.nuisance
    }
    used |= {name for model in study.models for name in model.extensions}
    return [
        name
        for name in study.definitions.chosen
        if name not in used and not _shapes_dark_energy(study, name)
    ]


def _shapes_dark_energy(study: Study, name: str) -> bool:
    """Whether any dark energy model would change with this range."""
    low, high = study.definitions.range(name)
    priors = study.config["priors"] | {name: [low, (low + high) / 2]}
    own, other = study.definitions, Models(study.config | {"priors": priors})
    return any(unvetted(own, model) != unvetted(other, model) for model in study.models)


def check_ranges_apply(study: Study) -> None:
    """Refuse a range under `priors` that a user's model, with a parameter of its name, ignores."""
    for name in unused_ranges(study):
        for model in study.models:
            written = study.config["dark_energy"].get(model.dark_energy, {}).get("parameters", {})
            own = {p.name: p.bounds for p in study.definitions.dark_energy(model).parameters}
            if name in written and own[name] != study.definitions.range(name):
                raise WzgridError(
                    f"priors.{name} is for the built-in models, and {model} would ignore it. "
                    f"Its own range is under dark_energy.{model.dark_energy}.parameters.{name}."
                )
