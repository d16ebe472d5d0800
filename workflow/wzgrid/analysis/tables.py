"""Writing tables, with users' text kept as text."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from wzgrid.common import StrPath, write_text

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


def data_origin(outline: dict[str, Any], combination: str) -> str:
    """`measured`, or `summary` or `simulated` if any of its data sets is."""
    described = [outline["datasets"][name] for name in combination.split("+")]
    kinds = [kind for kind in ("simulated", "summary") if any(d[kind] for d in described)]
    return ", ".join(kinds) or "measured"


def combination_label(outline: dict[str, Any], combination: str) -> str:
    return " + ".join(outline["datasets"][name]["label"] for name in combination.split("+"))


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
