"""Which built-in data sets go together, what a cell then samples, and mocks of them."""

from itertools import combinations

import numpy as np
import pytest
from helpers import make_spec
from wzgrid.core.errors import WzgridError
from wzgrid.core.paths import ROOT
from wzgrid.cosmology.basis import Basis
from wzgrid.data.catalogue import CATALOGUE, RELEASED
from wzgrid.data.dataset import needs_of
from wzgrid.data.terms import Gaussian
from wzgrid.inference.run import data_of
from wzgrid.study.validation import study_from
from wzgrid.theory.exact import ExactTheory

LENSING = ["planck2018_lensing", "planck_pr4_lensing", "act_lensing", "act_planck_lensing"]
AT_MOST_ONE = [
    ["planck2015", "planck2018", "planck_pr4", "cmb_early"],
    ["planck2015", "planck_pr4", "act_dr6_lite", "cmb_early"],
    [*LENSING, "act_planck_spt_lensing", "cmb_early"],
    *(
        [part, "sdss_bao", "sdss_baoplus", "desi_dr1", "desi_dr2", "desi_dr2_lya_fs"]
        for part in ("bao_dr11", "lya_auto", "lya_cross")
    ),
    ["jla", "union3", "pantheon_plus", "pantheon_plus_shoes", "des_dovekie"],
    ["pantheon_plus_shoes", "sh0es"],
    ["chronometers", "chronometers32"],
]
ACOUSTIC, AMPLITUDE = "ombh2 omch2 theta", "ns logA"
SPECTRA = f"{ACOUSTIC} tau {AMPLITUDE}"
FOREGROUNDS = "amp_143 n_143 amp_217 n_217 amp_143x217 n_143x217"


def mocks_of(names, **entry):
    return {f"mock_{name}": {"kind": "mock", "like": name} | entry for name in names}


def test_just_the_sets_that_share_data_are_refused():
    refused = {frozenset(pair) for group in AT_MOST_ONE for pair in combinations(group, 2)}
    for first, second in combinations(RELEASED, 2):
        expected = frozenset({first.name, second.name}) in refused
        assert bool(first.shared_with(second)) == bool(second.shared_with(first)) == expected


@pytest.mark.parametrize("other", ["planck2015", "planck2015_summary", "mock_planck2015"])
def test_act_goes_with_no_planck_that_cannot_be_cut(other):
    with pytest.raises(WzgridError, match=f"act_dr6_lite and {other} .*only planck2018"):
        make_spec("LCDM", ["act_dr6_lite", other], datasets=mocks_of(["planck2015"]))


@pytest.mark.parametrize("prefix", ["", "mock_"])
@pytest.mark.parametrize(
    ("names", "sampled"),
    [
        ("desi_dr1 sh0es chronometers pantheon_plus", "omegam H0 rdrag"),
        ("desi_dr2 bbn", "omegam H0 ombh2"),
        ("desi_dr2 cmb_early", ACOUSTIC),
        ("sdss_baoplus", f"omegam H0 ombh2 {AMPLITUDE}"),
        ("planck2018_lensing bbn", f"omegam H0 ombh2 {AMPLITUDE}"),
        ("sdss_baoplus cmb_early", f"{ACOUSTIC} {AMPLITUDE}"),
        ("planck2018 planck2018_lensing", f"{SPECTRA} y_cal"),
        ("planck_pr4 planck_pr4_lensing", f"{SPECTRA} y_cal calTE calEE {FOREGROUNDS}"),
        ("act_dr6_lite act_lensing", f"{SPECTRA} A_act P_act"),
        ("act_dr6_lite planck_pr4_lensing", f"{SPECTRA} A_act P_act y_cal"),
        ("planck_pr4_lensing planck2018 act_dr6_lite", f"{SPECTRA} A_act P_act"),
    ],
)
def test_the_parameters_of_a_cell_follow_from_its_data(names, sampled, prefix):
    own = mocks_of(names.split())
    spec = make_spec("LCDM", [prefix + name for name in names.split()], datasets=own)
    assert sorted(spec.prior.names) == sorted(sampled.split())


def test_an_alternative_may_join_data_sets():
    def grid(*optional):
        return study_from({"models": ["LCDM"], "always": [], "optional": optional}).combinations

    assert grid(["desi_dr2", "desi_dr2+bbn"]) == ["desi_dr2", "desi_dr2+bbn"]
    for repeated in (["desi_dr2+bbn", "bbn"], [["desi_dr2+bbn", "bbn+desi_dr2"]]):
        with pytest.raises(WzgridError, match="more than once"):
            grid(*repeated)


