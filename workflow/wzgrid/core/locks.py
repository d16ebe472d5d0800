"""File locks that end with their process, so that a kill leaves nothing to clear by hand."""

import fcntl
import logging
from pathlib import Path
from typing import IO


def lock(path: Path, wait: bool) -> IO[str] | None:
    """An open file that holds the lock until it is closed; None if another process has it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle = path.open("a")
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if not wait:
                handle.close()
                return None
            logging.info("Waiting for the process that holds %s", path)
            fcntl.flock(handle, fcntl.LOCK_EX)
    except OSError as error:
        # Some cluster file systems are mounted without locks.
        logging.warning("Going on without a lock on %s: %s", path, error)
    return handle
