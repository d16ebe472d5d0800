"""What a user's model may say, and what is refused before any sampling."""

import re

import numpy as np
import pytest
from helpers import make_spec
from wzgrid.core.arrays import batch_of_one
from wzgrid.core.descriptions import describe
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.dark_energy.expression import FUNCTIONS, Expression
from wzgrid.cosmology.prior import Prior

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
        ("density", "1 + x * z", "The density reaches zero", lambda z, x: 1 + x * z <= 0),
        (
            "density",
            "1 + x * sin(z) / 2",
            "The density reaches",
            lambda z, x: x * np.sin(z) < -1.999,
        ),
        (
            "density",
            "(z - 1.234)**2 * exp(x)",
            "The density reaches",
            lambda z, x: abs(z - 1.234) < 1e-3,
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
        ({"w": "2x"}, "is not a formula"),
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


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def w(z, x): return x if z < 1 else -1", "fails on arrays: ValueError"),
        ("def w(z): return -1", "fails on arrays: TypeError"),
        ("def w(z, x): return x + z / z.max()", "must not depend on the others"),
        ("def other(z, x): return x", "has no function w"),
        ("import absent", "fails to load: ModuleNotFoundError"),
    ],
)
def test_a_bad_function_is_refused_with_its_cause(code, message, tmp_path):
    (tmp_path / "scalar.py").write_text(code)
    with pytest.raises(WzgridError, match=message):
        spec_of({"function": f"{tmp_path / 'scalar.py'}:w", "parameters": X})


def test_an_edited_function_makes_its_cells_stale_and_is_not_taken_for_the_old_one(tmp_path):
    path, specs = tmp_path / "scalar.py", []
    for slope in (1, 2, 1):
        path.write_text(f"def w(z, x): return x + {slope} * z / (1 + z)")
        specs.append(spec_of({"function": f"{path}:w", "parameters": X}))
        history = specs[-1].prior.history(batch_of_one({"x": -1}))
        assert history.w(np.ones(1)) == pytest.approx(slope / 2 - 1)
    assert specs[0].fingerprint == specs[2].fingerprint != specs[1].fingerprint
    stored = Prior.from_description(describe(specs[1].prior))
    with pytest.raises(WzgridError, match="has changed"):
        stored.history(batch_of_one({"x": -1})).w(np.ones(1))
