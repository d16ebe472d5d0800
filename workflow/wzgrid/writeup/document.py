"""A short document of plain text, as Markdown or HTML. Each escapes all that it is given."""

import re
from dataclasses import dataclass
from html import escape

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1e293b; margin: 1.5em 2em }
p, ul { max-width: 50em }
h1 { font-size: 1.5em } h2 { font-size: 1.15em; margin-top: 1.4em }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: 0.2em 0.7em; text-align: left; border-bottom: 1px solid #e2e8f0 }
th { position: sticky; top: 0; background: #f1f5f9 }
td.short { white-space: nowrap } td.long { min-width: 28em }
"""


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Grid:
    header: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Commands:
    lines: list[str]


Block = Heading | Grid | Commands | list[str] | str
"""A list is a list of bullets, and a string a paragraph."""


def escape_markdown(text: str) -> str:
    """The sign of a limit, with a space after it, opens no tag and is left as it is."""
    return re.sub(r"([\\`*_\[\]|&$~#]|[<>](?! -?\d))", r"\\\1", " ".join(text.splitlines()))


def _prose(text: str) -> str:
    """A start that would open a list or a quotation is escaped too."""
    return re.sub(r"^(?=[>+-])|^\d+(?=[.)] )", r"\g<0>\\", escape_markdown(text.strip()))


def _markdown(block: Block) -> str:
    if isinstance(block, Heading):
        return f"{'#' * block.level} {escape_markdown(block.text)}\n"
    if isinstance(block, Grid):
        header, *rows = (list(map(escape_markdown, row)) for row in [block.header, *block.rows])
        lines = [header, ["---"] * len(header), *rows]
        return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
    if isinstance(block, Commands):
        return "".join(f"    {line}\n" for line in "\n".join(block.lines).splitlines())
    if isinstance(block, list):
        return "".join(f"- {_prose(item)}\n" for item in block)
    return _prose(block) + "\n"


def _element(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>{escape(text)}</{tag}>"


def _cell(text: str) -> str:
    return _element("td", text, ' class="long"' if len(text) > 60 else ' class="short"')


def _html(block: Block) -> str:
    if isinstance(block, Heading):
        return _element(f"h{block.level}", block.text)
    if isinstance(block, Grid):
        header = "".join(_element("th", name) for name in block.header)
        rows = [header, *("".join(map(_cell, row)) for row in block.rows)]
        return "<table>" + "".join(f"<tr>{row}</tr>\n" for row in rows) + "</table>"
    if isinstance(block, Commands):
        return _element("pre", "\n".join(block.lines))
    if isinstance(block, list):
        return "<ul>" + "".join(_element("li", item) for item in block) + "</ul>"
    return _element("p", block)


def as_markdown(blocks: list[Block]) -> str:
    return "\n".join(map(_markdown, filter(None, blocks)))


def as_html(blocks: list[Block]) -> str:
    head = f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><style>{_STYLE}</style>'
    return "\n".join([head, *map(_html, filter(None, blocks)), "</html>\n"])
