"""Users' text as LaTeX that needs no package, always compiles, and runs no command of theirs."""

import re
import unicodedata
from collections import deque

_LOWER = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
_UPPER = (
    "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P Sigma Sigma T Upsilon Phi X Psi Omega"
)
GREEK = {
    chr(first + index): f"\\{name}" if len(name) > 1 else rf"\mathrm{{{name}}}"
    for first, names in ((ord("Α"), _UPPER), (ord("α"), _LOWER))
    for index, name in enumerate(names.split())
} | {"ϵ": r"\epsilon", "ϕ": r"\phi", "ϑ": r"\vartheta", "ϖ": r"\varpi", "ϱ": r"\varrho"}
_SIGNS = (
    "pm mp times cdot leq geq approx sim neq infty to leftarrow partial ell odot star dagger "
    "ddagger langle rangle prime ast hbar perp parallel nabla propto"
)
_MATH = GREEK | {"−": "-", "°": r"{}^\circ"}
_MATH |= {x: f"\\{n}" for x, n in zip("±∓×·≤≥≈∼≠∞→←∂ℓ⊙⋆†‡⟨⟩′∗ħ⊥∥∇∝", _SIGNS.split(), strict=True)}
_MATH |= {x: f"{{}}^{n}" for n, x in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
_MATH |= {x: f"{{}}_{n}" for n, x in enumerate("₀₁₂₃₄₅₆₇₈₉")}
_TEXT = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\`{}",
    "–": "--",
    "—": "---",
}
_TEXT |= dict(zip("‘’“”", ["`", "'", "``", "''"], strict=True))
_LETTERS = zip("ßøØæÆœŒłŁı", ["ss", "o", "O", "ae", "AE", "oe", "OE", "l", "L", "i"], strict=True)
_TEXT |= {letter: f"\\{name}{{}}" for letter, name in _LETTERS}
_TEXT |= {character: "\\" + character for character in "&%$#_{}"}
# At the start of a row, these would be read as arguments of the last row's \\.
_TEXT |= {character: f"{{{character}}}" for character in "[*"}
_ACCENTS = {
    chr(code): accent
    for code, accent in zip([*range(0x300, 0x305), 0x306, 0x307, 0x308], "`'^~=u.\"", strict=True)
} | {"\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0327": "c"}

_WORDS = "log ln exp sin cos tan tanh max min sum circ , ; ! _ %"
_ATOMS = {f"\\{word}": f"\\{word}" for word in _WORDS.split()}
_ATOMS |= {command: command for command in _MATH.values() if command[1:].isalpha()}
_ATOMS |= {x: x for x in "()[]+-=<>/|,.:;!*"} | {x: f"{{{y}}}" for x, y in _MATH.items()}
_ATOMS |= {"'": r"{{}^\prime}", r"\rm": r"\rm{}", "\\ ": r"\;"}
_ACCENT_NAMES = "mathrm mathbf mathit mathcal mathsf bar hat tilde dot ddot vec overline sqrt"
_WRAPPERS = {f"\\{name}": f"\\{name}" for name in _ACCENT_NAMES.split()}
_WRAPPERS |= dict.fromkeys((r"\text", r"\textrm", r"\operatorname"), r"\mathrm")


def _character(character: str) -> str:
    if character in _TEXT:
        return _TEXT[character]
    if character in _MATH:
        return f"${_MATH[character]}$"
    if character.isascii() and character.isprintable():
        return character
    parts = unicodedata.normalize("NFKD", character)
    if parts == character:
        return f"{{[}}U+{ord(character):04X}]"
    if parts[0].isascii() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{_character(parts[0])}}}"
    return "".join(_character(part) for part in parts if not unicodedata.combining(part))


def escape_latex(text: str) -> str:
    """A character that LaTeX's own fonts lack is written as its code point."""
    return "".join(map(_character, unicodedata.normalize("NFC", text)))


class _NotPlainMathError(Exception):
    pass


def _atom(tokens: deque[str]) -> str:
    token = tokens.popleft() if tokens else ""
    if token == "{":
        inner = _sequence(tokens)
        if not tokens:
            raise _NotPlainMathError
        return f"{{{inner}{tokens.popleft()}"
    if token in _WRAPPERS:
        return _WRAPPERS[token] + _argument(tokens)
    if token == r"\frac":
        return token + _argument(tokens) + _argument(tokens)
    if token in _ATOMS:
        return _ATOMS[token] + " " * _ATOMS[token][1:].isalpha()
    if token.isascii() and token.isalnum():
        return token
    raise _NotPlainMathError


def _argument(tokens: deque[str]) -> str:
    return _atom(tokens) if tokens and tokens[0] == "{" else f"{{{_atom(tokens).strip()}}}"


def _sequence(tokens: deque[str]) -> str:
    parts: list[str] = []
    scripts: set[str] = set()
    while tokens and tokens[0] != "}":
        if tokens[0] in scripts:
            raise _NotPlainMathError
        if tokens[0] in ("_", "^"):
            scripts.add(tokens[0])
            parts.append(tokens.popleft() + _argument(tokens))
        else:
            scripts.clear()
            parts.append(_atom(tokens))
    return "".join(parts)


def latex_math(label: str) -> str:
    """Between dollar signs, if it is well formed and of known symbols alone; else as text."""
    tokens = deque(re.findall(r"\\[A-Za-z]+|\\.|\S", label))
    try:
        formula = re.sub(" (?![A-Za-z])", "", _sequence(tokens))
    except _NotPlainMathError:
        return escape_latex(label)
    return f"${formula}$" if formula and not tokens else escape_latex(label)
