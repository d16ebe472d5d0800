"""What a user's model may say, and what is refused before any sampling."""

import re

import numpy as np
import pytest
from helpers import make_spec
from wzgrid.core.arrays import batch_of_one
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.dark_energy.expression import FUNCTIONS, Expression

X = {"x": [-2, 0]}


def spec_of(entry, **config):
    return make_spec("mine", ["jla_summary"], dark_energy={"mine": entry}, **config)


def refused_at(entry, problem):
    """The point that the message names."""
    with pytest.raises(WzgridError, match=f"dark_energy.mine: {problem}.* at z = ") as caught:
        spec_of(entry | {"parameters": X})
    return {name: float(x) for name, x in re.findall(r"(\w+) = (-?[\d.]*\d)", str(caught.value))}


@pytest.mark.parametrize(
    ("kind", "formula", "problem", "is_at_fault"),
    [
        ("w", "x + log(z)", "w is not finite", lambda z, x: z == 0),
        ("w", "sqrt(x + 1)", "w is not finite", lambda z, x: x < -1),
        ("w", "x * exp(z)", "w is not finite", lambda z, x: z > 700),
        ("w", "x * sqrt(abs(z - 1.234) - 0.001)", "w is not", lambda z, x: abs(z - 1.234) < 0.001),
        ("w", "x / (z - 1.234)", "w diverges", lambda z, x: abs(z - 1.234) < 1e-4),
        ("w", "x + 1 / (z - 543)", "w diverges", lambda z, x: abs(z - 543) < 0.01),
        ("w", "1 / (1 + x * z / 100)", "w (div|is not)", lambda z, x: abs(1 + x * z / 100) < 1e-3),
        ("w", "0.01 / (x + 0.7345)", "w diverges", lambda z, x: abs(x + 0.7345) < 1e-4),
        ("w", "x + 1 / (omegam - 0.31)", "w diverges", lambda z, x, omegam: omegam == 0.31),
        ("density", "x + 1.5 + z", "The density is not positive", lambda z, x: x <= -1.5),
        (
            "density",
            "1 / (1 + x * z / 7.1)",
            "The density (div|is not f)",
            lambda z, x: abs(1 + x * z / 7.1) < 0.01,
        ),
        ("density", "where(z < 0.77, 1, 3 + x)", "The density jumps", lambda z, x: z == 0.77),
        ("density", "sqrt(1 + x * a)", "The density is not finite", lambda z, x: x / (1 + z) < -1),
    ],
)
def test_a_fault_in_the_prior_is_refused_with_its_place(kind, formula, problem, is_at_fault):
    assert is_at_fault(**refused_at({kind: formula}, problem))


@pytest.mark.parametrize(
    "entry",
    [
        {"w": "sqrt(x + 1) - 1", "require": "x > -1"},
        {"w": "1 / (x + 0.7345)", "require": "x < -1 or x > -0.5"},
        {"w": "-1 + x * z**2"},
        {"w": "-1 + x * tanh((z - 1) / 0.001)"},
        {"density": "exp(x * z**2)"},
        {"density": "1 + tanh(3 * x * log10(1 + z))"},
        {"density": "3 + x * tanh((z - 1) / 0.01)"},
        {"density": "3 + x * min(z, 1)"},
    ],
)
def test_a_model_that_is_steep_or_fades_but_is_sound_is_taken(entry):
    assert spec_of(entry | {"parameters": X}).prior.names[-1] == "x"


