"""The `sample` job with PolyChord, on one process or on every MPI rank."""

import logging
from contextlib import chdir, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anesthetic
import camb
import cobaya
import numpy as np
from cobaya import mpi
from cobaya.log import LoggedError
from cobaya.sampler import get_sampler
from cobaya.yaml import yaml_dump

from wzgrid import __version__
from wzgrid.core.arrays import Array, Parameters
from wzgrid.core.errors import WzgridError
from wzgrid.core.files import sha256, write_text
from wzgrid.core.locks import lock
from wzgrid.core.records import write_record
from wzgrid.core.streams import random_stream
from wzgrid.cosmology.prior import Prior
from wzgrid.data.dataset import DataSet
from wzgrid.inference.cell import Cell
from wzgrid.inference.polychord.best_fit import climb
from wzgrid.inference.polychord.dead_points import DeadPoints
from wzgrid.inference.polychord.inputs import build_model, model_info, sampler_info
from wzgrid.inference.polychord.installation import join_ranks, polychord_version
from wzgrid.inference.polychord.state import state_folder
from wzgrid.inference.polychord.support import first_value, supported_share
from wzgrid.inference.posterior import Posterior, prior_volume
from wzgrid.inference.run import chi_squared, fixed_evidence, misfit_sigma, outside_share
from wzgrid.inference.weights import effective_size
from wzgrid.theory.emulator import Emulator

_OUTSIDE = -1.0
"""A coordinate beyond the unit cube, where the prior is zero."""
_SHARE_ERROR = 0.2
"""Of PolyChord's error, to which it so adds 2%."""


def sample_cell(
    settings: dict[str, Any], data: list[str], cell: str, state: str, ranks: int, emulator: str = ""
) -> None:
    with join_ranks(ranks):
        # cobaya adds a handler of its own, which would print every line twice.
        logging.root.handlers.clear()
        version = polychord_version()
        try:
            run = _Run(settings, sorted(data), emulator, version)
            # A job that outlived its Snakemake may still be at work on this cell.
            held = lock(Path(state, "lock"), wait=True) if mpi.is_main_process() else None
            with held or nullcontext():
                if result := run.sample(Path(state)):
                    write_record(cell, result)
                    logging.info("ln Z = %.3f +- %.3f", result.ln_z, result.ln_z_err)
        except (WzgridError, LoggedError) as error:
            where = f"{settings['prior']['model']} on {settings['combination']}"
            raise WzgridError(f"{where}: {error}") from error


