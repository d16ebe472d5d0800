"""A formula and its derivative as one quick function, by way of sympy."""

import ast
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.dark_energy.expression import CONSTANTS, FUNCTIONS, OPERATORS, Expression


def _sympy_functions(sympy: Any) -> dict[str, Any]:
    """Those of `FUNCTIONS` that are continuous."""
    found = {name: getattr(sympy, name.replace("arc", "a"), None) for name in FUNCTIONS}
    found |= {"abs": sympy.Abs, "min": sympy.Min, "minimum": sympy.Min, "sign": None}
    found |= {"max": sympy.Max, "maximum": sympy.Max, "expm1": lambda x: sympy.exp(x) - 1}
    found |= {"log1p": lambda x: sympy.log(1 + x), "log2": lambda x: sympy.log(x, 2.0)}
    found["log10"] = lambda x: sympy.log(x, 10.0)
    return {name: function for name, function in found.items() if function}


@lru_cache(32)
def with_derivative(text: str, names: tuple[str, ...]) -> Callable[..., Any]:
    """Make a function of `names` that gives the formula, and its derivative in the first."""
    import sympy  # Late, since only a scalar field needs it.

    symbols = {name: sympy.Dummy(real=True) for name in names}
    functions = _sympy_functions(sympy)

    class Power(sympy.Function):
        """sympy's own has the derivative p x**p / x, which is not finite at zero."""

        is_real = True

        def fdiff(self, argindex: int = 1) -> Any:
            base, exponent = self.args
            return exponent * Power(base, exponent - 1) if argindex == 1 else self * sympy.log(base)

    def symbolic(node: ast.AST) -> Any:
        part = Expression(ast.unparse(node))
        if part.names <= CONSTANTS.keys() - symbols.keys():
            # Exact arithmetic would take for ever over 9**9**9.
            if not np.isfinite(number := float(part({}))):
                raise WzgridError(f"{part.text} is not finite.")
            return sympy.Float(number, 17)
        match node:
            case ast.Name(name):
                return symbols[name]
            case ast.BinOp(left, ast.Pow(), right):
                return Power(symbolic(left), symbolic(right))
            case ast.BinOp(left, operation, right):
                return OPERATORS[type(operation)](symbolic(left), symbolic(right))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as operation, operand):
                return OPERATORS[type(operation)](symbolic(operand))
            case ast.Call(ast.Name(name), arguments) if name in functions:
                return functions[name](*map(symbolic, arguments))
        raise WzgridError(f"A potential must not jump, as {part.text} may. Use min, max or abs.")

    value = symbolic(Expression(text).tree)
    slope = value.diff(symbols[names[0]])
    modules = [{"erf": FUNCTIONS["erf"][0], "Power": OPERATORS[ast.Pow]}, "numpy"]
    return sympy.lambdify([*symbols.values()], (value, slope), modules, cse=True)
