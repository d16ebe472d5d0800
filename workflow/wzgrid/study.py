"""A checked config as a grid of cells, with the settings that each job depends on."""

import hashlib
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Self

from wzgrid.common import SHIPPED_EMULATOR, WzgridError
from wzgrid.config import Config, checked, suggestion
from wzgrid.coverage import Coverage
from wzgrid.models import REFERENCE, Prior
from wzgrid.sources import Sources
from wzgrid.validation import check_combination, check_study


def shipped_emulator() -> str:
    """Relative inside a checkout, so that moving it with its results reruns nothing."""
    inside = SHIPPED_EMULATOR.is_relative_to(Path.cwd())
    return str(SHIPPED_EMULATOR.relative_to(Path.cwd()) if inside else SHIPPED_EMULATOR)


@dataclass(frozen=True)
class Study:
    config: Config
    chosen: tuple[str, ...] | None = None
    """Combinations that replace the grid, in a side study."""
    shared_base: str | None = None
    """Base parameters that hold for every combination, in a side study."""
    only: tuple[tuple[str, str], ...] | None = None
    """The pairs of model and combination to sample, in a side study that is no full grid."""

    @classmethod
    def from_config(cls, config: Config) -> Self:
        study = cls(checked(config))
        check_study(study)
        return study

    def varied(self, chosen: list[str], shared_base: str | None = None, **changes: Any) -> Self:
        return replace(
            self, config=self.config | changes, chosen=tuple(chosen), shared_base=shared_base
        )

    @property
    def name(self) -> str:
        return self.config["study"]

    @cached_property
    def sources(self) -> Sources:
        return Sources(self.config["datasets"])

    @cached_property
    def models(self) -> list[str]:
        """LCDM is always sampled, since every Bayes factor is against it."""
        if self.only is not None:
            return list(dict.fromkeys(model for model, _ in self.only))
        return list(dict.fromkeys([REFERENCE, *self.config["models"]]))

    def samples(self, model: str, combination: str) -> bool:
        return self.only is None or (model, combination) in self.only

    @cached_property
    def axes(self) -> list[list[str]]:
        """For each entry of `optional`, its alternatives."""
        return [[x] if isinstance(x, str) else x for x in self.config["optional"]]

    @cached_property
    def combinations(self) -> list[str]:
        if self.chosen is not None:
            return list(self.chosen)
        picks = product(*([None, *axis] for axis in reversed(self.axes)))
        joined = ("+".join(filter(None, [*self.config["always"], *p[::-1]])) for p in picks)
        return [combination for combination in joined if combination]

    @cached_property
    def fullest(self) -> list[str]:
        """The combinations that no other contains."""
        size = max(combination.count("+") for combination in self.combinations)
        return [c for c in self.combinations if c.count("+") == size]

    @cached_property
    def dataset_names(self) -> list[str]:
        return list(dict.fromkeys(name for c in self.combinations for name in c.split("+")))

    def picked(self, section: str) -> list[str]:
        """The combinations that a config section names, in the grid's spelling, or the fullest."""
        return [
            self.in_grid(c, section) for c in self.config[section]["combinations"]
        ] or self.fullest

    def in_grid(self, combination: str, section: str) -> str:
        for known in self.combinations:
            if set(known.split("+")) == set(combination.split("+")):
                return known
        hint = suggestion(combination, self.combinations)
        raise WzgridError(f"{section}: {combination!r} is not a combination of this study. {hint}")

    def base(self, combination: str) -> str:
        has_cmb = any(self.sources.entry(name).cmb for name in combination.split("+"))
        return "cmb" if has_cmb else self.shared_base or "late"

    def prior(self, model: str, combination: str) -> Prior:
        config = self.config
        base = self.base(combination)
        return Prior.from_settings(model, base, config["priors"], config["fixed"], config["nodes"])

    def cell_settings(self, model: str, combination: str) -> dict[str, Any]:
        """All that a cell depends on besides its input files, and nothing else."""
        check_combination(self, combination)
        sampler, foreign = self.config["sampler"], self.sources.foreign(combination.split("+"))
        return {
            "combination": combination,
            "prior": asdict(self.prior(model, combination)),
            "seed": self.config["seed"],
            "theory": self.config["theory"],
            "sampler": sampler,
            "options": self.config[sampler],
        } | ({"cobaya": foreign} if foreign else {})

    def trial_settings(self, name: str) -> dict[str, Any]:
        """What it takes to set up a cobaya likelihood once before any cell does."""
        return {"spec": self.sources.spec(name), "prior": asdict(self.prior(REFERENCE, name))}

    def coverage(self, priors: list[Prior]) -> Coverage:
        moved = {name: tuple(pair) for name, pair in self.config["training"]["base"].items()}
        coverage = Coverage(base=Coverage().base | moved)
        for prior in priors:
            coverage = coverage if prior.base == "late" else coverage.including(prior)
        return coverage

    def training_settings(self, priors: list[Prior]) -> dict[str, Any]:
        spectra = self.config["training"]["spectra"]
        return {"coverage": asdict(self.coverage(priors)), "spectra": spectra}

    @cached_property
    def priors(self) -> list[Prior]:
        examples = {self.base(c): c for c in self.combinations}.values()
        return [self.prior(model, c) for model in self.models for c in examples]

    def emulator(self, prior: Prior) -> str:
        """The shipped emulator if it covers the prior; else where the one to train will be."""
        if self.config["emulator"] != "auto":
            return self.config["emulator"]
        # With CAMB as the theory, only distances and r_d in figures and tables come from it.
        unused = prior.base == "late" or self.config["theory"] == "camb"
        if unused or self.coverage([prior]) == Coverage():
            return shipped_emulator()
        key = hashlib.sha256(repr(self.training_settings([prior])).encode()).hexdigest()[:12]
        return f"results/emulators/{key}.h5"

    @property
    def model_prior(self) -> dict[str, float]:
        weights = {model: self.config["model_prior"].get(model, 1.0) for model in self.models}
        return {model: weight / sum(weights.values()) for model, weight in weights.items()}

    def averaging(self) -> dict[str, Any]:
        """The settings that bands and model averages depend on."""
        z_max = self.config["priors"]["z"][1]
        return {"model_prior": self.model_prior, "z_max": z_max, "seed": self.config["seed"]}

    def outline(self) -> dict[str, Any]:
        """What tables and figures need to know of the study."""
        return {
            "study": self.name,
            "models": self.models,
            "combinations": self.combinations,
            "always": self.config["always"],
            "axes": self.axes,
            "datasets": {name: self.sources.description(name) for name in self.dataset_names},
        }
