import pickle
import re
import shutil
import subprocess
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import camb
import numpy as np
import pytest
from conftest import DOWNLOADS, run_snakemake
from scipy.special import logsumexp
from scipy.stats import kstest, norm
from wzgrid.api import ResultWarning, WzgridError, fit, likelihood, load_cell, load_study
from wzgrid.common import ROOT
from wzgrid.core.records import format_version, write_record
from wzgrid.cosmology.dark_energy.physical import PHYSICAL
from wzgrid.inference.cell import Cell, Failure
from wzgrid.inference.verdict import Verdict, write_verdicts

DATA = ["bao_dr11_summary", "jla_summary"]
CPL = {"parameters": {"w0": (-3, 1), "wa": (-3, 2)}, "require": "w0 + wa < 0"}
H0 = {"kind": "gaussian", "parameter": "H0", "mean": 70, "sd": 2}
# A study of each released format, with its cells cut to a few hundred samples. They never change.
FORMATS = Path(__file__).with_name("formats")
OWN = {
    "study": "s",
    "models": ["wCDM"],
    "always": ["bao_dr11_summary", "mine"],
    "optional": [],
    "datasets": {"mine": {"kind": "hubble", "table": "h.txt"}},
}
BOTH = "bao_dr11_summary+mine"
pytestmark = pytest.mark.filterwarnings("error::wzgrid.api.ResultWarning")


@pytest.fixture(scope="module")
def cpl():
    return fit("CPL", DATA, progress=False)


@pytest.fixture(scope="module")
def like():
    return likelihood("CPL", DATA)


@pytest.fixture(scope="module")
def own_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    (folder / "h.txt").write_text("0.15 68.5 6.8\n0.39 91.7 13\n0.62 121.4 11.4\n1.09 127 15\n")
    run_snakemake(folder, OWN, "results/s/tables/evidences.csv")
    return folder


@pytest.fixture
def stored(own_run, tmp_path):
    return load_study(shutil.copytree(own_run, tmp_path / "moved") / "results/s")


def test_a_fit_gives_the_number_of_the_table_and_writes_nothing(own_run, stored, monkeypatch):
    monkeypatch.chdir(own_run)
    before = set(own_run.rglob("*"))
    result = fit("wCDM", BOTH, datasets=OWN["datasets"], progress=False)
    row = stored.table("evidences").set_index("model").loc["wCDM"]
    assert [result.ln_z, result.ln_z_err] == pytest.approx([row.ln_z, row.ln_z_err], abs=1e-7)
    assert result.ln_z == result.cell.ln_z + result.check.camb_shift != result.cell.ln_z
    assert stored.cell("wCDM", BOTH).ln_z == pytest.approx(result.ln_z, abs=1e-9)
    assert set(own_run.rglob("*")) == before


