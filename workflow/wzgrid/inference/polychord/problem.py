"""One cell as cobaya evaluates it, and the cell file that a finished run of it makes."""

from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
from cobaya.model import Model

from wzgrid import __version__
from wzgrid.core.arrays import (
    Array,
    Parameters,
    batch_of_one,
    batch_size,
    blocks,
    concatenate,
    point_at,
    select,
)
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet, needs_of
from wzgrid.inference.best_fit import best_fit
from wzgrid.inference.cell import Cell
from wzgrid.inference.early_physics import require_standard_recombination
from wzgrid.inference.misfit import misfit_sigma
from wzgrid.inference.objective import Evaluation, FastObjective, Objective, chi_squared
from wzgrid.inference.pointwise import completed, foreign_of, without_priors
from wzgrid.inference.polychord.dead_points import LIKELIHOOD, DeadPoints, named_columns
from wzgrid.inference.polychord.inputs import Info, build_model
from wzgrid.inference.polychord.support import Box
from wzgrid.inference.posterior import Posterior, prior_volume
from wzgrid.inference.run import fixed_evidence, outside_share
from wzgrid.inference.weights import effective_size
from wzgrid.study.spec import CellSpec, TheoryKind, emulator_checksum
from wzgrid.theory.emulator import Emulator
from wzgrid.theory.fast import FastTheory
from wzgrid.theory.prediction import combinations
from wzgrid.theory.products import Needs

_BOX_CONFIDENCE = 0.9999995
"""cobaya's default: PolyChord's box holds five standard deviations of a normal prior."""
_LIBRARIES = ("numpy", "camb", "cobaya", "anesthetic")


