"""Failures that are meant for the user."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class WzgridError(Exception):
    """A failure whose message is meant for the user, without a traceback."""


@contextmanager
def concerning(subject: str) -> Iterator[None]:
    """Put the subject before the message of any `WzgridError`."""
    try:
        yield
    except WzgridError as error:
        raise type(error)(f"{subject}: {error}") from error


def suggestion(word: str, known: Iterable[str]) -> str:
    by_lower = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(word.lower(), by_lower, n=1, cutoff=0.4)
    if nearest:
        return f"Did you mean {by_lower[nearest[0]]!r}?"
    return f"Use {', '.join(by_lower.values())}."
