"""Pinned public files, from a mirror folder or the network, always checked by sha256."""

import os
from dataclasses import dataclass, field, replace
from functools import partial
from http import HTTPStatus
from pathlib import Path
from time import sleep
from typing import Self
from urllib.parse import quote

from wzgrid.core.errors import WzgridError
from wzgrid.core.files import StrPath, sha256

UPSTREAM = "https://raw.githubusercontent.com/"
TIMEOUT_SECONDS = 30
PAUSES_SECONDS = (1, 2, 4, 8)
"""Before each new attempt, unless the server's Retry-After asks for another."""
LONGEST_PAUSE_SECONDS = 60

Pins = dict[str, str]
"""The sha256 of each file, by its address: owner/repository/commit/path on GitHub."""


def pinned(start: str, checksums: dict[str, str]) -> Pins:
    """For files whose addresses have the same start."""
    return {start + ending: checksum for ending, checksum in checksums.items()}


@dataclass(frozen=True)
class Store:
    """Finds one of its pinned files by the end of its address."""

    folder: StrPath
    upstream: str = UPSTREAM
    pins: Pins = field(default_factory=dict)

    def holding(self, pins: Pins) -> Self:
        return replace(self, pins=pins)

    def __call__(self, ending: str) -> Path:
        (name,) = (name for name in self.pins if name.endswith("/" + ending))
        mirror = os.environ.get("WZGRID_MIRROR")
        return self._from_mirror(Path(mirror), name) if mirror else self._download(name)

    def _from_mirror(self, mirror: Path, name: str) -> Path:
        path = mirror / name
        if not path.is_file():
            raise WzgridError(f"WZGRID_MIRROR is {mirror}, which lacks {name}.")
        if sha256(path) != self.pins[name]:
            raise WzgridError(f"{path} is cut short or altered: its sha256 is not the pinned one.")
        return path

    def _download(self, name: str) -> Path:
        import pooch  # Late, since planning a study must stay quick.
        import requests

        url, target = self.upstream + quote(name), Path(self.folder, name)
        # pooch would fail if another job made the folder at the same moment.
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            pooch.retrieve(url, self.pins[name], target.name, target.parent, None, _fetch)
        except (requests.RequestException, ValueError) as error:
            cause = "its sha256 is wrong" if type(error) is ValueError else _describe(error)
            raise WzgridError(
                f"Could not download {url}: {cause}.\n"
                f"Either set WZGRID_MIRROR to a folder that holds {name},\n"
                "or run the quick start, which needs no files: --configfile config/quickstart.yaml"
            ) from error
        return target


def _fetch(url: str, scratch: str, _: object) -> None:
    """Tries again after a transfer that broke off, and while the server is busy or failing."""
    import pooch
    import requests

    download = partial(pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS), url, scratch, None)
    for pause in PAUSES_SECONDS:
        try:
            return download()
        except requests.exceptions.ChunkedEncodingError:
            sleep(pause)
        except requests.HTTPError as error:
            assert error.response is not None
            status, asked = (
                error.response.status_code,
                error.response.headers.get("Retry-After", ""),
            )
            if status != HTTPStatus.TOO_MANY_REQUESTS and status < HTTPStatus.INTERNAL_SERVER_ERROR:
                raise
            sleep(min(int(asked), LONGEST_PAUSE_SECONDS) if asked.isdecimal() else pause)
    return download()


def _describe(error: Exception) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    return f"no complete answer came ({type(error).__name__})"