@pytest.mark.parametrize(
    ("name", "offered", "not_offered"),
    [
        ("des_y5", "des_y6_bao.*des_dovekie", "planck"),
        ("desy5", "des_y6_bao.*des_dovekie", "planck"),
        ("pantheon", "union3, pantheon_plus,", "Did you mean"),
        ("act", "act_dr6_lite.*act_lensing", "Did you mean"),
        ("desi", "desi_dr1, desi_dr2", "dovekie"),
        ("panteon_plus", "Did you mean 'pantheon_plus'", "desi"),
        ("planck_pr3", "planck2018, planck_pr4", "Did you mean"),
        ("wmap", "planck2018.*desi_dr2.*bbn", "Did you mean"),
    ],
)
def test_a_near_miss_gets_the_sets_of_its_kind(name, offered, not_offered):
    with pytest.raises(WzgridError, match=offered) as refusal:
        make_spec("LCDM", [name])
    assert not_offered not in str(refusal.value)


def excess_chi2(spec, store):
    """Of each term of a combination of mocks, in the universe that made them."""
    parents = {one.name: one.like and one.like.build(store, None) for one in spec.likelihoods}
    datasets = data_of(spec, {o.name: o.build(store, parents[o.name]) for o in spec.likelihoods})
    truth = spec.likelihoods[0].truth
    calibrations = {p.name: np.ones(1) for p in spec.prior.parameters if "_" in p.name}
    prediction = ExactTheory(truth, needs_of(datasets)).predict(truth.complete({}, 1))
    prediction.parameters.update(calibrations)
    terms = (term for data in datasets for term in data.terms)
    return [-2 * term.log_likelihood(term.observable(prediction))[0] for term in terms]


@pytest.mark.parametrize(
    "names",
    [
        ["sdss_baoplus", "pantheon_plus_shoes", "chronometers32", "bbn", "cmb_early"],
        pytest.param(["planck2018_lensing", "sh0es"], marks=pytest.mark.slow),
    ],
)
def test_noise_free_mocks_peak_at_their_truth(store, names):
    own = mocks_of(names, truth={"w0": -0.8, "wa": -0.6, "H0": 66})
    excess = excess_chi2(make_spec("LCDM", list(own), datasets=own), store)
    assert excess == pytest.approx(np.zeros(len(excess)), abs=0.02)


@pytest.mark.slow
def test_a_mock_has_every_form_and_a_truth_may_leave_tau_out(store):
    own = mocks_of(["planck2018", "planck2015_summary"], truth={"H0": 70}, noise_seed=3)
    for name, entry in own.items():
        (mock,) = make_spec("LCDM", [name], datasets=own).likelihoods
        real = CATALOGUE[entry["like"]].build(store, None)
        data = mock.build(store, real)
        assert data.forms.keys() == real.forms.keys()
        for terms in data.forms.values():
            # The cut keeps the first 114 bins of TT, with the same noise.
            np.testing.assert_allclose(terms[0].data[:114], data.terms[0].data[:114])


def test_a_survey_of_growth_has_the_errors_that_it_was_given(store):
    entry = {"kind": "mock", "z": [0.38, 1.48], "errors": {"f_sigma8": [0.1], "H_rs": [0.01]}}
    truth = {"H0": 67.32, "ombh2": 0.022383, "omch2": 0.12011, "logA": 3.0448, "ns": 0.96605}
    own = {"survey": entry | {"truth": truth | {"rdrag": 100}}}
    spec = make_spec("LCDM", ["survey"], datasets=own)
    assert "logA" in spec.prior.names
    (growth, covariance), (rate, _) = map(
        Gaussian.moments, spec.likelihoods[0].build(store, None).terms
    )
    # From CAMB's finer transfer functions, which differ from the default ones by 0.06%.
    assert growth == pytest.approx([0.47786, 0.37803], rel=1e-3)
    assert np.sqrt(np.diag(covariance)) == pytest.approx(0.1 * growth)
    assert rate[0] == pytest.approx(100 * 67.32 * np.sqrt(0.3158 * 1.38**3 + 0.6842), rel=1e-3)


def test_the_manual_lists_every_set_and_what_each_basis_samples():
    manual = (ROOT / "docs" / "data.md").read_text()
    assert [one.name for one in RELEASED if f"| `{one.name}` |" not in manual] == []
    for basis in Basis:
        assert "| " + ", ".join(f"`{name}`" for name in basis.sampled) + " |" in manual


@pytest.mark.parametrize("names", [["desi_dr2", "bbn"], ["planck2018", "act_dr6_lite"], ["jla"]])
def test_the_models_of_a_row_share_all_but_their_own_parameters(names):
    reference = make_spec("LCDM", names)
    for model, own in {"CPL+mnu": {"w0", "wa", "mnu"}, "wCDM+omk": {"w", "omk"}}.items():
        spec = make_spec(model, names)
        shared = [p for p in spec.prior.parameters if p.name not in own]
        assert shared == list(reference.prior.parameters)
        assert spec.likelihoods == reference.likelihoods
