"""Writing tables, with users' text kept as text."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from wzgrid.core.files import StrPath, write_text

if TYPE_CHECKING:
    import pandas as pd

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "α": r"$\alpha$",
    "Λ": r"$\Lambda$",
} | {character: "\\" + character for character in "&%$#_{}"}
_ORIGIN_NOTES = {
    "simulated": "Includes simulated data.",
    "summary": "From summaries of the data, not the full likelihoods.",
}
_MODEL_LABELS = {
    "LCDM": "ΛCDM",
    "average": "Average with ΛCDM",
    "average_no_lcdm": "Average without ΛCDM",
}


def data_origin(outline: dict[str, Any], combination: str) -> str:
    """`measured`, or `summary` or `simulated` if any of its data sets is."""
    described = [outline["datasets"][name] for name in combination.split("+")]
    kinds = [kind for kind in ("simulated", "summary") if any(d[kind] for d in described)]
    return ", ".join(kinds) or "measured"


def combination_label(outline: dict[str, Any], combination: str) -> str:
    return " + ".join(outline["datasets"][name]["label"] for name in combination.split("+"))


def origin_note(outline: dict[str, Any], names: Iterable[str]) -> str:
    """The warning that results from these data sets carry; empty for measured data."""
    origin = data_origin(outline, "+".join(names))
    return " ".join(note for kind, note in _ORIGIN_NOTES.items() if kind in origin)


def model_label(model: str) -> str:
    return _MODEL_LABELS.get(model, model)


def with_error(value: float, error: float) -> str:
    """A value to the first digit of its error."""
    digits = max(-math.floor(math.log10(error)), 0) if error > 0 else 3
    return f"{value:.{digits}f} ± {error:.{digits}f}"


def write_csv(path: StrPath, table: pd.DataFrame, outline: dict[str, Any] | None = None) -> None:
    """With an outline, each row also says where its data come from."""
    if outline is not None and "combination" in table:
        origins = {name: data_origin(outline, name) for name in table["combination"].unique()}
        table = table.assign(data=table["combination"].map(origins))
    write_text(path, table.round(8).to_csv(index=False, float_format="%.9g"))


def read_csv(path: StrPath) -> pd.DataFrame:
    """Only an empty field is missing: a data set may be called NA or null."""
    import pandas as pd  # Late, because figures need this module's labels and not pandas.

    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", text)


def escape_latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in text)


def markdown_table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
