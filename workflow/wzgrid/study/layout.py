"""Where a study's files are. Rules put wildcards in for the names."""

from dataclasses import dataclass
from pathlib import PurePosixPath


@dataclass(frozen=True)
class Layout:
    root: str
    """results/<study>"""
    side: str = ""
    """A side study's folder under the root, with its closing slash."""

    @classmethod
    def around(cls, path: str) -> "Layout":
        """That of the study whose folder holds this file."""
        return cls("/".join(PurePosixPath(path).parts[:2]))

    def of_side(self, side: str) -> "Layout":
        return Layout(self.root, side)

    def path(self, name: str) -> str:
        return f"{self.root}/{self.side}{name}"

    def dataset(self, name: str) -> str:
        return f"{self.root}/data/{name}.h5"

    def cell(self, model: str, combination: str) -> str:
        return self.path(f"cells/{model}/{combination}.h5")

    def raw_cell(self, model: str, combination: str) -> str:
        """A copy of the cell as sampled, kept while its own file may be replaced or lost."""
        return self.path(f"raw/{model}/{combination}.h5")

    def cell_log(self, model: str, combination: str) -> str:
        return self.path(f"logs/sample/{model}/{combination}.log")

    def check_log(self, model: str) -> str:
        return self.path(f"logs/check/{model}.log")

    def check(self, model: str) -> str:
        return self.path(f"checks/{model}.csv")

    def table(self, name: str) -> str:
        return self.path(f"tables/{name}.csv")

    @property
    def spectra(self) -> str:
        """CAMB's solutions, which the checks of a study and of its side studies share."""
        return f"{self.root}/spectra"

    @property
    def emulator(self) -> str:
        """The one that `snakemake train_emulator` makes."""
        return f"{self.root}/emulator.h5"

    @property
    def lent_cores(self) -> str:
        """While a local run lasts, the idle cores that each check may use."""
        return f"{self.root}/.lent_cores"

    @property
    def snapshot(self) -> str:
        """The checked config of the latest run, from which its jobs rebuild the study."""
        return f"{self.root}/config.json"
