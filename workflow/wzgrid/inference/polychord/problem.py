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
from wzgrid.inference.best_fit import best_fit, chi_squared
from wzgrid.inference.cell import Cell
from wzgrid.inference.climb import climb
from wzgrid.inference.importance.sampler import Estimate
from wzgrid.inference.misfit import misfit_sigma
from wzgrid.inference.pointwise import climbed_fit, completed, foreign_of, without_priors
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
_EXACT_CLIMBS = 2
_UNIT_AXIS = np.linspace(1e-7, 1 - 1e-7, 4097)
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

    def _fast_fit(self, dead: DeadPoints) -> tuple[dict[str, float], float]:
        """By the importance sampler's own search, which takes points of its unit cube."""
        fast, names = self._fast, self.prior.names
        axes = fast.transform(np.tile(_UNIT_AXIS, (len(names), 1)))[0]
        unit = [np.interp(dead.columns[name], axes[name], _UNIT_AXIS) for name in names]
        x = np.reshape(unit, (len(names), len(dead.weights)))
        found = Estimate(x, dead.columns["log_like"], dead.weights, dead.ln_z, 0.0, np.nan, 0)
        if foreign_of(self.datasets):
            return climbed_fit(fast, found, fast.columns(x, found.log_like))
        return best_fit(fast, found, fast.columns(x), self.stream("best fit"))

    def _exact_fit(self, dead: DeadPoints, x: Array) -> tuple[dict[str, float], float]:
        def score(points: Array) -> Array:
            columns = [self._with_priors(self._row(point)) for point in points.T]
            return -np.concatenate([chi_squared(self.prior, one) for one in columns]) / 2

        peak, spread = np.empty(0), 0.0
        if len(x):
            values = -chi_squared(self.prior, self._with_priors(dead.columns)) / 2
            peak, spread = climb(score, self.box.bounds, x, values, dead.weights, _EXACT_CLIMBS)
        best = self._with_priors(self._row(peak))
        return point_at(self._finished(best) | {"chi2": chi_squared(self.prior, best)}, 0), spread

    def cell(self, dead: DeadPoints, share: float, share_err: float, polychord: str) -> Cell:
        """`share` is that of the restricted box in which the likelihood is not zero."""
        prior, rng = self.prior, self.stream("cell")
        x = np.reshape([dead.columns[name] for name in self.names], (-1, len(dead.weights)))
        samples = self._finished(self._with_priors(dead.columns))
        best, spread = self._exact_fit(dead, x) if self._exact else self._fast_fit(dead)
        volume, volume_err = prior_volume(prior, rng)
        kept, kept_err = self.box.restricted_share(rng) if len(x) else (1.0, 0.0)
        shift = float(np.log(share * kept / volume)) - self._prior_excess(x[:, -1])
        diagnostics = {
            "misfit_sigma": misfit_sigma(best, prior, self.datasets, self.emulator),
            "chi2_spread": spread,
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
        )
