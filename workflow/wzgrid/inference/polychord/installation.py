"""Find the user's PolyChord and MPI, or say what is missing."""

import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cobaya import mpi
from cobaya.component import ComponentNotInstalledError, load_external_module
from cobaya.samplers.polychord import polychord
from cobaya.tools import VersionCheckError, get_compiled_import_path, resolve_packages_path

from wzgrid.core.errors import WzgridError

_CRASHING = "1.20.1"
"""What `cobaya-install polychord` fetches."""
_ADVICE = (
    "Install version 1.22.2, which works: `uv pip install "
    "git+https://github.com/PolyChord/PolyChordLite@1f75b71`; see docs/polychord.md."
)


def polychord_version() -> str:
    """Look where cobaya's sampler will: under its packages path, then in the environment."""
    packages = resolve_packages_path()
    try:
        module = load_external_module(
            "pypolychord",
            install_path=packages and polychord.get_path(packages),
            min_version=polychord._pc_repo_version,
            get_import_path=get_compiled_import_path,
            not_installed_level="debug",
        )
    except (ComponentNotInstalledError, VersionCheckError, ImportError) as error:
        raise WzgridError(
            f"This run needs PolyChord, which wzgrid does not include: {error}\n{_ADVICE}"
        ) from error
    if module.__version__ == _CRASHING:
        raise WzgridError(
            f"PolyChord {_CRASHING}, which `cobaya-install polychord` gives, crashes with current "
            f"compilers and glibc. Remove it from {Path(module.__file__).parent}.\n{_ADVICE}"
        )
    return module.__version__


def require_polychord(ranks: int) -> None:
    polychord_version()
    if ranks > 1:
        _require_mpi4py(ranks)


def _require_mpi4py(ranks: int) -> None:
    if importlib.util.find_spec("mpi4py") is None:
        raise WzgridError(
            f"PolyChord on {ranks} ranks needs mpi4py: run `uv sync --extra mpi`, "
            "or ask for one rank with `tasks: 1` under `resources` in the profile."
        )


@contextmanager
def join_ranks(ranks: int) -> Iterator[None]:
    """Start MPI if there are several ranks. A failure on one of them then ends them all."""
    mpi.set_mpi_disabled(ranks == 1)
    if ranks > 1:
        _require_mpi4py(ranks)
        if mpi.size() != ranks:
            raise WzgridError(
                f"{ranks} ranks were started, but MPI sees {mpi.size()}: the launcher does not "
                "match mpi4py's MPI library. Set another as `launcher` in the profile; "
                "see docs/clusters.md."
            )
    try:
        yield
    except BaseException:
        if ranks > 1:
            from mpi4py.run import set_abort_status

            set_abort_status(1)
        raise
