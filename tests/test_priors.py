"""A prior applies or is refused, sets no number unsaid, and passes for no finding."""

import re
from pathlib import Path

import camb
import numpy as np
import pytest
from helpers import make_cell, make_spec, stored_data
from tabulated import reconstructed, sampled
from wzgrid.analysis.estimates import parameter_rows
from wzgrid.analysis.tables import read_table
from wzgrid.api import ResultWarning, fit, load_study
from wzgrid.api.samples import Samples
from wzgrid.core.errors import WzgridError
from wzgrid.inference.polychord.inputs import model_info
from wzgrid.inference.polychord.problem import Problem
from wzgrid.inference.run import data_of
from wzgrid.jobs.writeup import summarise
from wzgrid.study.validation import study_from
from wzgrid.theory.background import Background, inside_prior
from wzgrid.writeup.headlines import screen_findings

DESI = ["desi_dr2", "union3"]


def study_of(names, models=("LCDM",), **config):
    return {"always": list(names), "optional": [], "models": list(models)} | config


def summary_of(study):
    summarise(study, "")
    return Path(study.layout.path("summary.md")).read_text()


def forecast(**truth):
    return {"datasets": {"cmb": {"kind": "mock", "like": "cmb_early", "truth": truth}}}


def test_a_truth_outside_the_prior_on_theta_is_refused_by_name():
    config = study_of(["cmb"], **forecast(H0=70, omegam=0.3))
    params = camb.set_params(H0=70, ombh2=0.02237, omch2=0.3 * 0.49 - 0.02237 - 0.06 / 93.14)
    theta = 100 * camb.get_background(params).cosmomc_theta()
    with pytest.raises(WzgridError, match=r"Widen priors\.theta") as refusal:
        study_from(config)
    assert float(re.search(r"theta = ([\d.]+),", str(refusal.value))[1]) == pytest.approx(
        theta, abs=2e-4
    )
    study_from(config | {"priors": {"theta": [1.04, 1.06]}})


@pytest.mark.parametrize(
    ("model", "truth", "priors", "name"),
    [
        ("wCDM", {"w": -1.9}, {"H0": [60, 80]}, "H0"),
        ("wCDM", {"w": -0.5}, {"w": [-2, -0.6]}, "w"),
        ("LCDM+mnu", {"mnu": 1.5}, {}, "mnu"),
        ("LCDM", {}, {"omegam": [0.2, 0.3]}, "omegam"),
    ],
)
def test_every_kind_of_true_value_must_lie_in_its_prior(model, truth, priors, name):
    with pytest.raises(WzgridError, match=f"truth has {name} = "):
        study_from(study_of(["cmb"], [model], priors=priors, **forecast(**truth)))


@pytest.mark.parametrize(("name", "hint"), [("Om0", "Did you mean 'omegam'"), ("nt", "Use ombh2")])
def test_an_unknown_true_value_is_offered_only_the_same_quantity(name, hint):
    with pytest.raises(WzgridError, match=hint):
        study_from(study_of(["cmb"], **forecast(**{name: 0.3})))


def test_a_rival_model_need_not_contain_the_truth():
    study_from(study_of(["cmb"], ["wCDM"], priors={"w": [-0.9, 0]}, **forecast()))


def measured(parameter, mean, sd):
    entry = {"kind": "gaussian", "parameter": parameter, "mean": mean, "sd": sd}
    return {"datasets": {"mine": entry}}


@pytest.mark.parametrize(
    ("data", "priors", "walls"),
    [
        (("H0", 102, 1), {}, {"H0": 100}),
        (("H0", 100.5, 1), {}, {}),
        (("H0", 102, 1), {"H0": [50, 100]}, {}),
        (("H0", 190, 70), {}, {}),
        (("hrd", 215, 3), {}, {"H0": 100, "rdrag": 200}),
        (("hrd", 100, 1), {}, {}),
        (("theta", 1.0515, 0.0005), {}, {"theta": 1.05}),
    ],
    ids=["beyond", "at the end", "chosen", "filled", "two walls", "degenerate", "theta"],
)
def test_a_wall_is_a_default_range_that_costs_the_fit(data, priors, walls):
    assert make_cell("LCDM", ["mine"], priors=priors, **measured(*data)).walls == walls


def test_a_posterior_against_a_wall_gives_no_number_anywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = measured("H0", 103, 1)
    study = reconstructed(sampled(study_of(["mine"], ["wCDM"], **config)))
    assert read_table(study, "evidences")[["ln_bayes", "sigma"]].isna().all(axis=None)
    assert "default prior, H0 = 100," in summary_of(study)
    with pytest.warns(ResultWarning, match=r"Widen priors\.H0"):
        assert np.isnan(load_study(study.layout.root).cell("LCDM", "mine").ln_z)
    with pytest.raises(WzgridError, match=r"Widen priors\.H0"):
        fit("LCDM", "mine", progress=False, **config)


