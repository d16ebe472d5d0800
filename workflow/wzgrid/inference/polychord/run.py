"""Sample one cell with PolyChord, on one process or on every MPI rank."""

import logging
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cobaya import mpi
from cobaya.log import LoggedError
from cobaya.sampler import get_sampler
from cobaya.yaml import yaml_dump

from wzgrid.core.errors import WzgridError
from wzgrid.core.files import write_text
from wzgrid.core.locks import lock
from wzgrid.data.dataset import DataSet
from wzgrid.inference.cell import Cell
from wzgrid.inference.polychord.dead_points import DeadPoints
from wzgrid.inference.polychord.inputs import blocking_of, model_info, sampler_info
from wzgrid.inference.polychord.installation import polychord_version
from wzgrid.inference.polychord.problem import Problem
from wzgrid.inference.polychord.state import State, identity_of
from wzgrid.inference.run import data_of
from wzgrid.study.spec import CellSpec
from wzgrid.theory.emulator import Emulator

_OUTSIDE = -1.0
"""A coordinate beyond the unit cube, where the prior is zero."""
_SHARE_ERROR = 0.2
"""Of PolyChord's error, to which it so adds 2%."""


def sample(
    spec: CellSpec, stored: dict[str, DataSet], emulator: Emulator, folder: Path
) -> Cell | None:
    """The cell, on the first rank. `folder` keeps the state, from which a later call goes on."""
    # A job that outlived its Snakemake may still be at work on this cell.
    held = lock(folder / "lock", wait=True) if mpi.is_main_process() else None
    try:
        with held or nullcontext():
            datasets, main = data_of(spec, stored), mpi.is_main_process()
            info = mpi.share(model_info(spec, datasets, folder / "data") if main else None)
            return _sample(Problem(spec, datasets, emulator, info), folder)
    except (WzgridError, LoggedError) as error:
        raise WzgridError(f"{spec}: {error}") from error


def _sample(problem: Problem, folder: Path) -> Cell | None:
    main, version = mpi.is_main_process(), polychord_version()
    if not problem.names:
        return problem.cell(problem.single_point(), 1.0, 0.0, version) if main else None
    state, finished = mpi.share(_choose(problem, folder, version) if main else None)
    problem = _as_in(state, problem)
    seed = int(problem.stream("polychord").integers(1, 2**31 - 1))
    settings = sampler_info(state.options, state.blocking, seed)
    if main:
        output = str(state.folder.resolve() / "cobaya-run" / "chain")
        whole = problem.info | {"sampler": settings, "output": output}
        write_text(folder / "cobaya.yaml", yaml_dump(whole))
    if not finished:
        _run(problem, settings, state)
    dead = DeadPoints.read(state.root, state.options, seed) if main else None
    wanted = _SHARE_ERROR * mpi.share(dead and dead.ln_z_err)
    share = problem.box.supported_share(problem.heights, wanted, problem.stream("share"))
    return problem.cell(dead, *share, state.polychord) if dead else None


def _as_in(state: State, problem: Problem) -> Problem:
    """With the columns that the run has."""
    params = dict(problem.info["params"])
    if state.sigma8 or not params.pop("sigma8", None):
        return problem
    return replace(problem, info=problem.info | {"params": params})


def _choose(problem: Problem, folder: Path, version: str) -> tuple[State, bool]:
    """A stored run that is still right, or else a new one; and whether it has finished."""
    for state in State.stored(folder, problem.spec):
        same, finished = _as_in(state, problem), state.finished
        # Another version may lay out its checkpoint differently.
        fits = state.polychord == version and (
            not state.begun or state.width == len(same.row_names)
        )
        if (finished or fits) and state.is_reproduced(same.height, len(same.names)):
            verb = "Keeping" if finished else "Resuming" if state.begun else "Starting"
            logging.info("%s %s", verb, state.folder)
            return state, finished
    problem.box.require_support(problem.heights, problem.stream("probe"))
    state = State.begin(folder, identity_of(problem.spec), blocking_of(problem.model), version)
    logging.info("Starting %s", state.folder)
    return state, False


def _run(problem: Problem, settings: Any, state: State) -> None:
    # Without cobaya's own output files, which a kill can leave cut short and unresumable.
    sampler: Any = get_sampler(settings, problem.model)
    raw = sampler.pc_settings
    raw.file_root, raw.read_resume = state.root.name, True
    # A cluster that is down to one point proposes NaN, which cobaya would take for a fault.
    to_box = sampler.pc_prior
    sampler.pc_prior = lambda cube: to_box([x if x == x else _OUTSIDE for x in cube])
    (state.folder / "clusters").mkdir(exist_ok=True)
    # PolyChord cuts paths off at 300 characters.
    with TemporaryDirectory(prefix="wzgrid") as short:
        (link := Path(short, "state")).symlink_to(state.folder.resolve())
        raw.base_dir = str(link)
        sampler.run()
