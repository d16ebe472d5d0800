import re

import numpy as np
import pytest
import yaml
from wzgrid.core.errors import WzgridError
from wzgrid.core.paths import ROOT
from wzgrid.data.likelihood import built
from wzgrid.study.config import checked, schema
from wzgrid.study.side_studies import SideStudies
from wzgrid.study.validation import study_from

H0 = {"kind": "gaussian", "parameter": "H0", "mean": 73, "sd": 1}


def mocked(**truth):
    entry = {"kind": "mock", "z": [0.3, 0.8, 1.5], "errors": {"H": [0.01]}, "truth": truth}
    return {"datasets": {"future": entry}, "always": ["future"], "optional": []}


def shipped(name):
    return yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_text())


def test_the_default_config_is_the_schemas_defaults():
    assert checked(shipped("config")) == checked({})


def test_every_key_is_described_with_a_default_and_documented():
    manual = (ROOT / "config" / "README.md").read_text()
    for name, rule in schema()["properties"].items():
        assert rule["description"] and "default" in rule
        for inner in rule.get("properties", {}).values():
            assert inner["description"] and "default" in inner
        for key in [name, *rule.get("properties", {})]:
            assert re.search(rf"[`.]{key}[`.]", manual), f"{key} is not in config/README.md"


@pytest.mark.parametrize("name", ["config", "quickstart", "desi", "desi_dr2", "forecast", "models"])
def test_a_shipped_config_and_its_side_studies_make_cells(name):
    study = study_from(shipped(name))
    for one in (study, *SideStudies(study).values()):
        assert all(one.spec(*cell).prior.names for cell in one.cells)


def test_the_settings_that_the_first_manual_showed_still_work():
    changes = {"always": [], "optional": ["desi_dr2", ["union3", "des_dovekie"]], "nodes": "a"}
    changes |= {"models": ["LCDM", "4CDM", "20CDM"], "priors": {"w": [-3, 0], "z": [0.01, 2.5]}}
    changes |= {"fixed": {"w0": -1}, "model_prior": {"LCDM": 2}, "check": {"draws": 24}}
    changes |= {"emulator": "results/paper/emulator.h5", "training": {"base": {"tau": [0.1, 0.02]}}}
    study = study_from(changes)
    assert len(study.cells) == 15 and study.model_prior == {
        "LCDM": 0.5,
        "4CDM": 0.25,
        "20CDM": 0.25,
    }
    assert study.prior("20CDM", "union3").fixed == {"w0": -1}


@pytest.mark.parametrize(
    ("truth", "log_density"),
    [
        (
            {"model": "BA", "w0": -0.8, "wa": -0.5},
            lambda z: 0.6 * np.log1p(z) - 0.75 * np.log1p(z**2),
        ),
        (
            {"model": "shells+omk", "w1": -0.5, "omk": 0.05},
            lambda z: 1.5 * np.log((1 + z) / 1.5).clip(0),
        ),
        (
            {"nodes": [[0, -1], [0.5, -1], [0.5000000001, -0.5], [3, -0.5]]},
            lambda z: 1.5 * np.log((1 + z) / 1.5).clip(0),
        ),
    ],
)
def test_a_mock_takes_any_model_and_parameter_as_its_truth(truth, log_density, tmp_path):
    config = mocked(H0=72, omegam=0.28, **truth) | {"dark_energy": {"shells": {"bins": [0.5]}}}
    (term,) = built(study_from(config).sources["future"], tmp_path).terms
    z, omk = np.array([0.3, 0.8, 1.5]), truth.get("omk", 0)
    squared = 0.28 * (1 + z) ** 3 + omk * (1 + z) ** 2 + (0.72 - omk) * np.exp(log_density(z))
    assert term.moments()[0] == pytest.approx(72 * np.sqrt(squared), rel=5e-4)


def test_grids():
    assert len(study_from({}).combinations) == 16
    desi = study_from(shipped("desi"))
    assert [c.split("+")[2:] for c in desi.combinations] == [
        [],
        ["union3"],
        ["pantheon_plus"],
        ["des_dovekie"],
    ]
    late = study_from({"always": [], "optional": ["desi_dr2", "union3"], "models": ["CPL"]})
    assert late.combinations == ["desi_dr2", "union3", "desi_dr2+union3"]
    assert late.prior("CPL", "union3").names == ["omegam", "H0", "rdrag", "w0", "wa"]
    assert late.models == ["LCDM", "CPL"]


@pytest.mark.parametrize(
    ("change", "touched"),
    [
        ({"priors": {"w": [-2, -0.1]}}, "wCDM tCDM 1CDM 2CDM 3CDM"),
        ({"priors": {"z": [0.1, 3]}}, "1CDM 2CDM 3CDM"),
        ({"priors": {"z": [0.01, 2]}}, "tCDM 1CDM 2CDM 3CDM"),
        ({"nodes": "a"}, "tCDM 1CDM 2CDM 3CDM"),
        ({"fixed": {"w3": -1}}, "2CDM 3CDM"),
        ({"fixed": {"z3": 1}}, "3CDM"),
        ({"priors": {"y_cal": [0.999, 1.1]}}, "LCDM wCDM tCDM 1CDM 2CDM 3CDM"),
        ({"priors": {"omegam": [0.2, 0.4]}}, "LCDM wCDM tCDM 1CDM 2CDM 3CDM"),
        ({"priors": {"y_cal": [0.5, 1.5], "mnu": [0, 2]}, "importance": {"max_calls": 9}}, ""),
        ({"priors": {"wa": [-1, 1]}, "model_prior": {"LCDM": 5}}, ""),
    ],
)
def test_a_setting_reaches_only_the_cells_that_it_affects(change, touched):
    old, new = study_from({}), study_from(change)
    settings = {m: [s.spec(m, "planck2015").fingerprint for s in (old, new)] for m in old.models}
    assert [model for model, (a, b) in settings.items() if a != b] == touched.split()


