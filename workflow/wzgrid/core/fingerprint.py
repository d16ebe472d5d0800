"""Short values that change when anything that a result depends on does."""

import ast
import hashlib
import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from wzgrid.core.descriptions import describe
from wzgrid.core.paths import PACKAGE

_INERT = frozenset(
    f"{PACKAGE.name}.{name}"
    for name in (
        *("core.errors", "core.locks", "core.progress", "core.workers"),
        *("data.download", "study.config"),
    )
)
"""They report, schedule, fetch or validate. What they pass on is among fingerprinted settings."""
_STRING = "|".join(rf"{quote}(?:\\.|[^\\])*?{quote}" for quote in ('"""', "'''", '"', "'"))
_STRING_OR_FILLER = re.compile(rf"({_STRING})|\s*#[^\n]*|\s+(?=\n)", re.DOTALL)


def fingerprint(*parts: Any) -> str:
    """Of dataclasses and JSON values."""
    text = json.dumps(describe(parts), sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@cache
def _source(module: str) -> Path | None:
    package, *names = module.split(".")
    stem = PACKAGE.joinpath(*names)
    paths = (stem.with_suffix(".py"), stem / "__init__.py") if package == PACKAGE.name else ()
    return next((path for path in paths if path.is_file()), None)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        for statement in getattr(node, field, ()):
            yield statement
            yield from _statements(statement)


def read_code(text: str) -> tuple[str, set[str]]:
    """The code without comments, docstrings and blank lines, and the names that it imports.

    `ast.unparse` is five times slower, and differs between the Pythons of Snakemake and of a job.
    """
    lines, imported = text.split("\n"), set()
    for statement in _statements(ast.parse(text)):
        match statement:
            case ast.Expr(ast.Constant(str()), lineno=first, end_lineno=int(last)):
                if not lines[first - 1][: statement.col_offset].strip():
                    lines[first - 1 : last] = [""] * (last - first + 1)
            case ast.ImportFrom(str(module), names):
                imported |= {module, *(f"{module}.{alias.name}" for alias in names)}
            case ast.Import(names):
                imported |= {alias.name for alias in names}
    return _STRING_OR_FILLER.sub(r"\1", "\n".join(lines)).strip(), imported


@cache
def _parsed(module: str) -> tuple[str, frozenset[str]]:
    code, imported = read_code((_source(module) or Path(module)).read_text(encoding="utf-8"))
    # The package's own __init__ holds the version alone, and a release need not change a number.
    return fingerprint(code), frozenset(filter(_source, imported - _INERT - {PACKAGE.name}))


def module_fingerprint(module: str) -> str:
    """Of one module's own code."""
    return _parsed(module)[0]


@cache
def code_fingerprint(*modules: str) -> str:
    """Of these modules of the package, and of all of it that they import."""
    found: dict[str, str] = {}
    waiting = set(modules)
    while waiting:
        module = waiting.pop()
        found[module], imported = _parsed(module)
        waiting |= imported - found.keys()
    return fingerprint(found)


def stage(module: str, *settings: Any) -> str:
    """Of a rule's result: the code that makes it, and the settings that it depends on."""
    return fingerprint(code_fingerprint(module), settings)
