"""Nested dataclasses in HDF5 files that carry a format version and checksums."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from enum import Enum
from io import BytesIO
from typing import Any, TypeVar

import h5py
import numpy as np

from wzgrid.core.errors import WzgridError
from wzgrid.core.files import StrPath, replacing

FORMAT_VERSION = 3
_RESERVED = ("type", "format_version")
T = TypeVar("T")


def write_record(path: StrPath, record: Any) -> None:
    """Write, then rename: one writer a file, so no locking, which fails on NFS."""
    # Built in memory, because HDF5 reports a full disk by crashing at exit.
    # `File.in_memory` will not do: under HDF5 1.14, its image fails its own checksum.
    image = BytesIO()
    with h5py.File(image, "w", track_order=True, libver="v110") as file:
        file.attrs["format_version"] = FORMAT_VERSION
        _write(file, record)
    with replacing(path) as scratch:
        scratch.write_bytes(image.getbuffer())


@contextmanager
def _opened(path: StrPath, kind: str) -> Iterator[h5py.File]:
    try:
        with h5py.File(path, "r", locking=False) as file:
            if file.attrs["format_version"] > FORMAT_VERSION:
                raise WzgridError(f"{path} was written by a newer wzgrid: upgrade to read it.")
            yield file
    except FileNotFoundError as error:
        raise WzgridError(f"{path} does not exist.") from error
    except (OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise WzgridError(
            f"{path} is damaged or is not a wzgrid {kind} file ({error}). "
            "If the workflow wrote it, delete it and run again."
        ) from error


def format_version(path: StrPath) -> int:
    with _opened(path, "record") as file:
        return int(file.attrs["format_version"])


def read_record(path: StrPath, kind: type[T], *parts: type, skip: tuple[str, ...] = ()) -> T:
    """Read a `kind` that may hold `parts`. The top-level groups in `skip` come back empty."""
    with _opened(path, kind.__name__) as file:
        return _read(file, {cls.__name__: cls for cls in (kind, *parts)}, skip)


def _is_branch(value: Any) -> bool:
    members = value.values() if isinstance(value, dict) else value
    return is_dataclass(value) or (
        isinstance(value, dict | list)
        and any(isinstance(member, np.ndarray) or _is_branch(member) for member in members)
    )


def _write(group: h5py.Group, value: Any) -> None:
    group.attrs["type"] = np.bytes_(type(value).__name__)
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    plain = {}
    for name, member in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(member, np.ndarray):
            group.create_dataset(str(name), data=member, fletcher32=member.size > 0)
        elif _is_branch(member):
            _write(group.create_group(str(name), track_order=True), member)
        elif isinstance(member, int | float) and not isinstance(member, Enum):
            group.attrs[str(name)] = member
        else:
            plain[name] = member
    if plain:
        text = np.array([json.dumps(plain, default=float).encode()])
        group.create_dataset("json", data=text, fletcher32=True)


def _read(group: h5py.Group, classes: dict[str, type], skip: tuple[str, ...] = ()) -> Any:
    members: dict[str, Any] = {name: {} for name in skip if name in group}
    for name in group:
        if name not in skip:
            item = group[name]
            members[name] = _read(item, classes) if isinstance(item, h5py.Group) else item[()]
    if "json" in members:
        members |= json.loads(members.pop("json")[0])
    numbers = group.attrs.items()
    members |= {name: value.item() for name, value in numbers if name not in _RESERVED}
    kind = group.attrs["type"].decode()
    if kind == "list":
        # Arrays, numbers and other values are stored apart, each under its index.
        return [members[index] for index in sorted(members, key=int)]
    return members if kind == "dict" else classes[kind](**members)
