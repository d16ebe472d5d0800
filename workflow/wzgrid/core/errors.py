"""Failures that are meant for the user."""

import difflib
from collections.abc import Collection, Iterable, Iterator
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


def respellings(word: str, known: Iterable[str]) -> list[str]:
    """List the names that differ from a word only in case, underscores or two swapped letters."""
    plain = word.lower().replace("_", "")
    swapped = {plain[:i] + plain[i + 1] + plain[i] + plain[i + 2 :] for i in range(len(plain) - 1)}
    return [name for name in known if name.lower().replace("_", "") in {plain, *swapped}]


def respelling_hint(word: str, known: Collection[str]) -> str:
    """Suggest only a respelling, for names among which one letter makes another thing."""
    same = respellings(word, known)
    return f"Did you mean {same[0]!r}?" if same else f"Use {', '.join(known)}."


def suggestion(word: str, known: Iterable[str]) -> str:
    by_lower = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(word.lower(), by_lower, n=1, cutoff=0.4)
    if nearest:
        return f"Did you mean {by_lower[nearest[0]]!r}?"
    return f"Use {', '.join(by_lower.values())}."