def test_numbers_that_yaml_reads_as_text_are_numbers():
    config = checked(yaml.safe_load("priors: {z: [1e-3, 3]}\nimportance: {ess: 2e4}\nseed: 1.0"))
    assert type(config["seed"]) is int
    assert config["priors"]["z"] == [0.001, 3] and config["importance"]["ess"] == 20_000


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"modles": []}, "Unknown config key 'modles'. Did you mean 'models'"),
        ({"priors": {"tua": [0, 1]}}, "'tua' under priors. Did you mean 'tau'"),
        ({"priors": {"Om0": [0, 1]}}, "'Om0' under priors. Did you mean 'omegam'"),
        ({"priors": {"S8": [0, 1]}}, "'S8' under priors. Use w, "),
        ({"datasets": {"x": H0 | {"sdd": 1}}}, "'sdd' under datasets.x. Did you mean 'sd'"),
        ({"sampler": "polycord"}, "Did you mean 'polychord'"),
        ({"priors": {"w": [0, -2]}}, r"priors.w = \[0, -2\] is reversed"),
        ({"priors": {"tau": [0.05, 0.05]}}, "empty; to hold a value use `fixed`"),
        ({"priors": {"w": [float("nan"), 0]}}, "priors.w.0"),
        ({"models": ["wCDM", "wCDM"]}, "'wCDM' more than once"),
        ({"models": ["XCDM"]}, "Unknown model 'XCDM'"),
        ({"models": ["21CDM"]}, "the limit is 20CDM"),
        ({"optional": ["jal"]}, "Unknown data set 'jal'.*jla"),
        ({"optional": ["jla", ["union3", "jla"]]}, "'jla' is listed more than once"),
        ({"optional": ["jla", "union3"]}, "jla and union3 cannot be combined.*supernovae"),
        ({"optional": ["planck2018"]}, "same CMB sky"),
        ({"optional": ["lya_auto", "desi_dr2"]}, "Lyman-alpha"),
        ({"optional": ["bao_dr11_summary", "desi_dr2"]}, "galaxies"),
        ({"always": [], "optional": []}, "no data"),
        ({"fixed": {"tau": 2}}, "outside its prior"),
        ({"fixed": {"w9": -1}}, "no sampled parameter"),
        ({"fixed": {"w0": 0.8}}, r"outside its prior \[-2.0, -0.01\]"),
        ({"fixed": {"z1": 1, "z2": 0.5}}, "z1, z2 must rise"),
        ({"fixed": {"z1": 4}}, r"lie within \[0.01, 3.0\]"),
        ({"seed": 1.5}, "seed: 1.5 is not of type 'integer'"),
        ({"models": ["CPL+mu"]}, "Unknown extension in 'CPL.mu'. mu cannot be freed.* .mnu"),
        ({"models": ["CPL+mnu+mnu"]}, "has .mnu twice"),
        ({"models": ["CPL+mnu+omk", "CPL+omk+mnu"]}, "are the same model"),
        ({"dark_energy": {"cpl": {"w": -1}}}, "the name 'CPL' is taken"),
        ({"priors": {"y_cal": [1.05, 1.1]}}, "priors.y_cal leaves nothing"),
        (mocked(model="BA", w0=-1, wb=0), "BA has no parameter wb"),
        (mocked(model="1CDM"), "needs a value for each node's redshift"),
        (mocked(H0=70, theta=1.04), "theta or H0"),
        ({"always": ["jla"], "optional": ["planck2018"], "fixed": {"H0": 70}}, "H0 is derived"),
        ({"datasets": {"h": H0 | {"mean": 0.73, "sd": 0.01}}, "optional": ["h"]}, "the units"),
        ({"sensitivity": {"model_priors": {"mine": {"lcdm": 5}}}}, "Unknown model 'lcdm'"),
        ({"theory": "camb"}, "needs sampler: polychord"),
        ({"datasets": {"JLA": H0}}, "the name 'jla' is taken"),
        (
            {"datasets": {"x": {"kind": "bao", "mean": "no.txt"}}, "optional": ["x"]},
            "no file no.txt",
        ),
        (
            {
                "datasets": {f"x{i}": H0 for i in range(40)},
                "optional": [f"x{i}" for i in range(40)],
            },
            "the limit is 5,000",
        ),
    ],
)
def test_a_bad_config_is_refused_with_its_cause(config, message):
    with pytest.raises(WzgridError, match=message):
        study_from(config)


@pytest.mark.parametrize(
    "name", ["../up", "a;rm", "$(x)", "a b", "<b>", "a%\\b", "=1", "a\n", "a+b"]
)
def test_a_name_that_could_be_a_path_command_or_markup_is_refused(name):
    for config in ({"study": name}, {"datasets": {name: H0}}, {"dark_energy": {name: {"w": -1}}}):
        with pytest.raises(WzgridError, match="letters, digits"):
            study_from(config)
