"""A user's formula, walked by simpleeval over numpy arrays. It is never run as code."""

import ast
import operator
import re
import threading
from functools import lru_cache, reduce
from typing import Any

import numpy as np
from simpleeval import SimpleEval

from wzgrid.core.arrays import Array
from wzgrid.core.errors import WzgridError, respellings

MAX_CHARACTERS, MAX_DEPTH = 1000, 60
CONSTANTS = {"pi": np.pi, "e": np.e}
_UNARY = (
    "exp expm1 log log1p log2 log10 sqrt abs sign sin cos tan arcsin arccos arctan "
    "sinh cosh tanh arcsinh arccosh arctanh"
)


def _erf(x: Array) -> Array:
    from scipy.special import erf  # Late, since planning a study must stay quick.

    return erf(x)


FUNCTIONS: dict[str, tuple[Any, int]] = {name: (getattr(np, name), 1) for name in _UNARY.split()}
FUNCTIONS |= {"erf": (_erf, 1), "heaviside": (np.heaviside, 2)}
FUNCTIONS |= {"ln": (np.log, 1), "min": (np.minimum, 2), "max": (np.maximum, 2)}
FUNCTIONS |= {"minimum": (np.minimum, 2), "maximum": (np.maximum, 2), "where": (np.where, 3)}
OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Not: np.logical_not,
}
_STRUCTURE = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Load)
_MODULES = re.compile(r"(?<![\w.])(np|numpy|math)\.(?=[A-Za-z])")
"""np.log is log."""
_SYNONYMS = {f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}
_SYNONYMS |= {"pow": "**", "power": "**", "fabs": "abs", "sgn": "sign"}
_SLIPS = {
    r"\\|[_^]\{": "LaTeX is not read, so write it as in Python, as in z / (1 + z)",
    r"(?<![<>=!])=(?!=)": "give only what stands to the right of the =",
    r"[\w)] \w|\)\w|\b\d+(?!e[-+]?\d)[A-Za-z]": "a * is missing between two factors",
}


def _slip_in(text: str) -> str:
    """Name the usual slip, if any, that keeps a text from being a formula."""
    text = re.sub(r"\b(if|else|and|or|not) ", "+ ", text)
    return next((slip for sign, slip in _SLIPS.items() if re.search(sign, text)), "")


def _function_hint(name: str) -> str:
    if same := [_SYNONYMS[name]] if name in _SYNONYMS else respellings(name, FUNCTIONS):
        return f"Did you mean {same[0]!r}?"
    return f"For a product, write {name} * (...). The functions are {', '.join(FUNCTIONS)}."


class _OnArrays(SimpleEval):
    """Conditions act element by element, and every number has the precision asked for."""

    def __init__(self, precision: type) -> None:
        functions = {name: function for name, (function, _) in FUNCTIONS.items()}
        super().__init__(OPERATORS, functions)
        self._precision = precision
        self.nodes[ast.Constant] = lambda node: precision(node.value)

    def _eval_compare(self, node: ast.Compare) -> Array:
        sides = [self._eval(side) for side in (node.left, *node.comparators)]
        tests = zip(node.ops, sides, sides[1:], strict=False)
        holds = (OPERATORS[type(op)](left, right) for op, left, right in tests)
        # As a number, since True + True must be 2.
        return reduce(np.logical_and, holds).astype(self._precision)

    def _eval_boolop(self, node: ast.BoolOp) -> Array:
        holds = reduce(OPERATORS[type(node.op)], map(self._eval, node.values))
        return holds.astype(self._precision)

    def _eval_ifexp(self, node: ast.IfExp) -> Array:
        return np.where(*map(self._eval, (node.test, node.body, node.orelse)))


@lru_cache(8)
def _evaluator(precision: type, _thread: int) -> _OnArrays:
    return _OnArrays(precision)


class Expression:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise WzgridError(
                f"A formula may have {MAX_CHARACTERS:,} characters, not {len(text):,}."
            )
        self.text = " ".join(text.replace("\N{MINUS SIGN}", "-").split())
        self.text = _MODULES.sub("", self.text)
        try:
            self.tree = ast.parse(self.text, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            reason = _slip_in(self.text) or str(getattr(error, "msg", error))
            raise WzgridError(f"{self.text!r} is not a formula: {reason}.") from error
        self.names = frozenset(self._names_in(self.tree, 0))

    @property
    def is_condition(self) -> bool:
        negated = isinstance(self.tree, ast.UnaryOp) and isinstance(self.tree.op, ast.Not)
        return negated or isinstance(self.tree, ast.Compare | ast.BoolOp)

    def _names_in(self, node: ast.AST, depth: int) -> set[str]:
        """Anything but arithmetic is refused here, before any of it is evaluated."""
        if depth > MAX_DEPTH:
            raise WzgridError(f"A formula may nest {MAX_DEPTH} operations at most.")
        children: list[Any] = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.Name):
            return {node.id}
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.keywords:
            name, children = node.func.id, node.args
            if name not in FUNCTIONS:
                raise WzgridError(f"Unknown function {name!r}. {_function_hint(name)}")
            if len(children) != FUNCTIONS[name][1]:
                raise WzgridError(f"{name} takes {FUNCTIONS[name][1]} argument(s) in a formula.")
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.BinOp | ast.Constant):
            raise WzgridError(f"A formula cannot hold {ast.unparse(node)}: a * is missing in it.")
        elif isinstance(node, ast.BitXor):
            raise WzgridError(f"Write a power as **, not ^, in {self.text!r}.")
        elif not (_is_number(node) or isinstance(node, (*_STRUCTURE, *OPERATORS))):
            part = ast.unparse(node) or f"the operator {type(node).__name__}"
            raise WzgridError(f"A formula cannot hold {part}: it takes numbers and arithmetic.")
        return set().union(*(self._names_in(child, depth + 1) for child in children))

    def __call__(self, values: dict[str, Any], precision: type = np.float64) -> Array:
        """What is not finite comes back as it is, for the caller to refuse."""
        known = CONSTANTS | values
        names: dict[str, Array] = {name: np.asarray(known[name], precision) for name in self.names}
        with np.errstate(all="ignore"):
            return np.asarray(self.quickly(names, precision), precision)

    def quickly(self, values: dict[str, Any], precision: type = np.float64) -> Any:
        """Evaluate on numpy values as they are, for the inner loop of a solver."""
        evaluator = _evaluator(precision, threading.get_ident())
        evaluator.names = CONSTANTS | values
        return evaluator.eval(self.text, self.tree)


def _is_number(node: ast.AST) -> bool:
    value = getattr(node, "value", None)
    return isinstance(value, int | float) and not isinstance(value, bool) and value < 1e308