@dataclass
class _Run:
    settings: dict[str, Any]
    data: list[str]
    emulator: str
    version: str

    def __post_init__(self) -> None:
        self.prior, self.options = Prior(**self.settings["prior"]), self.settings["options"]
        self.datasets = [DataSet.read(path) for path in self.data]
        foreign = list(self.settings.get("cobaya", {}).values())
        self.info = model_info(self.prior, self.data, self.emulator, foreign)
        self.model = build_model(self.info)
        self.seed = int(self._stream("polychord").integers(1, 2**31 - 1))

    def _stream(self, purpose: str) -> np.random.Generator:
        names = (data.name for data in self.datasets)
        return random_stream(self.settings["seed"], purpose, self.prior.model, *names)

    def sample(self, parent: Path) -> Cell | None:
        """The cell, on the first rank."""
        main = mpi.is_main_process()
        if not self.model.prior.d():
            return self._single_point() if main else None
        self.info["sampler"] = sampler_info(self.model, self.options, self.seed)
        # Without cobaya's own output files, which a kill can leave cut short and unresumable.
        self.sampler: Any = get_sampler(self.info["sampler"], self.model)
        self.bounds = self.model.prior.bounds(
            confidence_for_unbounded=self.sampler.confidence_for_unbounded
        )
        folder = mpi.share(self._prepare(parent) if main else None)
        raw = self.sampler.pc_settings
        raw.base_dir, raw.file_root, raw.read_resume = ".", "run", True
        # A cluster that is down to one point proposes NaN, which cobaya would take for a fault.
        to_box = self.sampler.pc_prior
        self.sampler.pc_prior = lambda cube: to_box([x if x == x else _OUTSIDE for x in cube])
        # PolyChord cuts paths off at 300 characters.
        with chdir(folder):
            self.sampler.run()
        nlive, precision = self.options["nlive"], self.options["precision_criterion"]
        dead = DeadPoints.read(folder / "run", nlive, precision, self.seed) if main else None
        wanted = _SHARE_ERROR * mpi.share(dead and dead.ln_z_err)
        share = supported_share(self.model, self.prior, self.bounds, wanted, self._stream("share"))
        return self._cell(dead, *share) if dead else None

    def _single_point(self) -> Cell:
        ln_z = fixed_evidence(self.model.logpost(np.empty(0)))
        row = self._row(np.empty(0))
        return self._cell(DeadPoints(ln_z, 0.0, ln_z, row, np.ones(1), 1), 1.0, 0.0)

    def _row(self, point: Array) -> Array:
        found = self.model.logposterior(point)
        return np.array([[*point, *found.derived, *found.loglikes]])

    def _prepare(self, parent: Path) -> Path:
        files = [*self.data, *filter(None, [self.emulator])]
        identity = self.settings | {
            "sampler": self.info["sampler"],
            "files": [sha256(path) for path in files],
            "polychord": self.version,
        }
        probe = first_value(self.model, self.prior, self.bounds, self._stream("probe"))
        folder = state_folder(parent, identity, probe)
        (folder / "clusters").mkdir(exist_ok=True)
        output = str(folder.resolve() / "cobaya-run" / "chain")
        write_text(parent / "cobaya.yaml", yaml_dump(self.info | {"output": output}))
        logging.info(
            "%s %s", "Resuming" if (folder / "run.resume").exists() else "Starting", folder
        )
        return folder

    def _columns(self, rows: Array) -> Parameters:
        """From rows as cobaya gives them to PolyChord, which end in each likelihood's ln L."""
        known = self.model.parameterization
        names = [*known.sampled_params(), *known.derived_params()]
        named = zip(names, rows.T, strict=False)
        columns = {name: values for name, values in named if not name.startswith("chi2__")}
        log_like = rows[:, -len(self.model.likelihood) :].sum(axis=1)
        return self.prior.complete(columns, len(rows)) | {"log_like": log_like}

    def _best_fit(self, dead: DeadPoints, fast: Posterior | None) -> dict[str, float]:
        size = self.model.prior.d()
        top = dead.rows
        if size:
            top = self._row(climb(self.model, self.bounds, top[:, :size], dead.weights))
        best = self._columns(top)
        if fast and not fast.theory.covers(best)[0]:
            covered = fast.theory.covers(self._columns(dead.rows))
            best = self._columns(dead.rows[covered][-1:])
        return {name: float(x[0]) for name, x in (best | {"chi2": chi_squared(best)}).items()}

    def _cell(self, dead: DeadPoints, share: float, share_err: float) -> Cell:
        samples, rng = self._columns(dead.rows), self._stream("cell")
        checksums = {name: x for data in self.datasets for name, x in data.checksums.items()}
        versions = {
            module.__name__: module.__version__ for module in (np, camb, cobaya, anesthetic)
        }
        fast = None
        if self.emulator:
            emulator = Emulator.read(self.emulator)
            fast = Posterior(self.prior, self.datasets, emulator)
            checksums["emulator"] = sha256(self.emulator)
            versions["camb"] = emulator.provenance["camb"]
        best_fit, foreign = self._best_fit(dead, fast), self.settings.get("cobaya")
        diagnostics = {
            # A cobaya likelihood does not say how many data it has.
            "misfit_sigma": np.nan if foreign else misfit_sigma(best_fit["chi2"], self.datasets),
            "ess": effective_size(dead.weights),
            "pareto_k": np.nan,
            "evaluations": dead.evaluations,
            "outside": outside_share(fast, samples, dead.weights, rng) if fast else 0.0,
            "mean_ln_l": float(dead.weights @ samples["log_like"]),
            "prior_volume": prior_volume(self.prior, rng)[0],
            "supported_share": share,
            "ln_z_anesthetic": dead.ln_z_anesthetic + float(np.log(share)),
        }
        return Cell(
            dead.ln_z + float(np.log(share)),
            float(np.hypot(dead.ln_z_err, share_err)),
            {name: values.astype(np.float32) for name, values in samples.items()},
            dead.weights,
            best_fit,
            diagnostics,
            self.settings,
            {"wzgrid": __version__, "polychord": self.version} | versions,
            checksums,
        )
