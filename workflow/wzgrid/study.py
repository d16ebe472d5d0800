"""A checked config as a grid of cells, with the settings that each job depends on."""

import hashlib
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, Self

from wzgrid.common import SHIPPED_EMULATOR, WzgridError
from wzgrid.config import Config, checked, suggestion
from wzgrid.coverage import Coverage
from wzgrid.models import BASE_PARAMETERS, CALIBRATION_SD, REFERENCE, Prior, internal_nodes
from wzgrid.sources import Sources

MAX_CELLS = 5000
_DERIVED = ("H0", "omegam", "rdrag")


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
        study._check()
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
        self._check_combination(combination)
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

    def _check(self) -> None:
        config = self.config
        for model in [*config["models"], *config["model_prior"]]:
            internal_nodes(model)
        if not sum(config["model_prior"].get(model, 1) for model in self.models):
            raise WzgridError("model_prior gives every model zero weight.")
        self._check_grid()
        self._check_priors()
        for combination in self.combinations:
            self._check_combination(combination)
        if (config["theory"], config["sampler"]) == ("camb", "importance"):
            raise WzgridError(
                "theory: camb needs sampler: polychord. The importance sampler takes the fast "
                "theory, which every run checks against CAMB."
            )
        trained_here = f"results/{self.name}/emulator.h5"
        if (
            config["emulator"] not in ("auto", trained_here)
            and not Path(config["emulator"]).exists()
        ):
            raise WzgridError(f"The emulator file {config['emulator']} does not exist.")

    def _check_grid(self) -> None:
        names = [*self.config["always"], *(name for axis in self.axes for name in axis)]
        if not names:
            raise WzgridError("The study has no data: `always` and `optional` are both empty.")
        for name in names:
            self.sources.entry(name)
            if names.count(name) > 1:
                raise WzgridError(
                    f"The data set {name!r} is listed more than once in `always` and `optional`."
                )
        combinations = prod(len(axis) + 1 for axis in self.axes) - (not self.config["always"])
        if (cells := len(self.models) * combinations) > MAX_CELLS:
            raise WzgridError(f"The grid has {cells:,} cells: the limit is {MAX_CELLS:,}.")

    def _check_priors(self) -> None:
        priors, fixed = self.config["priors"], self.config["fixed"]
        for name, (low, high) in priors.items():
            if low >= high:
                problem = "empty; to hold a value use `fixed`" if low == high else "reversed"
                raise WzgridError(f"The range priors.{name} = [{low}, {high}] is {problem}.")
        if (
            priors["y_cal"][0] > 1 - 8 * CALIBRATION_SD
            or priors["y_cal"][1] < 1 + 8 * CALIBRATION_SD
        ):
            raise WzgridError(
                "priors.y_cal must hold [0.98, 1.02]: within it the prior is Gaussian."
            )
        known = {name: None for prior in self.priors for name in [*prior.ranges, *prior.fixed]}
        for name, value in fixed.items():
            if name not in known:
                hint = suggestion(name, known)
                raise WzgridError(f"fixed.{name} is no sampled parameter of this study. {hint}")
            amplitude = name.startswith("w") and name not in ("w0", "wa")
            low, high = priors["w"] if amplitude else priors.get(name, (0, 1))
            if not low <= value <= high:
                raise WzgridError(f"fixed.{name} = {value} is outside its prior [{low}, {high}].")
        lowest = (fixed.get(name, priors[name][0]) for name in ("w0", "wa"))
        if "CPL" in self.models and sum(lowest) >= 0:
            raise WzgridError("The priors on w0 and wa leave no room for w0 + wa < 0.")

    def _check_combination(self, combination: str) -> None:
        names = combination.split("+")
        self.sources.check_combination(names)
        if len(combination) > 200:
            raise WzgridError(f"{combination} is too long for a file name: use shorter names.")
        for name, spec in self.sources.foreign(names).items():
            if (self.config["theory"], self.config["sampler"]) != ("camb", "polychord"):
                raise WzgridError(
                    f"{name} is a cobaya likelihood, which the fast route cannot evaluate: "
                    "it needs theory: camb and sampler: polychord."
                )
            ours = {n for prior in self.priors for n in [*prior.ranges, *prior.fixed, *_DERIVED]}
            if taken := ours & spec.get("params", {}).keys():
                raise WzgridError(
                    f"datasets.{name}.params cannot set {min(taken)}: use `priors` or `fixed`."
                )
        for name in names:
            spec = self.sources.spec(name)
            available = (*BASE_PARAMETERS[self.base(combination)], *_DERIVED)
            if spec["kind"] == "gaussian" and spec["parameter"] not in available:
                raise WzgridError(
                    f"{name} is a Gaussian on {spec['parameter']}, but {combination} has no CMB "
                    f"data and so only {', '.join(_DERIVED)}."
                )
