import re

import pytest
import yaml
from wzgrid.core.errors import WzgridError
from wzgrid.core.paths import ROOT
from wzgrid.study.config import checked, schema
from wzgrid.study.grid import Study, shipped_emulator
from wzgrid.study.side_studies import side_studies

H0 = {"kind": "gaussian", "parameter": "H0", "mean": 73, "sd": 1}


def shipped(name):
    return yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_text())


def test_the_default_config_is_the_schemas_defaults():
    assert checked(shipped("config")) == checked({})


def test_every_key_is_described_with_a_default_and_documented():
    manual = (ROOT / "config" / "README.md").read_text()
    for name, rule in schema()["properties"].items():
        assert rule["description"] and "default" in rule
        for key in [name, *rule.get("properties", {})]:
            assert re.search(rf"[`.]{key}[`.]", manual), f"{key} is not in config/README.md"


@pytest.mark.parametrize("name", ["config", "quickstart", "desi", "forecast"])
def test_the_shipped_emulator_covers_the_shipped_configs(name):
    study = Study.from_config(shipped(name))
    studies = [study, *side_studies(study).values()]
    assert {s.emulator(prior) for s in studies for prior in s.priors} == {shipped_emulator()}


def test_only_cells_beyond_the_shipped_emulator_get_a_trained_one():
    study = Study.from_config({"priors": {"w": [-3, 1]}})
    lcdm, *others = (study.emulator(prior) for prior in study.priors)
    assert lcdm == shipped_emulator()
    assert len(set(others)) == 1 and others[0].startswith("results/emulators/")


def test_grids():
    assert len(Study.from_config({}).combinations) == 16
    desi = Study.from_config(shipped("desi"))
    assert [c.split("+")[2:] for c in desi.combinations] == [
        [],
        ["union3"],
        ["pantheon_plus"],
        ["des_dovekie"],
    ]
    late = Study.from_config({"always": [], "optional": ["desi_dr2", "union3"], "models": ["CPL"]})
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
        ({"priors": {"wa": [-1, 1], "rdrag": [120, 160]}, "model_prior": {"LCDM": 5}}, ""),
    ],
)
def test_a_setting_reaches_only_the_cells_that_it_affects(change, touched):
    old, new = Study.from_config({}), Study.from_config(change)
    settings = {m: [s.cell_settings(m, "planck2015") for s in (old, new)] for m in old.models}
    assert [model for model, (a, b) in settings.items() if a != b] == touched.split()


def test_numbers_that_yaml_reads_as_text_are_numbers():
    config = checked(yaml.safe_load("priors: {z: [1e-3, 3]}\nimportance: {ess: 2e4}"))
    assert config["priors"]["z"] == [0.001, 3] and config["importance"]["ess"] == 20_000


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"modles": []}, "Unknown config key 'modles'. Did you mean 'models'"),
        ({"priors": {"tua": [0, 1]}}, "'tua' under priors. Did you mean 'tau'"),
        ({"datasets": {"x": H0 | {"sdd": 1}}}, "'sdd' under datasets.x. Did you mean 'sd'"),
        ({"sampler": "polycord"}, "Did you mean 'polychord'"),
        ({"priors": {"w": [0, -2]}}, r"priors.w = \[0, -2\] is reversed"),
        ({"priors": {"tau": [0.05, 0.05]}}, "empty; to hold a value use `fixed`"),
        ({"priors": {"w": [float("nan"), 0]}}, "priors.w.0"),
        ({"models": ["wCDM", "wCDM"]}, "'wCDM' more than once"),
        ({"models": ["XCDM"]}, "Unknown model 'XCDM'"),
        ({"models": ["21CDM"]}, "the limit is 20CDM"),
        ({"optional": ["jal"]}, "Unknown data set 'jal'. Did you mean 'jla'"),
        ({"optional": ["jla", ["union3", "jla"]]}, "'jla' is listed more than once"),
        ({"optional": ["jla", "union3"]}, "jla and union3 cannot be combined.*supernovae"),
        ({"optional": ["planck2018"]}, "same CMB sky"),
        ({"optional": ["lya_auto", "desi_dr2"]}, "Lyman-alpha"),
        ({"optional": ["bao_dr11_summary", "desi_dr2"]}, "galaxies"),
        ({"always": [], "optional": []}, "no data"),
        ({"fixed": {"tau": 2}}, "outside its prior"),
        ({"fixed": {"w9": -1}}, "no sampled parameter"),
        ({"fixed": {"w0": 0.8}}, r"outside its prior \[-2.0, -0.01\]"),
        ({"fixed": {"z1": 0.5}}, "sampled as u1"),
        ({"always": ["jla"], "optional": ["planck2018"], "fixed": {"H0": 70}}, "H0 is derived"),
        ({"datasets": {"h": H0 | {"mean": 0.73, "sd": 0.01}}, "optional": ["h"]}, "the units"),
        ({"sensitivity": {"model_priors": {"mine": {"lcdm": 5}}}}, "Unknown model 'lcdm'"),
        ({"theory": "camb"}, "needs sampler: polychord"),
        ({"datasets": {"JLA": H0}}, "the name 'jla' is taken"),
        (
            {"datasets": {"x": {"kind": "bao", "mean": "no.txt"}}, "optional": ["x"]},
            "no file no.txt",
        ),
        ({"datasets": {"x": H0 | {"parameter": "ns"}}, "always": ["x"]}, "has no CMB"),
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
        Study.from_config(config)


@pytest.mark.parametrize(
    "name", ["../up", "a;rm", "$(x)", "a b", "<b>", "a%\\b", "=1", "a\n", "a+b"]
)
def test_a_name_that_could_be_a_path_command_or_markup_is_refused(name):
    for config in ({"study": name}, {"datasets": {name: H0}}):
        with pytest.raises(WzgridError, match="letters, digits"):
            Study.from_config(config)
