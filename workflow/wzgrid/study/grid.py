"""A checked config as a grid of cells."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Self

from wzgrid.core.errors import WzgridError, suggestion
from wzgrid.core.paths import SHIPPED_EMULATOR
from wzgrid.cosmology.basis import Basis
from wzgrid.cosmology.model import REFERENCE, ModelName
from wzgrid.cosmology.prior import Prior
from wzgrid.data.likelihood import Likelihood
from wzgrid.study.combination import Combination
from wzgrid.study.config import Config
from wzgrid.study.layout import Layout
from wzgrid.study.models import Models
from wzgrid.study.sources import Sources
from wzgrid.study.spec import CellSpec, CheckSpec, Importance, PolyChord, TheoryKind

_SAMPLERS = {sampler.name: sampler for sampler in (Importance, PolyChord)}


def shipped_emulator() -> str:
    """Relative inside a checkout, so that moving it with its results reruns nothing."""
    inside = SHIPPED_EMULATOR.is_relative_to(Path.cwd())
    return str(SHIPPED_EMULATOR.relative_to(Path.cwd()) if inside else SHIPPED_EMULATOR)


@dataclass(frozen=True)
class Study:
    """`validation.study_from` makes one from a config."""

    config: Config
    sources: Sources
    side: str = ""
    """A side study's folder under the main one's, with its closing slash."""
    chosen: tuple[Combination, ...] | None = None
    """Combinations that replace the grid, in a side study."""
    shared_basis: Basis = Basis.LATE
    """The least that every combination samples, in a side study."""
    only: tuple[tuple[str, str], ...] | None = None
    """The pairs of model and combination to sample, in a side study that is no full grid."""
    _known: dict[Any, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def varied(
        self, side: str, chosen: list[str], shared_basis: Basis = Basis.LATE, **changes: Any
    ) -> Self:
        """A side study, with `changes` to the config."""
        config, picked = self.config | changes, tuple(map(Combination, chosen))
        return replace(self, config=config, side=side, chosen=picked, shared_basis=shared_basis)

    @property
    def name(self) -> str:
        return self.config["study"]

    @property
    def seed(self) -> int:
        return self.config["seed"]

    @property
    def z_max(self) -> float:
        """How far back w(z) is tabulated."""
        return self.config["priors"]["z"][1]

    @cached_property
    def layout(self) -> Layout:
        return Layout(f"results/{self.name}", self.side)

    @cached_property
    def definitions(self) -> Models:
        return Models(self.config, self.sources.models.functions)

    @cached_property
    def models(self) -> list[ModelName]:
        """LCDM is always sampled, and comes first, since every Bayes factor is against it."""
        named = [REFERENCE, *self.config["models"]]
        if self.only is not None:
            named = [model for model, _ in self.only]
        return list(dict.fromkeys(map(ModelName, named)))

    @cached_property
    def axes(self) -> list[list[str]]:
        """For each entry of `optional`, its alternatives."""
        return [[x] if isinstance(x, str) else x for x in self.config["optional"]]

    @cached_property
    def combinations(self) -> list[Combination]:
        if self.chosen is not None:
            return list(self.chosen)
        picks = product(*([None, *axis] for axis in reversed(self.axes)))
        joined = (Combination.of(filter(None, [*self.config["always"], *p[::-1]])) for p in picks)
        return [combination for combination in joined if combination]

    @cached_property
    def cells(self) -> list[tuple[ModelName, Combination]]:
        """By combination, then by model."""
        pairs = ((model, c) for c in self.combinations for model in self.models)
        return [pair for pair in pairs if self.only is None or pair in self.only]

    @cached_property
    def fullest(self) -> list[Combination]:
        """The combinations with the most data sets."""
        size = max(len(combination.names) for combination in self.combinations)
        return [c for c in self.combinations if len(c.names) == size]

    @cached_property
    def dataset_names(self) -> list[str]:
        return list(dict.fromkeys(name for c in self.combinations for name in c.names))

    def picked(self, section: str) -> list[Combination]:
        """The combinations that a config section names, in the grid's spelling, or the fullest."""
        named = self.config[section]["combinations"]
        return [self.in_grid(combination, section) for combination in named] or self.fullest

    def in_grid(self, combination: str, section: str) -> Combination:
        for known in self.combinations:
            if known.same_as(combination):
                return known
        hint = suggestion(combination, self.combinations)
        raise WzgridError(f"{section}: {combination!r} is not a combination of this study. {hint}")

    def likelihoods(self, combination: str) -> tuple[Likelihood, ...]:
        if combination not in self._known:
            self._known[combination] = self.sources.combined(Combination(combination).names)
        return self._known[combination]

    def basis(self, combination: str) -> Basis:
        bases = [likelihood.basis for likelihood in self.likelihoods(combination)]
        return Basis.covering([self.shared_basis, *bases])

    def prior(self, model: str, combination: str) -> Prior:
        nuisance = {p.name: p for one in self.likelihoods(combination) for p in one.nuisance}
        key = model, self.basis(combination), tuple(nuisance.values())
        if key not in self._known:
            self._known[key] = self.definitions.prior(*key)
        return self._known[key]

    @cached_property
    def emulator(self) -> str:
        return shipped_emulator() if self.config["emulator"] == "auto" else self.config["emulator"]

    @property
    def theory(self) -> TheoryKind:
        return TheoryKind(self.config["theory"])

    @cached_property
    def sampler(self) -> Importance | PolyChord:
        return _SAMPLERS[self.config["sampler"]](**self.config[self.config["sampler"]])

    @cached_property
    def check(self) -> CheckSpec:
        config = self.config
        draws, budget = config["check"]["draws"], config["training"]["spectra"]
        return CheckSpec(self.seed, config["precision"], draws, budget)

    def spec(self, model: str, combination: str) -> CellSpec:
        """The one place where a cell is assembled."""
        if (key := (model, combination)) not in self._known:
            prior, likelihoods = self.prior(model, combination), self.likelihoods(combination)
            self._known[key] = CellSpec(
                prior, likelihoods, self.seed, self.theory, self.sampler, self.emulator, self.check
            )
        return self._known[key]

    def has_w(self, model: str) -> bool:
        """Say whether a model's w is finite wherever it is tabulated."""
        return self.definitions.dark_energy(model).has_w(self.z_max)

    def specs(self, model: str) -> list[CellSpec]:
        return [self.spec(m, combination) for m, combination in self.cells if m == model]

    @property
    def model_prior(self) -> dict[str, float]:
        weights = {model: self.config["model_prior"].get(model, 1.0) for model in self.models}
        return {model: weight / sum(weights.values()) for model, weight in weights.items()}