@dataclass(frozen=True)
class Problem:
    spec: CellSpec
    datasets: list[DataSet]
    emulator: Emulator
    info: Info

    @cached_property
    def model(self) -> Model:
        return build_model(self.info)

    @cached_property
    def box(self) -> Box:
        bounds = self.model.prior.bounds(confidence_for_unbounded=_BOX_CONFIDENCE)
        return Box(self.prior, self.names, bounds)

    @property
    def prior(self) -> Prior:
        return self.spec.prior

    @property
    def names(self) -> list[str]:
        """The sampled parameters, in cobaya's order."""
        return list(self.model.parameterization.sampled_params())

    @property
    def row_names(self) -> list[str]:
        """Of all the numbers that PolyChord keeps of a point."""
        priors = (f"logprior__{name}" for name in self.model.prior)
        likelihoods = (LIKELIHOOD + name for name in self.model.likelihood)
        return [*self.names, *self.model.parameterization.derived_params(), *priors, *likelihoods]

    @property
    def _exact(self) -> bool:
        return self.spec.theory == TheoryKind.CAMB

    def stream(self, purpose: str) -> np.random.Generator:
        names = (data.name for data in self.datasets)
        return random_stream(self.spec.seed, purpose, self.prior.model, *names)

    def height(self, point: Array) -> float:
        """What PolyChord takes for ln L: cobaya's posterior, times the volume of the box."""
        return self.model.logpost(point) + float(np.log(np.diff(self.box.bounds)).sum())

    def heights(self, rows: Array) -> Array:
        """Finite where the posterior is not zero. The fast theory takes them as one batch."""
        if self._exact:
            return np.array([self.model.logpost(point) for point in rows])
        return self._fast.log_likelihood(self._fast.theory.predict(self.box.points(rows)))

    def _row(self, point: Array) -> Parameters:
        found = self.model.logposterior(point)
        if found.logpost == -np.inf:
            return batch_of_one(dict(zip(self.names, point, strict=True)) | {"log_like": -np.inf})
        row = np.array([[*point, *found.derived, *found.logpriors, *found.loglikes]])
        return named_columns(self.row_names, row)

    def single_point(self) -> DeadPoints:
        """With every parameter fixed."""
        ln_z = fixed_evidence(self.model.logpost(np.empty(0)))
        return DeadPoints(ln_z, 0.0, ln_z, self._row(np.empty(0)), np.ones(1), 1)

    def _with_priors(self, columns: Parameters) -> Parameters:
        """`log_like` as the fast route samples it: with what cobaya adds to the `Prior`."""
        columns = self.prior.complete(columns, batch_size(columns))
        native = foreign_of(self.datasets) if self._exact else []
        return columns | {
            "log_like": columns["log_like"] + sum(d.log_prior(columns) for d in native)
        }

    def _prior_excess(self, point: Array) -> float:
        """cobaya's ln prior less the normalised one, which is the same at every point."""
        columns = batch_of_one(dict(zip(self.names, point, strict=True)) | {"log_like": 0.0})
        ours = sum(p.distribution.log_density(columns[p.name]) for p in self.prior.sampled)
        return float(
            self.model.logprior(point) - (ours + self._with_priors(columns)["log_like"])[0]
        )

    @cached_property
    def _fast(self) -> Posterior:
        return Posterior(self.prior, self.datasets, self.emulator)

    def _finished(self, columns: Parameters) -> Parameters:
        """With all derived parameters. Under CAMB the fast theory adds the background's alone."""
        shown = frozenset(parameter.name for parameter in self.prior.derived if parameter.shown)
        needs = replace(needs_of(self.datasets), redshifts={}, parameters=shown)
        needs = Needs(parameters=shown - {"sigma8", "S8"}) if self._exact else needs
        theory, size = FastTheory(self.prior, needs, self.emulator), batch_size(columns)
        found = concatenate([theory.parameters(select(columns, b)) for b in blocks(size)]) | columns
        found |= combinations(found, shown if "sigma8" in found else shown - {"S8"})
        return without_priors(self.datasets, found) if self._exact else completed(self._fast, found)

    def exact_chi_squared(self, points: Parameters) -> Array:
        """chi^2 from cobaya's likelihoods, which are called beyond the ranges of its priors too."""
        rows = np.column_stack([points[name] for name in self.names])
        allowed = np.broadcast_to(self.prior.dark_energy.allows(points), len(rows))
        log_like = np.full(len(rows), -np.inf)
        log_like[allowed] = [self.model.loglike(row, return_derived=False) for row in rows[allowed]]
        return chi_squared(self.prior, self._with_priors(points | {"log_like": log_like}))

    def _best_columns(self, best: Parameters) -> dict[str, float]:
        """With all derived parameters, which under CAMB take one more solution."""
        if self._exact:
            best = self._with_priors(self._row(np.array([best[name][0] for name in self.names])))
            best["chi2"] = chi_squared(self.prior, best)
        return point_at(self._finished(best), 0)

    def cell(self, dead: DeadPoints, share: float, share_err: float, polychord: str) -> Cell:
        """`share` is that of the restricted box in which the likelihood is not zero."""
        prior, rng = self.prior, self.stream("cell")
        x = np.reshape([dead.columns[name] for name in self.names], (-1, len(dead.weights)))
        if len(x):
            self.box.require_room(dead.columns, dead.weights)
        sampled = self._with_priors(dead.columns)
        samples = self._finished(sampled)
        require_standard_recombination(self.spec, samples, dead.weights)
        objective = _ExactObjective(self) if self._exact else FastObjective(self._fast)
        fit = best_fit(objective, samples | sampled, dead.weights, self.stream("best fit"))
        best = self._best_columns(fit.point)
        volume, volume_err = prior_volume(prior, rng)
        kept, kept_err = self.box.restricted_share(rng) if len(x) else (1.0, 0.0)
        shift = float(np.log(share * kept / volume)) - self._prior_excess(x[:, -1])
        diagnostics = {
            "misfit_sigma": misfit_sigma(best, prior, self.datasets, self.emulator),
            "chi2_spread": fit.spread,
            "ess": effective_size(dead.weights),
            "pareto_k": np.nan,
            "evaluations": dead.evaluations,
            "outside": 0.0
            if self._exact
            else outside_share(self._fast, samples, dead.weights, rng),
            "mean_ln_l": float(dead.weights @ samples["log_like"]),
            "prior_volume": volume,
            "supported_share": share,
            "ln_z_anesthetic": dead.ln_z_anesthetic + shift,
        }
        checksums = {name: x for data in self.datasets for name, x in data.checksums.items()}
        versions: dict[str, Any] = {"wzgrid": __version__, "polychord": polychord}
        versions |= {name: version(name) for name in _LIBRARIES}
        if not self._exact:
            checksums["emulator"] = emulator_checksum(self.spec.emulator)
            versions["camb"] = self.emulator.provenance["camb"]
        return Cell(
            dead.ln_z + shift,
            float(np.linalg.norm([dead.ln_z_err, share_err, kept_err, volume_err])),
            {name: values.astype(np.float32) for name, values in samples.items()},
            dead.weights,
            best,
            diagnostics,
            self.spec.settings(),
            versions,
            checksums,
            fit.walls,
        )


class _ExactObjective(Objective):
    """chi^2 under CAMB. The fast background says how near a derived parameter's range is."""

    most_starts = 2

    def __init__(self, problem: Problem) -> None:
        self.prior, self._chi_squared = problem.prior, problem.exact_chi_squared
        needs = Needs(parameters=frozenset(self.prior.derived_ranges))
        self._theory = FastTheory(self.prior.relaxed(), needs, problem.emulator)

    def __call__(self, points: Parameters) -> Evaluation:
        return Evaluation(self._chi_squared(points), [], self._theory.parameters(points))
