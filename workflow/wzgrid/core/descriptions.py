"""Nested frozen dataclasses as JSON values, for fingerprints and stored cells."""

from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from typing import Any


def describe(value: Any) -> Any:
    """Fields that take no part in comparisons are left out."""
    if is_dataclass(value):
        members = {f.name: describe(getattr(value, f.name)) for f in fields(value) if f.compare}
        return {"type": type(value).__name__} | members
    if isinstance(value, dict):
        return {key: describe(member) for key, member in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(describe, value), key=repr)
    return list(map(describe, value)) if isinstance(value, list | tuple) else value


def revive(description: Any, classes: Iterable[type]) -> Any:
    """Undo `describe`, for dataclasses that hold tuples, plain values and each other."""
    by_name = {cls.__name__: cls for cls in classes}

    def build(value: Any) -> Any:
        if isinstance(value, dict):
            return by_name[value["type"]](**{k: build(v) for k, v in value.items() if k != "type"})
        return tuple(map(build, value)) if isinstance(value, list) else value

    return build(description)


def subclasses(base: type) -> list[type]:
    children: list[type] = base.__subclasses__()
    return [cls for child in children for cls in (child, *subclasses(child))]
