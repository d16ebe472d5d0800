"""Numbers and labels as a paper prints them, each as plain text and as LaTeX."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from wzgrid.analysis.constraints import Kind
from wzgrid.analysis.estimates import UPPER
from wzgrid.analysis.tables import RESTARTS_AGREE
from wzgrid.cosmology.parameters import Parameter, Role
from wzgrid.writeup.document import Block, Grid, as_markdown
from wzgrid.writeup.latex import GREEK, escape_latex, latex_math

Row = Any
"""Of a table, with its columns as attributes."""
LEANS, SPIKE = "†", "‡"
_MARKS = {
    LEANS: "Depends in part on the prior.",
    SPIKE: "The best fit is a spike between two close nodes.",
}
_SKEWED = 4 / 3
_LETTERS = {command: letter for letter, command in GREEK.items()}


@dataclass(frozen=True)
class Printed:
    text: str = ""
    latex: str = ""

    def __add__(self, other: "Printed") -> "Printed":
        return Printed(self.text + other.text, self.latex + other.latex)


def words(text: str) -> Printed:
    return Printed(text, escape_latex(text))


def _formula(text: str) -> Printed:
    """Of our own making: digits and signs."""
    latex = text
    for sign, command in {"±": "pm", "≤": "leq", "≥": "geq", "≈": "approx"}.items():
        latex = latex.replace(sign, f"\\{command}")
    return Printed(text, f"${latex}$")


def _mark(mark: str) -> Printed:
    return Printed(mark, f"${{}}^{latex_math(mark)[1:]}")


def joined(parts: Iterable[Printed]) -> Printed:
    kept = [part for part in parts if part.text]
    return Printed(", ".join(part.text for part in kept), ", ".join(part.latex for part in kept))


def symbol(parameter: Parameter) -> Printed:
    """In plain text, dark energy's parameters and those with words in them go by their names."""
    spelt = re.sub(r"(\\[A-Za-z]+) ?", lambda found: _LETTERS.get(found[1], ""), parameter.latex)
    named = parameter.role == Role.DARK_ENERGY or "\\mathrm" in parameter.latex
    text = parameter.name if named else re.sub(r"[{}_]", "", spelt)
    return Printed(text, latex_math(parameter.latex))


def two_digits_of(error: float) -> int:
    """The decimals that show them."""
    return max(1 - math.floor(math.log10(float(f"{error:.1e}"))), 0)


def _skewed(row: Row) -> Printed | None:
    """The mean and the ends of the central 68%, where one deviation would misstate them."""
    up, down = row.q84 - row.mean, row.mean - row.q16
    if min(up, down) <= 0 or all(1 / _SKEWED < side / row.sd < _SKEWED for side in (up, down)):
        return None
    mean, up, down = (f"{x:z.{two_digits_of(max(up, down))}f}" for x in (row.mean, up, down))
    return Printed(f"{mean} +{up}/-{down}", f"${mean}^{{+{up}}}_{{-{down}}}$")


def estimate(row: Row) -> Printed:
    """A row of the parameters, to two digits of its error. The prior's doing gets no number."""
    if row.constraint == Kind.PRIOR:
        return words("prior")
    if not row.sd:
        return _formula(f"{row.mean:z.3g}")
    digits = two_digits_of(row.sd)
    if row.constraint == Kind.LIMIT:
        sign = "<" if row.limit == UPPER else ">"
        return _formula(f"{sign} {row.limit_95:z.{digits}f}") + words(" (95%)")
    value = _skewed(row) or _formula(f"{row.mean:z.{digits}f} ± {row.sd:.{digits}f}")
    return value + _mark(LEANS) if row.constraint == Kind.LEANS else value


def equation(parameter: Parameter, row: Row) -> Printed:
    link = {Kind.PRIOR: ": ", Kind.LIMIT: " "}.get(row.constraint, " = ")
    return symbol(parameter) + words(link) + estimate(row)


def bayes_factor(row: Row) -> Printed:
    if math.isnan(row.ln_bayes):
        return Printed()
    return _formula(f"{row.ln_bayes:+z.2f} ± {max(row.ln_bayes_err, 0.01):.2f}")


def _relation(row: Row, lcdm: Row, signs: str) -> str:
    """Where restarts disagree, the true best χ² may be lower than the one that was found."""
    unsure = row.chi2_spread > RESTARTS_AGREE, lcdm.chi2_spread > RESTARTS_AGREE
    sign = {(True, False): signs[0], (False, True): signs[1], (True, True): "≈"}.get(unsure)
    return f"{sign} " if sign else ""


def delta_chi2(row: Row, lcdm: Row) -> Printed:
    if math.isnan(row.delta_chi2):
        return Printed()
    value = _formula(f"{_relation(row, lcdm, '≤≥')}{row.delta_chi2:z.1f}")
    return value if math.isnan(row.spike_width) else value + _mark(SPIKE)


def significance(row: Row, lcdm: Row) -> Printed:
    if math.isnan(row.sigma):
        return Printed()
    return _formula(f"{_relation(row, lcdm, '≥≤')}{row.sigma:.1f}") + words("σ")


@dataclass(frozen=True)
class PrintedTable:
    caption: str
    header: list[Printed]
    rows: list[list[Printed]]
    alignment: str
    """LaTeX's letters for the columns."""
    notes: tuple[str, ...] = ()
    """Sentences that go under it."""

    @property
    def footnotes(self) -> list[str]:
        used = {entry.latex for row in self.rows for entry in row}
        marks = (mark for mark in _MARKS if any(_mark(mark).latex in entry for entry in used))
        return [f"{mark} {_MARKS[mark]}" for mark in marks] + list(self.notes)

    def markdown(self) -> str:
        header, *rows = ([entry.text for entry in row] for row in [self.header, *self.rows])
        blocks: list[Block] = [self.caption, Grid(header, rows), *self.footnotes]
        return as_markdown(blocks)

    def latex(self) -> str:
        """A bare tabular, with its caption in a comment."""
        header, *body = (
            " & ".join(entry.latex for entry in row) + r" \\" for row in [self.header, *self.rows]
        )
        notes = (
            rf"\multicolumn{{{len(self.header)}}}{{l}}{{\footnotesize {escape_latex(note)}}} \\"
            for note in self.footnotes
        )
        opening = [f"% {escape_latex(self.caption)}", rf"\begin{{tabular}}{{{self.alignment}}}"]
        lines = [*opening, r"\hline", header, r"\hline", *body, r"\hline", *notes]
        # Formulas that touch become one.
        return re.sub(r"(?<!\\)\$\$", "", "\n".join([*lines, r"\end{tabular}", ""]))


def chance(probability: float) -> str:
    """Print a probability, but never as certain."""
    if not 0.005 < probability < 0.995:
        return "over 0.99" if probability > 0.5 else "under 0.01"
    return f"{probability:.2f}"
