"""What a job tells the user. It goes through the job's log, which a cluster's nodes share."""

import errno
from enum import StrEnum
from pathlib import Path

from wzgrid.core.errors import WzgridError


class Message(StrEnum):
    NOTE = "wzgrid: note: "
    FAILURE = "wzgrid: error: "

    def write(self, text: str) -> None:
        # On a line of its own, after any progress bar.
        print("", *(self + line for line in text.splitlines()), sep="\n", flush=True)

    def read(self, log: str) -> list[str]:
        """Each line once, though every MPI rank may have written it."""
        text = Path(log).read_text(errors="replace") if Path(log).is_file() else ""
        lines = (line.removeprefix(self) for line in text.splitlines() if line.startswith(self))
        return list(dict.fromkeys(lines))


def cause_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Finished results are safe: free space and run again."
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename}: {error.strerror}."
    expected = isinstance(error, WzgridError | OSError)
    return str(error) if expected else f"{type(error).__name__}: {error}"


def logged_cause(log: str) -> str:
    """Of a job that is known to have failed. If it left no word, that is added to its log."""
    if not Message.FAILURE.read(log):
        Message.FAILURE.write("The job crashed or was killed, perhaps for lack of memory.")
    return " ".join(Message.FAILURE.read(log))
