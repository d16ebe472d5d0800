"""Pinned public files, from a mirror folder or the network, always checked by sha256."""

import os
from functools import cache
from pathlib import Path
from urllib.parse import quote

from wzgrid.core.errors import WzgridError
from wzgrid.core.files import StrPath, sha256

UPSTREAM = "https://raw.githubusercontent.com/"
TIMEOUT_SECONDS = 30


@cache
def registry() -> dict[str, str]:
    lines = Path(__file__).with_name("checksums.txt").read_text().splitlines()
    return dict(line.split() for line in lines if not line.startswith("#"))


class Store:
    """Finds a file by the end of its path, and remembers the checksums of those it gave out."""

    def __init__(self, folder: StrPath, upstream: str = UPSTREAM) -> None:
        self._folder = Path(folder)
        self._upstream = upstream
        self.checksums: dict[str, str] = {}

    def __call__(self, ending: str) -> Path:
        (name,) = (name for name in registry() if name.endswith("/" + ending))
        self.checksums[name] = registry()[name]
        mirror = os.environ.get("WZGRID_MIRROR")
        return _from_mirror(Path(mirror), name) if mirror else self._download(name)

    def _download(self, name: str) -> Path:
        import pooch  # Late, since planning a study must stay quick.
        import requests

        url, target = self._upstream + quote(name), self._folder / name
        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
        try:
            pooch.retrieve(url, registry()[name], target.name, target.parent, None, downloader)
        except (requests.RequestException, ValueError) as error:
            cause = "its sha256 is wrong" if type(error) is ValueError else _describe(error)
            raise WzgridError(
                f"Could not download {url}: {cause}.\n"
                f"Either set WZGRID_MIRROR to a folder that holds {name},\n"
                "or run the quick start, which needs no files: --configfile config/quickstart.yaml"
            ) from error
        return target


def _describe(error: Exception) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    return f"no complete answer came ({type(error).__name__})"


def _from_mirror(mirror: Path, name: str) -> Path:
    path = mirror / name
    if not path.is_file():
        raise WzgridError(f"WZGRID_MIRROR is {mirror}, which lacks {name}.")
    if sha256(path) != registry()[name]:
        raise WzgridError(f"{path} is cut short or altered: its sha256 is not the pinned one.")
    return path