def test_a_first_fit_imports_no_library_and_shows_its_steps(tmp_path):
    script = (
        "import sys; from wzgrid.api import fit; before = set(sys.modules);"
        f"fit('wCDM', {DATA}); late = {{name.split('.')[0] for name in set(sys.modules) - before}};"
        "print(sorted(late - sys.stdlib_module_names), 'snakemake' in sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert run.stdout.decode().strip() == "[] False" and not any(tmp_path.iterdir())
    assert re.search(rb"sampling.*checking against CAMB.*done", run.stderr, re.S)


@pytest.mark.parametrize("model", ["w0 + wa * (1 - a)", lambda z, w0, wa: w0 + wa * z / (1 + z)])
def test_a_formula_or_a_function_is_a_model(model, cpl, capfd):
    result = fit(model, DATA, name="mine", progress=False, **CPL)
    assert result.ln_z == pytest.approx(cpl.ln_z, abs=4 * np.hypot(cpl.ln_z_err, result.ln_z_err))
    np.testing.assert_allclose(result.bands([0, 2]), cpl.bands([0, 2]), atol=0.05)
    assert result.model == "mine" and capfd.readouterr() == ("", "")


def test_any_config_key_reaches_the_fit():
    settings = {"fixed": {"omegam": 0.3, "rdrag": 147}, "priors": {"H0": np.array([60, 80])}}
    result = fit("LCDM", ["h"], datasets={"h": H0}, progress=False, **settings)
    assert result.ln_z - result.cell.best_fit["log_like"] == pytest.approx(
        np.log(2 * np.sqrt(2 * np.pi) / 20), abs=0.02
    )


def test_a_model_that_misses_the_data_says_so():
    own = {"h": H0, "far": H0 | {"mean": 95, "independent": True}}
    with pytest.warns(ResultWarning, match="does not fit"):
        assert "does not fit" in repr(fit("LCDM", "h+far", datasets=own, progress=False))


def test_a_failed_check_gives_no_result(monkeypatch):
    monkeypatch.setattr("wzgrid.inference.check.MAX_SCATTER", 0)
    with pytest.raises(WzgridError, match="CAMB check failed"):
        fit("LCDM", DATA, progress=False)


@pytest.mark.parametrize(
    ("model", "data", "keywords", "message"),
    [
        ("cpl", DATA, {}, "Did you mean 'CPL'"),
        (["CPL"], DATA, {}, "must be one name"),
        ("CPL", None, {}, "a list of names"),
        ("CPL", [], {}, "at least one data set"),
        ("CPL", "jla_sumary", {}, "Unknown data set"),
        ("CPL", DATA, {"prior": {}}, "Did you mean 'priors'"),
        ("CPL", DATA, {"require": "w0 > -1"}, "goes with a formula"),
        ("CPL", DATA, {"optional": ["jla"]}, "lays out a grid"),
        ("CPL", DATA, {"threads": 0}, "1 or more"),
        ("CPL", DATA, {"extensions": "nu"}, "nu cannot be freed"),
        ("w0 + wa * z", DATA, {}, "Unknown name 'w0'"),
        ("w0", DATA, {"parameters": ["w0"]}, "must be a dict"),
        (lambda z, w0, wa: w0 if z < 1 else wa, DATA, CPL, "on arrays"),
    ],
)
def test_bad_arguments_are_named(model, data, keywords, message):
    with pytest.raises(WzgridError, match=message):
        fit(model, data, progress=False, **keywords)


def test_a_result_says_what_it_is(cpl):
    assert re.fullmatch(r"<CPL on \S+\+jla_summary: ln Z = -[\d.]+ ± [\d.]+; .*samples>", repr(cpl))
    assert cpl.to_getdist().label == "CPL: bao_dr11_summary+jla_summary"
    assert pickle.loads(pickle.dumps(cpl)).ln_z == cpl.ln_z
    for z in (-1, np.nan, "near", 2000):
        with pytest.raises(WzgridError, match="Redshifts must|known up to"):
            cpl.hubble(z)
    with pytest.raises(WzgridError, match="Did you mean 'hubble'"):
        cpl.bands([1], "huble")


def test_curves_are_those_of_plain_camb_in_a_curved_universe():
    result = fit("CPL+omk", [*DATA, "h"], datasets={"h": H0}, progress=False)
    z, table = np.array([2.0, 0.1, 1.0, 0.1]), result.to_pandas()
    for index in (table["omk"].argmin(), table["omk"].argmax()):
        row, settings = table.iloc[index], camb.CAMBparams()
        cold = row.omegam * (row.H0 / 100) ** 2 - 0.06 / 93.14
        settings.set_cosmology(H0=row.H0, ombh2=0.01, omch2=cold - 0.01, omk=row.omk)
        settings.set_dark_energy(row.w0, wa=row.wa, dark_energy_model="ppf")
        exact = camb.get_background(settings, no_thermo=True)
        for name, expected in {
            "hubble": exact.hubble_parameter(z),
            "comoving_distance": (1 + z) * exact.angular_diameter_distance(z),
            "angular_diameter_distance": exact.angular_diameter_distance(z),
            "luminosity_distance": exact.luminosity_distance(z),
            "density": exact.get_dark_energy_rho_w(1 / (1 + z))[0],
        }.items():
            np.testing.assert_allclose(getattr(result, name)(z)[:, index], expected, rtol=1e-4)


@pytest.mark.parametrize("data", [["desi_dr2", "union3"], ["planck2015_summary", "jla_summary"]])
def test_a_likelihood_is_light_to_pickle(data, store):
    like = likelihood("CPL", data, check_coverage=False)
    points = like.prior_transform(np.random.default_rng(0).random((200, len(like.names))))
    pickled = pickle.dumps(like.log_posterior)
    assert len(pickled) < 200_000
    assert np.isfinite(like(points)).any()
    np.testing.assert_allclose(pickle.loads(pickled)(points), like.log_posterior(points), rtol=1e-5)
    assert pickle.loads(pickled).__self__ is pickle.loads(pickled).__self__


def test_points_go_in_alone_in_batches_or_by_name(like, cpl):
    table = cpl.to_pandas()[:2500]
    points = table[like.names].to_numpy()
    np.testing.assert_allclose(like(points), table["log_like"], atol=2e-3)
    np.testing.assert_array_equal(like(table), like(points))
    assert like(points[:6].reshape(2, 3, -1)).shape == (2, 3)
    twin = pickle.loads(pickle.dumps(like))
    for one in (points[0], list(points[0]), table.iloc[0], table.iloc[0].to_dict()):
        assert isinstance(twin(one), float)
        assert twin(one) == pytest.approx(table["log_like"][0], abs=2e-3)
    for bad in (points.T, points[0, :-1], {"w0": -1}, "point"):
        with pytest.raises(WzgridError, match="Points need 5 values"):
            like(bad)


def test_there_is_no_likelihood_outside_the_prior(like):
    inside = {"omegam": 0.3, "H0": 68, "rdrag": 147, "w0": -1, "wa": 0}
    assert np.isfinite(like(inside))
    for change in ({"wa": 1.5}, {"w0": -3.1}, {"omegam": -1}, {"H0": np.nan}, {"H0": np.inf}):
        assert like(inside | change) == like.log_posterior(inside | change) == -np.inf
    with pytest.raises(WzgridError, match="unit cube"):
        like.prior_transform([0.5, 0.5, 0.5, 0.5, 1.5])


@pytest.mark.parametrize("require", ["b + c < 0", "b > 0.2", "b**2 + c**2 > d", "abs(b) > 0.3"])
def test_the_cube_maps_evenly_onto_a_restricted_prior(require):
    parameters = {"b": [-1, 1], "c": {"normal": [0, 0.1]}, "d": [0, 0.3]}
    like = likelihood("-2 + b + c * a + d * a**2", DATA, parameters=parameters, require=require)
    rng = np.random.default_rng(1)
    cube = np.vstack([rng.random((20_000, 6)), np.zeros(6), np.ones(6)])
    mapped = dict(zip("bcd", like.prior_transform(cube)[:, 3:].T, strict=True))
    free = {"b": rng.uniform(-1, 1, 50_000), "c": rng.normal(0, 0.1, 50_000)}
    free["d"] = rng.uniform(0, 0.3, 50_000)
    assert eval(require, {}, mapped).all() and like.ln_prior_volume > -0.002
    kept = eval(require, {}, free)
    for statistic in ("b", "c", "d", "b + c", "b * b - d"):
        assert kstest(eval(statistic, {}, mapped), eval(statistic, {}, free)[kept]).pvalue > 1e-3
    np.testing.assert_array_equal(like.prior_transform(cube[0]), like.prior_transform(cube)[0])


def test_the_posterior_has_the_gaussian_priors_and_the_likelihood_has_not():
    like = likelihood("-1 + b", DATA, parameters={"b": {"normal": [0, 0.2]}})
    point = {"omegam": 0.3, "H0": 68, "rdrag": 147, "b": np.array([0, 0.3])}
    expected = norm(0, 0.2).logpdf([0, 0.3]) - np.log(0.98 * 80 * 100)
    np.testing.assert_allclose(like.log_posterior(point) - like(point), expected)


def test_a_plain_average_over_the_cube_gives_the_evidence():
    settings = {"model": "CPL+omk", "data": "jla_summary", "priors": {"omk": [-0.1, 0.9]}}
    like = pickle.loads(pickle.dumps(likelihood(**settings)))
    values = like(like.prior_transform(np.random.default_rng(1).random((400_000, len(like.names)))))
    ln_z = logsumexp(values) - np.log(len(values)) - like.ln_prior_volume
    assert like.ln_prior_volume < -0.3
    assert ln_z == pytest.approx(fit(**settings, progress=False).ln_z, abs=0.06)


@pytest.fixture
def manual(store, tmp_path, monkeypatch):
    """Runs the manual's Python blocks, by number, and returns their variables."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("wzgrid.api.request.DOWNLOADS", str(DOWNLOADS))
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)

    def run(*numbers):
        exec("\n".join(blocks[number] for number in numbers), variables := {})
        return variables

    return run


def test_the_tutorial_goes_from_a_fit_to_a_triangle_plot(manual, capsys):
    made = manual(0, 1, 2)
    assert Path("triangle.pdf").read_bytes().startswith(b"%PDF")
    # An independent program gives +0.52 ± 0.02.
    assert float(re.search(r"ln B = (\S+)", capsys.readouterr().out)[1]) == pytest.approx(
        0.52, abs=0.04
    )
    assert made["function"].model == "thaw+omk" and "w1" in made["shells"].to_pandas()


@pytest.mark.slow
def test_emcee_and_nautilus_agree_with_a_fit_as_the_manual_calls_them(manual):
    np.random.seed(1)  # noqa: NPY002  emcee and pandas draw from the global state.
    made = manual(0, 3, 4)
    assert made["nested"].log_z == pytest.approx(made["cpl"].ln_z, abs=0.06)
    chain, ours = made["walkers"].get_chain(discard=200, flat=True), made["cpl"].to_getdist()
    for name, values in zip(made["like"].names, chain.T, strict=True):
        assert values.mean() == pytest.approx(ours.mean(name), abs=0.35 * ours.std(name))


@pytest.mark.slow
def test_the_likelihood_of_the_cmb_is_the_one_that_is_sampled():
    from helpers import make_cell

    data = ["planck2015_summary", "bao_dr11_summary"]
    like, cell = likelihood("wCDM", data), make_cell("wCDM", data)
    points = cell.points(slice(200))
    np.testing.assert_allclose(like(points), points["log_like"], atol=0.02)
    drawn = like.prior_transform(np.random.default_rng(1).random((4000, len(like.names))))
    assert like.covers(points).mean() > 0.95 and not np.isnan(values := like(drawn)).any()
    assert values.max() < cell.best_fit["log_like"] + 1
    assert np.log(np.isfinite(values).mean()) == pytest.approx(like.ln_prior_volume, abs=0.03)


def test_a_study_lists_its_cells_and_a_current_one_opens_in_silence(stored):
    assert stored.cells == [("LCDM", BOTH), ("wCDM", BOTH)] and "evidences" in stored.tables
    assert not stored.cell("wCDM", ["mine", "bao_dr11_summary"]).caveats
    with pytest.raises(WzgridError, match="Did you mean 'wCDM/"):
        stored.cell("WCDM", BOTH)
    with pytest.raises(WzgridError, match="not a study's results folder"):
        load_study(stored.folder.parent)


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new, 1))


def fail_the_check(folder):
    (row,) = Verdict.read(path := folder / "checks/wCDM.csv")
    write_verdicts(path, [replace(row, failure="Too much scatter.")])


def sample_again(folder):
    cell = Cell.read(path := folder / f"cells/wCDM/{BOTH}.h5")
    write_record(path, replace(cell, ln_z=cell.ln_z + 0.01))


@pytest.mark.parametrize(
    ("change", "caveat", "checked"),
    [
        (lambda at: edit(at / "../../h.txt", "68.5", "70"), "is out of date", True),
        (lambda at: edit(at / "config.json", '"seed": 1', '"seed": 2'), "is out of date", True),
        (lambda at: edit(at / "config.json", '"wCDM"', '"CPL"'), "no longer has this cell", True),
        (lambda at: (at / "../../h.txt").unlink(), "may be out of date", True),
        (lambda at: (at / "config.json").write_text("{"), "may be out of date", True),
        (lambda at: (at / "checks/wCDM.csv").unlink(), "check never ran", False),
        (lambda at: (at / "checks/wCDM.csv").write_text("a\n1"), "check never ran", False),
        (sample_again, "check never ran", False),
        (fail_the_check, "check failed .Too much scatter", False),
    ],
)
def test_a_doubtful_cell_opens_and_says_why(stored, change, caveat, checked):
    change(stored.folder)
    with pytest.warns(ResultWarning, match=caveat):
        samples = stored.cell("wCDM", BOTH)
    assert re.search(caveat, repr(samples)) and np.isfinite(samples.ln_z) == checked
    assert np.isfinite(samples.bands([1]).to_numpy()).all()


def test_a_cell_that_was_never_sampled_gives_the_cause(stored):
    write_record(path := stored.folder / "cells/wCDM/x.h5", Failure("wCDM", "x", "No calls.", ""))
    with pytest.raises(WzgridError, match="sampling failed: No calls"):
        load_cell(path)


@pytest.mark.parametrize("folder", sorted(FORMATS.glob("study_*")), ids=lambda path: path.name)
def test_a_study_of_each_released_format_opens_whole(folder):
    study = load_study(folder)
    tables = {name: study.table(name) for name in study.tables}
    evidences = tables["evidences"].set_index(["model", "combination"])
    means = tables["parameters"].set_index(["model", "combination", "parameter"]).sort_index()
    assert sorted(evidences.index) == sorted(study.cells) != []
    for model, combination in study.cells:
        version = format_version(folder / f"cells/{model}/{combination}.h5")
        assert folder.name == f"study_{version}"
        with warnings.catch_warnings(action="ignore", category=ResultWarning):
            samples = study.cell(model, combination)
        assert all("out of date" in caveat for caveat in samples.caveats)
        assert samples.caveats or version > 1
        row, known = evidences.loc[model, combination], means.loc[model, combination]
        assert [samples.ln_z, samples.cell.ln_z] == pytest.approx([row.ln_z, row.ln_z_raw])
        chain, frame, table = samples.to_getdist(), samples.to_anesthetic(), samples.to_pandas()
        for name in known.index.intersection(table.columns):
            assert frame[name].mean() == pytest.approx(chain.mean(name))
            assert abs(chain.mean(name) - known["mean"][name]) < 0.3 * known["sd"][name]
        assert version > 1 or set(known.index) == set(table) - {"log_like", "weight"}
        np.testing.assert_allclose(samples.hubble(0)[0], table["H0"], rtol=1e-5)
        if model in PHYSICAL:
            pressure = 3 * samples.w(0)[0] * (1 - table["omegam"])
            np.testing.assert_allclose((1 + pressure) / 2, table["q0"], atol=2e-3)
        else:
            np.testing.assert_allclose(samples.w(0)[0], table.get("w0", -1), atol=1e-6)
        assert samples.bands([0.5], "comoving_distance")["sd"][0] > 0
