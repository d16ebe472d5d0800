"""Batches of points. The last axis of every array runs over them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Parameters = dict[str, Array]
"""A batch of points: one array of length N for each parameter name."""
Range = tuple[float, float]

BLOCK = 1024
"""Points evaluated at once: enough to hide Python, few enough to stay in the cache."""


def batch_size(points: Parameters) -> int:
    return len(next(iter(points.values())))


def batch_of_one(point: dict[str, float]) -> Parameters:
    return {name: np.array([value], float) for name, value in point.items()}


def point_at(points: Parameters, row: int) -> dict[str, float]:
    return {name: float(values[row]) for name, values in points.items()}


def select(points: Parameters, rows: Array | slice) -> Parameters:
    return {name: values[rows] for name, values in points.items()}


def concatenate(batches: list[Parameters]) -> Parameters:
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def blocks(size: int, length: int = BLOCK) -> list[slice]:
    return [slice(start, start + length) for start in range(0, size, length)]
