import numpy as np
import pytest
import yaml
from helpers import PAPER, evidence, make_prior
from wzgrid.core.records import write_record
from wzgrid.data.summaries import SUMMARIES
from wzgrid.data.summarise import fit_summaries


def numbers(entries):
    keys = ("mean", "sd", "correlations")
    return np.array([x for entry in entries for key in keys for x in entry.get(key, [])])


def test_each_summary_is_a_few_dozen_numbers():
    sizes = [len(numbers(entries)) for entries in yaml.safe_load(SUMMARIES.read_text()).values()]
    assert len(sizes) == len(PAPER) and max(sizes) <= 48


def test_the_summaries_are_what_the_rule_fits(released, tmp_path):
    for name in PAPER:
        write_record(tmp_path / name, released(name))
    fit_summaries([str(tmp_path / name) for name in PAPER], str(tmp_path / "fitted.yaml"))
    fitted = yaml.safe_load((tmp_path / "fitted.yaml").read_text())
    for name, entries in yaml.safe_load(SUMMARIES.read_text()).items():
        np.testing.assert_allclose(numbers(entries), numbers(fitted[name]), rtol=1e-3, atol=2e-3)


@pytest.mark.slow
@pytest.mark.parametrize("subset", range(16))
def test_summaries_give_every_bayes_factor_within_three_tenths(released, summary, emulator, subset):
    names = [PAPER[0], *(name for bit, name in enumerate(PAPER[1:]) if subset >> bit & 1)]
    shifts = [
        evidence(make_prior(model), list(map(summary, names)), emulator, size=2000)
        - evidence(make_prior(model), list(map(released, names)), emulator, size=2000)
        for model in ("LCDM", "wCDM", "tCDM", "1CDM", "2CDM", "3CDM")
    ]
    assert np.abs(np.subtract(shifts, shifts[0])).max() < 0.3
