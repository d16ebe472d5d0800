"""Read a LaTeX `tabular` or AASTeX `deluxetable` as lines of plain cells."""

import re

from wzgrid.data.user.formats import as_line, only_table

_ENVIRONMENT = r"\{(?:tabular[x*]?|deluxetable\*?|longtable\*?)\}"
LATEX_TABLE = re.compile(rf"^[^#%\n]*\\begin{_ENVIRONMENT}", re.MULTILINE)
_DEEPEST = 7
_GROUP = r"\{(?:[^{}]|" * _DEEPEST + r"\{\}" + r")*+\}" * _DEEPEST
"""Balanced braces and what they hold."""
_BODY = re.compile(
    rf"\\begin{_ENVIRONMENT}(?:[ ]*(?:{_GROUP}|\[.*?\]))*(.*?)\\end{_ENVIRONMENT}", re.DOTALL
)
_NO_CELL = re.compile(
    rf"""(?:(?<!\\)|(?<=\\\\))%.*
    | \\(?:[hc]line|tableline|[a-z]*rule|addlinespace|noalign|vspace|end(?:first)?(?:head|foot)
          |table(?:caption|comments|width|typesize|columns|num|refs|note(?:mark|text))
          |caption|label|footnote(?:mark)?|tnote|[hv]?phantom|colnumbers|cutinhead|sidehead)
      (?![a-zA-Z])(?:\(\w+\)|\[[^]]*\]|{_GROUP})*""",
    re.VERBOSE,
)
"""Comments, rules, captions and the marks of notes."""
_ROW_END = re.compile(r"\\\\(?:\[[^]]*\])?|\\(?:tabularnewline|startdata|enddata)")
_AS_TEXT = {
    r"\\(?:nodata|[lc]?dots|textemdash|textendash)": "-",
    r"\\(?:textpm|pm)(?![a-zA-Z])": "±",
    r"\s*\\times\s*10\^\{?([-+]?\d+)\}?": r"e\1",
    r"\\(?:d?colhead|(?:text|math)[a-z]{2}|text|mbox|rm|bf|it|num|ph[nd])(?![a-zA-Z])": "",
    r"(?<=\d)[$ ]*\^[{ ]*(?:[a-z*]|\\(?:d?dagger|ast|star))(?![a-z])": "",  # A note's mark.
    r"\\[,;:! ]|~": " ",
    r"\^\{?\\circ\}?|\\degr?(?:ee)?(?![a-zA-Z])": "°",
    r'\\[()]|[${}"]': "",
    r"\\(?=[%&_#])": "",
}


def latex_lines(path: str, text: str, sheet: str | int | None) -> list[tuple[int, str]]:
    """Give each row of a table, with the number of the line where it starts."""
    text = _NO_CELL.sub(_line_breaks, text)
    # The braces around a deluxetable's head would hide its ampersands.
    text = re.sub(rf"\\tablehead\s*({_GROUP})", lambda head: head[1][1:-1], text)
    bodies = [("", match.span(1)) for match in _BODY.finditer(text)] or [("", (0, len(text)))]
    start, end = only_table(path, bodies, sheet)
    lines, number = [], text.count("\n", 0, start) + 1
    for row in _ROW_END.split(text[start:end]):
        lines.append((number + row.count("\n", 0, len(row) - len(row.lstrip())), _cells(row)))
        number += row.count("\n")
    return lines


def _line_breaks(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _cells(row: str) -> str:
    from astropy.io.ascii.latex import LatexSplitter

    if re.fullmatch(rf"\s*\\multicolumn(?:{_GROUP}){{3}}\s*", row):
        return ""  # A heading across the table.
    row = re.sub(rf"\\multirow(?:{_GROUP}|\*){{2}}", "", row)
    row = re.sub(
        rf"\\multicolumn\{{(\d{{1,3}})\}}{_GROUP}({_GROUP})",
        lambda wide: wide[2] + "&" * (int(wide[1]) - 1),
        row,
    )
    (cells,) = LatexSplitter()([" ".join(row.split()) + r" \\"])
    cells = [_plain(cell).strip() for cell in cells]
    if all(re.fullmatch(r"(\(\d+\))?", cell) for cell in cells):
        return ""  # Nothing, or the columns' numbers.
    # With a dash in each empty cell, a row of units is as wide as the header above it.
    return as_line(cell or "-" for cell in cells)


def _plain(cell: str) -> str:
    for pattern, replacement in _AS_TEXT.items():
        cell = re.sub(pattern, replacement, cell)
    return cell