def test_a_hole_too_small_to_be_found_beforehand_is_not_cut_in_silence():
    prior = spec_of({"w": "x + sqrt(abs(x + 0.7345) - 1e-6)", "parameters": X}).prior
    with pytest.raises(WzgridError, match=r"not finite.* at x = -0\.7345"):
        prior.history(batch_of_one({"x": -0.7345})).log_density(np.ones(1))


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"w": "x + wa"}, "Unknown name 'wa'"),
        ({"w": "-1"}, "The parameter x is not used"),
        ({"w": "x * tahn(z)"}, "Unknown function 'tahn'. Did you mean 'tan"),
        ({"w": "x^2"}, r"Write a power as \*\*"),
        ({"w": "2x"}, r"is not a formula: a \* is missing"),
        ({"w": "-1 + x (1 - a)"}, r"For a product, write x \* \("),
        ({"w": "(1 + x)(1 - a)"}, r"a \* is missing"),
        ({"w": "x * atan(z)"}, "Did you mean 'arctan'"),
        ({"w": "w(z) = x * z"}, "only what stands to the right"),
        ({"w": r"x \frac{z}{1+z}"}, "LaTeX is not read"),
        ({"w": "x * Om0"}, "Did you mean 'omegam'"),
        ({"w": "-Om0", "parameters": {"Om0": [0, 1]}}, "Write omegam in the model"),
        ({"w": "-Omega_L", "parameters": {"Omega_L": [0, 1]}}, "Write 1 - omegam in"),
        ({"w": "-H_0 / 70", "parameters": {"H_0": [60, 80]}}, "usual spelling of H0"),
        ({"w": "-h", "parameters": {"h": [0.6, 0.8]}}, "would pass for H0 / 100"),
        ({"w": "min(x)"}, "min takes 2"),
        ({"w": "x", "density": "x"}, "exactly one of"),
        ({"w": "x", "require": "x > 1"}, "no room for x > 1"),
        ({"w": "x", "require": "x + 1"}, "must be a comparison"),
        ({"w": "x", "require": "z < 1"}, "Unknown name 'z'"),
        ({"w": "x", "parameters": {"x": [0, -2]}}, "reversed"),
        ({"w": "x", "parameters": {"x": {"normal": [0, 0]}}}, "must be positive"),
        ({"w": "x", "parameters": {"x": {"latex": "x"}}}, r"needs \[low, high\]"),
        ({"w": "tau", "parameters": {"tau": [0, 1]}}, "cannot be called tau"),
        ({"w": "lambda", "parameters": {"lambda": [0, 1]}}, "cannot be called lambda"),
        ({"function": "absent.py:w"}, "no file absent.py"),
        ({"function": 3}, "must read like scalar.py:w"),
        ({"bins": [1]}, "Bins take their prior from priors.w"),
        ({"w": "x" + " " * 1000}, "1,000 characters, not 1,001"),
        ({"w": "x" * 10**7}, "1,000 characters"),
        ({"w": "-" * 61 + "x"}, "nest 60 operations"),
        ({"w": "9**9**9**9 * x"}, "not finite"),
        ({"bins": list(range(1, 32))}, "31 entries: the limit is 30"),
        ({"w": "x", "parameters": {f"x{i}": [0, 1] for i in range(25)}}, "the limit is 24"),
    ],
)
def test_a_bad_definition_is_refused_with_its_cause(entry, message):
    with pytest.raises(WzgridError, match=message):
        spec_of({"parameters": X} | entry)


def test_models_at_the_limits_are_taken():
    names = [f"x{i}" for i in range(24)]
    terms = " + ".join(f"{name} * (1 - a)**{i}" for i, name in enumerate(names))
    entry = {"w": terms.ljust(1000), "parameters": dict.fromkeys(names, (-1, 0))}
    assert spec_of(entry).prior.names[3:] == names
    assert len(spec_of({"bins": list(range(1, 31))}).prior.dark_energy.parameters) == 31
    with pytest.raises(WzgridError, match="must rise"):
        spec_of({"bins": [1, 0.5]})


@pytest.mark.parametrize("key", ["w", "density", "require"])
def test_a_formula_stays_text(key, tmp_path):
    made = tmp_path / "made"
    for text in (
        f"open('{made}', 'w')",
        f"__import__('pathlib').Path('{made}').touch()",
        "x.tofile",
        "(lambda: x)()",
        "[x for x in z]",
        "(z := x)",
        "f'{x}'",
        "exp(x, out=z)",
        "x; x",
    ):
        with pytest.raises(WzgridError, match="cannot hold|Unknown function|not a formula"):
            spec_of({"density" if key == "density" else "w": "x", key: text, "parameters": X})
    assert not made.exists()


def test_random_formulas_have_the_values_that_python_gives():
    rng, z = np.random.default_rng(0), np.linspace(0.1, 0.9, 5)

    def formula(depth):
        if not depth:
            return str(rng.choice(["z", "pi", "2", "0.5"]))
        shapes = ["({} + {})", "{} - {}", "{} * {}", "{} / ({})", "-{}**2", "tanh({})", "erf({})"]
        shapes += ["({} if z < 0.4 else {})", "(0.2 < z <= 0.6) * {}"]
        return rng.choice(shapes).format(formula(depth - 1), formula(depth - 1))

    names = {name: function for name, (function, _) in FUNCTIONS.items()} | {"pi": np.pi}
    for text in (formula(3) for _ in range(200)):
        found = np.broadcast_to(Expression(text)({"z": z}), z.shape)
        if np.isfinite(found).all() and "/ (" not in text.replace("/ (z", ""):
            assert found == pytest.approx([eval(text, names | {"z": x}) for x in z.tolist()]), text


def test_a_function_may_be_spelled_as_in_numpy():
    assert Expression("np.log(a) + math.exp(0) * np.pi")({"a": np.e}) == pytest.approx(1 + np.pi)


@pytest.mark.parametrize(
    ("model", "config", "hint"),
    [
        ("w0waCDM", {}, "Did you mean 'CPL'"),
        ("oLCDM", {}, r"Did you mean 'LCDM\+omk'"),
        ("sCDM", {}, r"'sCDM'\. Built in: LCDM"),
        ("LCDM+Omega_k", {}, "Did you mean 'omk'"),
        ("LCDM+mu", {}, "mu cannot be freed"),
        ("LCDM", {"fixed": {"omk": 0.01}}, r"as in LCDM\+omk"),
        ("CPL", {"fixed": {"mnu": 0}}, r"as in CPL\+mnu"),
        ("wCDM", {"fixed": {"wa": 0}}, r"study\. It samples H0, omegam, rdrag, w\.$"),
    ],
)
def test_a_hint_names_only_what_means_the_same(model, config, hint):
    with pytest.raises(WzgridError, match=hint):
        make_spec(model, ["jla_summary"], **config)
