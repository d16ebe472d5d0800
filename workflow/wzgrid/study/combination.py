"""A combination of data sets, which paths and tables spell with + between the names."""

from collections.abc import Iterable
from typing import Self


class Combination(str):
    @classmethod
    def of(cls, names: Iterable[str]) -> Self:
        return cls("+".join(names))

    @property
    def names(self) -> list[str]:
        return self.split("+")

    def same_as(self, other: str) -> bool:
        """In any order."""
        return set(self.names) == set(Combination(other).names)
