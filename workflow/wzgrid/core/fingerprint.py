"""Short values that change when anything that a result depends on does."""

import ast
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from wzgrid.core.descriptions import describe
from wzgrid.core.paths import PACKAGE


def fingerprint(*parts: Any) -> str:
    """Of dataclasses and JSON values."""
    text = json.dumps(describe(parts), sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _source(module: str) -> Path | None:
    stem = PACKAGE.joinpath(*module.split(".")[1:])
    return next((p for p in (stem.with_suffix(".py"), stem / "__init__.py") if p.is_file()), None)


@cache
def _parsed(module: str) -> tuple[str, frozenset[str]]:
    """A module's fingerprint without its comments and docstrings, and what it imports of ours."""
    tree, imported = ast.parse((_source(module) or Path(module)).read_bytes()), set()
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [s for s in body if not (isinstance(s, ast.Expr) and _is_text(s.value))]
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(f"{PACKAGE.name}."):
            imported |= {str(node.module), *(f"{node.module}.{a.name}" for a in node.names)}
    return fingerprint(ast.unparse(tree)), frozenset(filter(_source, imported))


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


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
