"""Which files a cobaya likelihood's numbers come from. cobaya has no way to ask it."""

import inspect
import os
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib.util import decode_source
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any

from wzgrid.core.fingerprint import read_code

_LIBRARIES = [Path(sysconfig.get_path(key)).resolve() for key in ("stdlib", "purelib", "platlib")]
_SYSTEM = [Path(folder) for folder in ("/proc", "/sys", "/dev", "/etc")]
_CODE = (".py", ".pyc", ".so")


@dataclass
class Opened:
    read: set[str] = field(default_factory=set)
    wrote: bool = False


_watchers: list[Opened] = []
_read_on_import: defaultdict[str, set[str]] = defaultdict(set)
"""By module, and kept: an import happens once, but every set-up must find the same files."""


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not _watchers or isinstance(arguments[0], int):
        return
    path, frame = os.path.abspath(os.fsdecode(arguments[0])), inspect.currentframe()
    while frame and frame.f_back and "importlib" not in frame.f_back.f_code.co_filename:
        frame = frame.f_back
    importing = frame.f_globals["__name__"] if frame and frame.f_back else None
    if arguments[2] & (os.O_WRONLY | os.O_RDWR):
        _watchers[-1].wrote |= not importing
    elif not path.endswith(_CODE):
        (_read_on_import[importing] if importing else _watchers[-1].read).add(path)


@cache
def _listen() -> None:
    sys.addaudithook(_note)


@contextmanager
def watching() -> Iterator[Opened]:
    """The files that Python opens meanwhile."""
    _listen()
    _watchers.append(Opened())
    try:
        yield _watchers[-1]
    finally:
        _watchers.pop()


def _under(path: str | Path, folders: Iterable[Path]) -> bool:
    return any(map(Path(path).resolve().is_relative_to, folders))


def _source(module: ModuleType | None) -> str:
    return getattr(module, "__file__", None) or ""


def _modules(likelihood: Any) -> set[ModuleType]:
    """Those that define it, and those of the user's own that they refer to."""
    definitions = [*type(likelihood).__mro__, getattr(likelihood, "external_function", None)]
    waiting = {sys.modules.get(getattr(one, "__module__", "")) for one in definitions}
    found = set()
    while waiting:
        module = waiting.pop()
        if not module or not _source(module) or module.__name__.startswith(("cobaya.", "wzgrid.")):
            continue
        found.add(module)
        used = (inspect.getmodule(value) for value in list(vars(module).values()))
        waiting |= {m for m in used if _source(m) and not _under(_source(m), _LIBRARIES)} - found
    return found


def _imported(source: Path) -> Iterator[Path]:
    """The modules that it imports from its own folder or package, but from no other library."""
    packages = list(takewhile(lambda folder: (folder / "__init__.py").exists(), source.parents))
    for name in read_code(decode_source(source.read_bytes()))[1]:
        for folder in {source.parent, *(package.parent for package in packages)}:
            first, *rest = name.split(".")
            if folder not in _LIBRARIES or folder / first in packages:
                stem = folder.joinpath(first, *rest)
                yield from filter(Path.is_file, (stem.with_suffix(".py"), stem / "__init__.py"))


def _with_imports(sources: set[Path]) -> set[Path]:
    """A module may take a mere number from another, which `_modules` cannot trace."""
    waiting, found = set(sources), set()
    while waiting:
        found.add(source := waiting.pop())
        waiting |= set(_imported(source) if source.suffix == ".py" else ()) - found
    return found


def _named(likelihood: Any) -> Iterator[Path]:
    """What its options point to, which compiled code may read unseen. A clik file is a folder."""
    for name, value in vars(likelihood).items():
        if isinstance(value, str | Path) and os.path.isfile(value):
            yield Path(value)
        elif isinstance(value, str | Path) and name.endswith("_file") and os.path.isdir(value):
            yield from Path(value).rglob("*")


def files_of(likelihoods: list[Any], opened: Opened) -> list[str]:
    """Their data and their own code, but nothing of other libraries."""
    modules = {module for likelihood in likelihoods for module in _modules(likelihood)}
    sources = _with_imports({Path(_source(module)).resolve() for module in modules})
    packages = [source.parent for source in sources if source.parent not in _LIBRARIES]
    read = opened.read.union(*(_read_on_import[module.__name__] for module in modules))
    foreign = {path for path in read if _under(path, [*_LIBRARIES, *_SYSTEM])}
    paths = [Path(path) for path in read if path not in foreign or _under(path, packages)]
    paths += [*sources, *(source.with_suffix(".yaml") for source in sources)]
    paths += [path for likelihood in likelihoods for path in _named(likelihood)]
    return sorted({str(path.resolve()) for path in paths if path.is_file()})