@pytest.mark.parametrize(
    ("names", "name", "limits"),
    [(["cmb_early"], "omegam", (0.32, 0.4)), (["desi_dr2", "bbn"], "omch2", (0.1, 0.118))],
)
def test_a_range_on_a_derived_parameter_cuts_and_renormalises_the_prior(store, names, name, limits):
    """Z' = Z times the posterior's share inside the range, over the prior's."""
    whole, cut = make_cell("LCDM", names), make_cell("LCDM", names, priors={name: limits})
    points = whole.prior.draw(100_000, np.random.default_rng(0))
    background = Background.of(whole.prior, points)
    drawn = {"omegam": background.matter_fraction}
    drawn["omch2"] = background.fluids.cold - points["ombh2"]

    def inside(values):
        return (limits[0] < values) & (values < limits[1])

    shares = (
        whole.weights @ inside(whole.samples[name]),
        inside(drawn[name][background.valid]).mean(),
    )
    assert cut.ln_z - whole.ln_z == pytest.approx(np.log(shares[0] / shares[1]), abs=0.08)
    assert inside(cut.best_fit[name]) and cut.weights @ inside(cut.samples[name]) > 0.999
    rows = {row["parameter"]: row for row in parameter_rows(cut, 3)}
    assert rows[name]["constraint"] == "limit"


@pytest.mark.parametrize("theory", ["emulator", "camb"])
def test_polychord_sees_the_range_of_a_derived_parameter(tmp_path, emulator, store, theory):
    settings = {"priors": {"omegam": [0.32, 0.4]}, "sampler": "polychord", "theory": theory}
    spec = make_spec("LCDM", ["cmb_early"], **settings)
    data = data_of(spec, stored_data(spec))
    problem = Problem(spec, data, emulator, model_info(spec, data, tmp_path))
    for omch2, kept in ((0.115, False), (0.125, True)):
        point = {"ombh2": 0.0223, "omch2": omch2, "theta": 1.041}
        row = np.array([point[name] for name in problem.names])
        assert np.isfinite(problem.height(row)) == kept
        assert inside_prior(spec.prior, problem.box.points(row[None]))[0] == kept


def test_a_range_that_cannot_apply_is_refused():
    with pytest.raises(WzgridError, match=r"priors\.rdrag cannot hold"):
        study_from(study_of(["desi_dr2", "bbn"], priors={"rdrag": [100, 140]}))
    own = {"dark_energy": {"mine": {"w": "w0", "parameters": {"w0": [-3, 0]}}}}
    own["priors"] = {"w0": [-2, 0]}
    with pytest.raises(WzgridError, match="mine would ignore it"):
        study_from(study_of(DESI, ["mine"], **own))
    study_from(study_of(DESI, ["mine", "CPL"], **own))


def test_what_was_held_or_changed_goes_with_every_number(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = {"fixed": {"omegam": 0.35}, "priors": {"H0": [60, 80], "tau": [0.02, 0.1]}}
    study = reconstructed(sampled(study_of(["jla_summary"], ["wCDM"], **settings)))
    tables = Path(study.layout.path("tables"))
    texts = [path.read_text() for path in [*tables.glob("*.md"), *tables.glob("*.tex")]]
    texts += [summary_of(study), " ".join(screen_findings(study))]
    assert len(texts) == 6
    assert all("Held fixed: omegam = 0.35" in text and "60, 80" in text for text in texts)
    assert "has a parameter for priors.tau" in summary_of(study)
    cell = make_cell("LCDM", ["jla_summary"], **settings)
    assert "held at omegam = 0.35; H0 in [60, 80]" in repr(Samples(cell))


def constant(prior, require=""):
    return {"w": "w0", "parameters": {"w0": prior}} | ({"require": require} if require else {})


@pytest.mark.parametrize(
    ("entry", "kind"),
    [
        (constant({"normal": [-1, 0.02]}), "prior"),
        (constant({"normal": [-1.1, 0.03]}), "prior"),
        (constant({"normal": [-0.87, 0.05]}), "partly prior"),
        (constant({"normal": [-1.5, 0.1]}), "partly prior"),
        (constant({"normal": [-1, 0.3]}), "data"),
        (constant([-2, 0], "w0 < -1.1 or w0 > -0.8"), "limit"),
        (constant({"normal": [-1, 0.5]}, "w0 > -0.8"), "limit"),
        (constant([-2, 0], "w0 < -0.9 or w0 > -0.83"), "partly prior"),
        (constant([-2, 0], "w0 > -1.3"), "data"),
        (
            {
                "w": "w0 + wa * (1 - a)",
                "parameters": {"w0": [-3, 1], "wa": [-3, 2]},
                "require": "w0 + wa > -1",
            },
            "partly prior",
        ),
    ],
)
def test_a_number_that_a_prior_sets_is_marked(store, entry, kind):
    """The data alone give w = -0.865 +- 0.051, or w0 + wa = -1.7 +- 0.3."""
    cell = make_cell("mine", DESI, dark_energy={"mine": entry})
    rows = {row["parameter"]: row for row in parameter_rows(cell, 3)}
    assert rows["wa" if "wa" in rows else "w0"]["constraint"] == kind
    if kind == "limit":
        assert rows["w0"]["prior_edge"] == pytest.approx(-0.8, abs=1e-3)


def test_the_edge_of_a_gap_in_the_prior_is_no_departure(tmp_path, monkeypatch, store):
    monkeypatch.chdir(tmp_path)
    own = {"hole": constant([-2, 0], "w0 < -1.1 or w0 > -0.8")}
    text = summary_of(reconstructed(sampled(study_of(DESI, ["hole"], dark_energy=own))))
    assert "clearest departure" not in text and "say most" not in text
    assert "In hole the prior keeps w away from −1" in text
